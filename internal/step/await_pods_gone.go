package step

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AwaitPodsGone waits until the pods of a deleted workload have ended.
type AwaitPodsGone struct {
	Namespace  string                `json:"namespace"`
	Selector   *metav1.LabelSelector `json:"selector"`
	NamePrefix string                `json:"namePrefix"`
	// ServesNoClients is set for pods whose end cuts no traffic off.
	ServesNoClients bool `json:"servesNoClients,omitempty"`
	// OnUndo makes the step wait only in an undo, after the workload that a later step creates has been deleted again.
	OnUndo bool `json:"onUndo,omitempty"`
}

var _ = Register[AwaitPodsGone]()

// Key implements Step.
func (*AwaitPodsGone) Key() string { return "vanish" }

// Describe implements Step.
func (a *AwaitPodsGone) Describe(e *Effects) {
	e.RemovesWorkload = e.RemovesWorkload || !a.ServesNoClients
}

// Undo implements Step.
func (a *AwaitPodsGone) Undo() List {
	if !a.OnUndo {
		return nil
	}
	return List{a}
}

// Run implements Step. Pods that do not stop are recorded as unproven and do not fail the step, because a pod on a node
// that is down stops only when the node returns.
func (a *AwaitPodsGone) Run(ctx context.Context, env *Env) error {
	if a.OnUndo && !env.Undoing {
		return nil
	}
	start, subject := time.Now(), strings.TrimSuffix(a.NamePrefix, "-")
	env.Report(Event{Mark: Working, Subject: subject, Detail: "waiting for the pods to end"})
	err := awaitPods(ctx, env.Pods(a.Namespace), metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(a.Selector)}, func(pods []corev1.Pod) bool {
		return !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return strings.HasPrefix(pod.Name, a.NamePrefix) })
	})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		env.Unproven("some pods of " + subject + " have not ended; are their nodes down?")
	default:
		env.Report(Event{Mark: Done, Subject: subject, Detail: "no pod is left", Elapsed: time.Since(start)})
	}
	return nil
}
