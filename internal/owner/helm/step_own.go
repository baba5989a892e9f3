package helm

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/step"
)

// OwnFields is the step that gives all fields of some objects to one field manager.
type OwnFields plan.FieldOwnership

var _ = step.Register[OwnFields]()

// Key implements step.Step.
func (*OwnFields) Key() string { return "own" }

// Describe implements step.Step. The writes before this step have already listed the permissions that it needs.
func (*OwnFields) Describe(*step.Effects) {}

// Undo implements step.Step.
func (o *OwnFields) Undo() step.List {
	return step.List{&OwnFields{Objects: o.Objects, To: o.From, From: o.To}}
}

// Run implements step.Step.
func (o *OwnFields) Run(ctx context.Context, env *step.Env) error {
	connection, adopting := step.ConnectionOf[Connection](env)
	for _, ref := range o.Objects {
		err := kube.Retry(context.WithoutCancel(ctx), func(ctx context.Context) error {
			obj, err := env.Objects.Get(ctx, ref)
			if err != nil {
				return err
			}
			// Check first, because Helm would become the owner of fields that another writer has added, and would
			// then remove them.
			if adopting && !env.Undoing {
				if err := checkAsRendered(connection.Adoption, obj); err != nil {
					return err
				}
			}
			entries, err := mergeManagers(obj.GetManagedFields(), ref, o)
			if err != nil || owns(obj.GetManagedFields(), entries) {
				return err
			}
			obj.SetManagedFields(entries)
			_, err = env.Objects.Update(ctx, obj, metav1.UpdateOptions{FieldManager: object.Manager})
			return err
		})
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("hand the fields of %s to %s: %w", ref, o.To.Name, err)
		}
	}
	return nil
}

// owns reports whether the stored entries are the merged ones already, as after a write whose reply was lost.
func owns(stored, merged []metav1.ManagedFieldsEntry) bool {
	want := merged[len(merged)-1]
	// The API server keeps no managedFields entry for an object with no fields to own, such as an empty
	// ServiceAccount.
	return len(stored) == 0 || len(stored) == len(merged) && slices.ContainsFunc(stored, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == want.Manager && entry.Operation == want.Operation && entry.APIVersion == want.APIVersion &&
			entry.Subresource == "" && object.Equal(object.JSON(entry.FieldsV1), object.JSON(want.FieldsV1))
	})
}

// mergeManagers merges all managedFields entries into one, except those for the status subresource.
func mergeManagers(entries []metav1.ManagedFieldsEntry, ref object.Ref, own *OwnFields) ([]metav1.ManagedFieldsEntry, error) {
	merges := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource != "status" && entry.FieldsV1 != nil
	}
	all, err := object.FieldsOf(entries, merges)
	if err != nil {
		return nil, err
	}
	if own.KeepReplicas {
		all = all.Difference(fieldpath.NewSet(fieldpath.MakePathOrDie("spec", "replicas")))
	}
	return append(slices.DeleteFunc(slices.Clone(entries), merges), metav1.ManagedFieldsEntry{
		Manager: own.To.Name, Operation: own.To.Operation, APIVersion: ref.APIVersion, Time: new(metav1.Now()), FieldsType: "FieldsV1", FieldsV1: object.FieldsV1(all),
	}), nil
}
