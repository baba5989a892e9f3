package plan

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/object"
)

// Simulate returns objects as steps would leave them. find gives an object that a step writes and objects lack.
func Simulate(objects []*unstructured.Unstructured, steps []Step, find func(object.Ref) *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	objects = slices.Clone(objects)
	drop := func(ref object.Ref) {
		old := object.Find(objects, ref)
		objects = slices.DeleteFunc(objects, func(obj *unstructured.Unstructured) bool { return obj == old })
	}
	for _, step := range steps {
		switch {
		case step.Create != nil:
			objects = append(objects, step.Create)
		case step.Delete != nil:
			drop(object.RefOf(step.Delete))
		case step.Write != nil:
			ref := step.Write.Object
			edited := object.Find(objects, ref).DeepCopy()
			if edited == nil && find(ref) == nil {
				return nil, fmt.Errorf("%s is not there to be changed", ref)
			} else if edited == nil {
				edited = object.Manifest(find(ref))
			}
			for _, edit := range step.Write.Edits {
				if err := object.Put(edited, edit.Path, edit.To); err != nil {
					return nil, err
				}
			}
			drop(ref)
			objects = append(objects, edited)
		default:
			return nil, errors.New("only writes can be simulated")
		}
	}
	return objects, nil
}
