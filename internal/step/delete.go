package step

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/kube/object"
)

// Delete removes an object, unless someone has changed it since it was recorded.
type Delete struct{ Object *unstructured.Unstructured }

var _ = Register[Delete]()

// Key implements Step.
func (*Delete) Key() string { return "delete" }

// MarshalJSON stores the step as its object.
func (d *Delete) MarshalJSON() ([]byte, error) { return json.Marshal(d.Object) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (d *Delete) UnmarshalJSON(text []byte) error {
	d.Object = &unstructured.Unstructured{}
	return d.Object.UnmarshalJSON(text)
}

// Describe implements Step.
func (d *Delete) Describe(e *Effects) {
	ref := object.RefOf(d.Object)
	e.Changes = append(e.Changes, ObjectChange{Object: ref, Deleted: d.Object})
	e.Need(ref, "get", "create", "delete")
}

// Undo implements Step.
func (d *Delete) Undo() List { return List{&Create{d.Object}} }

// Run implements Step.
func (d *Delete) Run(ctx context.Context, env *Env) error {
	ref := object.RefOf(d.Object)
	return RetryWrite(ctx, func(ctx context.Context) error {
		existing, err := env.Objects.Get(ctx, ref)
		if err == nil {
			if field := changeThatCounts(d.Object, existing); field != nil {
				return Conflict(ref, "was changed by someone else meanwhile, at "+field.String()+", so it stays")
			}
			err = env.Objects.Delete(ctx, ref, *metav1.NewRVDeletionPrecondition(existing.GetResourceVersion()))
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("delete %s: %w", ref, err)
		}
		return nil
	})
}

// changeThatCounts returns a field that another writer has changed and that deleting the object would lose, or nil.
func changeThatCounts(recorded, live *unstructured.Unstructured) object.Path {
	// kubetend derives candidate and overlay ConfigMaps from other objects. Fields that others have merely added to one
	// are not worth leaving an undo unfinished, so only changed content counts.
	immutable, _, _ := unstructured.NestedBool(recorded.Object, "immutable")
	if object.IsOwn(recorded) && (immutable || strings.HasPrefix(recorded.GetName(), object.CandidatePrefix)) {
		return object.Departure(recorded, live)
	}
	_, err := object.Overwrite(recorded, nil, live)
	if changed, ok := errors.AsType[*object.ChangedError](err); ok {
		return changed.Field
	}
	return nil
}
