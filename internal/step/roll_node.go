package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/kube/probe"
)

// brokenTimeout is the shorter timeout for a node that was already broken before the change.
const brokenTimeout = 15 * time.Second

// errNoPod means that a node's pod is gone and was not replaced, for example because the template no longer selects the
// node.
var errNoPod = errors.New("the node has no pod any more")

// rollNode brings one node's pod onto the current template and proves it.
func (d *daemonRoll) rollNode(ctx context.Context, node string) nodeResult {
	if pod, _ := d.podOn(node, ""); d.Undoing && pod != nil && d.untouched(pod, d.Proof.Container) {
		return nodeResult{node: node}
	}
	switch alive, exists, err := d.nodeState(ctx, node); {
	case err != nil:
		return nodeResult{node: node, err: err}
	case !exists:
		return nodeResult{node: node}
	case !alive:
		return nodeResult{node: node, skipped: "is down, so its pod is replaced only when it returns"}
	}
	timeout, broken := d.Timeout.Duration, slices.Contains(d.Broken, node) && (node != d.Canary || d.Undoing)
	if broken {
		timeout = min(timeout, brokenTimeout)
	}
	checks := d.Checks(d.Proof.Addon)
	if err := checks.Before(ctx, node); err != nil {
		return nodeResult{node: node, err: err}
	}
	pod, evidence, err := d.replaceAndProve(ctx, node, "", timeout)
	if err == nil && d.OldRules != nil {
		pod, err = d.dropOldRules(ctx, pod, timeout)
	}
	result := nodeResult{node: node, pod: pod, summary: evidence.Summary}
	proven := time.Now()
	if err == nil {
		d.Report(d.waiting(node, errors.New("checking traffic")))
		if result.paths, err = checks.After(ctx, node); err == nil {
			err = d.awaitAvailable(ctx, pod, proven)
		}
		err = OfferUnproven(err)
	}
	switch {
	case err == nil:
		return result
	case ctx.Err() != nil || errors.Is(err, errNoPod):
	case broken:
		return nodeResult{node: node, skipped: "was broken before and still is: " + err.Error()}
	case d.nodeLeft(ctx, node):
		return nodeResult{node: node}
	}
	return nodeResult{node: node, err: err}
}

// awaitAvailable waits out the DaemonSet's minReadySeconds before the next node starts, as the DaemonSet controller
// would.
func (d *daemonRoll) awaitAvailable(ctx context.Context, pod *corev1.Pod, proven time.Time) error {
	if _, already := d.available.LoadOrStore(pod.UID, true); already || d.Follow || d.Undoing || d.longRunning(pod) {
		return nil
	}
	return kube.Sleep(ctx, time.Duration(d.MinReadySeconds)*time.Second-time.Since(proven))
}

// replaceAndProve takes the UID of a pod that was just deleted, or "".
func (d *daemonRoll) replaceAndProve(ctx context.Context, node string, replaced types.UID, timeout time.Duration) (*corev1.Pod, probe.Evidence, error) {
	proof, start, lookedAt := &podProof{Env: d.Env, proof: d.Proof}, time.Now(), time.Now()
	// The node's existing pod may already run the change. If it has the current template, it gets a chance to pass the
	// proof before it is replaced.
	first, _ := d.podOn(node, replaced)
	for {
		pod, change := d.podOn(node, replaced)
		missing := errors.New("no new pod has appeared")
		switch {
		case pod == nil:
			if left, _ := d.watch.on(node); len(left) == 0 && replaced == "" && !d.CanaryOnly && time.Since(start) > time.Second {
				return nil, probe.Evidence{}, errNoPod
			}
		case !d.set.current(pod) && d.Follow:
			missing = errors.New("the DaemonSet's controller has not replaced the pod")
		case !d.set.current(pod) && replaced != "":
			if _, err := d.sameTemplate(ctx, d.Workload, d.set, timeout); err != nil {
				return nil, probe.Evidence{}, err
			}
			fallthrough
		case !d.set.current(pod):
			if err := d.deletePod(ctx, pod); err != nil {
				return nil, probe.Evidence{}, err
			}
			replaced = pod.UID
		default:
			if replaced != "" && !d.stillRuns(node, replaced) {
				d.Checks(d.Proof.Addon).Stopped(ctx, node)
			}
			evidence, err := d.ask(ctx, proof, pod)
			if err == nil {
				return pod, evidence, nil
			}
			if first != nil && pod.UID == first.UID && (disproven(err) || d.longRunning(pod)) {
				if err := d.deletePod(ctx, pod); err != nil {
					return nil, evidence, err
				}
				replaced = pod.UID
			} else if disproven(err) {
				return nil, evidence, err
			}
			missing = err
		}
		// When the DaemonSet controller replaces the pods, a node may wait a long time for its turn. It times out only
		// if the other nodes have stopped making progress too.
		if time.Since(start) > timeout && (!d.Follow || d.stalled()) {
			return nil, probe.Evidence{}, proof.timedOut(ctx, pod, timeout, missing)
		}
		if time.Since(lookedAt) > 5*time.Second && (!d.Follow || pod == nil) {
			lookedAt = time.Now()
			if d.nodeLeft(ctx, node) {
				return nil, probe.Evidence{}, missing
			}
		}
		d.Report(d.waiting(node, missing))
		pause := proof.pause()
		if pod == nil || !d.set.current(pod) {
			pause = time.Second
		}
		if err := await(ctx, change, pause); err != nil {
			return nil, probe.Evidence{}, err
		}
	}
}

