package traffic

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kubetend/kubetend/internal/program/task"
)

// A node gets this long, beyond its minSyncPeriod, to serve a new Service.
const patienceBefore, patienceAfter = 8 * time.Second, 20 * time.Second

// usualTimeout is the default one. Whoever gives a multiple of it has slow nodes, and the patience grows alike.
const usualTimeout = 2 * time.Minute

func (p *Plan) patience(lag, more time.Duration) time.Duration {
	more *= max(1, p.Timeout/usualTimeout)
	if lag >= p.Timeout {
		return more
	}
	return lag + more
}

func (c *Checker) measureNode(ctx context.Context, node Node, services []Service) (*baseline, error) {
	if c.plan.Kind == Cache {
		return c.measureCache(ctx, node.Name, services)
	}
	s, err := c.startNodeProbes(ctx, c.plan, node)
	if err != nil {
		return nil, err
	}
	results := s.measure(ctx, c.plan.Kind, Questions{Services: services, Resolve: c.plan.Questions.Resolve}, c.plan.patience(c.plan.Lag, patienceBefore), triesBefore, passing)
	if err := errors.Join(context.Cause(ctx), firstUnknown(results)); err != nil {
		s.close(ctx)
		return nil, err
	}
	// No host-network probe ran, so the host path is recorded as failing. A check without a recorded result would
	// count as having passed, and would be required to pass after the change.
	for _, protocol := range protocols {
		if s.host == nil {
			results = append(results, (&check{node: node.Name, path: PathHost, route: route{protocol: protocol}, passes: Expected, quiet: true}).result(Nothing, "", nil))
		}
	}
	return &baseline{services: services, results: map[string][]Result{node.Name: results}, probes: s}, nil
}

// place returns a node's index in the sample, or -1 if it is not to be checked.
func (c *Checker) place(node string) int {
	if c == nil || c.off || c.plan.Kind == Names {
		return -1
	}
	return slices.IndexFunc(c.plan.Nodes, func(n Node) bool { return n.Name == node })
}

// ahead starts to measure node i of the sample in the background, unless it needs no measurement or already has one.
// It returns the measuring task, or nil.
func (c *Checker) ahead(i int) *task.Task[*baseline] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i >= len(c.plan.Nodes) {
		return nil
	}
	node, measured := c.plan.Nodes[i], false
	c.journal.Read(func() { _, measured = c.plan.Before[node.Name] })
	if c.baselines[node.Name] == nil && !measured && !c.checked[node.Name] && !c.plan.Fresh {
		c.baselines[node.Name] = task.Go(func() (*baseline, error) { return c.measureNode(c.background, node, c.plan.Questions.Services) })
	}
	return c.baselines[node.Name]
}

