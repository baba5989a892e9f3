package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Rollback is the goal of undoing one or more revisions.
type Rollback struct {
	// Undone lists the revisions to undo, oldest first.
	Undone journal.History

	// target is the state to return to. changes and operations are what the revisions in Undone did.
	target     journal.State
	changes    map[string][]setting.Change
	operations map[string]plan.Operation
}

// NewRollback returns the goal of undoing the last apply. If to is not nil, the goal undoes every revision after that
// one.
func NewRollback(history journal.History, to *int) (r Rollback, err error) {
	if r.Undone, err = toUndo(to, history); err != nil {
		return r, err
	}
	r.target, r.changes = history.State(), map[string][]setting.Change{}
	for _, revision := range r.Undone {
		for key, each := range revision.Changes {
			r.changes[key] = append(r.changes[key], each...)
		}
	}
	if len(r.Undone) > 0 {
		r.target = r.Undone[0].Before
	}
	r.operations, err = operationsOf(r.Undone)
	return r, err
}

// Touches reports whether the revisions changed an add-on.
func (r Rollback) Touches(a addon.Addon) bool {
	_, operated := r.operations[a.Name]
	return operated || changesAddon(r.changes, a.Name)
}

func changesAddon(changes map[string][]setting.Change, name string) bool {
	for key, each := range changes {
		if of, _ := journal.SplitKey(key); of == name && len(each) > 0 {
			return true
		}
	}
	return false
}

// Spec returns the declaration to go back to. It keeps the current rollout options, so that a rollback is no slower
// than the change that it undoes.
func (r Rollback) Spec(history journal.History) v1alpha1.Spec {
	spec := r.target.Declaration
	spec.Rollout = history.State().Declaration.Rollout
	return spec
}

func (Rollback) kind() journal.Kind { return journal.Rollback }

func (r Rollback) plan(p *planner) error {
	touched := p.addons.Where(r.Touches)
	if len(touched.Serving(traffic.Names)) > 0 {
		if err := p.requireProxies(); err != nil {
			return err
		}
	}
	p.failedEarlier = map[string]traffic.Grades{}
	for _, revision := range slices.Backward(r.Undone) {
		p.Plan.Notes = append(p.Plan.Notes, fmt.Sprintf("this undoes revision %d", revision.Number))
		for _, checks := range revision.Traffic {
			p.failedEarlier[checks.Addon] = checks.FailedBefore()
		}
	}
	p.Revision.After.Declaration = r.Spec(p.history)

	// A distribution's defaults come back first, since a policy among them may be what admits the add-ons' pods.
	for _, name := range slices.Sorted(maps.Keys(r.operations)) {
		if _, isAddon := p.addons.Get(name); !isAddon {
			if err := p.reverse(addon.Addon{Name: name}, r.operations[name]); err != nil {
				return err
			}
		}
	}
	for _, a := range touched {
		var err error
		if operation, operated := r.operations[a.Name]; operated {
			err = p.reverse(a, operation)
		} else if !a.LeftOut(p.Cluster, v1alpha1.Spec{}) {
			err = p.revert(a, r)
		}
		if err != nil {
			return err
		}
	}
	p.Revision.After = r.target
	if len(r.Undone) == 0 {
		p.Revision.Kind = journal.Repair
	}
	p.waiveProof()
	p.waiveBriefOutages()
	return nil
}

// waiveProof removes the plan's need for --allow-unproven, because a rollback does not require that flag. The result
// still lists what is unproven.
func (p *planner) waiveProof() {
	p.unproven = append(p.unproven, p.Plan.Unproven()...)
	for i := range p.Plan.Stages {
		stage := &p.Plan.Stages[i]
		stage.Needs = slices.DeleteFunc(stage.Needs, func(need plan.Need) bool { return need.Flag == risk.Unproven })
	}
}

// operationsOf returns the removals, installations and adoptions in revisions, by add-on. It fails if another of the
// revisions changed the same add-on, because one plan cannot both reverse an operation and edit the objects that
// result.
func operationsOf(revisions journal.History) (map[string]plan.Operation, error) {
	operations := map[string]plan.Operation{}
	for _, revision := range revisions {
		for name, operation := range revision.Operations {
			for _, other := range revisions {
				if _, operated := other.Operations[name]; other != revision && (operated || changesAddon(other.Changes, name)) {
					return nil, fmt.Errorf("revision %d %s %s, and revision %d changed it too; roll them back one at a time", revision.Number, operation.Kind, name, other.Number)
				}
			}
			operations[name] = operation
		}
	}
	return operations, nil
}

func toUndo(to *int, history journal.History) (journal.History, error) {
	if to != nil {
		return history.Since(*to)
	}
	chain := history.Chain()
	switch {
	case len(chain) > 0:
		return chain[len(chain)-1:], nil
	case history.State().Head != 0:
		return nil, fmt.Errorf("revision %d is no longer kept; to give every setting back, apply an empty add-on such as --set 'kubeProxy={}'", history.State().Head)
	}
	return nil, errors.New("there is no applied revision to roll back; kubetend history lists them")
}

// revert takes back an add-on's changes of settings.
func (p *planner) revert(a addon.Addon, r Rollback) error {
	c := p.newChange(Reverting, a)
	c.Cluster, c.Undone, c.Restored = p.afterEarlierStages(c.Cluster), r.changes, r.target.Holds
	draft, err := a.Open(c.Cluster)
	if err != nil {
		return err
	}
	for _, change := range r.changes[a.Name] {
		if draft.Route(setting.Declared{Name: change.Name, Value: change.After}) == plan.Native {
			return fmt.Errorf("%s.%s has since passed to another owner, and only that one can change it now; see kubetend inspect", a.Field, change.Name)
		}
	}
	outcome, err := setting.Revert(draft, r.changes[a.Name], c.Cluster.Holds[a.Name])
	if err != nil {
		return fmt.Errorf("%s.%w", a.Field, err)
	}
	outcome.Holds = r.target.Holds[a.Name]
	if err := c.stageDraft(draft, outcome, nil); err != nil {
		return err
	}
	for _, name := range outcome.Left {
		c.Stage.Note("%s stays, as someone else has since edited its object", name)
	}
	return p.finish(c)
}

// reverse takes back a removal, an installation or an adoption.
func (p *planner) reverse(a addon.Addon, operation plan.Operation) (err error) {
	c := p.newChange(Installing, a)
	c.Reverses = operation
	if err := c.requireCounterparts(slices.Concat(operation.Before, operation.After)); err != nil {
		return err
	}
	switch {
	case operation.Kind == plan.Removed:
		c.Objects = operation.Before
		_, err = c.create(operation.Before)
	case operation.Kind == plan.Installed && a.Workload != nil:
		c.Action = Uninstalling
		err = c.uninstall()
	case operation.Kind == plan.Adopted && a.Workload != nil:
		c.Action = Unadopting
		err = c.unadopt()
	default:
		err = fmt.Errorf("the journal says that %s was %s, which this kubetend does not know; upgrade kubetend", a.Name, operation.Kind)
	}
	if err != nil {
		return err
	}
	p.Revision.Reversed = append(p.Revision.Reversed, a.Name)
	return p.finish(c)
}
