package step

import (
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/kube"
)

const (
	// retryAnnotation is put on a pod and taken off again, since any update of a pod makes its ReplicaSet's controller
	// run.
	retryAnnotation = "kubetend.dev/retry"
	firstRetry      = 2 * time.Second
)

// refusal returns why the API server refuses to create the Deployment's pods, or "" if it does not.
func (w *workload) refusal() string {
	for _, condition := range w.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue && condition.Reason == "FailedCreate" {
			return condition.Message
		}
	}
	return ""
}

// retryRefused makes the ReplicaSet controller try again to create a pod that was refused. The controller doubles its
// wait after each refusal, and does not notice when an old pod has ended and freed its quota, so it may wait for
// minutes. Each further refusal lengthens that wait, so the tries get further and further apart.
func (d *deploymentRoll) retryRefused(ctx context.Context, pods []*corev1.Pod) error {
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return d.deployment.made(pod) && d.deployment.current(pod) })
	// While the old pods are kept, none ends to make room.
	if i < 0 || d.KeepOld || d.deployment.refusal() == "" {
		return nil
	}
	if d.retryAfter == 0 {
		d.retried, d.retryAfter = time.Now(), firstRetry
	}
	if time.Since(d.retried) < d.retryAfter {
		return nil
	}
	d.retried, d.retryAfter = time.Now(), 2*d.retryAfter
	for _, value := range []*string{new("true"), nil} {
		// If the patch is refused too, the rollout waits for the controller's own next try.
		err := d.patchPod(kube.WithAttempts(ctx, 1), pods[i], metadataPatch{Annotations: map[string]*string{retryAnnotation: value}})
		if errors.Is(err, kube.ErrFenced) {
			return err
		}
	}
	return nil
}
