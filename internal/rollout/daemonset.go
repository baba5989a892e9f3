package rollout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/wording"
)

// maxProofs bounds the port-forwards that are open at once.
const maxProofs = 64

// maxNamed is how many nodes that are passed over get a line each.
const maxNamed = 10

// minUndoTimeout keeps a timeout that was too short for the change from also failing its undo.
const minUndoTimeout = 2 * time.Minute

// daemonRoll takes a DaemonSet's pods to its current template, node by node.
type daemonRoll struct {
	*Executor
	*plan.Roll
	set   *workload
	watch *podWatch
	nodes *nodeWatch
	// proofs holds a token per proof under way.
	proofs chan struct{}
	// progress is when a node was last settled, in Unix nanoseconds.
	progress atomic.Int64
	finished atomic.Int64

	settled            map[string]nodeResult
	proven, passedOver int
	summary            string
}

// nodeResult is how one node ended: with a proven pod, passed over, or failed.
type nodeResult struct {
	node    string
	pod     *corev1.Pod
	summary string
	// passedOver says why the node has no proof and yet blocks nothing.
	passedOver string
	err        error
}

func (e *Executor) rollDaemonSet(ctx context.Context, roll *plan.Roll) (err error) {
	start := time.Now()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if e.undoing() {
		roll = new(*roll)
		roll.Timeout.Duration = max(roll.Timeout.Duration, minUndoTimeout)
	}
	d := &daemonRoll{Executor: e, Roll: roll, proofs: make(chan struct{}, maxProofs), settled: map[string]nodeResult{}}
	if d.set, err = e.observe(ctx, roll.Workload, roll.Timeout.Duration); err != nil {
		return err
	}
	d.keepCanary(ctx)
	if d.watch, err = watchPods(ctx, e.Client, roll.Workload.Namespace, d.set.Spec.Selector, roll.Timeout.Duration); err != nil {
		return err
	}
	if !roll.CanaryOnly && d.set.Status.DesiredNumberScheduled >= worthWatching {
		d.nodes = watchNodes(ctx, e.Client)
	}
	d.progress.Store(time.Now().UnixNano())

	subject := "canary " + roll.Canary
	if roll.CanaryOnly {
		err = d.settleAll(ctx, []string{roll.Canary})
	} else {
		err = d.settleEveryNode(ctx)
		subject = fmt.Sprintf("%d/%d nodes", d.proven, d.set.Status.DesiredNumberScheduled)
	}
	if d.passedOver > maxNamed {
		e.report(Event{Mark: Warning, Subject: wording.Plural(d.passedOver, "node"), Detail: "in all were passed over; kubetend verify lists them"})
	}
	switch {
	case err != nil:
		return err
	case e.undoing():
		subject, d.summary = wording.Plural(d.proven, "node")+" restored", cmp.Or(d.summary, "no pod had changed")
	case d.proven == 0 && roll.CanaryOnly:
		return fmt.Errorf("canary %s: the node left or went down before it was proven; run again to pick another", roll.Canary)
	case d.proven == 0:
		return fmt.Errorf("no node runs a pod of %s that could be proven", roll.Workload)
	}
	if err := d.stillRunning(); err != nil {
		return err
	}
	e.report(Event{Mark: Done, Subject: subject, Detail: d.summary, Elapsed: time.Since(start)})
	return nil
}

// settleEveryNode goes on until the nodes that joined meanwhile are done too.
func (d *daemonRoll) settleEveryNode(ctx context.Context) error {
	for {
		nodes, change := d.pending()
		if len(nodes) > 0 {
			if err := d.settleAll(ctx, nodes); err != nil {
				return err
			}
			continue
		}
		now, err := d.sameTemplate(ctx, d.Workload, d.set, d.Timeout.Duration)
		if err != nil {
			return err
		}
		d.set = now
		missing := now.Status.DesiredNumberScheduled - len(d.settled)
		if missing <= 0 {
			return nil
		}
		if d.stalled() {
			return fmt.Errorf("%s has no pod on %s after %s; see kubectl -n %s describe daemonset %s",
				d.Workload, wording.Plural(missing, "node"), d.Timeout.Duration, d.Workload.Namespace, d.Workload.Name)
		}
		if err := await(ctx, change, time.Second); err != nil {
			return err
		}
	}
}

func (d *daemonRoll) stalled() bool {
	return time.Since(time.Unix(0, d.progress.Load())) > d.Timeout.Duration
}

// pending lists the unsettled nodes: the canary first or, in an undo, the node that was changed last.
func (d *daemonRoll) pending() ([]string, <-chan struct{}) {
	pods, change := d.watch.on(anyNode)
	created := map[string]int64{}
	for _, pod := range pods {
		node := kube.NodeOf(pod)
		if _, done := d.settled[node]; !done && metav1.IsControlledBy(pod, d.set) {
			created[node] = max(created[node], pod.CreationTimestamp.Unix())
		}
	}
	nodes := slices.Sorted(maps.Keys(created))
	if d.undoing() {
		slices.SortStableFunc(nodes, func(a, b string) int { return cmp.Compare(created[b], created[a]) })
	} else if i := slices.Index(nodes, d.Canary); i > 0 {
		nodes = slices.Insert(slices.Delete(nodes, i, i+1), 0, d.Canary)
	}
	return nodes, change
}

// settleAll admits more nodes into flight for each that is proven, up to AtOnce.
func (d *daemonRoll) settleAll(ctx context.Context, nodes []string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	results := make(chan nodeResult)
	var failure error
	for inFlight := 0; inFlight > 0 || len(nodes) > 0 && failure == nil; inFlight-- {
		for ; failure == nil && len(nodes) > 0 && (d.Follow || inFlight < plan.Window(d.proven, d.AtOnce)); inFlight++ {
			go func(node string) { results <- d.settle(ctx, node) }(nodes[0])
			nodes = nodes[1:]
		}
		if result := <-results; failure == nil {
			if failure = d.record(result); failure != nil {
				stop()
			}
		}
	}
	return failure
}

func (d *daemonRoll) record(result nodeResult) error {
	d.progress.Store(time.Now().UnixNano())
	switch {
	case result.err != nil && d.CanaryOnly:
		return fmt.Errorf("canary %s: %w", result.node, result.err)
	case result.err != nil:
		return fmt.Errorf("node %s: %w", result.node, result.err)
	case result.passedOver != "":
		if d.passedOver++; d.passedOver <= maxNamed {
			d.report(Event{Mark: Warning, Subject: result.node, Detail: result.passedOver})
		}
		d.doubt(fmt.Sprintf("node %s %s", result.node, result.passedOver))
	case result.pod != nil:
		d.proven++
		d.summary = result.summary
	}
	d.settled[result.node] = result
	d.finished.Add(1)
	return nil
}

// stillRunning catches a process that passed its proof and died while the later nodes were done.
func (d *daemonRoll) stillRunning() error {
	for node, result := range d.settled {
		if result.pod == nil {
			continue
		}
		pods, _ := d.watch.on(node)
		for _, pod := range pods {
			was, now := kube.ContainerStatus(result.pod, d.Proof.Container), kube.ContainerStatus(pod, d.Proof.Container)
			if pod.UID == result.pod.UID && pod.DeletionTimestamp == nil && (now.RestartCount > was.RestartCount || now.State.Running == nil) {
				return fmt.Errorf("node %s: %s passed its proof and then exited; see kubectl -n %s logs --previous %s", node, d.Proof.Container, pod.Namespace, pod.Name)
			}
		}
	}
	return nil
}
