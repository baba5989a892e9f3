package managed

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/eks"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/snapshot"
)

// target picks the offered version that a declaration asks for. The present one stays where it
// fits, so that neither a new build nor a lower default moves an add-on by itself.
func target(offered []eks.Version, want, present string) (string, error) {
	if want != v1alpha1.FollowCluster {
		if want != "" && eks.IsBuildOf(present, want) {
			return present, nil
		}
		return eks.Pick(offered, want)
	}
	at := slices.IndexFunc(offered, func(v eks.Version) bool { return v.Name == present })
	if at >= 0 && at <= slices.IndexFunc(offered, func(v eks.Version) bool { return v.Default }) {
		return present, nil
	}
	return eks.Pick(offered, "")
}

// WithoutVersion is spec as an add-on may see it. On EKS, versions are EKS's to name.
func WithoutVersion(c addon.Cluster, a addon.Addon, spec v1alpha1.Spec) v1alpha1.Spec {
	installed, ok := a.(addon.Installed)
	if !ok || !OnEKS(c) || installed.Lifecycle(&spec, false).Version == "" {
		return spec
	}
	spec.KubeProxy, spec.CoreDNS, spec.VPCCNI = shallow(spec.KubeProxy), shallow(spec.CoreDNS), shallow(spec.VPCCNI)
	installed.Lifecycle(&spec, false).Version = ""
	return spec
}

func shallow[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
}

// keepVersion is for a declared version that EKS has on record already, which does not make it the one that runs.
func (w *Weaver) keepVersion(version string) {
	w.showVersion(version, version)
	if len(w.Stage.Steps) == 0 {
		refuseBusy(w.Cluster, w.Stage)
	}
	if tag := w.Addon.Find(w.Cluster).Version; !eks.IsBuildOf(tag, eks.Upstream(version)) {
		w.refuse("EKS records %s as %s, but its image is tagged %s; if that was set by hand, give it back with aws eks update-addon --resolve-conflicts OVERWRITE", w.Addon.Name(), version, tag)
	}
}

// CheckVersion compares a declared version with EKS's record and with the image of each pod.
func CheckVersion(c addon.Cluster, a addon.Addon, spec v1alpha1.Spec) (check addon.Check, declared bool) {
	installed, ok := a.(addon.Installed)
	if !ok || !OnEKS(c) || installed.Lifecycle(&spec, false).Version == "" {
		return check, false
	}
	want, known, found := installed.Lifecycle(&spec, false).Version, c.AWS.Addons[a.Name()], installed.Find(c)
	stored, fits := found.Version, func(tag string) bool { return tagFits(c, a.Name(), tag, want) }
	verdict := addon.VerdictOf(fits(stored))
	switch {
	case known.Managed != nil:
		stored, fits = known.Managed.Version, func(tag string) bool { return eks.IsBuildOf(tag, eks.Upstream(known.Target)) }
		verdict = addon.VerdictOf(stored == known.Target && fits(found.Version))
	case c.AWS.Unknown != nil && want == v1alpha1.FollowCluster && !fits(stored):
		return addon.Check{Path: versionName, IsDeclared: true, Declared: object.JSON(want), Stored: object.JSON(stored), Verdict: addon.Unknown}, true
	}
	check = addon.Check{Path: versionName, IsDeclared: true, Declared: object.JSON(want), Stored: object.JSON(stored), Verdict: verdict}
	for _, pod := range podsOf(c, found) {
		for _, container := range pod.Spec.Containers {
			if tag := workload.Tag(container.Image); container.Name == found.Container {
				check.See(pod.Spec.NodeName, object.JSON(tag), "", addon.VerdictOf(fits(tag)))
			}
		}
	}
	return check, true
}

// tagFits judges the image of an add-on that EKS does not manage.
func tagFits(c addon.Cluster, name, tag, want string) bool {
	if want != v1alpha1.FollowCluster {
		return eks.IsBuildOf(strings.Replace(tag, "-minimal-", "-", 1), want) || tag == want
	}
	if name == "kube-proxy" {
		proxy, proxyErr := version.ParseGeneric(tag)
		server, serverErr := version.ParseGeneric(c.Version)
		return proxyErr == nil && serverErr == nil && proxy.Minor() == server.Minor()
	}
	offered := c.AWS.Addons[name].Target
	return offered != "" && eks.IsBuildOf(tag, eks.Upstream(offered))
}

