package step

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/text/redact"
)

const (
	// unprovenPatience is how long a pod that cannot be queried must keep running before it is accepted. A bad
	// configuration file can take up to 6 s to crash the process.
	unprovenPatience = 8 * time.Second
	// gapPatience is how long an incomplete proof is retried, because the process may just be slow to start.
	gapPatience = 3 * time.Second
	// settlePatience is how long a running process gets to finish starting. CoreDNS's kubernetes plugin starts serving
	// after 5 s at the latest, whether or not it has synced.
	settlePatience = 15 * time.Second
)

// Proof describes what an add-on's process must show to confirm that it runs the change.
type Proof struct {
	Addon     string `json:"addon"`
	Container string `json:"container"`
	// Expect holds the expected state, in a format that the add-on defines.
	Expect json.RawMessage `json:"expect"`
	// ByProxy is set where only the API server's pod proxy reaches the process.
	ByProxy bool `json:"byProxy,omitempty"`
	// TokenOf names a ServiceAccount of the pod's namespace whose token the proof needs.
	TokenOf string `json:"tokenOf,omitempty"`
	// Advice has the next step for a container that exits or waits, by a phrase of its last error or of the reason.
	Advice map[string]string `json:"advice,omitempty"`
}

// podProof holds the state of repeated attempts to prove one pod.
type podProof struct {
	*Env
	proof Proof

	pod      types.UID
	restarts int32
	// running is when the container was first seen running. firstGap is when its proof first came back incomplete.
	running, firstGap time.Time
	attempts          int
}

// ask makes one attempt to prove pod. It returns no error if the pod is proven, and a *probe.Disproof if it never will
// be. Any other error says what is still missing.
func (p *podProof) ask(ctx context.Context, pod *corev1.Pod) (probe.Evidence, error) {
	status := object.ContainerStatus(pod, p.proof.Container)
	if pod.UID != p.pod {
		*p = podProof{Env: p.Env, proof: p.proof, pod: pod.UID, restarts: status.RestartCount}
	}
	if err := p.checkStatus(ctx, pod, status); err != nil {
		return probe.Evidence{}, err
	}
	if p.running.IsZero() {
		p.running = time.Now()
	}
	p.attempts++
	evidence, err := p.Processes.Prove(ctx, pod, p.proof)
	allowed := p.AllowUnproven || p.Undoing
	switch {
	case errors.Is(err, probe.ErrUnreachable) && allowed:
		if time.Since(p.running) < unprovenPatience {
			return evidence, err
		}
		evidence = probe.Evidence{Summary: "running, but unproven", Gap: p.proof.Addon + "'s processes could not be asked"}
	case errors.As(err, new(*probe.Unsettled)) && time.Since(p.running) > settlePatience:
		return evidence, probe.Disprove("%v", err)
	case err != nil:
		return evidence, err
	case evidence.Gap != "":
		if p.firstGap.IsZero() {
			p.firstGap = time.Now()
		}
		if time.Since(p.firstGap) < gapPatience {
			return evidence, errors.New(evidence.Gap)
		}
		if !allowed {
			return evidence, &UnprovenError{probe.Disprove("%s; if that is expected, pass %s", evidence.Gap, risk.Unproven)}
		}
	}
	// A rehearsal pod deliberately never becomes Ready, so that no Service sends traffic to it. For such a pod, it is
	// enough that the container is ready.
	if rehearsed := pod.Labels[object.Temporary] != "" && status.Ready; !rehearsed && !object.PodReady(pod) {
		return evidence, errors.New("the pod is not ready")
	}
	if gap := cmp.Or(evidence.Gap, evidence.Caveat); gap != "" {
		p.Unproven(gap)
	}
	return evidence, nil
}

// pause is how long to wait before asking again, unless the pod changes first.
func (p *podProof) pause() time.Duration {
	return min(time.Duration(p.attempts+1)*50*time.Millisecond, time.Second)
}

func (p *podProof) checkStatus(ctx context.Context, pod *corev1.Pod, status corev1.ContainerStatus) error {
	waiting := cmp.Or(status.State.Waiting, &corev1.ContainerStateWaiting{})
	ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	switch {
	case ended != nil && (status.State.Terminated != nil || status.RestartCount > p.restarts || waiting.Reason == "CrashLoopBackOff"):
		reason := cmp.Or(p.complaint(ctx, pod), redact.Text(ended.Message), ended.Reason)
		return probe.Disprove("%s exited with code %d: %s%s", p.proof.Container, ended.ExitCode, reason, p.advice(reason))
	case object.NeverStarts(waiting.Reason):
		return probe.Disprove("%s: %s", waiting.Reason, waiting.Message)
	case pod.Status.Phase == corev1.PodFailed:
		return probe.Disprove("the pod failed: %s %s", pod.Status.Reason, pod.Status.Message)
	case status.State.Running != nil:
		return nil
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return fmt.Errorf("no node takes the pod: %s", condition.Message)
		}
	}
	return fmt.Errorf("the container has not started (%s)%s", cmp.Or(waiting.Reason, string(pod.Status.Phase)), p.advice(waiting.Reason))
}

// advice returns the next steps for a reason, each after a semicolon.
func (p *podProof) advice(reason string) (steps string) {
	for _, phrase := range slices.Sorted(maps.Keys(p.proof.Advice)) {
		if strings.Contains(reason, phrase) {
			steps += "; " + p.proof.Advice[phrase]
		}
	}
	return steps
}

// complaint returns the last error in the container's current log, or else in its previous log. If there is none and
// the container is not running, it returns the last log line.
func (p *podProof) complaint(ctx context.Context, pod *corev1.Pod) string {
	var last string
	for _, previous := range []bool{false, true} {
		// Without the log, the failure is reported with less detail.
		lines, _ := p.Processes.Log(ctx, pod, corev1.PodLogOptions{Container: p.proof.Container, Previous: previous, TailLines: new(int64(200))})
		if complaint := probe.LastComplaint(lines); complaint != "" {
			return complaint
		}
		if len(lines) > 0 && last == "" && object.ContainerStatus(pod, p.proof.Container).State.Running == nil {
			last = lines[len(lines)-1]
		}
	}
	return last
}

// timedOut returns an error that says what was still missing at the timeout, with the last error from the pod's log.
func (p *podProof) timedOut(ctx context.Context, pod *corev1.Pod, timeout time.Duration, missing error) error {
	err := fmt.Errorf("not proven within %s: %w", timeout, missing)
	if errors.Is(missing, probe.ErrUnreachable) {
		return &UnprovenError{fmt.Errorf("%w; if that is expected, pass %s", err, risk.Unproven)}
	}
	if pod != nil {
		if complaint := p.complaint(ctx, pod); complaint != "" {
			return fmt.Errorf("%w; its log says: %s", err, complaint)
		}
	}
	return err
}

func disproven(err error) bool {
	var disproof *probe.Disproof
	return errors.As(err, &disproof)
}

// untouched reports whether a container has been running since before the revision. Such a process still has the old
// configuration, so an undo need not replace its pod.
func (e *Env) untouched(pod *corev1.Pod, container string) bool {
	status, since := object.ContainerStatus(pod, container), e.Started
	if !pod.CreationTimestamp.Time.Before(since) || pod.DeletionTimestamp != nil {
		return false
	}
	// A restarted container loads whichever file is mounted at that time, so its last start must also precede the
	// revision. The start time comes from the node's clock, so a minute is allowed for clock skew.
	return status.RestartCount == 0 || status.State.Running != nil && status.State.Running.StartedAt.Time.Before(since.Add(-time.Minute))
}
