package kubeproxy

import (
	"fmt"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// kubeletProbe is where one of a container's probes connects. Without a host, that is the node's address.
type kubeletProbe struct {
	kind   string
	target listener
}

func probesOf(container *corev1.Container) (probes []kubeletProbe) {
	add := func(kind string, probe *corev1.Probe) {
		switch {
		case probe == nil:
		case probe.HTTPGet != nil:
			probes = append(probes, kubeletProbe{kind, listener{probe.HTTPGet.Host, portOf(container, probe.HTTPGet.Port)}})
		case probe.TCPSocket != nil:
			probes = append(probes, kubeletProbe{kind, listener{probe.TCPSocket.Host, portOf(container, probe.TCPSocket.Port)}})
		}
	}
	add("liveness", container.LivenessProbe)
	add("readiness", container.ReadinessProbe)
	add("startup", container.StartupProbe)
	return probes
}

func portOf(container *corev1.Container, port intstr.IntOrString) int {
	for _, named := range container.Ports {
		if port.Type == intstr.String && named.Name == port.StrVal {
			return int(named.ContainerPort)
		}
	}
	return port.IntValue()
}

// answeredBy reports whether either of kube-proxy's two servers gets the probe.
func (p kubeletProbe) answeredBy(values schema.Config) bool {
	return slices.ContainsFunc([]string{healthAddress, metricsAddress}, func(path string) bool {
		switch server := listenerOf(values.Text(path)); {
		case server.port != p.target.port:
			return false
		case server.loopback():
			return p.target.host == "localhost" || net.ParseIP(server.host).Equal(net.ParseIP(p.target.host))
		case server.specific():
			return p.target.host == "" || p.target.host == server.host
		}
		return true
	})
}

// adviseOnListeners checks that a change to the health or metrics address does not cut off the kubelet's probes or
// load balancers' health checks.
func (c *change) adviseOnListeners(old workload.Template, was, will schema.Config) {
	oldProbes, healthRefused := probesOf(old.Container()), false
	for _, probe := range probesOf(c.template.Container()) {
		if probe.answeredBy(will) || slices.Contains(oldProbes, probe) && !probe.answeredBy(was) {
			continue
		}
		// A probe of any other port is assumed to be served by a sidecar.
		for _, path := range []string{healthAddress, metricsAddress} {
			if probe.target.port != listenerOf(was.Text(path)).port && probe.target.port != listenerOf(will.Text(path)).port {
				continue
			}
			place := fmt.Sprintf("port %d of the node's address", probe.target.port)
			if probe.target.host != "" {
				place = probe.target.String()
			}
			healthRefused = healthRefused || path == healthAddress
			c.stage.Refusals = append(c.stage.Refusals, fmt.Sprintf(
				"the %s probe asks %s, which %s %q would not answer, so every pod would fail it; change the probe first", probe.kind, place, path, will.Text(path)))
			break
		}
	}
	if healthRefused || !closesHealthPort(was, will) {
		return
	}
	closes := fmt.Sprintf("port %d stops answering from off the node, and a load balancer that checks it there takes every node out of service", listenerOf(was.Text(healthAddress)).port)
	switch {
	case c.cluster.Empty():
		c.warn("%s", closes)
	case len(c.cluster.Balancers) > 0:
		c.needOutage(closes + "; these Services have one: " + wording.Some(c.cluster.Balancers))
	case c.cluster.NodePortServices == nil:
		c.needOutage(closes + "; the Services that may have one cannot be listed")
	default:
		c.warn("%s; no Service has one now", closes)
	}
}

// closesHealthPort reports whether other machines lose the health port. A move back to the default one does not count,
// since that is where clouds check it.
func closesHealthPort(was, will schema.Config) bool {
	before, after := listenerOf(was.Text(healthAddress)), listenerOf(will.Text(healthAddress))
	return before.port != 0 && !before.loopback() && (after.loopback() || after.port != before.port && after.port != defaultHealthPort)
}
