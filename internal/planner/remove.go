package planner

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/cluster/bundle"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/planner/schedule"
	"github.com/kubetend/kubetend/internal/step"
)

func stateSetting(a addon.Addon, before, after v1alpha1.State) []plan.Setting {
	return []plan.Setting{{Path: a.Field + ".state", Route: plan.Direct, Before: object.JSON(before), After: object.JSON(after), Changes: before != after}}
}

func (p *planner) remove(a addon.Addon) error {
	c := p.newChange(Removing, a)
	c.Operation.Kind = plan.Removed
	if err := c.removeAllBut(nil); err != nil {
		return err
	}
	switch other := c.otherWorkload(); {
	case other == "":
	case p.Revision.Kind == journal.Bare:
		// The add-on is dropped from the declaration, because a recorded state of Absent would make the next apply
		// remove the other workload too.
		a.Carry(v1alpha1.Spec{}, &p.Revision.After.Declaration)
		c.Stage.Note("%s also runs %s and stays, so the state Absent is not recorded", other, a.Name)
	default:
		c.Stage.Refuse("%s also runs %s, so it would not be absent; kubetend bare %[2]s removes one at a time", other, a.Name)
	}
	return p.finish(c)
}

// removeAllBut deletes the add-on's objects, apart from those that spare names.
func (c *Change) removeAllBut(spare []string) error {
	a, stage, found := c.Addon, c.Stage, c.Addon.Find(c.Cluster)
	stage.Version, stage.Settings = found.Version, stateSetting(a, v1alpha1.Present, v1alpha1.Absent)
	if found.Elsewhere != "" {
		stage.Location, stage.Settings[0].Route = found.Elsewhere, plan.Native
		stage.Native = &plan.Hint{Why: found.Elsewhere, Where: "with its owner: " + cmp.Or(c.Cluster.Distribution.OffSwitch(a.Name), "remove it where it is installed, on every node")}
		return nil
	}
	// The controller reaches this point in every round, so return before listing any objects if the add-on is already
	// gone.
	if len(found.Roots) == 0 {
		stage.Settings = stateSetting(a, v1alpha1.Absent, v1alpha1.Absent)
		if c.cleansUp() {
			// The journal keeps the earlier removal, which is what a rollback undoes.
			c.Operation.Kind = ""
			c.cleanUp(c.planner.Revision.Before.Removed[a.Name].Before)
		}
		return nil
	}
	objects, notes, err := Removable(c.Cluster, a, spare)
	if err != nil {
		return err
	}
	c.checkOwner(c.Cluster.Object(found.Roots[0]))
	stage.Notes = append(stage.Notes, notes...)
	if c.Action == Removing {
		c.Operation.Before = objects
	}
	c.deleteAddon(objects)
	return nil
}

// Removable returns the objects of an add-on that may be deleted, in creation order. The notes explain why other
// objects must stay. Objects named in spare are left out.
func Removable(cluster addon.Cluster, a addon.Addon, spare []string) (objects []*unstructured.Unstructured, notes []string, err error) {
	cluster = cluster.For(a)
	roots := a.Find(cluster).Roots
	if err := cluster.RequireInventory(roots...); err != nil {
		return nil, nil, err
	}
	objects, notes = collect(cluster, roots, cluster.Instances)
	return slices.DeleteFunc(objects, func(obj *unstructured.Unstructured) bool { return slices.Contains(spare, object.RefOf(obj).String()) }), notes, nil
}

// collect returns the roots that are not in use, together with the objects that only they use. The notes explain why
// other objects must stay.
func collect(cluster addon.Cluster, roots []object.Ref, inUse map[object.Ref]string) (objects []*unstructured.Unstructured, notes []string) {
	var free []object.Ref
	for _, root := range roots {
		if inUse[root] == "" {
			free = append(free, root)
		} else {
			notes = append(notes, fmt.Sprintf("%s stays: %s", root, inUse[root]))
		}
	}
	set := bundle.Collect(cluster.Snapshot, free...)
	return object.Restorable(set.Objects), append(notes, set.Shared...)
}

