package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/owner/eks"
	"github.com/kubetend/kubetend/internal/owner/helm"
	"github.com/kubetend/kubetend/internal/planner"
	"github.com/kubetend/kubetend/internal/step"
)

// Bare is the Command that removes the named add-ons. With no names, it removes every add-on that the cluster is
// expected to have.
type Bare struct {
	Names []string
	// CleanUp also removes their rules from the nodes.
	CleanUp bool
}

// Removable returns the names that Bare accepts.
func Removable() []string { return append(builtin.Addons().Workloads().Names(), eks.Defaults().Name) }

func (b Bare) goal() (goal planner.Bare, err error) {
	goal.CleanUp = b.CleanUp
	for _, name := range slices.Compact(slices.Sorted(slices.Values(b.Names))) {
		if name == eks.Defaults().Name {
			goal.Defaults = append(goal.Defaults, eks.Defaults())
			continue
		}
		a, err := builtin.Addons().Workload(name)
		if err != nil {
			return goal, err
		}
		goal.Addons = append(goal.Addons, a)
	}
	return goal, nil
}

func (b Bare) propose(ctx context.Context, e *Engine, history journal.History) (*planner.Proposal, error) {
	goal, err := b.goal()
	if err != nil {
		return nil, err
	}
	// An add-on that follows others goes with them.
	affected := builtin.Addons().Where(func(a addon.Addon) bool {
		return a.Workload != nil || a.Follows != nil && a.Named(history.State().Declaration)
	})
	cluster, err := e.observer().Observe(ctx, affected, goal.Spec(history), history)
	if err != nil {
		return nil, err
	}
	return e.plan(ctx, cluster, history, goal)
}

func (b Bare) sameGoal(*journal.Revision, journal.History) (bool, error) {
	_, err := b.goal()
	return false, err
}

func (Bare) endsWith(*recovery, Options) bool { return false }

// Adopt is the Command that hands an add-on to a Helm release.
type Adopt struct {
	Addon string
	helm.Request
}

func (c Adopt) propose(ctx context.Context, e *Engine, history journal.History) (*planner.Proposal, error) {
	a, err := builtin.Addons().Workload(c.Addon)
	if err != nil {
		return nil, err
	}
	observer := e.observer()
	cluster, err := observer.Observe(ctx, addon.List{a}, v1alpha1.Spec{Rollout: history.State().Declaration.Rollout}, history)
	if err != nil {
		return nil, err
	}
	goal, err := helm.Render(ctx, observer, cluster, a, c.Request)
	if err != nil {
		return nil, err
	}
	return e.plan(ctx, cluster, history, goal)
}

func (c Adopt) sameGoal(unfinished *journal.Revision, _ journal.History) (bool, error) {
	a, err := builtin.Addons().Workload(c.Addon)
	if err != nil || unfinished.Status != journal.Running {
		return false, err
	}
	return c.Resumes(a, unfinished.Operations[a.Name])
}

func (Adopt) endsWith(r *recovery, _ Options) bool { return r.resumed }

// Restart is the Command that replaces an add-on's pods.
type Restart struct{ Addon string }

func (c Restart) propose(ctx context.Context, e *Engine, history journal.History) (*planner.Proposal, error) {
	a, err := builtin.Addons().Workload(c.Addon)
	if err != nil {
		return nil, err
	}
	cluster, err := e.observer().Observe(ctx, addon.List{a}, history.State().Declaration, history)
	if err != nil {
		return nil, err
	}
	return e.plan(ctx, cluster, history, planner.Restart{Addon: a})
}

func (c Restart) sameGoal(unfinished *journal.Revision, _ journal.History) (bool, error) {
	_, err := builtin.Addons().Workload(c.Addon)
	rolls := step.EffectsOf(unfinished.Steps...).Rolls
	return unfinished.Kind == journal.Restart && len(rolls) > 0 && rolls[0].Proof.Addon == c.Addon, err
}

func (Restart) endsWith(r *recovery, _ Options) bool { return r.resumed }

// Rollback is the Command that undoes the last apply.
type Rollback struct {
	// To, if set, has it undo every revision after that one.
	To *int
	// Run, if set, has it undo what that run on a fleet did here, which may be nothing.
	Run string
}

func (c Rollback) propose(ctx context.Context, e *Engine, history journal.History) (*planner.Proposal, error) {
	if c.Run != "" {
		chain := history.Chain()
		switch i := slices.IndexFunc(chain, func(r *journal.Revision) bool { return r.Run == c.Run }); {
		case i < 0:
			c.To = new(history.State().Head)
		case i < len(chain)-1:
			return nil, fmt.Errorf("revision %d has come after revision %d of run %s; roll that back first, or leave this context out", chain[i+1].Number, chain[i].Number, c.Run)
		}
	}
	goal, err := planner.NewRollback(history, c.To)
	if err != nil {
		return nil, e.withLeftover(ctx, err)
	}
	cluster, err := e.observer().Observe(ctx, builtin.Addons().Where(goal.Touches), goal.Spec(history), history)
	if err != nil {
		return nil, err
	}
	return e.plan(ctx, cluster, history, goal)
}

// withLeftover extends the error of a refused rollback. If the cluster shows a half-finished change whose revision is
// no longer in the journal, it adds what was found and how to fix it.
func (e *Engine) withLeftover(ctx context.Context, refusal error) error {
	if s, err := e.observer().Start(ctx).Snapshot(); err == nil {
		if left, _ := builtin.Addons().Leftover(s); left != nil {
			return fmt.Errorf("%w\n%s; %s", refusal, left.Message, left.Fix)
		}
	}
	return refusal
}

func (c Rollback) sameGoal(unfinished *journal.Revision, _ journal.History) (bool, error) {
	if c.Run != "" && unfinished.Run != c.Run && unfinished.Kind != journal.Rollback {
		return false, fmt.Errorf("revision %d by %s is unfinished, and is not of run %s; finish it or roll it back first", unfinished.Number, unfinished.By, c.Run)
	}
	return unfinished.Kind == journal.Rollback, nil
}

func (c Rollback) endsWith(r *recovery, _ Options) bool {
	// If the recovery undid an unfinished change, that is the rollback the user asked for. If it undid an unfinished
	// rollback, the original change is in effect again and must still be rolled back.
	if c.To == nil && r.result.Outcome == Undone && r.found.Kind != journal.Rollback {
		r.asRollback()
		return true
	}
	return r.resumed && (c.To == nil || r.result.Outcome != RolledBack)
}
