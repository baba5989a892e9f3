package helm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/cluster/bundle"
	"github.com/kubetend/kubetend/internal/cluster/observe"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/manifest/chart"
	"github.com/kubetend/kubetend/internal/manifest/export"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/planner"
)

const maxReleaseName = 53

// The field managers of Helm's own command, and of Flux.
const (
	helmManager = "helm"
	fluxManager = "helm-controller"
)

// Request is an adoption as the operator asks for it.
type Request struct {
	Helm Program
	// Release defaults to the name of the add-on's official chart.
	Release string
	// Values are the operator's own, laid over the generated ones.
	Values json.RawMessage
	// PrepareOnly leaves the install, and with it any change to the pods, to another tool.
	PrepareOnly bool
	// FieldManager is that of the program which will upgrade the release. See fieldManager for its default.
	FieldManager string
	// KeepValues, if set, receives the values as soon as they are known, so that the operator has them even if the
	// adoption is refused.
	KeepValues func(yaml []byte) error
}

func (r Request) release(a addon.Addon) plan.Release {
	return plan.Release{Name: cmp.Or(r.Release, a.Workload.Chart.Name, a.Name), Namespace: a.Namespace}
}

// digest hashes the parts of the request that decide what is installed.
func (r Request) digest(a addon.Addon) string {
	return digestOf(fmt.Appendf(nil, "%q %q %q %q %t %q", r.Helm.Chart, r.Helm.Version, r.release(a).Name, r.Values, r.PrepareOnly, r.FieldManager))
}

func digestOf(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

func (r Request) keep(values *chart.Values) error {
	if r.KeepValues == nil {
		return nil
	}
	file, err := values.ForFile()
	if err != nil {
		return err
	}
	return r.KeepValues(file)
}

// Resumes reports whether an unfinished adoption was begun by this very request. If so, it hands its values to KeepValues.
func (r Request) Resumes(a addon.Addon, begun plan.Operation) (bool, error) {
	if begun.Chart == nil || begun.Chart.Request != r.digest(a) {
		return false, nil
	}
	stored, err := yaml.YAMLToJSON([]byte(begun.Chart.Values))
	if err != nil {
		return false, err
	}
	values, err := chart.NewValues(nil)
	if err == nil {
		err = values.Overlay(stored)
	}
	if err != nil {
		return false, err
	}
	return true, r.keep(values)
}

// renderer works out an adoption.
type renderer struct {
	planner.Adopt
	request Request
	client  *kube.Client
	release plan.Release
	from    addon.Live
	cluster capabilities
}

// Render renders the chart, and compares it with the running add-on. It writes nothing.
func Render(ctx context.Context, o *observe.Observer, cluster addon.Cluster, a addon.Addon, request Request) (planner.Adopt, error) {
	cluster = cluster.For(a)
	found := a.Find(cluster)
	if len(found.Roots) == 0 {
		return planner.Adopt{}, errors.New(cmp.Or(found.Elsewhere, a.Name+" is not installed") + ", so there is nothing to adopt; a plain helm install will do once it is gone")
	}
	fetch := func(refs []object.Ref) error {
		return o.Fetch(ctx, cluster, func(cluster addon.Cluster) error { return cluster.RequireInventory(refs...) })
	}
	if err := fetch(found.Roots); err != nil {
		return planner.Adopt{}, err
	}
	r := &renderer{request: request, client: o.Client, release: request.release(a)}
	r.from = addon.Live{Cluster: cluster, Installation: found, Objects: bundle.Collect(cluster.Snapshot, found.Roots...).Objects}
	r.Addon, r.Operation = a, plan.Operation{Kind: plan.Adopted, Release: &r.release}
	// After an earlier --prepare-only, the objects already have the annotations of a release that does not exist yet.
	r.Claimed = releaseOf(cluster.Object(found.Roots[0])) == r.release
	if err := r.checkRelease(ctx); err != nil {
		return r.Adopt, err
	}
	rendered, err := r.render(ctx)
	if err != nil {
		return r.Adopt, err
	}
	if err := fetch(refsOf(rendered)); err != nil {
		return r.Adopt, err
	}
	if err := r.compare(ctx, rendered); err != nil {
		return r.Adopt, err
	}
	r.Operation.Fields = &plan.FieldOwnership{
		Objects: refsOf(r.Operation.After),
		To:      plan.Manager{Name: r.fieldManager(), Operation: metav1.ManagedFieldsOperationApply}, From: managerOf(cluster.Object(found.Roots[0])),
		KeepReplicas: object.Get(object.Find(rendered, found.Roots[0]), object.Path{"spec", "replicas"}) == nil,
	}
	return r.Adopt, nil
}

// fieldManager returns who gets the objects' fields. Under server-side apply, an upgrade removes only those fields that
// no other manager has.
func (r *renderer) fieldManager() string {
	if r.request.PrepareOnly && r.cluster.serves("helm.toolkit.fluxcd.io") {
		return cmp.Or(r.request.FieldManager, fluxManager)
	}
	return cmp.Or(r.request.FieldManager, helmManager)
}

func refsOf(objects []*unstructured.Unstructured) (refs []object.Ref) {
	for _, obj := range objects {
		refs = append(refs, object.RefOf(obj))
	}
	return refs
}

func (r *renderer) checkRelease(ctx context.Context) error {
	name := r.release.Name
	if len(name) > maxReleaseName || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%q is no release name: use up to %d lower-case letters, digits and dashes", name, maxReleaseName)
	}
	records, err := recordsOf(ctx, r.client.Objects, r.release)
	if len(records) > 0 {
		return fmt.Errorf("release %s exists already; change it with helm upgrade, or pick another --release", name)
	}
	return err
}

