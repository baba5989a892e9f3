package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/bundle"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/snapshot"
)

// outages says what stops working without each add-on.
var outages = map[string]string{
	"kube-proxy": "Service rules stop being updated, so traffic goes on to pods that are gone",
	"coredns":    "no pod can resolve any name",
	"vpc-cni":    "new pods get no address",
}

// remnants says what each add-on leaves on the nodes.
var remnants = map[string]string{
	"kube-proxy": "its iptables, nftables or IPVS rules stay on each node until that reboots or runs kube-proxy --cleanup",
	"vpc-cni":    "its CNI configuration, routes and network interfaces stay on each node until that is replaced",
}

func stateSetting(field string, before, after v1alpha1.State) []plan.Setting {
	return []plan.Setting{{Path: field + ".state", Route: plan.Direct, Before: object.JSON(before), After: object.JSON(after), Changes: before != after}}
}

// Remove plans the removal of an add-on. The move is nil if nothing changes.
func (p *Planner) Remove(a addon.Installed) (plan.Stage, *plan.Move, error) {
	found := a.Find(p.Cluster)
	stage := plan.Stage{Addon: a.Name(), Version: found.Version, Settings: stateSetting(a.Field(), v1alpha1.Absent, v1alpha1.Absent)}
	if found.Elsewhere != "" {
		stage.Location, stage.Settings = found.Elsewhere, stateSetting(a.Field(), v1alpha1.Present, v1alpha1.Absent)
		stage.Settings[0].Route = plan.Native
		stage.Native = &plan.Hint{Why: found.Elsewhere, Where: "with its owner: " + cmp.Or(p.Cluster.Distribution.OffSwitch(a.Name()), "remove it where it is installed, on every node")}
		return stage, nil, nil
	}
	move := &plan.Move{Kind: plan.Removed}
	var err error
	if move.Kubeadm, err = p.Disable(&stage); err != nil {
		return stage, nil, err
	}
	if len(found.Roots) > 0 {
		stage.Settings = stateSetting(a.Field(), v1alpha1.Present, v1alpha1.Absent)
		p.CheckOwner(&stage, p.Cluster.Object(found.Roots[0]))
		move.Before = p.collect(&stage, found.Roots)
		p.delete(&stage, a, move.Before)
	}
	if len(stage.Steps) == 0 {
		return stage, nil, nil
	}
	return stage, move, nil
}

// Survivor names the workload that would count as the add-on once its present one is gone, or "".
func (p *Planner) Survivor(a addon.Installed) string {
	roots := a.Find(p.Cluster).Roots
	if len(roots) == 0 {
		return ""
	}
	next := p.Cluster
	next.Snapshot = new(*next.Snapshot)
	next.DaemonSets = slices.DeleteFunc(slices.Clone(next.DaemonSets), func(set *appsv1.DaemonSet) bool { return object.RefOf(set) == roots[0] })
	next.Deployments = slices.DeleteFunc(slices.Clone(next.Deployments), func(d *appsv1.Deployment) bool { return object.RefOf(d) == roots[0] })
	if others := a.Find(next).Roots; len(others) > 0 {
		return others[0].String()
	}
	return ""
}

// collect returns the objects that may go, and notes those that may not.
func (p *Planner) collect(stage *plan.Stage, roots []object.Ref) []*unstructured.Unstructured {
	roots = slices.DeleteFunc(slices.Clone(roots), func(root object.Ref) bool { return p.stays(stage, root) })
	set := bundle.Collect(p.Cluster.Snapshot, roots...)
	stage.Notes = append(stage.Notes, set.Shared...)
	return Keep(set.Objects)
}

// stays reports, and notes, that an object is in use. A CRD would take its instances with it, and no journal holds those.
func (p *Planner) stays(stage *plan.Stage, ref object.Ref) bool {
	if p.inUse[ref] != "" {
		stage.Notes = append(stage.Notes, fmt.Sprintf("%s stays: %s", ref, p.inUse[ref]))
	}
	return p.inUse[ref] != ""
}

// delete removes objects in the reverse of the order to create them, so that an undo brings them back in that order.
func (p *Planner) delete(stage *plan.Stage, a addon.Installed, objects []*unstructured.Unstructured) {
	runs := a != nil && slices.ContainsFunc(objects, isWorkload) && !p.Cluster.Empty()
	if runs {
		if back := p.rollOrDoubt(stage, a, p.Cluster); back != nil {
			stage.Add(plan.Step{Checkpoint: back})
		}
		if replacement := p.replacement(a.Name(), objects); replacement != "" {
			stage.Notes = append(stage.Notes, replacement+" takes over its work")
		} else {
			stage.Needs = append(stage.Needs, plan.Need{Flag: plan.Outage, Why: "no replacement for " + a.Name() + " is seen, and without one " + outages[a.Name()]})
		}
		if remnants[a.Name()] != "" {
			stage.Notes = append(stage.Notes, remnants[a.Name()])
		}
	}
	for _, obj := range slices.Backward(objects) {
		if p.stays(stage, object.RefOf(obj)) {
			continue
		}
		stage.Add(plan.Step{Delete: obj})
		stage.Show(obj, nil)
		if isWorkload(obj) && runs {
			stage.Add(plan.Step{Vanish: &plan.Vanish{Namespace: obj.GetNamespace(), Selector: bundle.Field[*metav1.LabelSelector](obj, "spec", "selector"), NamePrefix: obj.GetName() + "-"}})
		}
	}
}

func isWorkload(obj *unstructured.Unstructured) bool {
	return obj.GetKind() == "DaemonSet" || obj.GetKind() == "Deployment"
}

// replacement names what is ready to do an add-on's work, or "". Being installed is not enough: it must be set up to.
func (p *Planner) replacement(name string, going []*unstructured.Unstructured) string {
	ready := func(name string) *appsv1.DaemonSet {
		set := snapshot.Named(p.Cluster.DaemonSets, name)
		if set == nil || set.Status.NumberReady == 0 || set.Status.NumberReady < set.Status.DesiredNumberScheduled {
			return nil
		}
		return set
	}
	var cilium map[string]string
	if config := p.Cluster.Object(object.Ref{Kind: "ConfigMap", Namespace: snapshot.Namespace, Name: "cilium-config"}); config != nil && ready("cilium") != nil {
		cilium = bundle.Field[map[string]string](config, "data")
	}
	switch router := ready("kube-router"); {
	case name == "kube-proxy" && slices.Contains([]string{"true", "strict"}, cilium["kube-proxy-replacement"]),
		name == "vpc-cni" && cilium != nil && !strings.Contains(cilium["cni-chaining-mode"], "aws"):
		return "Cilium"
	case name == "kube-proxy" && router != nil && slices.Contains(router.Spec.Template.Spec.Containers[0].Args, "--run-service-proxy=true"):
		return "kube-router"
	case name == "coredns":
		return p.otherDNS(going)
	}
	return ""
}

// otherDNS names a ready Deployment that goes on serving behind the DNS Service.
func (p *Planner) otherDNS(going []*unstructured.Unstructured) string {
	for _, service := range p.Cluster.Services {
		servesDNS := slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == 53 })
		if !servesDNS || service.Labels["k8s-app"] != "kube-dns" || object.Find(going, object.RefOf(service)) != nil {
			continue
		}
		for _, other := range p.Cluster.Deployments {
			if other.Status.ReadyReplicas > 0 && selects(service, other.Spec.Template) && object.Find(going, object.RefOf(other)) == nil {
				return "Deployment " + other.Name
			}
		}
	}
	return ""
}
