package coredns

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/distro"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// endpointSlices is the RBAC rule that CoreDNS needs from 1.8.1.
var endpointSlices = rbacv1.PolicyRule{APIGroups: []string{"discovery.k8s.io"}, Resources: []string{"endpointslices"}, Verbs: []string{"list", "watch"}}

func inspectAddon(c addon.Cluster, _ int) (addon.Report, bool) {
	d, err := open(c)
	s := d.layout
	report := addon.Report{Name: Name, Version: s.version(), Shape: string(s.shape), Location: s.location(), Route: plan.Native}
	if s.shape == absent && !c.Live {
		report.Location, report.Route = "not in the dump", ""
	}
	if set := c.OpenShift.DNS.Set; set != nil {
		report.Objects = []addon.Owned{{Ref: object.RefOf(set), Owner: distro.Operator("DNS")}}
	}
	report.Findings = d.serviceFindings()
	if nodes := c.AutoModeNodes(); nodes != "" {
		report.Find(addon.AutoMode, addon.Info, "EKS Auto Mode runs its own CoreDNS, proxy and CNI on "+nodes+", so no setting of an add-on reaches the pods there",
			"set what they need in their NodeClass")
	}
	if s.shape != corefile {
		return report, true
	}
	life := c.Distribution.DNSLifetime()
	owner := c.Distribution.OwnerOf(c.Snapshot, s.deployment, cmp.Or(life.WorkloadEndedBy, life.EndedBy))
	report.Objects, report.Route = []addon.Owned{{Ref: object.RefOf(s.deployment), Owner: owner}}, owner.Route
	configMap := c.ConfigMap(s.source.ConfigMap)
	if configMap != nil {
		report.Objects = append(report.Objects, addon.Owned{Ref: object.RefOf(configMap), Owner: d.fileOwner})
	}
	switch {
	case configMap == nil && !c.Live:
		report.Find("dump-incomplete", addon.Info, "the dump lacks ConfigMap "+s.source.ConfigMap+", so the Corefile is not checked",
			"add the output of: kubectl -n "+namespace+" get cm "+s.source.ConfigMap+" -o yaml")
	case err != nil:
		report.Find("config-unreadable", addon.Error, err.Error(), "kubectl -n "+namespace+" edit cm "+s.source.ConfigMap)
	default:
		report.Route = d.Route(setting.Declared{Name: "forwardZones[example]"})
		if source, ok := d.hooks.servers.file(""); ok {
			report.Location += ", importing ConfigMap " + source.ConfigMap
		}
		d.findFaults(&report)
		d.findBypassed(&report)
	}
	return report, true
}

func (d *draft) findFaults(report *addon.Report) {
	for _, issue := range d.issuesOf(d.before, d.layout.template) {
		severity := addon.Warning
		if issue.Fatal || issue.ID == config.WrongDomain {
			severity = addon.Error
		}
		report.Find(issue.ID, severity, issue.Message, issue.Fix)
	}
	if d.replicas == 1 && len(d.cluster.Nodes) > 1 {
		report.Find("single-replica", addon.Warning, "one pod serves all DNS", "declare coreDNS.workload.replicas or coreDNS.autoscale")
	}
	if why := addon.AllUnreachable(d.cluster.Readings[Name]); why != "" {
		report.Find("unprovable", addon.Info, "CoreDNS cannot be asked: "+why, "proof needs the right to create pods/portforward, and kubelets that the API server reaches")
		return
	}
	if stale := d.staleNodes(); len(stale) > 0 {
		report.Find("pods-stale", addon.Warning, "the pods on "+wording.Some(stale)+" are not known to run the stored Corefile",
			"a reload takes up to 90 s; if it lasts, the file may be broken, and their log says why")
	}
}

// issuesOf checks a Corefile against the pod template and the RBAC permissions that it would run with.
func (d *draft) issuesOf(expanded *config.Expanded, template workload.Template) []config.CorefileIssue {
	container := template.Container()
	context := config.Context{Version: workload.Tag(container.Image), Lacks: func(file string) bool { return d.lacks(template, expanded, file) }}
	if kubeadm := d.cluster.Distribution.Kubeadm(d.cluster.Snapshot); kubeadm != nil {
		context.Domain = kubeadm.Networking.DNSDomain
	}
	for _, service := range d.layout.services {
		context.ServiceIPs = append(context.ServiceIPs, service.Spec.ClusterIP)
		context.ServiceIPs = append(context.ServiceIPs, service.Spec.ClusterIPs...)
	}
	for kind, probe := range map[string]*corev1.Probe{config.Liveness: container.LivenessProbe, config.Readiness: container.ReadinessProbe} {
		switch {
		case probe == nil:
		case probe.HTTPGet != nil:
			context.Probes = append(context.Probes, config.Probe{Kind: kind, Port: portNumber(container, probe.HTTPGet.Port), Path: probe.HTTPGet.Path})
		case probe.TCPSocket != nil:
			context.Probes = append(context.Probes, config.Probe{Kind: kind, Port: portNumber(container, probe.TCPSocket.Port)})
		}
	}
	slices.SortFunc(context.Probes, func(a, b config.Probe) int { return cmp.Compare(a.Kind, b.Kind) })
	issues := expanded.Check(context)
	if config.NeedsEndpointSlices(context.Version) && d.roleLackingEndpointSlices() != nil {
		issues = append(issues, config.CorefileIssue{
			ID: "rbac-missing", Subject: "endpointslices", Fatal: true,
			Message: "CoreDNS " + context.Version + " must list and watch EndpointSlices, and ServiceAccount " + d.layout.account() + " may not",
			Fix:     "add endpointslices of discovery.k8s.io to ClusterRole " + d.roleLackingEndpointSlices().Name,
		})
	}
	return issues
}

// lacks reports whether a file would have to come from a ConfigMap that is known not to have it. An image may bring
// any file that is outside the volumes.
func (d *draft) lacks(template workload.Template, expanded *config.Expanded, file string) bool {
	if file == "/etc/resolv.conf" || d.cluster.Stock {
		return false // the kubelet mounts the former over any volume
	}
	source, mounted := template.SourceOf(d.cluster.Snapshot, file)
	configMap := d.configMaps[source.ConfigMap]
	return mounted && configMap != nil && !expanded.HasFile(file) && configMap.BinaryData[source.Key] == nil && !template.MayComeFromSecret(file)
}

// roleLackingEndpointSlices returns one of the ServiceAccount's roles if all of them are known and none grants
// endpointSlices. Otherwise it returns nil.
func (d *draft) roleLackingEndpointSlices() (lacking *rbacv1.ClusterRole) {
	for _, name := range d.cluster.RolesOf(d.layout.account()) {
		lacking = snapshot.Named(d.cluster.ClusterRoles, name)
		if lacking == nil {
			return nil
		}
		if granted, _ := validation.Covers(lacking.Rules, []rbacv1.PolicyRule{endpointSlices}); granted {
			return nil
		}
	}
	return lacking
}

func portNumber(container *corev1.Container, port intstr.IntOrString) int {
	for _, named := range container.Ports {
		if port.Type == intstr.String && named.Name == port.StrVal {
			return int(named.ContainerPort)
		}
	}
	return port.IntValue()
}
