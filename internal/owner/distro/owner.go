package distro

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
)

const (
	addonManagerMode = "addonmanager.kubernetes.io/mode"
	helmReleaseName  = "meta.helm.sh/release-name"
)

// Owner is the tool or controller that writes an object on its own, and so may revert an edit.
type Owner struct {
	Name     string `json:"name"`
	Evidence string `json:"evidence,omitempty"`
	// Reverts says when the owner takes an edit back; empty if it never does.
	Reverts string     `json:"reverts,omitempty"`
	Route   plan.Route `json:"route"`
	// Source is where an owner with the native route takes its settings from. It is empty for the distribution itself.
	Source string `json:"source,omitempty"`
	// LeavesHooks is set for an owner with the native route that does not revert what is written into a hook, such as
	// coredns-custom, and lets kubetend restart the pods for it.
	LeavesHooks bool `json:"-"`
}

// OwnerOf names an object's owner from evidence. endedBy is when the distribution itself rewrites it.
func (d Distribution) OwnerOf(s *snapshot.Snapshot, obj metav1.Object, endedBy string) Owner {
	if d.profile.claims != nil {
		if owner, ok := d.profile.claims(obj); ok {
			owner.Name = d.Name
			return owner
		}
	}
	if ref := metav1.GetControllerOfNoCopy(obj); ref != nil {
		name := ref.Kind + " " + ref.Name
		return Owner{Name: name, Evidence: "its controller ownerReference", Reverts: "at any time", Route: plan.Native, Source: "the settings of " + name}
	}
	// Helm's annotations stay on an object that Flux or Argo CD has taken over, so those two come first.
	if owner, ok := GitOpsOwner(obj); ok {
		return owner
	}
	if release := obj.GetAnnotations()[helmReleaseName]; release != "" {
		return Owner{
			Name: "Helm", Evidence: "annotation " + helmReleaseName, Reverts: "at the next helm upgrade", Route: plan.Native, LeavesHooks: true,
			Source: "the values of Helm release " + obj.GetAnnotations()["meta.helm.sh/release-namespace"] + "/" + release,
		}
	}
	owner := Owner{Name: d.Name, Reverts: endedBy, Route: plan.Direct}
	if reconciled(obj) {
		if evidence := d.addonManager(s); evidence != "" {
			return Owner{
				Name: "kube-addon-manager", Evidence: "its labels, and " + evidence,
				Reverts: "every minute, for the fields that its file mentions", Route: plan.Overlay,
			}
		}
		owner.Evidence = "labelled for kube-addon-manager, but none is seen to run"
	}
	switch manager := obj.GetLabels()[object.ManagedBy]; {
	case managedBy(obj, "eks"):
		owner.Name, owner.Evidence = "EKS managed add-on", "field manager eks"
	case manager == "Helm":
		owner.Evidence = "labelled as Helm's, but no release claims it"
	case !d.accountsFor(manager):
		owner.Name, owner.Evidence, owner.Reverts = manager, "label "+object.ManagedBy, manager+", which may apply its own copy again"
		if endedBy != "" {
			owner.Reverts += ", or " + endedBy
		}
	}
	return owner
}

// Outranks reports whether o should decide the route instead of other, when they own different objects of the same
// add-on.
func (o Owner) Outranks(other Owner, d Distribution) bool {
	if o.Route == plan.Direct {
		return other.Route == plan.Direct && o.Name != d.Name
	}
	return other.Route != plan.Native
}

// accountsFor reports whether a managed-by label is empty, or names kubetend or an owner that the profiles already
// describe.
func (d Distribution) accountsFor(manager string) bool {
	return slices.ContainsFunc([]string{"", object.Manager, d.Name, "EKS", "kOps"}, func(known string) bool { return strings.EqualFold(manager, known) })
}

// GitOpsOwner returns Flux or Argo CD, if one of them applies the object.
func GitOpsOwner(obj metav1.Object) (Owner, bool) {
	labels, annotations := obj.GetLabels(), obj.GetAnnotations()
	release := annotations[helmReleaseName]
	kustomization := labels["kustomize.toolkit.fluxcd.io/name"]
	application, tracked, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	if !strings.HasSuffix(tracked, "/"+obj.GetName()) {
		application = "" // copied from another object, and Argo CD ignores it too
	}
	// kubetend restarts pods by adding an annotation. Neither tool removes an annotation that its manifests do
	// not mention.
	owner := Owner{Route: plan.Native, LeavesHooks: true}
	switch helmRelease := labels["helm.toolkit.fluxcd.io/name"]; {
	case release != "" && helmRelease != "":
		owner.Name, owner.Evidence, owner.Reverts = "Flux", "Helm release "+release+" with Flux's labels", "at the next upgrade or drift correction"
		owner.Source = "spec.values of HelmRelease " + labels["helm.toolkit.fluxcd.io/namespace"] + "/" + helmRelease
	// A dump may lack managedFields, and then the label is all there is.
	case kustomization != "" && (managedBy(obj, "kustomize-controller") || len(obj.GetManagedFields()) == 0):
		owner.Name, owner.Evidence, owner.Reverts = "Flux", "applied by kustomize-controller", "at every reconciliation"
		if len(obj.GetManagedFields()) == 0 {
			owner.Evidence = "Flux's labels only; a dump made with --show-managed-fields would confirm it"
		}
		owner.Source = "the source of Kustomization " + labels["kustomize.toolkit.fluxcd.io/namespace"] + "/" + kustomization
	// adopt can give a release's fields to Argo CD's field manager before any Application exists.
	case application != "" || release == "" && managedBy(obj, "argocd-controller", "argocd-application-controller"):
		owner.Name, owner.Evidence, owner.Reverts = "Argo CD", "its tracking annotation or field manager", "at the next sync, and at once with self-heal"
		owner.Source = "the source of Application " + cmp.Or(application, labels["app.kubernetes.io/instance"], "that tracks it")
	default:
		return Owner{}, false
	}
	return owner, true
}

func managedBy(obj metav1.Object, managers ...string) bool {
	return slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return slices.Contains(managers, entry.Manager) })
}

// reconciled reports whether kube-addon-manager reconciles an object. It selects by the labels in its own manifest,
// so the last-applied labels take precedence over the live ones.
func reconciled(obj metav1.Object) bool {
	labels := obj.GetLabels()
	if file := lastApplied(obj); file != nil && len(file.GetLabels()) > 0 {
		labels = file.GetLabels()
	}
	mode := labels[addonManagerMode]
	return mode == "Reconcile" || mode != "EnsureExists" && labels["kubernetes.io/cluster-service"] == "true"
}

func (d Distribution) addonManager(s *snapshot.Snapshot) string {
	for _, pod := range s.Pods {
		if strings.HasPrefix(pod.Name, "kube-addon-manager") ||
			slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return strings.Contains(c.Image, "addon-manager") }) {
			return "pod " + pod.Name
		}
	}
	if d.profile.reconciles {
		return d.Name + " runs one"
	}
	return ""
}

// Mentions reports whether the manifest that obj is applied from sets a field. Without a last-applied annotation, any
// field of the live object is assumed to come from the manifest.
func Mentions(obj metav1.Object, live *unstructured.Unstructured, path object.Path) bool {
	return object.Get(cmp.Or(lastApplied(obj), live), path) != nil
}

func lastApplied(obj metav1.Object) *unstructured.Unstructured {
	file := &unstructured.Unstructured{}
	if json.Unmarshal([]byte(obj.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), file) != nil {
		return nil
	}
	return file
}
