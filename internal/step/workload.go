package step

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
)

// workload is what DaemonSets and Deployments have in common.
type workload struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Selector *metav1.LabelSelector `json:"selector"`
		Replicas int                   `json:"replicas"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration     int64                        `json:"observedGeneration"`
		DesiredNumberScheduled int                          `json:"desiredNumberScheduled"`
		Conditions             []appsv1.DeploymentCondition `json:"conditions"`
	} `json:"status"`

	// templates are its ControllerRevisions or ReplicaSets, the current one last.
	templates []unstructured.Unstructured
	// hashLabel is the pod label that holds the hash of the pod's template.
	hashLabel string
}

func historyKind(ref object.Ref) string {
	if ref.Kind == "Deployment" {
		return "ReplicaSet"
	}
	return "ControllerRevision"
}

func historyOf(ref object.Ref) object.Ref {
	return object.Ref{APIVersion: "apps/v1", Kind: historyKind(ref), Namespace: ref.Namespace}
}

// observe reads a workload once its controller has caught up with it, so that new pods get the new template.
func (e *Env) observe(ctx context.Context, ref object.Ref, timeout time.Duration) (*workload, error) {
	var w *workload
	err := poll(ctx, timeout, func() (bool, error) {
		err := kube.Retry(ctx, func(ctx context.Context) (err error) {
			w, err = e.readWorkload(ctx, ref)
			return err
		})
		return err == nil && len(w.templates) > 0, err
	})
	if err != nil {
		return nil, fmt.Errorf("wait for the controller of %s: %w", ref, err)
	}
	return w, nil
}

func (e *Env) readWorkload(ctx context.Context, ref object.Ref) (*workload, error) {
	obj, err := e.Objects.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	w := &workload{hashLabel: appsv1.DefaultDaemonSetUniqueLabelKey}
	if ref.Kind == "Deployment" {
		w.hashLabel = appsv1.DefaultDeploymentUniqueLabelKey
	}
	if err := json.Unmarshal(object.JSON(obj), w); err != nil || w.Status.ObservedGeneration < w.Generation {
		return w, err
	}
	history, err := e.Objects.List(ctx, historyOf(ref), metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(w.Spec.Selector)})
	if err != nil {
		return nil, err
	}
	w.templates = slices.DeleteFunc(history.Items, func(t unstructured.Unstructured) bool { return !metav1.IsControlledBy(&t, w) })
	slices.SortFunc(w.templates, func(a, b unstructured.Unstructured) int { return cmp.Compare(revisionOf(&a), revisionOf(&b)) })
	// When replicas and template change together, the Deployment controller first only scales, and already updates
	// observedGeneration. It has not really caught up until the newest ReplicaSet has the new template.
	if ref.Kind == "Deployment" && len(w.templates) > 0 && !madeFrom(&w.templates[len(w.templates)-1], obj) {
		w.templates = nil
	}
	return w, nil
}

// madeFrom reports whether a ReplicaSet has a Deployment's template.
func madeFrom(replicaSet, deployment *unstructured.Unstructured) bool {
	replicaSet, template := replicaSet.DeepCopy(), object.Path{"spec", "template"}
	unstructured.RemoveNestedField(replicaSet.Object, template.Child("metadata", "labels", appsv1.DefaultDeploymentUniqueLabelKey)...)
	return object.Equal(object.Get(replicaSet, template), object.Get(deployment, template))
}

func revisionOf(template *unstructured.Unstructured) int64 {
	if revision, found, _ := unstructured.NestedInt64(template.Object, "revision"); found {
		return revision
	}
	revision, _ := strconv.ParseInt(template.GetAnnotations()["deployment.kubernetes.io/revision"], 10, 64)
	return revision
}

func (w *workload) hash() string { return w.templates[len(w.templates)-1].GetLabels()[w.hashLabel] }

// current reports whether a pod is of the workload's present template.
func (w *workload) current(pod *corev1.Pod) bool { return pod.Labels[w.hashLabel] == w.hash() }

// made reports whether one of the Deployment's ReplicaSets controls a pod. The selector alone may also match pods of
// other workloads.
func (w *workload) made(pod *corev1.Pod) bool {
	return slices.ContainsFunc(w.templates, func(replicaSet unstructured.Unstructured) bool { return metav1.IsControlledBy(pod, &replicaSet) })
}

// sameTemplate reads the workload again, and fails if another writer has changed its pod template. The pods that were
// already proven would then be replaced.
func (e *Env) sameTemplate(ctx context.Context, ref object.Ref, earlier *workload, timeout time.Duration) (*workload, error) {
	now, err := e.observe(ctx, ref, timeout)
	if err == nil && now.hash() != earlier.hash() {
		return nil, &OtherWriterError{What: fmt.Sprintf("someone else changed the pod template of %s during the rollout; kubetend inspect names its owner", ref)}
	}
	return now, err
}
