package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/plan"
)

// goneTimeout is how long a pod gets to end before its node is taken to be down.
const goneTimeout = 45 * time.Second

// dismiss deletes a rehearsal's pod without waiting. It gets a second's grace: one
// that vanishes from the API in mid-sync can crash the kubelet of 1.34.
func (e *Executor) dismiss(ctx context.Context, r *plan.Rehearsal) error {
	return remove(ctx, e.Client.CoreV1().Pods(r.Pod.Namespace).Delete, r.Pod.Name, 1)
}

// sweep returns once nothing of a rehearsal is left. Its ConfigMaps go last, as a kubelet that misses them ends the pod late.
func (e *Executor) sweep(ctx context.Context, r *plan.Rehearsal) error {
	core := e.Client.CoreV1()
	err := e.dismiss(ctx, r)
	// A kubelet takes another second to remove a pod that has ended, and one that is down never does.
	if err == nil && !e.awaitEnd(ctx, r.Pod) && ctx.Err() == nil {
		err = remove(ctx, core.Pods(r.Pod.Namespace).Delete, r.Pod.Name, 0)
	}
	for _, configMap := range r.ConfigMaps {
		err = errors.Join(err, remove(ctx, core.ConfigMaps(configMap.Namespace).Delete, configMap.Name, 0))
	}
	return cmp.Or(err, context.Cause(ctx))
}

// awaitEnd waits until nothing of a pod runs, and reports whether its object is gone too.
func (e *Executor) awaitEnd(ctx context.Context, pod *corev1.Pod) (gone bool) {
	// After any failure it is not gone.
	_ = e.awaitPods(ctx, pod.Namespace, metav1.ListOptions{FieldSelector: "metadata.name=" + pod.Name}, func(pods []corev1.Pod) bool {
		gone = len(pods) == 0
		return gone || pods[0].Status.Phase == corev1.PodSucceeded || pods[0].Status.Phase == corev1.PodFailed
	})
	return gone
}

func remove(ctx context.Context, deleteNamed func(context.Context, string, metav1.DeleteOptions) error, name string, graceSeconds int64) error {
	err := kube.Retry(uncut(ctx), func(ctx context.Context) error { return deleteNamed(ctx, name, *metav1.NewDeleteOptions(graceSeconds)) })
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("remove the rehearsal's %s: %w", name, err)
	}
	return nil
}

// sweepAll waits for the rehearsal pods that were dismissed along the way.
func (e *Executor) sweepAll(ctx context.Context, steps []plan.Step) error {
	for _, step := range steps {
		if step.Rehearse != nil {
			if err := e.sweep(ctx, step.Rehearse); err != nil {
				return err
			}
		}
	}
	return nil
}

// vanish does not fail for a pod that outlasts its node: the workload is gone, and the pod follows when the node returns.
func (e *Executor) vanish(ctx context.Context, v plan.Vanish) error {
	start, subject := time.Now(), strings.TrimSuffix(v.NamePrefix, "-")
	e.report(Event{Mark: Working, Subject: subject, Detail: "waiting for the pods to end"})
	if err := e.awaitGone(ctx, v); err != nil && ctx.Err() == nil {
		e.doubt("some pods of " + subject + " have not ended; are their nodes down?")
		return nil
	}
	if ctx.Err() == nil {
		e.report(Event{Mark: Done, Subject: subject, Detail: "no pod is left", Elapsed: time.Since(start)})
	}
	return context.Cause(ctx)
}

func (e *Executor) awaitGone(ctx context.Context, v plan.Vanish) error {
	return e.awaitPods(ctx, v.Namespace, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(v.Selector)}, func(pods []corev1.Pod) bool {
		return !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return strings.HasPrefix(pod.Name, v.NamePrefix) })
	})
}

func (e *Executor) awaitPods(ctx context.Context, namespace string, which metav1.ListOptions, ended func([]corev1.Pod) bool) error {
	return poll(ctx, goneTimeout, func() (bool, error) {
		pods, err := kube.Fetch(ctx, func(ctx context.Context) (*corev1.PodList, error) {
			return e.Client.CoreV1().Pods(namespace).List(ctx, which)
		})
		return err == nil && ended(pods.Items), err
	})
}
