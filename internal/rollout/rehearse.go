package rollout

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/probe"
)

func (e *Executor) rehearse(ctx context.Context, r *plan.Rehearsal) error {
	start := time.Now()
	e.report(Event{Mark: Working, Subject: "rehearsal", Detail: "starting a " + r.Proof.Addon + " pod that serves nothing"})
	if err := e.sweep(ctx, r); err != nil {
		return err
	}
	for _, configMap := range r.ConfigMaps {
		if err := e.create(ctx, object.Manifest(configMap)); err != nil {
			return err
		}
	}
	err := kube.Retry(uncut(ctx), func(ctx context.Context) error {
		_, err := e.Client.CoreV1().Pods(r.Pod.Namespace).Create(ctx, r.Pod, metav1.CreateOptions{})
		return err
	})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("rehearsal: %w", err)
	}
	summary, err := e.watchRehearsal(ctx, r)
	if err != nil {
		return fmt.Errorf("rehearsal: %w", err)
	}
	e.report(Event{Mark: Done, Subject: "rehearsal", Detail: summary, Elapsed: time.Since(start)})
	return e.dismiss(ctx, r)
}

func (e *Executor) watchRehearsal(ctx context.Context, r *plan.Rehearsal) (string, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watch, err := watchPods(ctx, e.Client, r.Pod.Namespace, &metav1.LabelSelector{MatchLabels: r.Pod.Labels}, r.Timeout.Duration)
	if err != nil {
		return "", err
	}
	trial, start := &trial{Executor: e, proof: r.Proof}, time.Now()
	for {
		pods, change := watch.on(anyNode)
		var pod *corev1.Pod
		missing := errors.New("the pod is gone")
		if i := slices.IndexFunc(pods, func(p *corev1.Pod) bool { return p.Name == r.Pod.Name }); i >= 0 {
			pod = pods[i]
			if summary, proven := e.proveEarly(ctx, r, pod); proven {
				return summary, nil
			}
			evidence, err := trial.ask(ctx, pod)
			if err == nil || disproven(err) {
				return evidence.Summary, err
			}
			missing = err
		}
		if time.Since(start) > r.Timeout.Duration {
			return "", trial.timedOut(ctx, pod, r.Timeout.Duration, missing)
		}
		e.report(Event{Mark: Working, Subject: "rehearsal", Detail: missing.Error()})
		// A pod that takes long, as for an image, is not asked twenty times a second.
		if err := await(ctx, change, max(trial.pause(), min(time.Since(start)/20, time.Second))); err != nil {
			return "", err
		}
	}
}

// proveEarly asks a process that the kubelet has not reported as ready yet. Anything short of a full proof is left to the trial.
func (e *Executor) proveEarly(ctx context.Context, r *plan.Rehearsal, pod *corev1.Pod) (summary string, proven bool) {
	status := kube.ContainerStatus(pod, r.Proof.Container)
	starting := status.State.Waiting != nil && status.State.Waiting.Reason == "ContainerCreating" || status.State.Running != nil && !status.Ready
	if r.Readiness == nil || !starting {
		return "", false
	}
	tunnel := probe.NewTunnel(e.Client, pod)
	defer tunnel.Close()
	if response, err := tunnel.Get(ctx, r.Readiness.Port, r.Readiness.Path); err != nil || response.Status != http.StatusOK {
		return "", false
	}
	evidence, err := e.Prove(ctx, e.Client, pod, r.Proof)
	return evidence.Summary, err == nil && evidence.Doubt == ""
}
