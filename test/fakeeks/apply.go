package fakeeks

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/untyped"
)

const (
	manager   = "eks"
	overwrite = "OVERWRITE"
	preserve  = "PRESERVE"
)

var errConflicts = errors.New("conflicts found when trying to apply")

func (s *Server) client(obj *unstructured.Unstructured) dynamic.ResourceInterface {
	return untyped.For(s.kube, object.RefOf(obj))
}

// apply has the API server find the conflicts in a dry run, so that NONE changes nothing when it fails.
func (s *Server) apply(addon Addon, resolve string) error {
	ctx := context.Background()
	objects, err := s.render(addon)
	if err != nil {
		return err
	}
	var conflicts []string
	var rendered []*unstructured.Unstructured
	for _, obj := range objects {
		rendered = append(rendered, obj.DeepCopy())
		_, err := s.client(obj).Apply(ctx, obj.GetName(), obj, metav1.ApplyOptions{FieldManager: manager, DryRun: []string{metav1.DryRunAll}})
		var refusal *apierrors.StatusError
		if err != nil && (!apierrors.IsConflict(err) || !errors.As(err, &refusal)) {
			return err
		}
		if err == nil || resolve == overwrite {
			continue
		}
		for _, cause := range refusal.Status().Details.Causes {
			if resolve != preserve {
				conflicts = append(conflicts, fmt.Sprintf("%s - %s", object.RefOf(obj), cause.Field))
			} else if err := s.keepLive(ctx, obj, object.Find(s.applied[addon.Name], object.RefOf(obj)), cause.Field); err != nil {
				return err
			}
		}
	}
	if len(conflicts) > 0 {
		return fmt.Errorf("%w: %s", errConflicts, strings.Join(conflicts, ", "))
	}
	for _, obj := range objects {
		if _, err := s.client(obj).Apply(ctx, obj.GetName(), obj, metav1.ApplyOptions{FieldManager: manager, Force: true}); err != nil {
			return err
		}
	}
	dropped := slices.DeleteFunc(s.applied[addon.Name], func(obj *unstructured.Unstructured) bool { return object.Find(objects, object.RefOf(obj)) != nil })
	s.applied[addon.Name] = rendered
	return s.remove(dropped)
}

// keepLive gives a field, named as in a conflict, the value that it has in the cluster. earlier is the object as it was
// last rendered, or nil.
func (s *Server) keepLive(ctx context.Context, obj, earlier *unstructured.Unstructured, field string) error {
	live, err := s.client(obj).Get(ctx, obj.GetName(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	path := pathTo(obj, nil, field)
	if path == nil {
		return fmt.Errorf("the stand-in cannot follow the field %s", field)
	}
	if s.behaviour.ResetsStrategy && strings.Contains(strings.ToLower(field), "strategy") {
		return nil
	}
	if s.behaviour.ValuesWin && earlier != nil && !object.Equal(object.Get(earlier, path), object.Get(obj, path)) {
		return nil
	}
	return object.Put(obj, path, object.Get(live, path))
}

var listItem = regexp.MustCompile(`^\[(\w+)="([^"]*)"\]`)

// pathTo resolves what is left of a field's name. Keys may hold dots, so only the object can tell where one ends.
func pathTo(obj *unstructured.Unstructured, path object.Path, rest string) object.Path {
	if len(path) > 0 && object.Get(obj, path) == nil {
		return nil
	}
	if rest == "" {
		return path
	}
	if item := listItem.FindStringSubmatch(rest); item != nil {
		return pathTo(obj, path.Child(object.Item(item[1], item[2])), rest[len(item[0]):])
	}
	for end := 2; end <= len(rest); end++ {
		if end == len(rest) || rest[end] == '.' || rest[end] == '[' {
			if found := pathTo(obj, path.Child(rest[1:end]), rest[end:]); found != nil {
				return found
			}
		}
	}
	return nil
}

func (s *Server) remove(objects []*unstructured.Unstructured) (err error) {
	for _, obj := range objects {
		if failed := s.client(obj).Delete(context.Background(), obj.GetName(), metav1.DeleteOptions{}); !apierrors.IsNotFound(failed) {
			err = errors.Join(err, failed)
		}
	}
	return err
}