// Before waits until a node of the sample has been measured, and records the result. Call it before changing that
// node. It also starts to measure the next node.
func (c *Checker) Before(ctx context.Context, node string) error {
	i := c.place(node)
	if i < 0 {
		return nil
	}
	measuring := c.ahead(i)
	if measuring == nil {
		return nil
	}
	select {
	case <-measuring.Done():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	c.ahead(i + 1)
	b, err := measuring.Wait()
	if err == nil {
		c.watchConnection(ctx, b)
		return c.record(b)
	}
	// The canary has already tested the change, so a node that cannot run a probe does not block the rollout.
	c.noteUnproven(err)
	c.finish(node)
	return nil
}

// Stopped tells the Checker that the old process on a node has ended. The node's probe Service is renewed now, so
// that the new process does not have to write its rules twice. The canary's Service is renewed only once its new
// process runs, to show that the process also follows later changes.
func (c *Checker) Stopped(ctx context.Context, node string) {
	if c.place(node) <= 0 || c.plan.Kind == Cache {
		return
	}
	c.mu.Lock()
	measured := c.baselines[node]
	c.mu.Unlock()
	if measured == nil {
		return
	}
	if b, err := measured.Wait(); err == nil && !b.probes.renewed && b.probes.kept == nil {
		_ = b.probes.renew(ctx) // After tries again
	}
}

// finish marks a node as checked. It returns the node's probes, if they still run, and whether the node was already
// marked.
func (c *Checker) finish(node string) (s *nodeProbes, already bool) {
	c.mu.Lock()
	measuring, already := c.baselines[node], c.checked[node]
	c.checked[node] = true
	delete(c.baselines, node)
	c.mu.Unlock()
	if measuring != nil {
		if b, err := measuring.Wait(); err == nil {
			s = b.probes
		}
	}
	return s, already
}

// After checks a node of the sample that has changed, and returns the paths that work. It checks each node once.
func (c *Checker) After(ctx context.Context, node string) ([]Path, error) {
	i := c.place(node)
	if i < 0 {
		return nil, nil
	}
	s, already := c.finish(node)
	if already {
		return nil, nil
	}
	if s != nil && c.anyGone(ctx, s.client, s.host, s.peer, s.peerHost) {
		s.close(ctx)
		s = nil
	}
	lasted, err := c.judgeConnection(s)
	if err != nil {
		s.close(ctx)
		return nil, err
	}
	paths, err := c.checkNode(ctx, i, s, i == 0)
	if i > 0 && errors.As(err, new(*Inconclusive)) && ctx.Err() == nil {
		c.noteUnproven(err)
		return nil, nil
	}
	if err != nil {
		return nil, c.unproven(ctx, err)
	}
	return append(paths, lasted...), nil
}

// checkNode checks node i of the sample. s is the set of probes that measured the node before the change, or nil to
// start new ones.
func (c *Checker) checkNode(ctx context.Context, i int, s *nodeProbes, soak bool) (paths []Path, err error) {
	node := c.plan.Nodes[i]
	if c.plan.Kind == Cache {
		return c.checkCache(ctx, node.Name, c.plan.Questions, soak)
	}
	defer func() { s.close(ctx) }()
	switch {
	case s == nil || c.plan.Kind == Addresses:
		s.close(ctx)
		s, err = c.startNodeProbes(ctx, c.plan, node)
		if c.plan.Kind == Addresses && errors.As(err, new(noClientError)) && errors.Is(err, errNoNetwork) {
			return nil, errors.New("new pods get no network: " + err.Error())
		}
	case !s.renewed && c.plan.NextLag < c.plan.Timeout:
		err = s.renew(ctx)
	}
	if err != nil {
		return nil, err
	}
	run := func() ([]Path, error) { return c.judgeNode(ctx, s, c.plan.NextLag) }
	if soak {
		return c.soak(ctx, run)
	}
	return run()
}

func (c *Checker) judgeNode(ctx context.Context, s *nodeProbes, lag time.Duration) ([]Path, error) {
	wanted := c.wanted(s.node.Name)
	results := s.measure(ctx, c.plan.Kind, c.plan.Questions, c.plan.patience(lag, patienceAfter), triesAfter, wanted)
	paths, err := c.judge(ctx, results, wanted)
	if err == nil && !served(results, PathService) {
		c.noteUnproven(errors.New("the probes reach no new Service on " + s.node.Name + "; kubetend doctor says why"))
	}
	return paths, err
}

// checkRestoredNodes checks the canary and the last node that was measured, which are the two where a failed change
// most likely broke something.
func (c *Checker) checkRestoredNodes(ctx context.Context) (paths []Path, err error) {
	measured := slices.DeleteFunc(slices.Clone(c.plan.Nodes), func(node Node) bool {
		_, known := c.plan.Before[node.Name]
		return !known
	})
	if len(measured) > 2 {
		measured = slices.Delete(measured, 1, len(measured)-1)
	}
	for _, node := range measured {
		if paths, err = c.checkRestoredNode(ctx, node); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func (c *Checker) checkRestoredNode(ctx context.Context, node Node) ([]Path, error) {
	if c.plan.Kind == Cache {
		return c.checkCache(ctx, node.Name, c.plan.Questions.undeclared(), false)
	}
	s, err := c.startNodeProbes(ctx, c.plan, node)
	if err != nil {
		return nil, err
	}
	defer s.close(ctx)
	return c.judgeNode(ctx, s, c.plan.Lag)
}