func (d *daemonRoll) stillRuns(node string, uid types.UID) bool {
	pods, _ := d.watch.on(node)
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return pod.UID == uid && object.ContainerStatus(pod, d.Proof.Container).State.Running != nil
	})
}

// longRunning reports whether a pod is older than the revision. If such a pod fails to answer, a slow start is not the
// reason.
func (d *daemonRoll) longRunning(pod *corev1.Pod) bool {
	return pod.CreationTimestamp.Time.Before(d.Started)
}

func (d *daemonRoll) ask(ctx context.Context, proof *podProof, pod *corev1.Pod) (probe.Evidence, error) {
	d.proofs <- struct{}{}
	defer func() { <-d.proofs }()
	return proof.ask(ctx, pod)
}

func (d *daemonRoll) waiting(node string, missing error) Event {
	if d.CanaryOnly {
		return Event{Mark: Working, Subject: "canary " + node, Detail: missing.Error()}
	}
	done, total := int(d.finished.Load()), d.set.Status.DesiredNumberScheduled
	return Event{Mark: Working, Subject: fmt.Sprintf("%d/%d nodes", done, total), Detail: node + ": " + missing.Error(), Done: done, Total: total}
}

// podOn returns the DaemonSet's newest pod on a node, ignoring terminating pods and the pod whose UID is deleted. The
// channel closes when a pod on the node changes.
func (d *daemonRoll) podOn(node string, deleted types.UID) (*corev1.Pod, <-chan struct{}) {
	pods, change := d.watch.on(node)
	var newest *corev1.Pod
	for _, pod := range pods {
		staying := pod.DeletionTimestamp == nil && pod.UID != deleted && metav1.IsControlledBy(pod, d.set)
		if staying && (newest == nil || newest.CreationTimestamp.Before(&pod.CreationTimestamp)) {
			newest = pod
		}
	}
	return newest, change
}

func (e *Env) deletePod(ctx context.Context, pod *corev1.Pod) error {
	return kube.Retry(context.WithoutCancel(ctx), func(ctx context.Context) error {
		err := e.Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("replace pod %s: %w", pod.Name, err)
		}
		return nil
	})
}

func (d *daemonRoll) nodeState(ctx context.Context, name string) (alive, exists bool, err error) {
	if d.nodes.alive(name) {
		return true, true, nil
	}
	d.proofs <- struct{}{}
	defer func() { <-d.proofs }()
	node, err := kube.Fetch(ctx, func(ctx context.Context) (*corev1.Node, error) {
		return d.Nodes.Get(ctx, name, metav1.GetOptions{})
	})
	if apierrors.IsNotFound(err) {
		return false, false, nil
	}
	return err == nil && object.NodeAlive(node), true, err
}

func (d *daemonRoll) nodeLeft(ctx context.Context, name string) bool {
	_, exists, _ := d.nodeState(ctx, name)
	return !exists
}
