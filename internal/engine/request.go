package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/cluster/observe"
	"github.com/kubetend/kubetend/internal/declaration"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/planner"
	"github.com/kubetend/kubetend/internal/setting"
)

// Request is a declaration as the user gave it. As a Command, it makes the cluster match that declaration.
type Request struct {
	Input *declaration.Input
	Sets  []string
}

var errNothingDeclared = errors.New("nothing is declared: name an add-on with -f FILE or --set, as in --set kubeProxy.config.metricsBindAddress=0.0.0.0:10249")

// resolve returns the declaration, and notes about the parts of the request that a command ignores.
func (r Request) resolve(history journal.History) (spec v1alpha1.Spec, ignored []string, err error) {
	spec, err = r.Input.Resolve(history.State().Declaration, r.Sets)
	ignored = r.Input.Ignored
	if isPaused(spec.Control) {
		ignored = append(slices.Clone(ignored), "suspend and mode hold back only the controller, and not this command")
	}
	// Control only steers the controller, so it is not part of the declaration that the journal records.
	spec.Control = v1alpha1.Control{}
	return builtin.Addons().WithFollowers(spec, history.State().Declaration), ignored, err
}

func (r Request) propose(ctx context.Context, e *Engine, history journal.History) (*planner.Proposal, error) {
	return r.proposeFrom(ctx, e, e.observer().Start(ctx), history)
}

func (r Request) proposeFrom(ctx context.Context, e *Engine, pending observe.Pending, history journal.History) (*planner.Proposal, error) {
	spec, ignored, err := r.resolve(history)
	if err != nil {
		return nil, err
	}
	named := builtin.Addons().NamedIn(spec)
	if len(named) == 0 && !r.Input.Complete() && len(r.Input.Ignored) == 0 {
		return nil, errNothingDeclared
	}
	cluster, err := pending.Finish(ctx, named, spec, history)
	if err != nil {
		return nil, err
	}
	proposal, err := e.plan(ctx, cluster, history, planner.Declare{Spec: spec, Notes: ignored})
	if err != nil {
		return nil, r.Place(err)
	}
	proposal.Plan.Place(r.Input.Where)
	return proposal, nil
}

func (r Request) sameGoal(unfinished *journal.Revision, history journal.History) (bool, error) {
	spec, _, err := r.resolve(history)
	spec = builtin.Addons().Complete(spec, history.State().Declaration)
	return unfinished.Kind != journal.Adopt && unfinished.Kind != journal.Restart && planner.SameDeclaration(unfinished.After.Declaration, spec), err
}

func (Request) endsWith(r *recovery, options Options) bool {
	if options.Unattended {
		// The controller records this result, and decides in its next round whether to apply again.
		return r.resumed || r.retried
	}
	return r.resumed && r.result.Outcome != Applied
}

// Plan says what Apply would do with a request.
func (e *Engine) Plan(ctx context.Context, request Request) (*plan.Plan, error) {
	pending, history, notes, err := e.beginReading(ctx)
	if err != nil {
		return nil, err
	}
	if unfinished := history.Unfinished(); unfinished != nil {
		same, err := request.sameGoal(unfinished, history)
		return recoveryPlan(unfinished, same && unfinished.Status == journal.Running), err
	}
	proposal, err := request.proposeFrom(ctx, e, pending, history)
	if err != nil {
		return nil, err
	}
	proposal.Plan.Notes = append(proposal.Plan.Notes, notes...)
	if len(notes) > 0 || e.Client == nil && len(history) == 0 {
		proposal.Plan.CannotTell = proposal.WithoutJournal()
	}
	return proposal.Plan, nil
}

// Place prefixes each error about an invalid setting with the file and line that declared the setting.
func (r Request) Place(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var placed []error
		for _, each := range joined.Unwrap() {
			placed = append(placed, r.Place(each))
		}
		return errors.Join(placed...)
	}
	var invalid *setting.Invalid
	if errors.As(err, &invalid) && r.Input.Where(invalid.Path) != "" {
		return fmt.Errorf("%s: %w", r.Input.Where(invalid.Path), err)
	}
	return err
}
