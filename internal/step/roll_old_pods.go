package step

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
)

// retired is the label of an old pod that keeps running until no node sends traffic to it. It replaces all of the pod's
// labels, which takes the pod out of its Service and its ReplicaSet. An annotation with the same name holds the
// original labels.
const retired = "kubetend.dev/retired"

var retiredPods = metav1.ListOptions{LabelSelector: retired}

// retire takes the old pods out of their Services, and leaves them running.
func (d *deploymentRoll) retire(ctx context.Context, pods []*corev1.Pod) error {
	for _, pod := range pods {
		if !d.deployment.made(pod) || d.deployment.current(pod) || pod.DeletionTimestamp != nil || !object.PodReady(pod) {
			continue
		}
		if err := d.relabel(ctx, pod, map[string]string{retired: "true"}, new(labels.Set(pod.Labels).String())); err != nil {
			return err
		}
	}
	return nil
}

// restoreRetired gives retired pods their labels back during an undo, which returns them to their ReplicaSet. They are
// reused because that ReplicaSet is current again, and some nodes may still send traffic to them.
func (d *deploymentRoll) restoreRetired(ctx context.Context) error {
	pods, err := d.listRetired(ctx)
	for i := 0; err == nil && i < len(pods); i++ {
		var earlier labels.Set
		if earlier, err = labels.ConvertSelectorToLabelsMap(pods[i].Annotations[retired]); err == nil {
			err = d.relabel(ctx, &pods[i], earlier, nil)
		}
	}
	return err
}

func (d *deploymentRoll) listRetired(ctx context.Context) ([]corev1.Pod, error) {
	pods, err := kube.ListPods(ctx, d.Pods(d.Workload.Namespace), retiredPods)
	if err != nil {
		return nil, fmt.Errorf("look for the old pods of %s: %w", d.Workload, err)
	}
	return pods, nil
}

// LeftRunning returns a message that tells the user how to delete the retired pods that a failed undo left running. It
// returns "" if there are none.
func (r *Roll) LeftRunning(ctx context.Context, env *Env) string {
	namespace := r.Workload.Namespace
	if pods, err := env.Pods(namespace).List(ctx, retiredPods); err != nil || len(pods.Items) == 0 {
		return ""
	}
	return "old pods still run outside their Service; once others serve, run kubectl -n " + namespace + " delete pods -l " + retired
}

func (d *deploymentRoll) endRetired(ctx context.Context) error {
	return kube.EndPods(ctx, d.Pods(d.Workload.Namespace), retiredPods)
}

// relabel replaces all of a pod's labels.
func (d *deploymentRoll) relabel(ctx context.Context, pod *corev1.Pod, to map[string]string, annotation *string) error {
	patch := metadataPatch{Labels: map[string]*string{}, Annotations: map[string]*string{retired: annotation}}
	for key := range pod.Labels {
		patch.Labels[key] = nil
	}
	for key, value := range to {
		patch.Labels[key] = &value
	}
	return d.patchPod(ctx, pod, patch)
}

// metadataPatch is the metadata of a merge patch, in which null removes a key.
type metadataPatch struct {
	Labels      map[string]*string `json:"labels,omitempty"`
	Annotations map[string]*string `json:"annotations,omitempty"`
}

func (d *deploymentRoll) patchPod(ctx context.Context, pod *corev1.Pod, metadata metadataPatch) error {
	patch := object.JSON(struct {
		Metadata metadataPatch `json:"metadata"`
	}{metadata})
	return kube.Retry(context.WithoutCancel(ctx), func(ctx context.Context) error {
		_, err := d.Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: object.Manager})
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("patch pod %s: %w", pod.Name, err)
		}
		return nil
	})
}
