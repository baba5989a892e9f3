package managed

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/bundle"
	"github.com/kubetend/kubetend/internal/eks"
	"github.com/kubetend/kubetend/internal/lifecycle"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/plan"
)

// MayBeManaged is for when EKS cannot be asked. A label alone may be a copy's, so it takes a real EKS or its field manager.
func MayBeManaged(c addon.Cluster, a addon.Installed) bool {
	if hosted(c) {
		return true
	}
	roots := a.Find(c).Roots
	return len(roots) > 0 && slices.ContainsFunc(workloadOf(c, roots[0]).GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == eks.FieldManager })
}

func hosted(c addon.Cluster) bool {
	server, err := url.Parse(c.Server)
	return strings.Contains(c.Version, "-eks-") || err == nil && slices.ContainsFunc(
		[]string{".eks.amazonaws.com", ".eks.amazonaws.com.cn", ".api.aws", ".amazonwebservices.com.cn"},
		func(domain string) bool { return strings.HasSuffix(server.Hostname(), domain) })
}

// Release makes a stage begin by ending EKS's management, and returns that management, or nil if there is none.
func Release(planner *lifecycle.Planner, a addon.Installed, stage *plan.Stage) (*plan.Custody, error) {
	c := planner.Cluster
	known, roots := c.AWS.Addons[a.Name()], a.Find(c).Roots
	if c.AWS.Unknown != nil && len(roots) > 0 && MayBeManaged(c, a) {
		stage.Refusals = append(stage.Refusals, needsAWS(c, a.Name()+" may be a managed add-on, which would come back at its next update"))
	}
	if known.Managed == nil {
		return nil, nil
	}
	refuseBusy(c, stage)
	custody := &plan.Custody{Addon: *known.Managed}
	first := []plan.Step{{ReleaseAddon: custody}}
	if len(roots) == 0 {
		custody.Spare = present(c)
	} else {
		custody.Keep = slices.DeleteFunc(lifecycle.Keep(bundle.Collect(c.Snapshot, roots...).Objects), func(obj *unstructured.Unstructured) bool {
			return obj.GetKind() == "CustomResourceDefinition"
		})
	}
	if len(podsOf(c, a.Find(c))) > 0 {
		// An undo ends with CreateAddon, which may replace pods.
		proof, err := planner.Reprove(a, nil)
		if err != nil {
			return nil, err
		}
		for _, step := range proof {
			first = slices.Insert(first, 0, plan.Step{Checkpoint: step.Roll})
		}
	}
	stage.Steps = append(first, stage.Steps...)
	stage.Notes = append(stage.Notes, "EKS's management ends first, by DeleteAddon with preserve")
	if known.PodIdentity {
		stage.Warnings = append(stage.Warnings, "its Pod Identity associations stay, but a rollback does not link them to the add-on again")
	}
	return custody, nil
}

// Resume adds to a stage that brings an add-on's objects back that EKS manages them again. keep is how they will stand.
func Resume(planner *lifecycle.Planner, a addon.Installed, stage *plan.Stage, custody plan.Custody, keep []*unstructured.Unstructured) error {
	c := planner.Cluster
	if !answered(c) {
		stage.Refusals = append(stage.Refusals, needsAWS(c, a.Name()+" was a managed add-on, which takes CreateAddon"))
		return nil
	}
	if c.AWS.Addons[a.Name()].Managed != nil {
		stage.Refusals = append(stage.Refusals, "someone has since made "+a.Name()+" a managed add-on again, and this would write over theirs")
		return nil
	}
	custody.Keep = slices.Clone(custody.Keep)
	for i, obj := range custody.Keep {
		if final := object.Find(keep, object.RefOf(obj)); final != nil {
			custody.Keep[i] = final
		} else if live := c.Object(object.RefOf(obj)); live != nil {
			custody.Keep[i] = object.Manifest(live)
		}
	}
	steps := []plan.Step{{CreateAddon: &custody}}
	switch {
	case len(custody.Keep) == 0:
		steps = append(steps, plan.Step{Await: &plan.Arrival{Addon: a.Name(), Timeout: planner.Intent.Timeout()}})
	case slices.ContainsFunc(stage.Steps, func(s plan.Step) bool { return s.Roll != nil }) || len(podsOf(c, a.Find(c))) > 0:
		proof, err := planner.Reprove(a, custody.Keep)
		if err != nil {
			return err
		}
		steps = append(steps, proof...)
	}
	// A Helm release's record cannot be brought back, so dropping it stays last.
	at := slices.IndexFunc(stage.Steps, func(s plan.Step) bool { return s.Forget != nil })
	if at < 0 {
		at = len(stage.Steps)
	}
	stage.Steps = slices.Insert(stage.Steps, at, steps...)
	stage.Notes = append(stage.Notes, fmt.Sprintf("CreateAddon makes it managed again at %s; hand edits that this overwrites are put back at once", custody.Addon.Version))
	return nil
}

