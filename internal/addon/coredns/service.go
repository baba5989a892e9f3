package coredns

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/text/wording"
)

const (
	// usualName is the DNS Service's name, or else the value of its label k8s-app.
	usualName = "kube-dns"
	kubectl   = "kubectl -n " + namespace
)

// serviceFindings are what the API and the processes show of lost DNS, and of risks to it.
func (d *draft) serviceFindings() []addon.Finding {
	if d.cluster.Empty() {
		return nil
	}
	findings := d.findInService()
	noEndpoints := slices.ContainsFunc(findings, func(f addon.Finding) bool { return f.ID == addon.NoEndpoints })
	return slices.Concat(findings, d.findInPods(noEndpoints), d.findOneNode(), d.findBlockingBudget())
}

// dnsService returns the Service to which pods send DNS queries, or nil. It does not rely on the selector alone,
// because a wrong selector is one of the faults to be found.
func (d *draft) dnsService() *corev1.Service {
	named := snapshot.Named(d.cluster.Services, usualName)
	labelled := slices.DeleteFunc(slices.Clone(d.cluster.Services), func(s *corev1.Service) bool { return s.Labels["k8s-app"] != usualName })
	for _, service := range slices.Concat([]*corev1.Service{named}, d.layout.services, labelled) {
		if service != nil && service.Spec.ClusterIP != corev1.ClusterIPNone &&
			slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == 53 }) {
			return service
		}
	}
	return nil
}

func (d *draft) findInService() []addon.Finding {
	service, s := d.dnsService(), d.layout
	switch {
	case !slices.ContainsFunc(d.cluster.Nodes, usesDNSService) && len(d.cluster.Nodes) > 0:
		return nil
	// On the host's network, CoreDNS may be asked at its nodes' addresses.
	case service == nil && d.cluster.Live && s.deployment != nil && !s.template.Spec.HostNetwork:
		return []addon.Finding{{
			ID: addon.ServiceMissing, Severity: addon.Error, Layer: addon.LayerService,
			Message: "no Service leads to port 53 of Deployment " + s.deployment.Name,
			Fix:     "declare coreDNS.state: Present, or create the Service again at the kubelets' clusterDNS address",
		}}
	case service == nil:
		return nil
	}
	selector := labels.SelectorFromSet(service.Spec.Selector)
	var selected []*corev1.Pod
	if !selector.Empty() {
		selected = d.cluster.PodsOf(&metav1.LabelSelector{MatchLabels: service.Spec.Selector})
	}
	noEndpoints := d.lacksEndpoints(service, selected)
	if s.deployment != nil && !selector.Empty() && !selector.Matches(labels.Set(s.template.Labels)) &&
		!slices.ContainsFunc(s.pods, func(pod *corev1.Pod) bool { return slices.Contains(selected, pod) }) {
		finding := addon.Finding{
			ID: addon.SelectorMismatch, Severity: addon.Warning,
			Message: "Service " + service.Name + " selects " + selector.String() + ", which matches other pods than CoreDNS's",
			Fix:     "CoreDNS's pods have " + labels.Set(s.template.Labels).String() + "; " + kubectl + " edit svc " + service.Name,
		}
		if len(selected) == 0 && !d.anyWorkloadHas(selector) {
			finding.Severity, finding.Layer = addon.Error, addon.LayerService
			finding.Message = "Service " + service.Name + " selects " + selector.String() + ", which matches no pod"
		}
		if finding.Lost() || !noEndpoints {
			return []addon.Finding{finding}
		}
	}
	if !noEndpoints {
		return nil
	}
	return []addon.Finding{{
		ID: addon.NoEndpoints, Severity: addon.Error, Layer: addon.LayerEndpoints,
		Message: "Service " + service.Name + " has no ready endpoint: " + d.whyNoEndpoints(selector, selected),
		Fix:     "see what its pods lack in: " + kubectl + " describe svc,pods -l " + selectorOrUsual(selector),
	}}
}

// usesDNSService is false under EKS Auto Mode, where each node answers its own pods.
func usesDNSService(node *corev1.Node) bool {
	return !object.InAutoMode(node)
}

func selectorOrUsual(selector labels.Selector) string {
	if selector.Empty() {
		return "k8s-app=" + usualName
	}
	return selector.String()
}

// anyWorkloadHas reports whether the selector matches a workload's pod template in a dump. A dump may leave out the
// pods themselves.
func (d *draft) anyWorkloadHas(selector labels.Selector) bool {
	if d.cluster.Live {
		return false
	}
	var all []labels.Set
	for _, deployment := range d.cluster.Deployments {
		all = append(all, deployment.Spec.Template.Labels)
	}
	for _, set := range d.cluster.DaemonSets {
		all = append(all, set.Spec.Template.Labels)
	}
	return slices.ContainsFunc(all, func(set labels.Set) bool { return selector.Matches(set) })
}

// lacksEndpoints reports whether a Service has no ready endpoint. If the EndpointSlices were not read, it judges by
// the pods.
func (d *draft) lacksEndpoints(service *corev1.Service, selected []*corev1.Pod) bool {
	switch {
	case d.cluster.ReadyEndpoints != nil:
		return d.cluster.ReadyEndpoints[service.Name] == 0
	case len(service.Spec.Selector) == 0 || slices.ContainsFunc(selected, object.PodReady):
		return false
	case d.cluster.Live:
		return true
	case len(selected) == 0:
		return d.scaledAway() && slices.Contains(d.layout.services, service)
	}
	// A dump may hold pods without their status.
	return !slices.ContainsFunc(selected, func(pod *corev1.Pod) bool { return len(pod.Status.Conditions) == 0 })
}

func (d *draft) scaledAway() bool {
	deployment := d.layout.deployment
	return deployment != nil && deployment.Spec.Replicas != nil && *deployment.Spec.Replicas == 0
}

func (d *draft) whyNoEndpoints(selector labels.Selector, selected []*corev1.Pod) string {
	switch {
	case selector.Empty():
		return "it has no selector, and nobody lists endpoints for it"
	case slices.ContainsFunc(selected, object.PodReady):
		return "its pods are ready, but no EndpointSlice lists them, which is kube-controller-manager's work"
	case len(selected) > 0:
		return "none of its pods is ready"
	case d.scaledAway():
		return "Deployment " + d.layout.deployment.Name + " is scaled to 0"
	}
	return "no pod has the labels " + selector.String()
}

// findInPods reports the faults of the CoreDNS processes. A faulty pod that is not ready gets no traffic, so it
// counts as down only if the Service has no endpoints at all.
func (d *draft) findInPods(noEndpoints bool) (findings []addon.Finding) {
	if addon.AllUnreachable(d.cluster.Readings[Name]) != "" {
		return nil
	}
	for _, fault := range addon.Faults(d.cluster, Name, d.layout.pods, d.layout.template.ContainerName) {
		fault.Down = fault.Down && (noEndpoints || slices.ContainsFunc(fault.Pods, func(name string) bool { return object.PodReady(snapshot.Named(d.cluster.Pods, name)) }))
		place := wording.Some(fault.Pods)
		if len(fault.Nodes) > 0 {
			place += " on " + wording.Some(fault.Nodes)
		}
		findings = append(findings, fault.Finding(addon.LayerCoreDNS, place, "look at the pod's events and at: "+kubectl+" logs "+fault.Pods[0]))
	}
	return findings
}
