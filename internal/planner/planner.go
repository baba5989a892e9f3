// Package planner turns a goal into a plan and the revision that would carry it out. It is a pure function of
// its Input: it has no client, and where the snapshot lacks something it answers with an addon.UnreadError.
package planner

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Input is what every plan is made from.
type Input struct {
	Addons addon.List
	// Owners amend each add-on's stage, in this order.
	Owners  []Owner
	Cluster addon.Cluster
	History journal.History
}

// Goal is what a command asks for: Declare, Bare, Adopt or Rollback.
type Goal interface {
	kind() journal.Kind
	plan(*planner) error
}

// Plan builds the proposal for a goal: the stages, their traffic checks, and any refusals that apply to the whole plan.
func Plan(in Input, goal Goal) (*Proposal, error) {
	p := newPlanner(in, goal.kind())
	if err := goal.plan(p); err != nil {
		return nil, err
	}
	if err := p.planChecks(); err != nil {
		return nil, err
	}
	p.refuseLeftover()
	p.refuseOversize()
	return p.Proposal, nil
}

// planner holds the state that is needed while a Proposal is built.
type planner struct {
	*Proposal
	owners  []Owner
	history journal.History
	// rollout holds the rollout options of the new declaration. A rollback uses those of the declaration that it
	// undoes.
	rollout v1alpha1.Rollout
	// failedEarlier is set for a rollback. It lists, by add-on, the checks that were already failing before the
	// revisions that are being undone.
	failedEarlier map[string]traffic.Grades
	// cleanUp is Bare's CleanUp.
	cleanUp bool
}

func newPlanner(in Input, kind journal.Kind) *planner {
	before := in.History.State()
	revision := &journal.Revision{
		Number: in.History.Next(), Kind: kind, Status: journal.Running,
		Before: before, After: before, Changes: map[string][]setting.Change{}, Operations: map[string]plan.Operation{},
	}
	revision.After.Holds, revision.After.Removed = map[string][]setting.Hold{}, map[string]plan.Operation{}
	maps.Copy(revision.After.Holds, before.Holds)
	maps.Copy(revision.After.Removed, before.Removed)
	shown := &plan.Plan{Distribution: in.Cluster.Distribution.Name, Stages: []plan.Stage{}, Notes: slices.Clone(in.Cluster.Gaps)}
	return &planner{
		Proposal: &Proposal{Plan: shown, Revision: revision, Cluster: in.Cluster, addons: in.Addons},
		owners:   in.Owners, history: in.History, rollout: ptr.Deref(before.Declaration.Rollout, v1alpha1.Rollout{}),
	}
}

// newChange begins an add-on's stage.
func (p *planner) newChange(action Action, a addon.Addon) *Change {
	return &Change{
		Action: action, Addon: a, Cluster: p.Cluster.For(a), Intent: addon.Intent{Spec: p.Revision.After.Declaration},
		Stage: &plan.Stage{Addon: a.Name, Settings: []plan.Setting{}}, planner: p,
	}
}

// finish has the owners amend a change, and adds it to the plan.
func (p *planner) finish(c *Change) error {
	for _, owner := range p.owners {
		if err := owner.Amend(c); err != nil {
			return err
		}
	}
	p.add(c)
	return nil
}

// add adds a change to the plan without letting the owners amend it.
func (p *planner) add(c *Change) {
	r := p.Revision
	p.Plan.Stages = append(p.Plan.Stages, *c.Stage)
	r.Steps = p.Plan.Steps()
	operation := c.Operation
	if operation.Kind == "" || operation.Kind == plan.Removed && !c.Stage.HasSteps() {
		return
	}
	r.Operations[c.Stage.Addon] = operation
	switch {
	case operation.Kind != plan.Removed:
		delete(r.After.Removed, c.Stage.Addon)
	case len(operation.Before) > 0:
		r.After.Removed[c.Stage.Addon] = operation
	}
}

// requireProxies requires the snapshot to include the network and the state of kube-proxy. A plan that may stop DNS
// pods needs them to tell how long nodes keep sending queries to the old pods.
func (p *planner) requireProxies() error {
	if p.Cluster.Empty() {
		return nil
	}
	return p.Cluster.Require(addon.Extra{Kind: addon.Network}, addon.Extra{Kind: addon.ProxyState})
}
