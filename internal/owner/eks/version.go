package eks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/planner"
	"github.com/kubetend/kubetend/internal/planner/schedule"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
)

// target picks the offered version that a declaration asks for. It keeps the present version if that satisfies the
// declaration, so that a new EKS build, or a default that is older, does not change the add-on by itself.
func target(offered []eksapi.Version, want, present string) (string, error) {
	if want != v1alpha1.FollowCluster {
		if want != "" && eksapi.IsBuildOf(present, want) {
			return present, nil
		}
		return eksapi.Pick(offered, want)
	}
	// EKS installs builds that it does not list, so the present one is compared by its numbers.
	usual, err := eksapi.Pick(offered, "")
	if err == nil && eksapi.Compare(present, usual) >= 0 {
		return present, nil
	}
	return usual, err
}

// keepVersion handles a declared version that EKS has already recorded. It still checks the image, because someone
// may have set another one by hand.
func (m *amender) keepVersion(version string) {
	m.showVersion(version, version)
	if !m.Stage.HasSteps() {
		refuseBusy(m.Cluster, m.Stage)
	}
	if tag := m.Addon.Find(m.Cluster).Version; !eksapi.IsBuildOf(tag, eksapi.Upstream(version)) {
		m.Stage.Refuse("EKS records %s as %s, but its image is tagged %s; if that was set by hand, give it back with aws eks update-addon --resolve-conflicts OVERWRITE", m.Addon.Name, version, tag)
	}
}

// NamesVersions implements planner.Manager.
func (Owner) NamesVersions(c addon.Cluster) bool { return onEKS(c) }

// CheckVersion implements planner.Manager. It compares a version with EKS's record and with the image of each pod.
func (Owner) CheckVersion(c addon.Cluster, a addon.Addon, want string) addon.Check {
	known, found := c.AWS.Addons[a.Name], a.Find(c)
	stored, fits := found.Version, func(tag string) bool { return tagFits(c, a, tag, want) }
	verdict := addon.VerdictOf(fits(stored))
	switch {
	case known.Managed != nil:
		stored, fits = known.Managed.Version, func(tag string) bool { return eksapi.IsBuildOf(tag, eksapi.Upstream(known.Target)) }
		verdict = addon.VerdictOf(stored == known.Target && fits(found.Version))
	case c.AWS.Unknown != nil && want == v1alpha1.FollowCluster && !fits(stored):
		return addon.Check{Path: versionName, IsDeclared: true, Declared: object.JSON(want), Stored: object.JSON(stored), Verdict: addon.Unknown}
	}
	check := addon.Check{Path: versionName, IsDeclared: true, Declared: object.JSON(want), Stored: object.JSON(stored), Verdict: verdict}
	for _, pod := range podsOf(c, found) {
		for _, container := range pod.Spec.Containers {
			tag := workload.Tag(container.Image)
			if container.Name == found.Container {
				check.See(pod.Spec.NodeName, object.JSON(tag), "", addon.VerdictOf(fits(tag)))
			}
		}
	}
	return check
}

// tagFits judges the image of an add-on that EKS does not manage.
func tagFits(c addon.Cluster, a addon.Addon, tag, want string) bool {
	if want != v1alpha1.FollowCluster {
		return eksapi.IsBuildOf(strings.Replace(tag, "-minimal-", "-", 1), want) || tag == want
	}
	if a.Workload.Baseline.FollowsKubernetes {
		proxy, proxyErr := version.ParseGeneric(tag)
		server, serverErr := version.ParseGeneric(c.Version)
		return proxyErr == nil && serverErr == nil && proxy.Minor() == server.Minor()
	}
	offered := c.AWS.Addons[a.Name].Target
	return offered != "" && eksapi.IsBuildOf(tag, eksapi.Upstream(offered))
}

// selfManagedVersion checks the declared version of an add-on that EKS does not manage. It refuses a different
// version instead of writing it, because an EKS add-on version is not always an image tag.
func (m *amender) selfManagedVersion(want string) {
	running, known := m.Addon.Find(m.Cluster).Version, m.known()
	m.Stage.Settings = append(m.Stage.Settings, plan.Setting{Path: m.Addon.Field + "." + versionName, Route: plan.Direct, Before: object.JSON(running), After: object.JSON(running)})
	if tagFits(m.Cluster, m.Addon, running, want) {
		return
	}
	shown := &m.Stage.Settings[len(m.Stage.Settings)-1]
	shown.Route, shown.After, shown.Changes = plan.Native, object.JSON(want), true
	byImage := "name the image in " + m.Addon.Field + ".workload.image instead"
	switch {
	case m.Cluster.AWS.Unknown != nil:
		m.Stage.Refuse("%s; or %s", needsAWS(m.Cluster, "only EKS knows the versions of "+m.Addon.Name), byImage)
	case known.TargetFault != nil:
		m.Stage.Refuse("%v", known.TargetFault)
	default:
		m.Stage.Refuse("%s is self-managed, and EKS's version %s need not be an image's tag; make it managed with aws eks create-addon --addon-name %[1]s --addon-version %[2]s --cluster-name NAME, or %s",
			m.Addon.Name, known.Target, byImage)
	}
}

