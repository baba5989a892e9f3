package eks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
	"github.com/kubetend/kubetend/internal/step"
)

// ReturnFields is the step that makes EKS the only manager again of fields that kubetend has written. Whoever writes a
// field becomes its manager, and EKS takes such a field for a hand edit: later updates would skip it or fail on it.
type ReturnFields []Managers

// Managers says who managed the fields of an object before the change.
type Managers struct {
	Object object.Ref `json:"object"`
	// EKS and Others are sets of fields, in the form of managedFields.
	EKS    json.RawMessage `json:"eks"`
	Others json.RawMessage `json:"others"`
	// Direct lists the paths that now differ from what EKS renders. They stay kubetend's, so that PRESERVE keeps them.
	Direct []object.Path `json:"direct,omitempty"`
}

func managersOf(obj object.Object) (Managers, error) {
	entries := obj.GetManagedFields()
	eks, eksErr := object.FieldsOf(entries, isEKS)
	others, othersErr := object.FieldsOf(entries, func(entry metav1.ManagedFieldsEntry) bool { return !isEKS(entry) && entry.Subresource != "status" })
	return Managers{Object: object.RefOf(obj), EKS: object.JSON(object.FieldsV1(eks)), Others: object.JSON(object.FieldsV1(others))}, errors.Join(eksErr, othersErr)
}

func isEKS(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == eksapi.FieldManager }

func isKubetend(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == object.Manager }

var _ = step.Register[ReturnFields]()

// Key implements step.Step.
func (*ReturnFields) Key() string { return "returnFields" }

// Describe implements step.Step. It runs last, because EKS could otherwise overwrite the objects during an undo.
func (*ReturnFields) Describe(e *step.Effects) { e.Irreversible = true }

// Undo implements step.Step.
func (*ReturnFields) Undo() step.List { return nil }

// Run implements step.Step. A failure is only a finding, since the add-on itself is as it should be.
func (r *ReturnFields) Run(ctx context.Context, env *step.Env) error {
	for _, before := range *r {
		err := kube.Retry(ctx, func(ctx context.Context) error {
			obj, err := env.Objects.Get(ctx, before.Object)
			if err != nil {
				return err
			}
			entries, err := before.returned(obj.GetManagedFields())
			if entries == nil || err != nil {
				return err
			}
			obj.SetManagedFields(entries)
			_, err = env.Objects.Update(ctx, obj, metav1.UpdateOptions{FieldManager: object.Manager})
			return err
		})
		if err != nil && !apierrors.IsNotFound(err) {
			env.Finding(fmt.Sprintf("EKS will take kubetend's writes to %s for hand edits, as they could not be made its own: %v", before.Object, err))
		}
	}
	return context.Cause(ctx)
}

// returned moves fields from kubetend's entry to EKS's. It returns nil if there are none to move.
func (m Managers) returned(entries []metav1.ManagedFieldsEntry) ([]metav1.ManagedFieldsEntry, error) {
	ours, oursErr := object.FieldsOf(entries, isKubetend)
	theirs, theirsErr := object.FieldsOf(entries, isEKS)
	wasEKS, wasErr := object.ParseFields(m.EKS)
	wasOthers, othersErr := object.ParseFields(m.Others)
	if err := errors.Join(oursErr, theirsErr, wasErr, othersErr); err != nil {
		return nil, err
	}
	moving := fieldpath.NewSet()
	for field := range ours.Intersection(theirs.Union(wasEKS)).Difference(wasOthers).All() {
		if !slices.ContainsFunc(m.Direct, func(path object.Path) bool { return overlaps(field, path) }) {
			moving.Insert(field)
		}
	}
	if moving.Empty() {
		return nil, nil
	}
	entries = slices.DeleteFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return isEKS(entry) || isKubetend(entry) })
	add := func(manager string, operation metav1.ManagedFieldsOperationType, fields *fieldpath.Set) {
		if !fields.Empty() {
			entries = append(entries, metav1.ManagedFieldsEntry{
				Manager: manager, Operation: operation, APIVersion: m.Object.APIVersion, Time: new(metav1.Now()), FieldsType: "FieldsV1", FieldsV1: object.FieldsV1(fields),
			})
		}
	}
	add(eksapi.FieldManager, metav1.ManagedFieldsOperationApply, theirs.Union(moving))
	add(object.Manager, metav1.ManagedFieldsOperationUpdate, ours.Difference(moving))
	return entries, nil
}

// overlaps reports whether a field and a path lead to the same place, or one of them into the other.
func overlaps(field fieldpath.Path, path object.Path) bool {
	for i := range min(len(field), len(path)) {
		switch element := field[i]; {
		case element.FieldName != nil && *element.FieldName != path[i]:
			return false
		case element.Key != nil && strings.ReplaceAll(element.String(), `"`, "") != path[i]:
			return false
		}
	}
	return true
}

// ReturnOnUndo is the step that does nothing going forward. After an undo, it returns the restored fields to EKS.
type ReturnOnUndo ReturnFields

var _ = step.Register[ReturnOnUndo]()

// Key implements step.Step.
func (*ReturnOnUndo) Key() string { return "returnOnUndo" }

// Describe implements step.Step.
func (*ReturnOnUndo) Describe(e *step.Effects) { e.Isolated = true }

// Run implements step.Step.
func (*ReturnOnUndo) Run(context.Context, *step.Env) error { return nil }

// Undo implements step.Step.
func (*ReturnOnUndo) Undo() step.List { return nil }

// UndoLast implements step.LastUndoer.
func (r *ReturnOnUndo) UndoLast() step.List { return step.List{(*ReturnFields)(r)} }
