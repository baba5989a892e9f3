package engine

import (
	"context"
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/vpccni"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/lifecycle"
)

// Removable names what Bare takes.
func Removable() []string { return append(InstalledNames(), lifecycle.EKSDefaults) }

// Bare removes the named add-ons or, with no names, kube-proxy, CoreDNS and any VPC CNI.
func (e *Engine) Bare(ctx context.Context, names []string, options Options) (*Result, error) {
	var spec v1alpha1.Spec
	for _, name := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == lifecycle.EKSDefaults }) {
		a, err := installedNamed(name)
		if err != nil {
			return nil, err
		}
		a.Lifecycle(&spec, true).State = v1alpha1.Absent
	}
	return e.undoThenChange(ctx, &writer{Engine: e, Options: options}, func(history journal.History) (*proposal, error) {
		spec := spec
		spec.Rollout = history.State().Declaration.Rollout
		cluster, err := e.observe(ctx, removable(), spec, history)
		if err != nil {
			return nil, err
		}
		for _, a := range installedAddons() {
			if len(names) == 0 && (a.Name() != vpccni.Name || !missing(a, cluster) || cluster.Distribution.Name == "EKS") {
				a.Lifecycle(&spec, true).State = v1alpha1.Absent
			}
		}
		p := e.newProposal(journal.Bare, cluster, history)
		err = p.converge(ctx, spec, history)
		if err == nil && slices.Contains(names, lifecycle.EKSDefaults) {
			err = p.removeEKSDefaults(ctx)
		}
		return p.classify(history), err
	})
}

// undoThenChange is for a command that takes up no unfinished revision.
func (e *Engine) undoThenChange(ctx context.Context, w *writer, propose func(journal.History) (*proposal, error)) (*Result, error) {
	defer w.unlock()
	recovered, err := w.recover(ctx, func(*journal.Revision, journal.History) (bool, error) { return false, nil })
	if err != nil || recovered != nil && recovered.Outcome == Stuck {
		return recovered, err
	}
	return w.change(ctx, propose)
}
