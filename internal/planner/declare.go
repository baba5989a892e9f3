package planner

import (
	"errors"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Declare is the goal of making the add-ons named in Spec match it.
type Declare struct {
	Spec v1alpha1.Spec
	// Notes go into the plan.
	Notes []string
}

func (Declare) kind() journal.Kind { return journal.Apply }

func (d Declare) plan(p *planner) error {
	p.Plan.Notes, p.rollout = append(p.Plan.Notes, d.Notes...), ptr.Deref(d.Spec.Rollout, v1alpha1.Rollout{})
	if err := p.converge(d.Spec); err != nil {
		return err
	}
	// Only a plan that may replace DNS pods needs the state of kube-proxy on every node, so other plans skip reading
	// it.
	if slices.ContainsFunc(p.Plan.Stages, func(stage plan.Stage) bool { return p.serves(stage) == traffic.Names && stage.Effects().ProvesPods }) {
		if err := p.requireProxies(); err != nil {
			return err
		}
	}
	if p.history.InForce() != nil && SameDeclaration(p.Revision.Before.Declaration, p.Revision.After.Declaration) {
		p.Plan.Restores, p.Plan.Drift = true, p.drift()
	}
	p.classify()
	return nil
}

// Bare is the goal of removing Addons and Defaults. If both are empty, it removes every add-on that the cluster is
// expected to have.
type Bare struct {
	Addons   addon.List
	Defaults []Defaults
	// CleanUp also removes the rules that the add-ons leave on the nodes.
	CleanUp bool
}

func (Bare) kind() journal.Kind { return journal.Bare }

// Spec returns a declaration that gives each of b.Addons the state Absent, and keeps the current rollout options.
func (b Bare) Spec(history journal.History) v1alpha1.Spec {
	spec := v1alpha1.Spec{Rollout: history.State().Declaration.Rollout}
	for _, a := range b.Addons {
		spec = a.WithState(spec, v1alpha1.Absent)
	}
	return spec
}

func (b Bare) plan(p *planner) error {
	if len(b.Addons)+len(b.Defaults) == 0 {
		b.Addons = p.addons.Workloads().Where(func(a addon.Addon) bool {
			return a.Workload.Removal.Expected == nil || a.Workload.Removal.Expected(p.Cluster.For(a))
		})
	}
	if p.cleanUp = b.CleanUp; b.CleanUp && !slices.ContainsFunc(b.Addons, func(a addon.Addon) bool { return a.Workload.Removal.CleanUp != nil }) {
		return errors.New("--cleanup removes kube-proxy's rules; name kube-proxy too, or drop the flag")
	}
	if err := p.converge(p.addons.WithFollowers(b.Spec(p.history), p.history.State().Declaration)); err != nil {
		return err
	}
	for _, defaults := range b.Defaults {
		if err := p.removeDefaults(defaults); err != nil {
			return err
		}
	}
	p.classify()
	return nil
}

// converge plans every add-on that spec names. Removals go first and in reverse
// order, so that an undo brings each add-on back after those that it needs.
func (p *planner) converge(spec v1alpha1.Spec) error {
	p.Named, p.Revision.After.Declaration = p.addons.NamedIn(spec), p.addons.Complete(spec, p.Revision.Before.Declaration)
	for _, a := range slices.Backward(p.Named) {
		if a.Lifecycle(spec).State == v1alpha1.Absent {
			if err := p.remove(a); err != nil {
				return err
			}
		}
	}
	for _, a := range p.Named {
		var err error
		switch state := a.Lifecycle(spec).State; {
		case state == v1alpha1.Absent || a.LeftOut(p.Cluster, spec):
		case state == v1alpha1.Present && a.Missing(p.Cluster):
			err = p.install(a)
		default:
			err = p.configure(a, state == v1alpha1.Present)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// classify decides whether the revision is a repair, which leaves no entry in the history. A repair only restores the
// declaration that is already in force, or has nothing to do.
func (p *planner) classify() {
	r, first := p.Revision, p.history.InForce() == nil
	unchanged := !first && SameDeclaration(r.Before.Declaration, r.After.Declaration)
	// A declared state or version is worth recording even if the cluster already matches it.
	hasLifecycle := slices.ContainsFunc(p.addons, func(a addon.Addon) bool { return a.Lifecycle(r.After.Declaration) != v1alpha1.Lifecycle{} })
	idle := first && !hasLifecycle && len(r.Steps) == 0 && len(r.After.Holds) == 0 && len(r.Before.Holds) == 0
	if len(r.Operations) == 0 && !needsOwnRollback(r) && (unchanged || idle) {
		r.Kind = journal.Repair
		p.waiveBriefOutages()
	} else {
		r.After.Head = r.Number
	}
}

// needsOwnRollback reports whether r makes a change that rolling back an earlier revision would not undo. That is true
// of a setting that is never held, such as a version, and of an owner's setting that was not held before.
func needsOwnRollback(r *journal.Revision) bool {
	for key, changes := range r.Changes {
		_, isOwners := journal.SplitKey(key)
		heldBefore, heldAfter := setting.ByName(r.Before.Holds[key]), setting.ByName(r.After.Holds[key])
		for _, change := range changes {
			_, before := heldBefore[change.Name]
			_, after := heldAfter[change.Name]
			if !before && (!after || isOwners) {
				return true
			}
		}
	}
	return false
}

// SameDeclaration reports whether two declarations are equal when encoded as JSON.
func SameDeclaration(a, b v1alpha1.Spec) bool { return object.Equal(object.JSON(a), object.JSON(b)) }