func (r *renderer) render(ctx context.Context) ([]*unstructured.Unstructured, error) {
	helm := r.request.Helm
	info, err := helm.describe(ctx)
	if err != nil {
		return nil, err
	}
	helm.Version = info.Version // a repository may gain a newer one before the install
	r.Location = fmt.Sprintf("to Helm release %s, chart %s %s", r.release.Name, info.Name, info.Version)
	generated, err := r.generate(ctx, helm, info)
	if err == nil && r.request.Values != nil {
		err = generated.Overlay(r.request.Values)
	}
	if err != nil {
		return nil, err
	}
	if err := r.request.keep(generated); err != nil {
		return nil, err
	}
	values, err := generated.YAML()
	if err != nil {
		return nil, err
	}
	if r.cluster, err = capabilitiesOf(ctx, r.client); err != nil {
		return nil, err
	}
	flags := r.cluster.flags()
	manifest, err := helm.render(ctx, r.release, values, flags)
	if err != nil {
		return nil, err
	}
	if again, err := helm.render(ctx, r.release, values, flags); err != nil || !bytes.Equal(manifest, again) {
		return nil, errors.Join(err, errors.New("the chart renders differently each time, so what helm installs cannot be planned; switch its random or timed values off"))
	}
	r.Operation.Chart = &plan.Chart{
		Request: r.request.digest(r.Addon), Version: info.Version, Values: string(values), Rendered: digestOf(manifest), PrepareOnly: r.request.PrepareOnly,
	}
	return objectsOf(r.client, manifest, r.release)
}

// generate returns the values that keep the add-on as it is, for the charts that kubetend knows.
func (r *renderer) generate(ctx context.Context, helm Program, info chartInfo) (*chart.Values, error) {
	if info.Annotations[export.Annotation] == "true" { // its defaults are the add-on as it was exported
		return chart.NewValues(nil)
	}
	defaults, err := helm.defaults(ctx)
	if err != nil {
		return nil, err
	}
	values, err := chart.NewValues(defaults)
	if err != nil {
		return nil, err
	}
	if known := r.Addon.Workload.Chart; known.Values != nil && known.Name == info.Name {
		return values, known.Values(values, r.from)
	}
	r.Notes = append(r.Notes, "kubetend does not know the values of chart "+info.Name+", so only its defaults and --values count")
	return values, nil
}

// compare works out each object as it is and as it will be, and what is lost on the way.
func (r *renderer) compare(ctx context.Context, rendered []*unstructured.Unstructured) error {
	for _, obj := range r.from.Objects {
		ref := object.RefOf(obj)
		address := object.Field[string](obj, "spec", "clusterIP")
		switch {
		case object.Find(rendered, ref) != nil:
		case ref == r.from.Roots[0] || obj == r.from.First("Service") && address != corev1.ClusterIPNone:
			return fmt.Errorf("the chart renders no %s, so it would not take over the running one; give it values that use that name", ref)
		default:
			r.Notes = append(r.Notes, ref.String()+" stays, outside the release")
		}
	}
	for _, obj := range rendered {
		current := r.from.Object(object.RefOf(obj))
		if owner := releaseOf(current); owner.Name != "" && owner != r.release {
			return fmt.Errorf("%s belongs to Helm release %s/%s; change it there", object.RefOf(obj), owner.Namespace, owner.Name)
		}
		stored, err := asStored(ctx, r.client, r.Addon.Workload.Chart, current, obj)
		if err != nil {
			return err
		}
		final := object.Manifest(stored)
		if current != nil {
			r.Operation.Before = append(r.Operation.Before, object.Manifest(current))
			if lost := losses(current, final); len(lost) > 0 {
				r.Warnings = append(r.Warnings, fmt.Sprintf("%s loses %s", object.RefOf(obj), strings.Join(lost, ", ")))
			}
		}
		switch {
		case !r.request.PrepareOnly:
			r.Operation.After = append(r.Operation.After, final)
		case current != nil:
			r.Operation.After = append(r.Operation.After, withPortNames(claimed(object.Manifest(current), r.release), final))
		}
	}
	return nil
}

// withPortNames gives a Service's ports the chart's names now, while kubetend can rename them without losing traffic.
// The later install by another tool could not.
func withPortNames(obj, final *unstructured.Unstructured) *unstructured.Unstructured {
	ports := object.Field[[]corev1.ServicePort](obj, "spec", "ports")
	for i, port := range ports {
		for _, renamed := range object.Field[[]corev1.ServicePort](final, "spec", "ports") {
			if renamed.Port == port.Port && renamed.Protocol == port.Protocol && renamed.Name != "" {
				ports[i].Name = renamed.Name
			}
		}
	}
	if len(ports) > 0 {
		_ = object.Put(obj, object.Path{"spec", "ports"}, object.JSON(ports)) // a path of keys always takes a value
	}
	return obj
}

// managerOf is whoever first wrote an object's spec.
func managerOf(obj *unstructured.Unstructured) plan.Manager {
	for _, entry := range obj.GetManagedFields() {
		if entry.Subresource == "" && entry.Manager != object.Manager {
			return plan.Manager{Name: entry.Manager, Operation: entry.Operation}
		}
	}
	return plan.Manager{Name: object.Manager, Operation: metav1.ManagedFieldsOperationUpdate}
}
