package coredns

import (
	"encoding/json"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/coredns/routing"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/traffic"
)

// outsideNames always exist on the internet, and get NXDOMAIN from a resolver that is cut off from it.
var outsideNames = []string{"example.com", "example.net", "example.org", "iana.org"}

// probeOf returns the image, labels and pull secrets that probe pods copy from the cluster's CoreDNS. The result is
// empty if there is no CoreDNS.
func probeOf(c addon.Cluster) traffic.Probe {
	s := locate(c)
	template := s.template
	for _, set := range c.DaemonSets {
		if own, runs := templateOf(&set.Spec.Template); runs && template.PodTemplateSpec == nil {
			template = own
		}
	}
	if template.PodTemplateSpec == nil {
		return traffic.Probe{}
	}
	probe := traffic.Probe{Labels: harmless(c, template.Labels)}
	// Prefer the spec of a ready pod. Its image is known to work, and it includes the pull secrets added from its
	// ServiceAccount.
	if i := slices.IndexFunc(s.pods, object.PodReady); i >= 0 {
		if running, runs := templateOf(&corev1.PodTemplateSpec{Spec: s.pods[i].Spec}); runs {
			template = running
		}
	}
	probe.Image, probe.PullSecrets = template.Container().Image, template.Spec.ImagePullSecrets
	if command := template.Container().Command; len(command) > 0 && strings.HasSuffix(command[0], Name) {
		probe.Program = command[0]
	}
	return probe
}

// harmless drops the labels that would make a DaemonSet adopt a probe, or make a Service with
// publishNotReadyAddresses send traffic to it.
func harmless(c addon.Cluster, all map[string]string) map[string]string {
	kept := maps.Clone(all)
	drop := func(selector *metav1.LabelSelector) {
		if matcher, err := metav1.LabelSelectorAsSelector(selector); err == nil && matcher.Matches(labels.Set(kept)) {
			requirements, _ := matcher.Requirements()
			for _, requirement := range requirements {
				delete(kept, requirement.Key())
			}
		}
	}
	for _, set := range c.DaemonSets {
		drop(set.Spec.Selector)
	}
	for _, service := range c.Services {
		if service.Spec.PublishNotReadyAddresses {
			drop(&metav1.LabelSelector{MatchLabels: service.Spec.Selector})
		}
	}
	return kept
}

// isExclusive reports whether a probe with CoreDNS's labels could keep its pods off a node, before a stage or after it.
func isExclusive(c addon.Cluster, stage plan.Stage) bool {
	if s := locate(c); s.deployment != nil && workload.DependsOnPeers(s.template.Spec) {
		return true
	}
	return slices.ContainsFunc(stage.Objects, func(obj plan.Object) bool {
		var final appsv1.Deployment
		return obj.Kind == "Deployment" && json.Unmarshal(object.JSON(obj.Final), &final) == nil && workload.DependsOnPeers(final.Spec.Template.Spec)
	})
}

// questionsOf returns what to ask the cluster's DNS around a stage. holds are the settings in force after it.
func questionsOf(c addon.Cluster, stage plan.Stage, holds []setting.Hold, changes []setting.Change) traffic.Questions {
	d, _ := open(c) // without a Corefile, only the Service is asked
	q := traffic.Questions{Port: 53}
	var texts []string
	for _, hold := range holds {
		texts = append(texts, hold.Name, string(hold.Applied))
	}
	if d.before != nil {
		q.Port = d.before.DNSPort()
		texts = slices.AppendSeq(texts, maps.Values(d.layout.template.Files(c.ConfigMaps)))
	}
	mentioned := strings.ToLower(strings.Join(texts, " "))
	for _, pod := range d.layout.pods {
		if node := c.Node(pod.Spec.NodeName); object.PodReady(pod) && node != nil && object.NodeReady(node) {
			q.Servers = append(q.Servers, traffic.Server{Pod: pod.Name, Node: node.Name, Address: net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(q.Port))})
		}
	}
	for _, rehearsal := range stage.Effects().Rehearsals {
		var expect expectation
		if json.Unmarshal(rehearsal.Proof.Expect, &expect) == nil {
			q.Port, q.Front = expect.Port, d.layout.front()
		}
	}
	q.Outside = outsideNames[max(0, slices.IndexFunc(outsideNames, func(name string) bool { return !strings.Contains(mentioned, name) }))]
	changing := setting.Changed(changes)
	for _, hold := range holds {
		changed := changing[hold.Name] || changing[hold.Name+"."+config.KindOptions]
		if d.before != nil {
			addRouted(&q, d.before, hold, changed)
		}
		if asked, ok := questionFor(hold.Name, q.Port); ok && asked.IP != "" && hold.Applied != nil {
			q.Hosts = append(q.Hosts, traffic.Host{Name: asked.Name, IP: asked.IP, Changed: changed})
		} else if zone, targets := config.Forwarding(config.Setting{Name: hold.Name, Value: hold.Applied}); len(targets) > 0 {
			q.Zones = append(q.Zones, traffic.Zone{Setting: hold.Name, Name: zone, Targets: targets, Changed: changed})
		}
	}
	return q
}

// addRouted adds a setting's rewritten names, and the hosts and zones whose route a changed block or Corefile alters.
func addRouted(q *traffic.Questions, before *config.Expanded, hold setting.Hold, changed bool) {
	k := config.ParseName(hold.Name)
	whole := k.Kind == config.KindServer || k.Kind == config.KindFile
	if !whole && k.Plugin != "rewrite" {
		return
	}
	routes := before.RoutesOf(config.Setting{Name: hold.Name, Value: hold.Applied})
	if routes == nil {
		return
	}
	for _, alias := range routes.Aliases() {
		was := before.Routes().Trace(routing.QueryFor(alias.Name)).End().Query
		q.Aliases = append(q.Aliases, traffic.Alias{Name: alias.Name, Target: alias.Target, Changed: changed && was != routing.QueryFor(alias.Target)})
	}
	if !whole || !changed {
		return
	}
	for _, to := range routes.Altered(before.Routes()) {
		if to.IsZone {
			q.Zones = append(q.Zones, traffic.Zone{Setting: hold.Name + ", zone " + to.Name, Name: to.Name, Targets: to.To, Changed: true})
		} else {
			q.Hosts = append(q.Hosts, traffic.Host{Name: to.Name, IP: to.To[0], Changed: true})
		}
	}
}

// front returns a Service that leads to the pods as the DNS Service does, or nil if there is none.
func (s *layout) front() *corev1.ServiceSpec {
	for _, service := range s.services {
		for _, port := range service.Spec.Ports {
			if port.Protocol == corev1.ProtocolUDP && port.Port == 53 {
				port.NodePort = 0
				return &corev1.ServiceSpec{Selector: service.Spec.Selector, Ports: []corev1.ServicePort{port}}
			}
		}
	}
	return nil
}
