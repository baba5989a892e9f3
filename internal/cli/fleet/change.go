package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/step"
)

// Status is how apply ended on one cluster: an engine.Outcome, or one of these.
type Status string

// The statuses beside the engine's outcomes.
const (
	// Pending is a cluster with a plan that may run. It is never final.
	Pending Status = "pending"
	// NotStarted is a cluster that an interruption, or a failure elsewhere, left as it was.
	NotStarted Status = "not-started"
	// Refused is a cluster that could not be reached, or whose plan may not run.
	Refused Status = "refused"
	// Crashed is a cluster where a revision may be unfinished.
	Crashed Status = "crashed"
)

var (
	errOnlyPreview = errors.New("only a preview")
	errOtherPlan   = errors.New("its plan is no longer the one that was confirmed; run again to see the new one")
)

// change is one cluster's part in an apply.
type change struct {
	Entry[engine.Result]
	engine  *engine.Engine
	command engine.Command
	// identity is the same for two contexts of one cluster.
	identity string
	shown    *plan.Plan
	// recovered is set if an unfinished revision was finished or undone, whatever happened afterwards.
	recovered bool
}

// preview goes as far as apply does before it asks: the plan, refusals, access and dry runs.
func (c *change) preview(ctx context.Context, options engine.Options) (err error) {
	options.Show = func(p *plan.Plan) { c.shown = p }
	options.Confirm = func(context.Context) error { return errOnlyPreview }
	if c.Result, err = c.engine.Apply(ctx, c.command, options); !errors.Is(err, errOnlyPreview) {
		return err
	}
	// If two contexts of one cluster go unrecognised, the journal's lock still keeps them apart.
	identity, _ := c.engine.ClusterID(ctx)
	c.identity = cmp.Or(identity, c.engine.Client.Config.Host)
	return nil
}

// run applies the plan that was shown. With anyPlan, it applies the current plan even if that has changed since.
func (c *change) run(ctx context.Context, options engine.Options, anyPlan bool) (err error) {
	show, confirmed := options.Show, essence(c.shown)
	var current *plan.Plan
	options.Show = func(p *plan.Plan) {
		current = p
		if essence(p) != confirmed && !p.Empty() {
			show(p)
		}
	}
	options.Confirm = func(context.Context) error {
		if !anyPlan && essence(current) != confirmed {
			return errOtherPlan
		}
		return nil
	}
	c.Result, err = c.engine.Apply(ctx, c.command, options)
	return err
}

// settle records how preview or run ended.
func (c *change) settle(err error) {
	c.recovered = errors.As(err, new(*engine.AfterRecovery)) || c.Result != nil && c.Result.Recovered
	switch {
	case errors.Is(err, errCrashed):
		c.Status, c.Result, c.Error = Crashed, nil, err.Error()
	case errors.Is(err, context.Canceled) && !c.recovered:
		c.Status, c.Result = NotStarted, nil
	case err != nil:
		c.Status, c.Result, c.Error = Refused, nil, err.Error()
	case c.Result == nil:
		c.Status = Pending
	default:
		c.Status = Status(c.Result.Outcome)
	}
}

func (c *change) failed() bool {
	return !slices.Contains([]Status{Pending, Status(engine.Applied), Status(engine.RolledBack), Status(engine.Unchanged)}, c.Status)
}

func (c *change) touched() bool {
	return c.recovered || c.Status == Crashed || c.Result != nil && c.Result.Outcome != engine.Unchanged
}

// essence returns a string for comparing plans. It covers what a plan does, including masked values, but not the pod
// counts, which change as nodes come and go.
func essence(p *plan.Plan) string {
	text := p.Recovery
	for _, stage := range p.Stages {
		text += string(object.JSON(plan.Stage{Addon: stage.Addon, Settings: stage.Settings, Needs: stage.Needs}))
	}
	return text + string(object.JSON(p.Steps()))
}

// weight ranks how thoroughly a successful plan has tested a declaration.
type weight int

const (
	nothing weight = iota
	recorded
	written
	proven
)

func weigh(p *plan.Plan) weight {
	if p == nil {
		return recorded
	}
	switch effects := step.EffectsOf(p.Steps()...); {
	case p.Recovery != "": // what follows is not known yet
		return proven
	case effects.ProvesPods || len(effects.Rehearsals) > 0:
		return proven
	case len(p.Steps()) > 0:
		return written
	}
	return recorded
}

// achieved is the weight of what has run.
func (c *change) achieved() weight {
	switch {
	case c.Status != Status(engine.Applied) && c.Status != Status(engine.RolledBack):
		return nothing
	case len(c.Result.Unproven) > 0:
		return min(weigh(c.Result.Plan), written)
	}
	return weigh(c.Result.Plan)
}
