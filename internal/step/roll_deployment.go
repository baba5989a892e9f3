package step

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubetend/kubetend/internal/kube/object"
)

const (
	// roomPatience is how long new pods get to be scheduled while the old ones are still running.
	roomPatience = 10 * time.Second
	// briefLag is the longest sync delay of kube-proxy with default settings. If kube-proxy is slower than this, a
	// change that has no room to keep the old pods fails instead of continuing without them.
	briefLag = 3 * time.Second
)

// deploymentRoll follows a Deployment's controller and proves each new pod.
type deploymentRoll struct {
	*Env
	*Roll
	deployment *workload
	proofs     map[types.UID]*podProof
	// proven holds each proven pod's restart count at the time of its proof.
	proven map[types.UID]int32
	// outgoing holds the pods that were seen with an old template or terminating.
	outgoing sets.Set[types.UID]
	summary  string
	// repelling holds the scheduled pods with required anti-affinity, as reschedule last saw them. freed is when one of
	// them last disappeared.
	repelling sets.Set[types.UID]
	freed     time.Time
	// retried is when retryRefused last acted, and retryAfter how long it waits from then. Each proven pod resets that.
	retried    time.Time
	retryAfter time.Duration
}

// tally counts the pods at one moment.
type tally struct {
	proven, old int
	// starting counts the new pods that are scheduled but not yet proven.
	starting int
	// waitingFor is one of the pods that are not proven yet, and missing says why it is not.
	waitingFor *corev1.Pod
	missing    error
}

func (e *Env) rollDeployment(ctx context.Context, roll *Roll) (err error) {
	start, timeout := time.Now(), roll.Timeout.Duration
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	d := &deploymentRoll{Env: e, Roll: roll, proofs: map[types.UID]*podProof{}, proven: map[types.UID]int32{}, outgoing: sets.New[types.UID]()}
	if d.deployment, err = e.observe(ctx, roll.Workload, timeout); err != nil {
		return err
	}
	if d.Undoing && roll.KeepOld {
		if err := d.restoreRetired(ctx); err != nil {
			return err
		}
	}
	watch, err := watchPods(ctx, e.Pods(roll.Workload.Namespace), d.deployment.Spec.Selector, timeout)
	if err != nil {
		return err
	}
	best, progress, waited := 0, start, false
	for {
		pods, change := watch.on(anyNode)
		now, err := d.count(ctx, pods)
		if err != nil {
			return err
		}
		if now.proven > best {
			best, progress, d.retryAfter = now.proven, time.Now(), 0
		}
		// An autoscaler may change the replicas at any time.
		if d.deployment, err = e.sameTemplate(ctx, roll.Workload, d.deployment, timeout); err != nil {
			return err
		}
		subject := fmt.Sprintf("%d/%d pods", now.proven, d.deployment.Spec.Replicas)
		switch allProven := now.proven >= d.deployment.Spec.Replicas; {
		case allProven && roll.KeepOld:
			return d.retire(ctx, pods)
		case roll.KeepOld && now.proven > 0 && now.starting == 0 && time.Since(progress) > roomPatience && (roll.Lag.Duration <= briefLag || d.Undoing):
			e.Finding("there was no room to keep the old pods of " + roll.Workload.Name + " beside the new ones, so a query may have been lost as each ended")
			return nil
		case allProven && now.old == 0:
			return d.finish(ctx, subject, start, waited || d.outgoing.Len() > 0 || roll.EndOld)
		}
		waited = true
		if err := d.reschedule(ctx, pods); err != nil {
			return err
		}
		if err := d.retryRefused(ctx, pods); err != nil {
			return err
		}
		if time.Since(progress) > timeout {
			return fmt.Errorf("%s, %s: %w", roll.Workload, subject, (&podProof{Env: e, proof: roll.Proof}).timedOut(ctx, now.waitingFor, timeout, now.missing))
		}
		e.Report(Event{Mark: Working, Subject: subject, Detail: now.missing.Error()})
		if err := await(ctx, change, 300*time.Millisecond); err != nil {
			return err
		}
	}
}

