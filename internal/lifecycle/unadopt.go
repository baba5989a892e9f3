package lifecycle

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/plan"
)

// Unadopt plans to take an add-on back from Helm. It drops the release's record, and never uninstalls.
func (p *Planner) Unadopt(a addon.Installed, move plan.Move) (plan.Stage, error) {
	stage := plan.Stage{Addon: a.Name(), Version: a.Find(p.Cluster).Version, Location: "back from Helm", Settings: []plan.Setting{}}
	var created, target []*unstructured.Unstructured
	for _, obj := range move.After {
		ref := object.RefOf(obj)
		live := p.Cluster.Object(ref)
		switch {
		case live == nil:
			return stage, errors.New(ref.String() + " has since been deleted, so the adoption cannot be taken back")
		case ChangedSince(obj, live) != "":
			return stage, errors.New(ChangedSince(obj, live) + ", and a rollback would erase that; helm rollback to the first revision comes first")
		case object.Find(move.Before, ref) == nil:
			created = append(created, live)
		default:
			before, err := withAdditions(object.Find(move.Before, ref), obj, live)
			if err != nil {
				return stage, fmt.Errorf("someone has since added to %s, and a rollback would erase that (%w); take it out first", ref, err)
			}
			target = append(target, before)
		}
	}
	if err := p.Replace(&stage, a, target); err != nil {
		return stage, err
	}
	p.delete(&stage, nil, Keep(created))
	if _, err := p.enable(&stage, move.Kubeadm); err != nil {
		return stage, err
	}
	// Last, as a record cannot be brought back.
	stage.Add(plan.Step{Own: move.Own}.Inverse()...)
	stage.Add(plan.Step{Forget: move.Release})
	return stage, nil
}

// withAdditions returns before, with what others have since added to live, or changed in fields that the move left alone.
func withAdditions(before, left, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	before = before.DeepCopy()
	for _, edit := range object.Diff(left, live) {
		if edit.From != nil && !object.Equal(object.Get(before, edit.Path), edit.From) {
			continue
		}
		if err := object.Put(before, edit.Path, edit.To); err != nil {
			return nil, err
		}
	}
	return before, nil
}
