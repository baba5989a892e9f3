package kubeproxy

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/text/wording"
	"github.com/kubetend/kubetend/internal/traffic"
)

const (
	clusterCIDR     = "clusterCIDR"
	detectLocalMode = "detectLocalMode"
	byNodeCIDR      = "NodeCIDR"
)

// values returns the effective values that clients get now, and those that they will get. The first are those that run,
// since a hand edit of the stored file may never have reached the pods.
func (c *change) values() (was, will schema.Config) {
	was, will = c.before.effective(nil), c.after.effective(nil)
	running := c.nodes.outgoing
	if running == nil {
		running = c.nodes.running
	}
	if running != nil {
		was = maps.Clone(was)
		for _, path := range c.before.differences(nil, running) {
			was[path] = running[path]
		}
	}
	return was, will
}

// dependsOnUse reports whether the change is safe only if clients do not use what it takes away.
func (c *change) dependsOnUse() bool {
	was, will := c.values()
	return !c.cluster.Empty() && (c.changesMode() || c.closesLoopback(was, will) || closesHealthPort(was, will))
}

// adviseOnPaths adds advice about traffic that the change would break, as far as the API shows without sending
// packets. old is the template that runs now.
func (c *change) adviseOnPaths(old workload.Template) {
	was, will := c.values()
	c.adviseOnListeners(old, was, will)
	if !c.cluster.Empty() {
		c.adviseOnNodePorts(was, will)
		c.adviseOnClientAddress(was, will)
	}
}

func (c *change) needOutage(why string) {
	c.stage.Needs = append(c.stage.Needs, plan.Need{Flag: risk.Outage, Why: why})
}

func (c *change) adviseOnClientAddress(was, will schema.Config) {
	if masqueradesAll(was) {
		return
	}
	if masqueradesAll(will) {
		c.warn("with masqueradeAll, the backends of Services see nodes' addresses in place of their clients', and so do NetworkPolicies")
		c.stage.Closes = append(c.stage.Closes, traffic.Closure{Path: traffic.PathClientAddress})
		return
	}
	var lost []string
	for _, pods := range c.podRanges() {
		if pods.takenForOutside(will) && !pods.takenForOutside(was) {
			lost = append(lost, pods.prefix.String())
		}
	}
	if len(lost) == 0 {
		return
	}
	subject := "clusterCIDR " + will.Text(clusterCIDR)
	if will.Text(detectLocalMode) == byNodeCIDR {
		subject = "detectLocalMode NodeCIDR goes by each node's podCIDR, and that"
	}
	c.needOutage(subject + " leaves out the pods at " + wording.Some(lost) + ", so backends would see nodes' addresses in place of theirs")
	c.stage.Closes = append(c.stage.Closes, traffic.Closure{Path: traffic.PathClientAddress})
}

func masqueradesAll(values schema.Config) bool {
	return string(values[schema.PathInMode(values.Text("mode"), "masqueradeAll")]) == "true"
}

// podRange is a range of pod addresses on a node. node is nil if a dump does not include it.
type podRange struct {
	prefix netip.Prefix
	node   *corev1.Node
}

// takenForOutside reports whether kube-proxy would treat some of these addresses as external, and so masquerade them.
// It masquerades none if it has no local range for their IP family. The detectLocalMode values that depend on a
// node's interfaces cannot be judged here, and are left to the traffic checks.
func (r podRange) takenForOutside(values schema.Config) bool {
	var local []netip.Prefix
	switch values.Text(detectLocalMode) {
	case "", "ClusterCIDR":
		local = parsePrefixes(strings.Split(values.Text(clusterCIDR), ","))
	case byNodeCIDR:
		local = podCIDRs(r.node)
	}
	local = ofFamily(local, r.prefix.Addr())
	return len(local) > 0 && !slices.ContainsFunc(local, func(cidr netip.Prefix) bool { return containsPrefix(cidr, r.prefix) })
}

// podRanges returns where pods are known to be. The nodes' podCIDRs count only if the pods lie in them, as many network plugins ignore them.
func (c *change) podRanges() []podRange {
	var addresses []podRange
	inNodeRanges := true
	for _, pod := range c.cluster.PodsOf(&metav1.LabelSelector{}) {
		address, err := netip.ParseAddr(pod.Status.PodIP)
		if pod.Spec.HostNetwork || err != nil {
			continue
		}
		own := []netip.Addr{address}
		for _, ip := range pod.Status.PodIPs {
			if other, err := netip.ParseAddr(ip.IP); err == nil && other != address {
				own = append(own, other)
			}
		}
		node := c.cluster.Node(pod.Spec.NodeName)
		for _, address := range own {
			addresses = append(addresses, podRange{netip.PrefixFrom(address, address.BitLen()), node})
			inNodeRanges = inNodeRanges && contains(podCIDRs(node), address)
		}
	}
	if len(addresses) == 0 || !inNodeRanges {
		return addresses
	}
	var ranges []podRange
	for _, node := range c.cluster.Nodes {
		for _, prefix := range podCIDRs(node) {
			ranges = append(ranges, podRange{prefix, node})
		}
	}
	return ranges
}

func podCIDRs(node *corev1.Node) []netip.Prefix {
	switch {
	case node == nil:
		return nil
	case len(node.Spec.PodCIDRs) > 0:
		return parsePrefixes(node.Spec.PodCIDRs)
	}
	return parsePrefixes([]string{node.Spec.PodCIDR})
}

// parsePrefixes parses CIDRs, and skips entries that are not CIDRs.
func parsePrefixes(texts []string) (prefixes []netip.Prefix) {
	for _, text := range texts {
		if prefix, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

func ofFamily(prefixes []netip.Prefix, like netip.Addr) []netip.Prefix {
	return slices.DeleteFunc(slices.Clone(prefixes), func(prefix netip.Prefix) bool { return prefix.Addr().Is4() != like.Is4() })
}

func contains(prefixes []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(prefixes, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

func containsPrefix(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}
