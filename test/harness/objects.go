//go:build linux

package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Namespace is where the add-ons live, and where the reads of this file look.
const Namespace = "kube-system"

// ConfigMap reads a ConfigMap.
func (l *Lab) ConfigMap(name string) *corev1.ConfigMap {
	l.tb.Helper()
	found, err := l.Client.CoreV1().ConfigMaps(Namespace).Get(context.Background(), name, metav1.GetOptions{})
	l.Must(err)
	return found
}

// DaemonSet reads a DaemonSet.
func (l *Lab) DaemonSet(name string) *appsv1.DaemonSet {
	l.tb.Helper()
	found, err := l.Client.AppsV1().DaemonSets(Namespace).Get(context.Background(), name, metav1.GetOptions{})
	l.Must(err)
	return found
}

// Deployment reads a Deployment.
func (l *Lab) Deployment(name string) *appsv1.Deployment {
	l.tb.Helper()
	found, err := l.Client.AppsV1().Deployments(Namespace).Get(context.Background(), name, metav1.GetOptions{})
	l.Must(err)
	return found
}

// Pods lists the pods that match a label selector, those that are ending included.
func (l *Lab) Pods(selector string) []corev1.Pod {
	l.tb.Helper()
	found, err := l.Client.CoreV1().Pods(Namespace).List(context.Background(), metav1.ListOptions{LabelSelector: selector})
	l.Must(err)
	return found.Items
}

// Runs maps each matching pod's "node/name" to its UID and restart count: equal maps mean that nothing restarted.
// It leaves out a workload's pods that are ending, since those of an earlier change may go at any moment. kubetend's
// temporary pods count until they are gone.
func (l *Lab) Runs(selector string) map[string]string {
	l.tb.Helper()
	runs := map[string]string{}
	for _, pod := range l.Pods(selector) {
		if pod.DeletionTimestamp != nil && !metav1.HasLabel(pod.ObjectMeta, "kubetend.dev/temporary") {
			continue
		}
		run := string(pod.UID)
		for _, container := range pod.Status.ContainerStatuses {
			run += fmt.Sprint(" restarts=", container.RestartCount)
		}
		runs[pod.Spec.NodeName+"/"+pod.Name] = run
	}
	return runs
}

// State is the content of kube-system and of the cluster's RBAC by "resource/name", without what
// the API server and the controllers keep for themselves. Of pods, it has those that no controller owns.
type State map[string]map[string]any

var statePaths = []string{
	"/api/v1/namespaces/kube-system/configmaps",
	"/api/v1/namespaces/kube-system/secrets",
	"/api/v1/namespaces/kube-system/services",
	"/api/v1/namespaces/kube-system/serviceaccounts",
	"/api/v1/namespaces/kube-system/pods",
	"/apis/apps/v1/namespaces/kube-system/daemonsets",
	"/apis/apps/v1/namespaces/kube-system/deployments",
	"/apis/policy/v1/namespaces/kube-system/poddisruptionbudgets",
	"/apis/rbac.authorization.k8s.io/v1/namespaces/kube-system/roles",
	"/apis/rbac.authorization.k8s.io/v1/namespaces/kube-system/rolebindings",
	"/apis/rbac.authorization.k8s.io/v1/clusterroles",
	"/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
}

// State reads the current state.
func (l *Lab) State() State {
	l.tb.Helper()
	state := State{}
	for _, path := range statePaths {
		raw, err := l.Client.Discovery().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(context.Background())
		l.Must(err)
		var list struct{ Items []map[string]any }
		l.Must(json.Unmarshal(raw, &list))
		resource := path[strings.LastIndex(path, "/")+1:]
		for _, item := range list.Items {
			o := unstructured.Unstructured{Object: item}
			if resource == "pods" && metav1.GetControllerOf(&o) != nil || o.GetLabels()["kubernetes.io/bootstrapping"] != "" {
				continue
			}
			annotations := o.GetAnnotations()
			delete(annotations, "deprecated.daemonset.template.generation")
			delete(annotations, "deployment.kubernetes.io/revision")
			name := o.GetName()
			item["metadata"] = map[string]any{"labels": orNil(o.GetLabels()), "annotations": orNil(annotations)}
			delete(item, "status")
			state[resource+"/"+name] = item
		}
	}
	return state
}

func orNil(m map[string]string) map[string]string {
	if len(m) == 0 {
		return nil
	}
	return m
}

// SameAs fails the test unless the state is what it was: nothing changed, lost or left over.
func (l *Lab) SameAs(before State) {
	l.tb.Helper()
	if diff := cmp.Diff(before, l.State()); diff != "" {
		l.tb.Errorf("the cluster is not as it was (-before +now):\n%s", diff)
	}
}
