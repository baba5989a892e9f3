package kubeproxy

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/text/wording"
)

const (
	// joinPatience is how long a new node may go without its labels and its pod.
	joinPatience = 30 * time.Second
	// endPatience is how long a pod that is being replaced may outlive its grace period.
	endPatience = time.Minute
)

// missing is the Ready nodes that need a kube-proxy and have none, by cause.
type missing struct {
	// excluded nodes are ruled out by the DaemonSet's own selector, affinity or tolerations. declared nodes are ruled
	// out only by the selector or affinity in the declaration.
	excluded, declared []string
	// podless nodes should have a kube-proxy pod, but have none.
	podless []string
}

func (d *draft) missing() (m missing) {
	c, s := d.cluster, d.layout
	// A dormant DaemonSet is not reported. Calico's and Cilium's manuals disable kube-proxy by making it select no
	// node, and their own pods may be in a namespace that kubetend does not read.
	if s.template.PodTemplateSpec == nil || s.shape == dormant || !c.Live && (len(c.Pods) == 0 || s.set == nil) {
		return m
	}
	served := servedNodes(c)
	var bare []*corev1.Node
	for _, node := range c.Nodes {
		if object.NodeReady(node) && needsProxy(node) && !served.Has(node.Name) && time.Since(node.CreationTimestamp.Time) > joinPatience {
			bare = append(bare, node)
		}
	}
	fits, fitsUndeclared := sets.New[string](), sets.New(d.withoutDeclaredPlacement().Fits(bare)...)
	for _, set := range c.DaemonSets {
		if template, runs := templateOf(&set.Spec.Template); runs && !forWindows(set) {
			fits.Insert(template.Fits(bare)...)
		}
	}
	for _, node := range bare {
		switch {
		case s.shape == staticPod || fits.Has(node.Name):
			if c.Live { // a dump may hold only some of the pods
				m.podless = append(m.podless, node.Name)
			}
		case fitsUndeclared.Has(node.Name):
			m.declared = append(m.declared, node.Name)
		default:
			m.excluded = append(m.excluded, node.Name)
		}
	}
	return m
}

// withoutDeclaredPlacement is the template as it would be without the selector and affinity that kubetend has written.
func (d *draft) withoutDeclaredPlacement() workload.Template {
	template := d.layout.template.Copy()
	for _, hold := range d.cluster.Holds[Name] {
		if !strings.HasPrefix(hold.Name, workload.Prefix+"nodeSelector.") && !strings.HasPrefix(hold.Name, workload.Prefix+"affinity.") {
			continue
		}
		if now, err := template.Read(hold.Name); err == nil && object.Equal(now.Value, hold.Applied) {
			_ = template.Write(hold.Name, hold.Original) // what cannot be taken out stays, and is reported as an error
		}
	}
	return template
}

// needsProxy is false for the kinds of node that get their Service rules in another way.
func needsProxy(node *corev1.Node) bool {
	windows := node.Status.NodeInfo.OperatingSystem == "windows" || node.Labels[corev1.LabelOSStable] == "windows"
	virtual := node.Labels["type"] == "virtual-kubelet" ||
		slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return strings.HasPrefix(taint.Key, "virtual-kubelet.io/") })
	return !windows && !virtual && !object.OnFargate(node) && !object.InAutoMode(node)
}

// servedNodes are those with a pod of any kube-proxy, or of something that does its work.
func servedNodes(c addon.Cluster) sets.Set[string] {
	served := sets.New[string]()
	for _, pod := range c.Pods {
		ended := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
		if pod.DeletionTimestamp != nil {
			ended = time.Since(pod.DeletionTimestamp.Time) > endPatience
		}
		// A rehearsal runs kube-proxy too, but in a network of its own.
		rehearsal := !pod.Spec.HostNetwork && len(pod.OwnerReferences) == 0 && object.IsOwn(pod)
		node := object.NodeOf(pod)
		if ended || rehearsal || served.Has(node) {
			continue
		}
		if _, runs := templateOf(&corev1.PodTemplateSpec{Spec: pod.Spec}); runs || replacesProxy(pod) {
			served.Insert(node)
		}
	}
	return served
}

// replacesProxy reports whether a pod belongs to a network plugin that handles Services. It is false if the pod's own
// settings show that it leaves Services to kube-proxy.
func replacesProxy(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || !slices.Contains(replacements, owner.Name) {
		return false
	}
	return slices.ContainsFunc(pod.Spec.Containers, func(container corev1.Container) bool {
		if owner.Name == "calico-node" {
			return slices.Contains(container.Env, corev1.EnvVar{Name: "FELIX_BPFENABLED", Value: "true"})
		}
		return !slices.Contains(container.Args, "--run-service-proxy=false")
	})
}

func (in *inspection) findMissing() {
	m := in.missing()
	add := func(nodes []string, severity addon.Severity, layer addon.Layer, why, fix string) {
		if len(nodes) > 0 {
			in.Add(addon.Finding{
				ID: addon.ProxyMissing, Severity: severity, Layer: layer, Nodes: nodes, Fix: fix,
				Message: "no kube-proxy runs on " + wording.Some(nodes) + ", so Service rules there are missing or out of date: " + why,
			})
		}
	}
	if in.layout.set == nil {
		add(m.podless, addon.Error, addon.LayerRules, "the other nodes have it as a static pod", "put its manifest back in the kubelet's folder of static pods")
		return
	}
	set, kubectl := in.layout.set.Name, "kubectl -n "+namespace
	add(m.excluded, addon.Error, addon.LayerRules, "the selector, affinity or tolerations of DaemonSet "+set+" keep it off",
		"mend the nodes' labels and taints, or: "+kubectl+" edit ds "+set)
	add(m.podless, addon.Error, addon.LayerRules, "DaemonSet "+set+" has made no pod there", "see why in: "+kubectl+" describe ds "+set)
	add(m.declared, addon.Warning, "", "the declared selector or affinity keeps it off",
		"unless that is meant, change kubeProxy.workload.nodeSelector or kubeProxy.workload.affinity")
}
