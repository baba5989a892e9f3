package traffic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/program/task"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// soakPause is the pause between two rounds of checks during the soak time.
const soakPause = 2 * time.Second

// Journal is where a Checker keeps what it finds.
type Journal interface {
	// Record calls update, which changes the Plan, and stores the result.
	Record(update func()) error
	// Read calls read, which may read the Plan, while no Record is running.
	Read(read func())
	// Finding reports a failure that was there before the change, or that does not block it.
	Finding(what string)
	// Unproven reports something that could not be checked.
	Unproven(what string)
	// AllowsUnproven reports whether the change may continue when a check cannot be made.
	AllowsUnproven() bool
}

// Checker runs the traffic checks for one add-on's change. Its methods return an Inconclusive if a check could not be
// made, or an error that says which traffic has stopped working. A nil Checker checks nothing.
type Checker struct {
	*launcher
	plan    *Plan
	journal Journal
	// background is the context of the measurements and probes that are started before they are needed. Close cancels
	// it.
	background context.Context
	cancel     context.CancelFunc
	begun      *task.Task[*baseline]

	mu sync.Mutex
	// baselines are by node, for the kinds that are checked node by node.
	baselines map[string]*task.Task[*baseline]
	checked   map[string]bool
	found     map[Path]bool
	// off is set when the first measurement has failed. Later checks are then skipped.
	off bool
	// clients are the probes that send the queries when the plan's Kind is Names.
	clients []*pod
	// beside is the probe that queries the rehearsal pod.
	beside *task.Task[*pod]
}

// baseline is what was measured before a change, and the probes that are kept for after it.
type baseline struct {
	services []Service
	// results are by node.
	results map[string][]Result
	probes  *nodeProbes
	clients []*pod
	// gaps are the errors of the probes that did not start. stale lists the nodes whose rules do not pick up new
	// Services.
	gaps  []error
	stale []string
}

// Begin returns a Checker and starts to measure, in the background, what works before the change. Ready waits for
// that measurement.
func Begin(ctx context.Context, client *kube.Client, p *Plan, journal Journal) *Checker {
	c := Resume(ctx, client, p, journal)
	if p.Before != nil {
		return c
	}
	if p.Fresh {
		c.begun = task.Go(func() (*baseline, error) {
			services, err := oneService(c.background, client)
			return &baseline{services: services}, err
		})
		return c
	}
	if p.Kind == Names {
		c.begun = task.Go(func() (*baseline, error) { return c.measureNames(c.background) })
		return c
	}
	c.begun = task.Go(func() (b *baseline, err error) {
		services, err := oneService(c.background, client)
		if err == nil {
			b, err = c.measureNode(c.background, p.Nodes[0], services)
		}
		return b, err
	})
	return c
}

// Resume returns a Checker that uses the measurements already recorded in the plan.
func Resume(ctx context.Context, client *kube.Client, p *Plan, journal Journal) *Checker {
	c := &Checker{
		launcher: &launcher{client: client}, plan: p, journal: journal,
		baselines: map[string]*task.Task[*baseline]{}, checked: map[string]bool{}, found: map[Path]bool{},
	}
	c.background, c.cancel = context.WithCancel(ctx)
	return c
}

// Measuring reports whether Begin started a measurement that Ready has not yet collected.
func (c *Checker) Measuring() bool { return c != nil && c.begun != nil }

// Exclusive reports whether the add-on's new pods must wait until kubetend's temporary pods are gone.
func (c *Checker) Exclusive() bool { return c != nil && c.plan.Exclusive }

// Ready waits for the measurement that Begin started, and records it. Nothing that affects live traffic may be
// written before it returns.
func (c *Checker) Ready(ctx context.Context) error {
	if !c.Measuring() {
		return nil
	}
	begun := c.begun
	b, err := begun.Wait()
	c.begun = nil
	if err != nil {
		c.off = true
		return c.unproven(ctx, err)
	}
	if err := c.record(b); err != nil || c.plan.Fresh {
		return err
	}
	if c.plan.Kind == Names {
		return c.admitNames(ctx, b)
	}
	canary := c.plan.Nodes[0].Name
	c.baselines[canary] = begun
	// If the existing DNS Service works but the probes' new Service does not, and the change is not expected to
	// repair the proxy, then something is blocking traffic between the probes.
	if c.plan.Kind != Cache && !served(b.results[canary], PathService) && served(b.results[canary], PathClusterDNS) && !c.plan.Mended {
		apart := inconclusive("the probes do not reach each other, so nothing would show that Services still work; admit traffic between the pods labelled %s", object.Temporary)
		if err := c.unproven(ctx, apart); err != nil {
			return err
		}
	}
	for _, node := range c.plan.Nodes[1:] {
		if c.plan.UpFront {
			err = errors.Join(err, c.Before(ctx, node.Name))
		}
	}
	return err
}

// Close ends the work that is under way. RemoveProbes then removes the probes.
func (c *Checker) Close() {
	if c == nil {
		return
	}
	c.cancel()
	if c.begun != nil {
		_, _ = c.begun.Wait() // nobody needs its result any more
	}
	if c.beside != nil {
		_, _ = c.beside.Wait()
	}
	for _, ahead := range c.baselines {
		_, _ = ahead.Wait()
	}
}

