package eks

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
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
		missing := &step.Write{Object: write.Object}
		for _, edit := range write.Edits {
			if now := object.Get(obj, edit.Path); !object.Equal(now, edit.To) && !writtenByThird(obj, edit.Path, env.Started) {
				missing.Edits = append(missing.Edits, object.Edit{Path: edit.Path, From: now, To: edit.To})
			}
		}
		if err := missing.Run(ctx, env); err != nil {
			return err
		}
	}
	return nil
}

// writtenByThird reports whether someone other than EKS and kubetend has written, since a time, in the part of the object
// that holds a path, such as its pod template or one of its files.
func writtenByThird(obj *unstructured.Unstructured, path object.Path, since time.Time) bool {
	var part []string
	for _, key := range path[:min(len(path), 2)] {
		part = append(part, "f:"+key)
	}
	return slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		var fields unstructured.Unstructured
		isThird := entry.Manager != eksapi.FieldManager && entry.Manager != object.Manager && entry.Time != nil && !entry.Time.Time.Before(since)
		return isThird && json.Unmarshal(object.JSON(entry.FieldsV1), &fields.Object) == nil && object.Get(&fields, part) != nil
	})
}