// selfManagedVersion never writes: an add-on's version is not always the tag of an image.
func (w *Weaver) selfManagedVersion(want string) {
	running, known := w.Addon.Find(w.Cluster).Version, w.known()
	w.Stage.Settings = append(w.Stage.Settings, plan.Setting{Path: w.Addon.Field() + "." + versionName, Route: plan.Direct, Before: object.JSON(running), After: object.JSON(running)})
	if tagFits(w.Cluster, w.Addon.Name(), running, want) {
		return
	}
	shown := &w.Stage.Settings[len(w.Stage.Settings)-1]
	shown.Route, shown.After, shown.Changes = plan.Native, object.JSON(want), true
	byImage := "name the image in " + w.Addon.Field() + ".workload.image instead"
	switch {
	case w.Cluster.AWS.Unknown != nil:
		w.refuse("%s; or %s", needsAWS(w.Cluster, "only EKS knows the versions of "+w.Addon.Name()), byImage)
	case known.TargetFault != nil:
		w.refuse("%v", known.TargetFault)
	default:
		w.refuse("%s is self-managed, and EKS's version %s need not be an image's tag; make it managed with aws eks create-addon --addon-name %[1]s --addon-version %[2]s --cluster-name NAME, or %s",
			w.Addon.Name(), known.Target, byImage)
	}
}

// imageWriter names a field manager other than EKS that owns a container's image, or "".
func imageWriter(obj *unstructured.Unstructured, container string) string {
	path := object.Path{"f:spec", "f:template", "f:spec", "f:containers", `k:{"name":"` + container + `"}`, "f:image"}
	for _, entry := range obj.GetManagedFields() {
		var fields unstructured.Unstructured
		if entry.Manager != eks.FieldManager && json.Unmarshal(object.JSON(entry.FieldsV1), &fields.Object) == nil && object.Get(&fields, path) != nil {
			return entry.Manager
		}
	}
	return ""
}

// changeVersion goes after the settings. EKS alone knows the new image, so it also leads the rollout.
func (w *Weaver) changeVersion(change setting.Change) error {
	found, from, to := w.Addon.Find(w.Cluster), text(change.Before.Value), text(change.After)
	if _, pinned := setting.Find(w.Intent.Holds, workload.Prefix+"image"); pinned {
		w.refuse("workload.image would keep %s off version %s; declare only one of them", w.Addon.Name(), to)
	}
	if writer := imageWriter(workloadOf(w.Cluster, found.Roots[0]), found.Container); writer != "" {
		w.refuse("%s has set the image of %s, and PRESERVE would keep it off version %s; give it back with aws eks update-addon --resolve-conflicts OVERWRITE, then apply again", writer, found.Roots[0], to)
	}
	roll, err := w.proof()
	if err != nil {
		return err
	}
	update := plan.Step{UpdateAddon: &plan.AddonUpdate{
		Addon: w.Addon.Name(), FromVersion: from, ToVersion: to,
		Workload: found.Roots[0], Image: workload.Template{ContainerName: found.Container}.Path(workload.Prefix + "image"),
	}}
	if roll == nil {
		w.Stage.Add(update)
		return nil
	}
	pace := "at the rollout's usual pace"
	if set := snapshot.Named(w.Cluster.DaemonSets, roll.Workload.Name); roll.Workload.Kind == "DaemonSet" && set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
		roll.Follow, roll.AtOnce = true, workload.Fleet{Set: set, Count: len(podsOf(w.Cluster, found))}.OwnPace()
		pace = fmt.Sprintf("%d at once", roll.AtOnce)
	}
	w.Stage.Add(plan.Step{Checkpoint: roll}, update, plan.Step{Roll: roll})
	workload.CountRestarts(w.Stage, len(podsOf(w.Cluster, found)), false)
	w.Stage.Warnings = append(w.Stage.Warnings, "EKS replaces the pods for a new version itself, "+pace+", with no canary or rehearsal; they are proven as they come")
	return nil
}