// record stores a baseline in the journal, and reports each path that already fails, once per path.
func (c *Checker) record(b *baseline) error {
	err := c.journal.Record(func() {
		if c.plan.Before == nil {
			c.plan.Before, c.plan.Questions.Services = map[string]Grades{}, b.services
		}
		for node, results := range b.results {
			c.plan.Before[node] = gradesOf(results)
		}
	})
	var failed []Result
	for _, node := range c.plan.Nodes {
		failed = append(failed, slices.DeleteFunc(slices.Clone(b.results[node.Name]), func(r Result) bool { return r.Outcome == Passed || r.check.quiet })...)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range failed {
		if !c.found[r.Path] {
			c.found[r.Path] = true
			c.journal.Finding(fmt.Sprintf("failing before the change on %s: %s; kubetend doctor says why", wording.Some(nodesOf(failed, r.Path)), r))
		}
	}
	return err
}

func nodesOf(results []Result, path Path) (nodes []string) {
	for _, r := range results {
		if r.Path == path && !slices.Contains(nodes, r.Node) {
			nodes = append(nodes, r.Node)
		}
	}
	return nodes
}

// unproven returns err, unless err is an Inconclusive and the change may continue without proof. In that case it
// records err and returns nil.
func (c *Checker) unproven(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !errors.As(err, new(*Inconclusive)) || !c.allowsUnproven():
		return err
	}
	c.noteUnproven(err)
	return nil
}

func (c *Checker) allowsUnproven() bool { return c.plan.Optional || c.journal.AllowsUnproven() }

func (c *Checker) noteUnproven(err error) {
	c.journal.Unproven(c.plan.Addon + "'s traffic: " + err.Error())
}

// wanted returns the grade that each check of a node must reach: the one that it had before.
func (c *Checker) wanted(node string) func(Result) (grade Grade) {
	var before Grades
	var measured bool
	c.journal.Read(func() { before, measured = c.plan.Before[node] })
	return func(r Result) Grade {
		if !measured || c.plan.closes(r.Path, node) {
			return Nothing
		}
		return min(before.of(r.id()), c.plan.Earlier.of(r.id()))
	}
}

// judge returns a Loss for the first check that is below its wanted grade, unless the plan accepts that outage.
// Otherwise it returns the paths that work.
func (c *Checker) judge(ctx context.Context, results []Result, wanted func(Result) Grade) ([]Path, error) {
	var working []Path
	broken, accepted := map[Path]bool{}, map[Path]bool{}
	for _, r := range results {
		lost := r.Outcome != Unknown && r.grade < wanted(r)
		switch {
		case !lost && r.Outcome == Passed:
			working = append(working, r.Path)
		case !lost:
			broken[r.Path] = broken[r.Path] || !r.check.quiet
		case r.check.outdated != nil && r.check.outdated(ctx):
		case c.plan.Outage == AnyOutage || c.plan.Outage == SomeOutage && !r.check.essential:
			if !accepted[r.Path] {
				c.journal.Finding(fmt.Sprintf("lost on %s, as %s accepts: %s", r.Node, risk.Outage, r))
			}
			broken[r.Path], accepted[r.Path] = true, true
		default:
			return nil, &Loss{r}
		}
	}
	var paths []Path
	for _, path := range working {
		if !broken[path] && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths, firstUnknown(results)
}

// Loss is a check that a change has made fail.
type Loss struct{ Result }

func (l *Loss) Error() string {
	where := ""
	if l.Node != "" {
		where = " from " + l.Node
	}
	if l.Path == PathNodePort {
		where = " to " + l.Node
	}
	return fmt.Sprintf("traffic%s fails: %s", where, l.Result)
}

// soak runs a check, and repeats it for as long as the plan says.
func (c *Checker) soak(ctx context.Context, run func() ([]Path, error)) ([]Path, error) {
	paths, err := run()
	for end := time.Now().Add(c.plan.Soak); err == nil && time.Now().Before(end); {
		if err := kube.Sleep(ctx, min(soakPause, time.Until(end))); err != nil {
			return nil, err
		}
		paths, err = run()
	}
	return paths, err
}

// Restored checks, after an undo, that the traffic that worked before the change works again. It fails only for a
// definite loss; anything less certain is recorded as unproven.
func (c *Checker) Restored(ctx context.Context) (paths []Path, err error) {
	if c == nil || len(c.plan.Before) == 0 {
		return nil, nil
	}
	if c.plan.Kind == Names {
		paths, err = c.throughService(ctx, c.plan.Questions.unchanged(), c.wanted)
	} else {
		paths, err = c.checkRestoredNodes(ctx)
	}
	if err == nil || ctx.Err() != nil {
		return paths, ctx.Err()
	}
	err = fmt.Errorf("after the undo, %w; kubetend doctor says why", err)
	// Two kinds of failure may have nothing to do with the undo: a server outside the cluster that does not answer,
	// and a proxy that syncs more slowly than the check's timeout.
	if loss, shown := errors.AsType[*Loss](err); shown && !loss.check.outside && c.plan.Lag < c.plan.Timeout {
		return nil, err
	}
	c.noteUnproven(err)
	return nil, nil
}

// Describe lists paths for people.
func Describe(paths []Path) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = string(path)
	}
	return strings.Join(names, ", ")
}
