package kubeproxy

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/wording"
	"github.com/kubetend/kubetend/internal/traffic"
)

const (
	nodePortAddresses  = "nodePortAddresses"
	localhostNodePorts = "iptables.localhostNodePorts"
)

// touchesNodePorts reports whether a plan may need to know which Services have NodePorts. The mode matters too,
// because nftables mode has a different default for nodePortAddresses.
func touchesNodePorts(spec v1alpha1.Spec, holds []setting.Hold) bool {
	config, _ := configOf(spec.KubeProxy) // Declare reports a malformed one
	_, held := setting.Find(holds, configPrefix+nodePortAddresses)
	unset := spec.KubeProxy != nil && slices.Contains(spec.KubeProxy.Unset, nodePortAddresses)
	_, holdsMode := setting.Find(holds, configPrefix+"mode")
	return held || holdsMode || unset || config[nodePortAddresses] != nil || config.Text("mode") == "nftables"
}

// nodePortFilter is the entries of nodePortAddresses: CIDRs and keywords.
type nodePortFilter []string

func nodePortFilterOf(values schema.Config) (filter nodePortFilter) {
	_ = json.Unmarshal(values[nodePortAddresses], &filter) // a wrong type is refused elsewhere
	return filter
}

// admits reports whether NodePorts answer on one of a node's addresses. kube-proxy filters each IP family separately,
// and leaves a family open if no entry applies to it.
func (f nodePortFilter) admits(node *corev1.Node, address netip.Addr) bool {
	ranges := ofFamily(parsePrefixes(f), address)
	switch {
	case slices.Contains(f, "all") || contains(ranges, address):
		return true
	case slices.Contains(f, "primary"):
		own := addressesOf(node)
		return address == own[slices.IndexFunc(own, func(other netip.Addr) bool { return other.Is4() == address.Is4() })]
	}
	return len(ranges) == 0 && !slices.Contains(f, "localhost")
}

func (f nodePortFilter) loopbackOnly() bool {
	return len(f) > 0 && !slices.ContainsFunc(f, func(entry string) bool {
		prefix, err := netip.ParsePrefix(entry)
		return entry != "localhost" && (err != nil || !prefix.Addr().IsLoopback())
	})
}

// addressesOf returns a node's internal addresses and then its external ones, so that the first of each family is its primary one.
func addressesOf(node *corev1.Node) (addresses []netip.Addr) {
	kinds := []corev1.NodeAddressType{corev1.NodeInternalIP, corev1.NodeExternalIP}
	// These clouds translate the external address to the internal one before a packet reaches the node.
	if cloud, _, _ := strings.Cut(node.Spec.ProviderID, ":"); slices.Contains([]string{"aws", "azure", "gce", "openstack"}, cloud) {
		kinds = kinds[:1]
	}
	for _, kind := range kinds {
		for _, entry := range node.Status.Addresses {
			if address, err := netip.ParseAddr(entry.Address); err == nil && entry.Type == kind && !slices.Contains(addresses, address) {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}

// nodePortLoss is what a new filter does to the nodes' addresses.
type nodePortLoss struct {
	// closed lists the addresses that the filter closes, each with its node's name. losing lists those nodes, and
	// nodes the ones whose first address is closed.
	closed, losing, nodes []string
	// known counts all node addresses, and open counts those that the filter admits.
	known, open int
}

func (c *change) nodePortLoss(before, after nodePortFilter) nodePortLoss {
	return nodePortLossOn(c.fittingNodes(), before, after)
}

func nodePortLossOn(nodes []*corev1.Node, before, after nodePortFilter) (loss nodePortLoss) {
	for _, node := range nodes {
		name := node.Name
		for i, address := range addressesOf(node) {
			loss.known++
			switch {
			case after.admits(node, address):
				loss.open++
			case before.admits(node, address):
				loss.closed = append(loss.closed, address.String()+" of "+name)
				loss.losing = appendNew(loss.losing, name)
				if i == 0 {
					loss.nodes = append(loss.nodes, name)
				}
			}
		}
	}
	return loss
}

// closesLoopback reports whether NodePorts stop answering on 127.0.0.1. A change to another mode than iptables has
// its own risk for that.
func (c *change) closesLoopback(was, will schema.Config) bool {
	toIPTables := c.after.mode() == iptablesMode
	if c.changesMode() {
		return toIPTables && answersOnLoopback(was, false) && !answersOnLoopback(will, true)
	}
	return answersOnLoopback(was, toIPTables) && !answersOnLoopback(will, toIPTables)
}

// answersOnLoopback reports whether NodePorts answer on 127.0.0.1, which outside iptables mode takes a feature gate.
func answersOnLoopback(values schema.Config, isIPTables bool) bool {
	filter, loopback := nodePortFilterOf(values), netip.MustParseAddr("127.0.0.1")
	ranges := ofFamily(parsePrefixes(filter), loopback)
	admitted := contains(ranges, loopback) || slices.Contains(filter, "localhost") || slices.Contains(filter, "all") || len(ranges) == 0 && !slices.Contains(filter, "primary")
	if isIPTables {
		return admitted && string(values[localhostNodePorts]) != "false"
	}
	return admitted && string(values[loopbackGate]) == "true"
}

func (c *change) adviseOnNodePorts(was, will schema.Config) {
	if c.closesLoopback(was, will) {
		c.adviseOnRisk(c.moveTo(c.after, nil).loopbackInUse(newLoopbackRisk()))
	}
	before, after := nodePortFilterOf(was), nodePortFilterOf(will)
	if slices.Equal(before, after) {
		return
	}
	loss, subject := c.nodePortLoss(before, after), "nodePortAddresses ["+strings.Join(after, ", ")+"]"
	// A Closure without nodes would apply to all nodes.
	if len(loss.nodes) > 0 {
		c.stage.Closes = append(c.stage.Closes, traffic.Closure{Path: traffic.PathNodePort, Nodes: loss.nodes})
	}
	switch {
	case after.loopbackOnly() && (len(loss.closed) > 0 || loss.known == 0 && !before.loopbackOnly()):
		c.closeNodePorts(subject + " closes NodePorts to all but the node itself")
	case len(loss.closed) > 0 && loss.open == 0:
		c.needOutage(subject + " matches no address of any node, so every NodePort closes; the nodes are at " + wording.Some(loss.closed))
	case len(loss.closed) > 0:
		c.closeNodePorts(subject + " closes NodePorts at " + wording.Some(loss.closed))
	case loss.known == 0 && len(parsePrefixes(after)) > 0:
		c.warn("%s is not checked, as no node's address is known", subject)
	}
}

// closeNodePorts requires --allow-outage, unless it is known that no Service has a NodePort.
func (c *change) closeNodePorts(what string) {
	switch services := c.cluster.NodePortServices; {
	case services == nil:
		c.needOutage(what + ", and the Services that may use them cannot be listed")
	case len(services) > 0:
		c.needOutage(what + ", and these Services have one: " + wording.Some(services))
	default:
		c.warn("%s; no Service has one now", what)
	}
}
