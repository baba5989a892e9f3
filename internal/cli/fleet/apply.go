package fleet

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/step"
)

// Apply is one command on its way to several clusters.
type Apply struct {
	// Command returns the command for one context. It may be called concurrently.
	Command func(context string) (engine.Command, error)
	// Run, if set, goes into each cluster's revision, so that they can be rolled back together.
	Run string
	// Planning and Changing are how many clusters are planned, and changed, at once.
	Planning, Changing int
	// AnyPlan lets a cluster that has changed since its plan was shown run the new one.
	AnyPlan bool
	// Options returns the engine options for one context, without Confirm. Their Show is called only for a plan that
	// differs from the one passed to Show below.
	Options func(context string) engine.Options
	// Show presents every cluster's plan, and Confirm then returns an error unless they may run.
	Show    func([]Entry[plan.Plan])
	Confirm func(ctx context.Context, clusters int) error
	// Ended is called when a cluster that was started has finished. It may be called concurrently.
	Ended func(Entry[engine.Result])
}

// Applied is how an Apply ended.
type Applied struct {
	Summary[engine.Result]
	// Run names the revisions that were made.
	Run string `json:"run,omitempty"`
	// Touched says whether any cluster was written to, even if that was undone.
	Touched bool `json:"touched"`
	// Confirmed is false if the run ended after showing the plans, because nothing was to be done or a plan was
	// refused.
	Confirmed bool `json:"-"`
}

// On plans every cluster, asks once, and changes the first cluster alone and then the others.
// It starts none unless all plans may run, and no more after a failure. An error means that nothing was changed.
func (a Apply) On(ctx context.Context, members []Member) (*Applied, error) {
	changes := a.preview(ctx, members)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	plans := make([]Entry[plan.Plan], len(changes))
	for i, c := range changes {
		plans[i] = Entry[plan.Plan]{Context: c.Context, Status: c.Status, Error: c.Error, Result: c.shown}
	}
	a.Show(plans)

	pending := slices.DeleteFunc(slices.Clone(changes), func(c *change) bool { return c.Status != Pending })
	confirmed := len(pending) > 0 && !slices.ContainsFunc(changes, (*change).failed)
	if confirmed {
		if err := a.Confirm(ctx, len(pending)); err != nil {
			return nil, err
		}
		a.together(ctx, a.alone(ctx, pending))
	}

	applied := &Applied{Touched: slices.ContainsFunc(changes, (*change).touched), Confirmed: confirmed}
	if applied.Touched {
		applied.Run = a.Run
	}
	for _, c := range changes {
		if c.Status == Pending {
			c.Status = NotStarted
		}
		applied.Clusters = append(applied.Clusters, c.Entry)
	}
	return applied, nil
}

func (a Apply) preview(ctx context.Context, members []Member) []*change {
	changes := make([]*change, len(members))
	for i, member := range members {
		changes[i] = &change{Entry: Entry[engine.Result]{Context: member.Context}}
	}
	failures := forEachMember(ctx, members, a.Planning, func(i int, e *engine.Engine) (err error) {
		changes[i].engine = e
		if changes[i].command, err = a.Command(members[i].Context); err != nil {
			return err
		}
		return changes[i].preview(ctx, a.Options(members[i].Context))
	})
	for i, err := range failures {
		changes[i].settle(err)
	}
	return changes
}

// alone changes one cluster at a time, until one has tested the declaration as thoroughly as any remaining cluster
// would. A cluster without nodes, for example, proves nothing. It returns the clusters that may then be changed in
// parallel.
func (a Apply) alone(ctx context.Context, pending []*change) []*change {
	for tried := nothing; slices.ContainsFunc(pending, func(c *change) bool { return weigh(c.shown) > tried }); pending = pending[1:] {
		a.start(ctx, pending[0], func() {})
		if pending[0].failed() {
			return nil
		}
		tried = max(tried, pending[0].achieved())
	}
	return pending
}

// together changes clusters side by side until one fails. Those in flight then finish.
func (a Apply) together(ctx context.Context, pending []*change) {
	var stopped atomic.Bool
	var all sync.WaitGroup
	turns, latest := make(turns, a.Changing), map[string]chan struct{}{}
	for _, c := range pending {
		// If two contexts seem to be the same cluster, the second waits for the first, and then normally finds
		// nothing to do. It is not skipped, because clusters restored from the same backup also have the same
		// identity.
		twin, done := latest[c.identity], make(chan struct{})
		latest[c.identity] = done
		giveBack := turns.take()
		all.Go(func() {
			defer giveBack()
			defer close(done)
			if twin != nil {
				<-twin
			}
			if !stopped.Load() {
				a.start(ctx, c, func() { stopped.Store(true) })
			}
		})
	}
	all.Wait()
}

// start runs one change. It calls stop at the first sign of failure, as an undo can take minutes.
func (a Apply) start(ctx context.Context, c *change, stop func()) {
	if ctx.Err() != nil {
		c.Status = NotStarted
		return
	}
	options := a.Options(c.Context)
	options.Run = a.Run
	report := options.Report
	options.Report = func(event step.Event) {
		if event.Mark == step.Failed {
			stop()
		}
		report(event)
	}
	c.settle(guarded(func() error { return c.run(ctx, options, a.AnyPlan) }))
	if c.failed() {
		stop()
	}
	a.Ended(c.Entry)
}
