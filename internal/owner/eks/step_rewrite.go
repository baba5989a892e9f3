package eks

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/step"
)

// Rewrite gives fields the values that its writes end with, whatever EKS has put there. It leaves alone what a third
// writer has changed since the revision started. It is only ever part of another step or of an undo.
type Rewrite []*step.Write

// Key implements step.Step.
func (*Rewrite) Key() string { return "rewrite" }

// Describe implements step.Step.
func (*Rewrite) Describe(*step.Effects) {}

// Undo implements step.Step.
func (*Rewrite) Undo() step.List { return nil }

// Run implements step.Step.
func (r *Rewrite) Run(ctx context.Context, env *step.Env) error {
	for _, write := range *r {
		obj, err := env.Fetch(ctx, write.Object)
		if apierrors.IsNotFound(err) {
			continue // the read-back, or the proof of the pods, reports that
		}
		if err != nil {
			return err
		}
		wanted := obj.DeepCopy()
		for _, edit := range write.Edits {
			if err := object.Put(wanted, edit.Path, edit.To); err != nil {
				return err
			}
		}
		edits, err := withoutThirdWriters(object.Diff(obj, wanted), obj, env.Started)
		if err != nil {
			return err
		}
		if err := (&step.Write{Object: write.Object, Edits: edits}).Run(ctx, env); err != nil {
			return err
		}
	}
	return nil
}

// withoutThirdWriters drops the edits of fields that belong to someone other than EKS and kubetend, if that writer has
// changed the object since a time.
func withoutThirdWriters(edits []object.Edit, obj *unstructured.Unstructured, since time.Time) ([]object.Edit, error) {
	theirs, err := object.FieldsOf(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return !isEKS(entry) && !isKubetend(entry) && entry.Time != nil && !entry.Time.Time.Before(since)
	})
	if err != nil {
		return nil, err
	}
	for field := range theirs.Leaves().All() {
		edits = slices.DeleteFunc(edits, func(edit object.Edit) bool { return overlaps(field, edit.Path) })
	}
	return edits, nil
}
