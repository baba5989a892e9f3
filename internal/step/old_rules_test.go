package step

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/kube"
)

// endedPods holds one pod, whose containers succeed at once.
type endedPods struct {
	kube.Pods
	pod *corev1.Pod
}

func (p *endedPods) Create(_ context.Context, pod *corev1.Pod, _ metav1.CreateOptions) (*corev1.Pod, error) {
	p.pod = pod.DeepCopy()
	for _, c := range pod.Spec.Containers {
		ended := corev1.ContainerStatus{Name: c.Name, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}}
		p.pod.Status.ContainerStatuses = append(p.pod.Status.ContainerStatuses, ended)
	}
	return p.pod, nil
}

func (p *endedPods) List(context.Context, metav1.ListOptions) (*corev1.PodList, error) {
	return &corev1.PodList{Items: []corev1.Pod{*p.pod}}, nil
}

func (*endedPods) Delete(context.Context, string, metav1.DeleteOptions) error { return nil }

// firstLogOnly fails to read the log of every container but the first.
type firstLogOnly struct{ Processes }

func (firstLogOnly) Log(_ context.Context, pod *corev1.Pod, options corev1.PodLogOptions) ([]string, error) {
	if options.Container == pod.Spec.Containers[0].Name {
		return []string{"Kubernetes v1.34.3"}, nil
	}
	return nil, errors.New("connection reset")
}

func TestALogThatCannotBeReadDoesNotMeanThatRulesAreGone(t *testing.T) {
	pods := &endedPods{}
	env := &Env{}
	env.Pods, env.Processes = func(string) kube.Pods { return pods }, firstLogOnly{}
	rules := OldRules{
		Pod:   &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{}}}},
		Signs: []Sign{{What: "chains", Command: []string{"iptables-save"}, Pattern: "KUBE-SERVICES"}},
	}
	if left, err := rules.find(t.Context(), env, "node1", time.Minute); err == nil || !strings.Contains(err.Error(), "connection reset") {
		t.Errorf("found %v, with the error %v", left, err)
	}
}