// otherWorkload returns the name of a second workload that would be recognised as the add-on once the current one is
// deleted, or "" if there is none.
func (c *Change) otherWorkload() string {
	roots := c.Addon.Find(c.Cluster).Roots
	if len(roots) == 0 {
		return ""
	}
	next := c.Cluster
	next.Snapshot = new(*next.Snapshot)
	next.DaemonSets = slices.DeleteFunc(slices.Clone(next.DaemonSets), func(set *appsv1.DaemonSet) bool { return object.RefOf(set) == roots[0] })
	next.Deployments = slices.DeleteFunc(slices.Clone(next.Deployments), func(d *appsv1.Deployment) bool { return object.RefOf(d) == roots[0] })
	if others := c.Addon.Find(next).Roots; len(others) > 0 {
		return others[0].String()
	}
	return ""
}

// deleteAddon adds the steps that delete objects. If those include the add-on's running workload, the plan also says
// what replaces it, or else requires --allow-outage.
func (c *Change) deleteAddon(objects []*unstructured.Unstructured) {
	runs := c.Addon.Workload != nil && slices.ContainsFunc(objects, object.IsWorkload) && !c.Cluster.Empty()
	if runs {
		if undo := c.rollIfProvable(c.Cluster); undo != nil {
			c.Stage.Checkpoint.Add((*step.Checkpoint)(undo))
		}
		removal, replacement := c.Addon.Workload.Removal, ""
		if removal.Replacement != nil {
			replacement = removal.Replacement(c.Cluster, objects)
		}
		if replacement != "" {
			c.Stage.Note("%s takes over its work", replacement)
		} else {
			c.Stage.Need(risk.Outage, "no replacement for "+c.Addon.Name+" is seen, and without one "+removal.Outage)
		}
		if c.cleansUp() {
			c.cleanUp(objects)
		} else if removal.Remnants != "" {
			c.Stage.Note("%s", removal.Remnants)
		}
	}
	c.delete(&c.Stage.Commit, objects, runs)
}

// delete adds the steps that delete objects in reverse creation order, so that an undo recreates them in the right
// order.
func (c *Change) delete(phase *step.List, objects []*unstructured.Unstructured, awaitPods bool) {
	for _, obj := range slices.Backward(objects) {
		// Deleting a CRD would also delete its custom resources, and the journal has no copy of those.
		if use := c.Cluster.Instances[object.RefOf(obj)]; use != "" {
			c.Stage.Note("%s stays: %s", object.RefOf(obj), use)
			continue
		}
		phase.Add(&step.Delete{Object: obj})
		c.Stage.Show(obj, nil)
		if awaitPods && object.IsWorkload(obj) {
			phase.Add(&step.AwaitPodsGone{Namespace: obj.GetNamespace(), Selector: object.Field[*metav1.LabelSelector](obj, "spec", "selector"), NamePrefix: obj.GetName() + "-"})
		}
	}
}

// rollIfProvable returns the step that proves the add-on's pods as they are in next. An add-on that is too broken to
// prove must still be removable and restorable, so in that case the step only records that proof is missing. It returns
// nil for such a DaemonSet if it fits no node, because there are no pods to prove.
func (c *Change) rollIfProvable(next addon.Cluster) *step.Roll {
	roll, err := schedule.RollOf(c.Addon, c.Cluster, next, c.Intent)
	if err == nil {
		return roll
	}
	root := cmp.Or(c.Addon.Find(next).Roots...)
	if _, _, template := next.Workload(root); root.Kind == "DaemonSet" && len(workload.Template{PodTemplateSpec: template}.Fits(next.Nodes)) == 0 {
		return nil
	}
	why := fmt.Sprintf("%s cannot be proven when it comes back: %v", c.Addon.Name, err)
	c.Stage.Need(risk.Unproven, why)
	return &step.Roll{Workload: root, Unprovable: why}
}

// Defaults are objects that a distribution creates, and that run nothing. Bare removes them only when they are named.
type Defaults struct {
	Name  string
	Roots []object.Ref
	// InUse returns, for each root that must stay, a description of what uses it. The cluster's inventory has been read
	// before it is called.
	InUse func(addon.Cluster) (map[object.Ref]string, error)
}

func (p *planner) removeDefaults(d Defaults) error {
	if err := p.Cluster.RequireInventory(); err != nil {
		return err
	}
	inUse, err := d.InUse(p.Cluster)
	if err != nil {
		return err
	}
	c := p.newChange(Removing, addon.Addon{Name: d.Name})
	c.Operation.Kind = plan.Removed
	c.Operation.Before, c.Stage.Notes = collect(p.Cluster, d.Roots, inUse)
	c.delete(&c.Stage.Commit, c.Operation.Before, false)
	p.add(c)
	return nil
}
