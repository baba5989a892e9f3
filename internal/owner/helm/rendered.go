package helm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/cluster/bundle"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/text/yamlfile"
)

const (
	releaseName      = "meta.helm.sh/release-name"
	releaseNamespace = "meta.helm.sh/release-namespace"
	renderLimit      = 64 << 20
)

// immutables are the fields that a chart most often gets wrong, and the API server never changes.
var immutables = []object.Path{{"spec", "selector"}, {"spec", "clusterIP"}, {"roleRef"}}

// parse reads what helm template printed.
func parse(manifest []byte) (objects []*unstructured.Unstructured, _ error) {
	documents, err := yamlfile.Read("the rendered chart", bytes.NewReader(manifest), renderLimit)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		obj := &unstructured.Unstructured{}
		if err := obj.UnmarshalJSON(document.JSON); err != nil {
			return nil, fmt.Errorf("%s is no Kubernetes object", document.Where())
		}
		objects = append(objects, obj)
	}
	return objects, nil
}

// objectsOf returns the rendered objects as Helm will label them.
func objectsOf(client *kube.Client, manifest []byte, release plan.Release) ([]*unstructured.Unstructured, error) {
	objects, err := parse(manifest)
	if err != nil {
		return nil, err
	}
	for i, obj := range objects {
		if obj.GetKind() == "Secret" {
			return nil, fmt.Errorf("the chart renders Secret %s, and kubetend stores none in its journal; create it yourself and have the chart refer to it", obj.GetName())
		}
		if err := setScope(client, obj, release.Namespace); err != nil {
			return nil, err
		}
		objects[i] = claimed(obj, release)
	}
	bundle.Sort(objects)
	return objects, nil
}

func setScope(client *kube.Client, obj *unstructured.Unstructured, namespace string) error {
	switch mapping, err := client.Objects.Mapping(object.RefOf(obj)); {
	case apierrors.IsNotFound(err):
		return fmt.Errorf("the chart renders %s, and the cluster does not serve that kind in %s; install its CRD first", object.RefOf(obj), obj.GetAPIVersion())
	case err != nil:
		return err
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		obj.SetNamespace("")
	case obj.GetNamespace() == "":
		obj.SetNamespace(namespace)
	}
	return nil
}

// claimed returns a copy of obj with the label and annotations by which Helm knows its own.
func claimed(obj *unstructured.Unstructured, release plan.Release) *unstructured.Unstructured {
	add := func(have, more map[string]string) map[string]string {
		all := map[string]string{}
		maps.Copy(all, have)
		maps.Copy(all, more)
		return all
	}
	obj = obj.DeepCopy()
	obj.SetLabels(add(obj.GetLabels(), map[string]string{object.ManagedBy: "Helm"}))
	obj.SetAnnotations(add(obj.GetAnnotations(), map[string]string{releaseName: release.Name, releaseNamespace: release.Namespace}))
	return obj
}

// releaseOf returns the Helm release named in obj's annotations. obj may be nil. The managed-by label is ignored,
// because some distributions' stock objects have it without belonging to a release.
func releaseOf(obj *unstructured.Unstructured) plan.Release {
	if obj == nil {
		return plan.Release{}
	}
	annotations := obj.GetAnnotations()
	return plan.Release{Name: annotations[releaseName], Namespace: cmp.Or(annotations[releaseNamespace], obj.GetNamespace())}
}

// checkImmutables fails if the chart changes an immutable field. Unlike the API server's refusal, its error says
// which value is needed.
func checkImmutables(known addon.Chart, current, rendered *unstructured.Unstructured) error {
	for _, path := range immutables {
		have, want := object.Get(current, path), object.Get(rendered, path)
		mutable := path.String() == "spec.selector" && !slices.Contains([]string{"DaemonSet", "Deployment"}, current.GetKind())
		if mutable || have == nil || want == nil || object.Equal(have, want) {
			continue
		}
		return fmt.Errorf("%s of %s cannot change, and the chart renders %s\nGive the chart values that render %s%s", path, object.RefOf(current), want, have, valueFor(known, current, path))
	}
	return nil
}

// valueFor says how the add-on's official chart takes such a field, or "".
func valueFor(known addon.Chart, current *unstructured.Unstructured, path object.Path) string {
	if known.Immutable == nil || known.Immutable(current, path) == "" {
		return ""
	}
	return "; in the official chart that is\n  " + known.Immutable(current, path)
}

// asStored has the API server say, in a dry run, how a rendered object would be stored.
func asStored(ctx context.Context, client *kube.Client, known addon.Chart, current, rendered *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ref, dryRun := object.RefOf(rendered), []string{metav1.DryRunAll}
	if current == nil {
		// A dry run allocates a made-up cluster IP for a new Service, so the rendered object is used instead.
		stored, err := kube.Fetch(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) {
			return client.Objects.Create(ctx, rendered, metav1.CreateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
		})
		if err == nil && ref.Kind == "Service" {
			stored = rendered
		}
		return stored, refused(ref, err)
	}
	if err := checkImmutables(known, current, rendered); err != nil {
		return nil, err
	}
	rendered = rendered.DeepCopy()
	if replicas := (object.Path{"spec", "replicas"}); object.Get(rendered, replicas) == nil {
		_ = object.Put(rendered, replicas, object.Get(current, replicas)) // a path of keys always takes a value
	}
	stored, err := kube.Fetch(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) {
		latest, err := client.Objects.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		rendered.SetResourceVersion(latest.GetResourceVersion())
		return client.Objects.Update(ctx, rendered, metav1.UpdateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
	})
	return stored, refused(ref, err)
}

func refused(ref object.Ref, err error) error {
	if err != nil {
		return fmt.Errorf("the cluster would not accept the chart's %s: %w", ref, err)
	}
	return nil
}