// finish completes the rollout with a traffic check through the Service. If pods were replaced, it first waits until
// the nodes send traffic only to the new ones.
func (d *deploymentRoll) finish(ctx context.Context, subject string, start time.Time, changed bool) error {
	if changed {
		d.Report(Event{Mark: Working, Subject: subject, Detail: "waiting for the nodes to send to the new pods alone"})
		if err := d.awaitNodes(ctx); err != nil {
			return err
		}
	}
	d.Report(Event{Mark: Done, Subject: subject, Detail: d.summary, Elapsed: time.Since(start)})
	// The old pods are deleted before the check. While they still answer, a node that wrongly sends to them would pass.
	if d.EndOld {
		if err := d.endRetired(ctx); err != nil {
			return err
		}
	}
	return d.Check(ctx, "through the Service", d.Checks(d.Proof.Addon).AfterAll)
}

func (d *deploymentRoll) count(ctx context.Context, pods []*corev1.Pod) (tally, error) {
	now := tally{missing: errors.New("waiting for the Deployment's controller to replace the pods")}
	if refusal := d.deployment.refusal(); refusal != "" {
		now.missing = errors.New("a new pod cannot be created: " + refusal)
	}
	for _, pod := range pods {
		status := object.ContainerStatus(pod, d.Proof.Container)
		restarts, proven := d.proven[pod.UID]
		switch {
		case pod.Status.Phase == corev1.PodSucceeded || !d.deployment.made(pod):
		case pod.DeletionTimestamp != nil:
			d.outgoing.Insert(pod.UID)
		case pod.Status.Phase == corev1.PodFailed && !d.deployment.current(pod):
		case pod.Status.Phase == corev1.PodFailed && pod.CreationTimestamp.Time.Before(d.Started):
		case !d.deployment.current(pod):
			d.outgoing.Insert(pod.UID)
			now.old++
		case proven && restarts == status.RestartCount && status.State.Running != nil:
			now.proven++
		case d.Undoing && d.untouched(pod, d.Proof.Container) && object.UnreadySince(pod, d.Started):
			now.proven++ // already unready before the change, so the undo does not wait for it
		default:
			if d.proofs[pod.UID] == nil {
				d.proofs[pod.UID] = &podProof{Env: d.Env, proof: d.Proof}
			}
			evidence, err := d.proofs[pod.UID].ask(ctx, pod)
			switch {
			case disproven(err):
				return now, fmt.Errorf("pod %s: %w", pod.Name, err)
			case err != nil:
				now.waitingFor, now.missing = pod, err
				if pod.Spec.NodeName != "" {
					now.starting++
				}
			default:
				d.proven[pod.UID], d.summary = status.RestartCount, evidence.Summary
				now.proven++
			}
		}
	}
	return now, nil
}

// schedulerPatience is how long the scheduler gets to place a pending pod after a blocking pod has gone.
const schedulerPatience = 2 * time.Second

// reschedule deletes pending pods that an old pod's anti-affinity kept off a node, so that they are created and
// scheduled again. If a pending pod has no anti-affinity of its own, the scheduler does not retry it when the old pod
// goes away, but only after five minutes.
func (d *deploymentRoll) reschedule(ctx context.Context, pods []*corev1.Pod) error {
	repelling := sets.New[types.UID]()
	for _, pod := range pods {
		if object.KeepsApart(pod.Spec) && pod.Spec.NodeName != "" {
			repelling.Insert(pod.UID)
		}
	}
	if !repelling.IsSuperset(d.repelling) {
		d.freed = time.Now()
	}
	d.repelling = repelling
	if d.freed.IsZero() || time.Since(d.freed) < schedulerPatience {
		return nil
	}
	d.freed = time.Time{}
	for _, pod := range pods {
		if pod.Spec.NodeName == "" && d.deployment.made(pod) && !object.KeepsApart(pod.Spec) {
			if err := d.deletePod(ctx, pod); err != nil {
				return err
			}
		}
	}
	return nil
}