// imageWriter names a field manager other than EKS that owns a container's image, or "".
func imageWriter(obj *unstructured.Unstructured, container string) string {
	path := object.Path{"f:spec", "f:template", "f:spec", "f:containers", `k:{"name":"` + container + `"}`, "f:image"}
	for _, entry := range obj.GetManagedFields() {
		var fields unstructured.Unstructured
		if entry.Manager != eksapi.FieldManager && json.Unmarshal(object.JSON(entry.FieldsV1), &fields.Object) == nil && object.Get(&fields, path) != nil {
			return entry.Manager
		}
	}
	return ""
}

// changeVersion adds the version update, after the steps for the settings. Only EKS knows the new image, so EKS also
// replaces the pods.
func (m *amender) changeVersion(update *UpdateAddon, change setting.Change) error {
	found, from, to := m.Addon.Find(m.Cluster), text(change.Before.Value), text(change.After)
	if _, pinned := setting.Find(m.Intent.Holds, workload.Prefix+"image"); pinned {
		m.Stage.Refuse("workload.image would keep %s off version %s; declare only one of them", m.Addon.Name, to)
	}
	if writer := imageWriter(workloadOf(m.Cluster, found.Roots[0]), found.Container); writer != "" {
		m.Stage.Refuse("%s has set the image of %s, and PRESERVE would keep it off version %s; give it back with aws eks update-addon --resolve-conflicts OVERWRITE, then apply again", writer, found.Roots[0], to)
	}
	m.refuseLeap(from, to)
	roll, err := m.proof()
	if err != nil {
		return err
	}
	update.FromVersion, update.ToVersion, update.Before = from, to, m.overwritable()
	update.Workload, update.Image = found.Roots[0], workload.Template{ContainerName: found.Container}.Path(workload.Prefix+"image")
	await := &AwaitUpdate{Addon: m.Addon.Name, Edits: update.Edits, FromVersion: from, ToVersion: to}
	if roll == nil {
		m.Stage.HandOver.Add(update, await)
		return nil
	}
	roll.OldRules = nil
	pace := "at the rollout's usual pace"
	if set := snapshot.Named(m.Cluster.DaemonSets, roll.Workload.Name); roll.Workload.Kind == "DaemonSet" && set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
		roll.Follow, roll.AtOnce = true, workload.DaemonSet{Set: set, Count: len(podsOf(m.Cluster, found))}.OwnPace()
		pace = fmt.Sprintf("%d at once", roll.AtOnce)
	}
	m.Stage.HandOver.Add((*step.Checkpoint)(roll))
	update.Reprove = m.lastProofOfUndo()
	// The second proof is of whatever EKS has written by the end of its update.
	m.Stage.HandOver.Add(update, roll, await, roll)
	schedule.CountRestarts(m.Stage, len(podsOf(m.Cluster, found)), false)
	m.Stage.Warnings = append(m.Stage.Warnings, "EKS replaces the pods for a new version itself, "+pace+", with no canary or rehearsal; they are proven as they come")
	return nil
}

// overwritable returns the pod template and the mounted files, which a new version may overwrite.
func (m *amender) overwritable() (writes []*step.Write) {
	add := func(live *unstructured.Unstructured, paths ...object.Path) {
		write := &step.Write{Object: object.RefOf(live)}
		final := cmp.Or(object.Find(m.final, write.Object), live)
		for _, path := range paths {
			write.Edits = append(write.Edits, object.Edit{Path: path, From: object.Get(live, path), To: object.Get(final, path)})
		}
		writes = append(writes, write)
	}
	for _, part := range workload.PartsOf(m.Cluster, m.Addon).Others {
		if configMap, ok := part.(*corev1.ConfigMap); ok {
			var files []object.Path
			for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
				files = append(files, object.Path{"data", key})
			}
			add(object.From(configMap), files...)
		}
	}
	add(workloadOf(m.Cluster, m.root()), object.Path{"spec", "template"})
	return writes
}

// refuseLeap refuses a version that is more than one minor away, for an add-on that AWS updates only minor by minor.
func (m *amender) refuseLeap(from, to string) {
	old, oldErr := version.ParseGeneric(from)
	next, nextErr := version.ParseGeneric(to)
	if !m.Addon.Workload.EKS.OneMinorAtATime || m.Action == planner.Reverting || oldErr != nil || nextErr != nil {
		return
	}
	leap := int(next.Minor()) - int(old.Minor())
	if leap >= -1 && leap <= 1 {
		return
	}
	// The next step is the offered version that is nearest to the present one, on the way to the wanted one.
	var between []string
	for _, name := range m.known().Offered {
		if each, err := version.ParseGeneric(name); err == nil && each.Minor() > min(old.Minor(), next.Minor()) && each.Minor() < max(old.Minor(), next.Minor()) {
			between = append(between, name)
		}
	}
	if len(between) == 0 {
		return // EKS offers no way but this one
	}
	distance := func(name string) int {
		minors := int(version.MustParseGeneric(name).Minor()) - int(old.Minor())
		return max(minors, -minors)
	}
	nearest := slices.MinFunc(between, func(a, b string) int { return distance(a) - distance(b) })
	m.Stage.Refuse("AWS updates %s one minor version at a time, and %s is further from %s; first apply --set %s.version=%s", m.Addon.Name, to, from, m.Addon.Field, nearest)
}