// Installs reports whether a missing add-on is EKS's to install.
func Installs(c addon.Cluster) bool { return OnEKS(c) && (c.AWS.Unknown == nil || hosted(c)) }

// Install plans to have EKS install a missing add-on.
func Install(planner *lifecycle.Planner, a addon.Installed) (plan.Stage, *plan.Move) {
	c, known := planner.Cluster, planner.Cluster.AWS.Addons[a.Name()]
	custody := &plan.Custody{Addon: plan.ManagedAddon{Name: a.Name(), Version: known.Target}, Spare: present(c)}
	stage := plan.Stage{
		Addon: a.Name(), Version: known.Target, Location: "installed by CreateAddon",
		Settings: []plan.Setting{{Path: a.Field() + ".state", Route: plan.Hook, Before: object.JSON(v1alpha1.Absent), After: object.JSON(v1alpha1.Present), Changes: true}},
		Steps:    []plan.Step{{CreateAddon: custody}, {Await: &plan.Arrival{Addon: a.Name(), Timeout: planner.Intent.Timeout()}}},
	}
	var declared, bare v1alpha1.Spec
	a.Carry(planner.Intent.Spec, &declared)
	*a.Lifecycle(&bare, true) = *a.Lifecycle(&declared, false)
	switch {
	case c.AWS.Unknown != nil:
		stage.Refusals = []string{needsAWS(c, "EKS installs "+a.Name())}
	case known.Managed != nil:
		stage.Refusals = []string{fmt.Sprintf("EKS manages %s, but its workload is gone; bring it back with aws eks update-addon --resolve-conflicts OVERWRITE", a.Name())}
	case known.TargetFault != nil:
		stage.Refusals = []string{known.TargetFault.Error()}
	case !object.Equal(object.JSON(declared), object.JSON(bare)):
		stage.Refusals = []string{fmt.Sprintf("settings cannot be planned before EKS has installed %s; first apply only --set %s.state=Present, and then the rest", a.Name(), a.Field())}
	}
	if c.Empty() {
		stage.Notes = append(stage.Notes, "the cluster has no nodes, so nothing runs yet")
	} else {
		stage.Notes = append(stage.Notes, "its pods are proven once EKS has made them")
	}
	return stage, &plan.Move{Kind: plan.Installed, EKS: custody}
}

// Uninstall plans to take back an installation by EKS.
func Uninstall(planner *lifecycle.Planner, a addon.Installed, installed plan.Custody) (plan.Stage, error) {
	stage, err := Clear(planner, a, installed.Spare)
	if err != nil {
		return stage, err
	}
	if !answered(planner.Cluster) {
		stage.Refusals = append(stage.Refusals, needsAWS(planner.Cluster, "EKS installed "+a.Name()))
		return stage, nil
	}
	custody, err := Release(planner, a, &stage)
	if custody != nil {
		if values := strings.TrimSpace(custody.Addon.Values); custody.Addon.Version != installed.Addon.Version || values != "" && values != "{}" {
			stage.Refusals = append(stage.Refusals, "someone has since changed "+a.Name()+" in EKS; a rollback would erase that, so use kubetend bare "+a.Name())
		}
	}
	return stage, err
}

// Clear plans to remove an add-on's objects, but for those that spare names.
func Clear(planner *lifecycle.Planner, a addon.Installed, spare []string) (plan.Stage, error) {
	stage, _, err := planner.Remove(a)
	stage.Steps = slices.DeleteFunc(stage.Steps, func(s plan.Step) bool {
		return s.Write != nil || s.Delete != nil && slices.Contains(spare, object.RefOf(s.Delete).String())
	})
	stage.Objects = slices.DeleteFunc(stage.Objects, func(obj plan.Object) bool { return slices.Contains(spare, obj.String()) })
	return stage, err
}

func present(c addon.Cluster) (names []string) {
	for _, obj := range c.Inventory {
		names = append(names, object.RefOf(obj).String())
	}
	slices.Sort(names)
	return names
}
