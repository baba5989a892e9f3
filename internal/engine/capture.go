package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/cluster/observe"
	"github.com/kubetend/kubetend/internal/declaration"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/manifest/capture"
	"github.com/kubetend/kubetend/internal/planner"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// Capturable returns the names that Capture accepts.
func Capturable() []string {
	return builtin.Addons().Where(func(a addon.Addon) bool { return a.Capture != nil }).Names()
}

// Capture returns a declaration of what differs from stock in the named add-ons, or in all.
func (e *Engine) Capture(ctx context.Context, names []string) (*capture.Result, error) {
	pending, history, notes, err := e.beginReading(ctx)
	if err != nil {
		return nil, err
	}
	if unfinished := history.Unfinished(); unfinished != nil {
		return nil, fmt.Errorf("revision %d by %s is unfinished, so the add-ons are half changed; finish it or roll it back first", unfinished.Number, unfinished.By)
	}
	wanted := builtin.Addons().Where(func(a addon.Addon) bool { return len(names) == 0 || slices.Contains(names, a.Name) })
	cluster, err := pending.Finish(ctx, wanted, history.State().Declaration, history)
	if err != nil {
		return nil, err
	}
	if left, _ := wanted.Leftover(cluster.Snapshot); left != nil {
		return nil, fmt.Errorf("%s; unless it is still running, %s", left.Message, left.Fix)
	}
	result, err := e.capture(ctx, wanted, cluster, history)
	if err != nil {
		return nil, err
	}
	result.Notes = slices.Concat(notes, result.Notes, e.checkCaptured(ctx, result, history))
	return result, nil
}

func (e *Engine) capture(ctx context.Context, addons addon.List, cluster addon.Cluster, history journal.History) (*capture.Result, error) {
	return observe.Until(ctx, e.observer(), cluster, func(cluster addon.Cluster) (*capture.Result, error) {
		if err := cluster.Require(addon.Extra{Kind: addon.Inventory}, addon.Extra{Kind: addon.Addresses}); err != nil {
			return nil, err
		}
		return capture.Cluster(addons, cluster, history.State().Declaration)
	})
}

// checkCaptured plans the declaration where it came from, and says if that plan is not empty.
func (e *Engine) checkCaptured(ctx context.Context, result *capture.Result, history journal.History) (notes []string) {
	input, err := declaration.Of(object.JSON(result.Spec))
	var proposal *planner.Proposal
	if err == nil {
		proposal, err = Request{Input: input}.propose(ctx, e, history)
	}
	if err != nil {
		return []string{"edit the declaration before use, since it cannot be planned here: " + err.Error()}
	}
	var changed []string
	for _, stage := range proposal.Plan.Stages {
		if stage.HasSteps() || len(stage.Refusals) > 0 {
			changed = append(changed, stage.Addon)
		}
	}
	if len(changed) > 0 {
		return []string{"applying it here would still change or restart " + wording.Some(changed) + "; kubetend plan says why"}
	}
	return nil
}
