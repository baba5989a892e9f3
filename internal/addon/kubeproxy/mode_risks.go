package kubeproxy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/wording"
)

const (
	iptablesMode = "iptables"
	ipvsMode     = "ipvs"
	nftablesMode = "nftables"

	loopbackGate = "featureGates.KubeProxyNFTablesLocalhostNodePorts"
)

// The IDs of the risks that a plan treats in a way of their own.
const (
	riskKernel    = "kernel-version"
	riskAddresses = "nodeports-other-addresses"
)

// modeRisk is a risk of a move.
type modeRisk struct {
	addon.Risk
	// tried is set where the rehearsal or the canary shows whether it strikes.
	tried bool
}

func (m *move) risks() (risks []modeRisk) {
	if m.to != iptablesMode {
		risks = append(risks, m.loopback(), m.invalidPackets())
	}
	if m.to == nftablesMode {
		risks = append(risks, m.otherAddresses(), m.firewall(), m.kernelVersion(), m.localBalancers())
		risks = append(risks, m.nodeSoftware()...)
	}
	if m.to != nftablesMode {
		risks = append(risks, m.kernelModules())
	}
	if m.to == ipvsMode {
		risks = append(risks, m.ipvsEnds())
	}
	if m.leaves(ipvsMode) {
		risks = append(risks, m.scheduler(), newRisk("open-connections", "Open connections", "drain the clients that do not reconnect").
			is(addon.SafetyUnknown, "those that are open through a node's IPVS are cut as it switches"))
	}
	if m.to != iptablesMode || m.leaves(ipvsMode) {
		risks = append(risks, m.foreignIPVS())
	}
	return append(risks, m.neighbours()...)
}

func (r modeRisk) is(verdict addon.Safety, format string, args ...any) modeRisk {
	r.Verdict, r.Evidence = verdict, fmt.Sprintf(format, args...)
	if verdict == addon.Safe {
		r.Fix = ""
	}
	return r
}

func (r modeRisk) on(nodes []string) modeRisk {
	r.Nodes = nodes
	return r
}

func newRisk(id, subject, fix string) modeRisk {
	return modeRisk{Risk: addon.Risk{ID: id, Subject: subject, Fix: fix}}
}

func (m *move) noNodePorts() bool {
	return m.cluster.NodePortServices != nil && len(m.cluster.NodePortServices) == 0
}

// byCounter judges a risk by a packet counter on some nodes.
func (m *move) byCounter(r modeRisk, counter, packets string, nodes []*corev1.Node) modeRisk {
	var counted, missing, young []string
	for _, node := range nodes {
		switch count, known := m.cluster.ProxyUse.Packets[node.Name][counter]; {
		case count > 0:
			counted = append(counted, node.Name)
		case !known:
			missing = append(missing, node.Name)
		case m.cluster.ProxyUse.Young[node.Name]:
			young = append(young, node.Name)
		}
	}
	switch {
	case len(counted) > 0:
		return r.on(counted).is(addon.Unsafe, "%s has counted %s since its boot (%s)", wording.Some(counted), packets, counter)
	case len(missing) > 0 || len(nodes) == 0:
		return r.on(missing).is(addon.SafetyUnknown, "there is no count of %s from %s", packets, cmp.Or(wording.Some(missing), "any node"))
	case len(young) > 0:
		return r.on(young).is(addon.SafetyUnknown, "no node has counted %s, but some have been up for less than a day", packets)
	}
	return r.is(addon.Safe, "no node has counted %s since its boot", packets)
}

func newLoopbackRisk() modeRisk {
	return newRisk("nodeports-loopback", "NodePorts on 127.0.0.1", "point those clients at the node's address")
}

func (m *move) loopback() modeRisk {
	r := newLoopbackRisk()
	if m.to == nftablesMode {
		r.Fix += "; or, from kube-proxy 1.37 and for TCP, declare " + loopbackGate + ": true and nodePortAddresses: [primary, localhost]"
	}
	switch {
	case !answersOnLoopback(m.was, m.leaves(iptablesMode)):
		return r.is(addon.Safe, "they do not answer there now")
	case m.to == nftablesMode && string(m.will[loopbackGate]) == "true" && slices.Contains(nodePortFilterOf(m.will), "localhost"):
		return r.is(addon.Safe, "the feature gate and nodePortAddresses keep them, for TCP")
	}
	return m.loopbackInUse(r)
}

func (m *move) loopbackInUse(r modeRisk) modeRisk {
	if m.noNodePorts() {
		return r.is(addon.Safe, "no Service has a NodePort")
	}
	return m.byCounter(r, loopbackPackets, "packets to them", m.nodes)
}

func kernelOf(node *corev1.Node) *version.Version {
	kernel, _ := version.ParseGeneric(node.Status.NodeInfo.KernelVersion) // nil if it is not known
	return kernel
}

func (m *move) invalidPackets() modeRisk {
	r := newRisk("invalid-packets", "Connections with packets that conntrack calls invalid", "declare conntrack.tcpBeLiberal: true")
	older := slices.DeleteFunc(slices.Clone(m.nodes), func(node *corev1.Node) bool {
		return kernelOf(node) != nil && kernelOf(node).AtLeast(version.MajorMinor(6, 1))
	})
	switch {
	case !m.leaves(iptablesMode):
		return r.is(addon.Safe, "only iptables mode drops such packets")
	case string(m.will["conntrack.tcpBeLiberal"]) == "true":
		return r.is(addon.Safe, "conntrack.tcpBeLiberal is set")
	case len(older) == 0 && len(m.nodes) > 0:
		return r.is(addon.Safe, "every node has Linux 6.1 or later, where they reset no connection")
	}
	return m.byCounter(r, invalidPackets, "such packets", older)
}

func (m *move) otherAddresses() modeRisk {
	r := newRisk(riskAddresses, "NodePorts on a node's other addresses", "declare the ranges in nodePortAddresses")
	before, after := nodePortFilterOf(m.was), nodePortFilterOf(m.will)
	switch loss := nodePortLossOn(m.nodes, before, after); {
	case slices.Equal(before, after) || slices.Contains(after, "all") || slices.Contains(after, "0.0.0.0/0"):
		return r.is(addon.Safe, "nodePortAddresses keeps them")
	case m.noNodePorts():
		return r.is(addon.Safe, "no Service has a NodePort")
	case len(loss.closed) > 0 && m.cluster.NodePortServices != nil:
		return r.on(loss.losing).is(addon.Unsafe, "they close at %s, and these Services have one: %s", wording.Some(loss.closed), wording.Some(m.cluster.NodePortServices))
	}
	return r.is(addon.SafetyUnknown, "they stay open only at [%s], and the API does not list every address of a node, such as a floating one", strings.Join(after, ", "))
}

func (m *move) firewall() modeRisk {
	r := newRisk("host-firewall", "NodePorts and health checks behind a node's firewall", "accept them in the firewall's FORWARD and INPUT chains")
	r.tried = true
	return r.is(addon.SafetyUnknown, "nftables mode adds no rule that accepts them, and the API does not show a firewall; apply tries them from off each node")
}

func (m *move) kernelVersion() modeRisk {
	r := newRisk(riskKernel, "Linux 5.13, which nftables mode needs", "upgrade the kernel")
	var old, unknown []string
	for _, node := range m.nodes {
		if kernel := kernelOf(node); kernel == nil {
			unknown = append(unknown, node.Name)
		} else if kernel.LessThan(version.MajorMinor(5, 13)) {
			old = append(old, node.Name)
		}
	}
	switch {
	case len(old) > 0 && m.anyKernel:
		r.tried = true
		return r.on(old).is(addon.SafetyUnknown, "it is older on %s, and kube-proxy is told not to check", wording.Some(old))
	case len(old) > 0:
		return r.on(old).is(addon.Unsafe, "it is older on %s", wording.Some(old))
	case len(unknown) > 0 || len(m.nodes) == 0:
		r.tried = true
		return r.on(unknown).is(addon.SafetyUnknown, "the kernel of %s is not known", cmp.Or(wording.Some(unknown), "the nodes"))
	}
	return r.is(addon.Safe, "every node has it")
}

// hasFix reports whether a version is the first patch release of its minor with a fix, or later. The last of first
// stands for all later minors too.
func hasFix(v *version.Version, first ...string) bool {
	return slices.ContainsFunc(first, func(text string) bool {
		fixed := version.MustParseGeneric(text)
		return (v.Minor() == fixed.Minor() || text == first[len(first)-1]) && v.AtLeast(fixed)
	})
}

func (m *move) localBalancers() modeRisk {
	r := newRisk("local-load-balancers", "Pods that reach a LoadBalancer with externalTrafficPolicy Local", "upgrade kube-proxy to 1.33.6, 1.34.2 or later first")
	switch services := m.cluster.LocalBalancers; {
	case m.version != nil && hasFix(m.version, "1.33.6", "1.34.2"):
		return r.is(addon.Safe, "this kube-proxy has the fix")
	case m.cluster.NodePortServices == nil:
		return r.is(addon.SafetyUnknown, "the Services cannot be listed")
	case len(services) == 0:
		return r.is(addon.Safe, "no Service is such")
	case m.version == nil:
		return r.is(addon.SafetyUnknown, "kube-proxy's version is not known, and these are such: %s", wording.Some(services))
	default:
		return r.is(addon.Unsafe, "this kube-proxy drops that traffic, and these are such: %s", wording.Some(services))
	}
}

// nodeSoftware returns the risks of nftables mode of which the API has no evidence.
func (m *move) nodeSoftware() []modeRisk {
	tried := func(r modeRisk) modeRisk {
		r.tried = true
		return r
	}
	patch := "this kube-proxy may lack the first fix, of 1.33.11, 1.34.7 and 1.36.0"
	if m.version != nil && hasFix(m.version, "1.33.11", "1.34.7", "1.36.0") {
		patch = "this kube-proxy has the first fix, but crashes are still reported"
	}
	var kinds []string
	for _, node := range m.nodes {
		kinds = appendNew(kinds, kindOf(node))
	}
	return []modeRisk{
		tried(newRisk("kernel-features", "The kernel's NFT_FIB options", "use a kernel that has them")).
			is(addon.SafetyUnknown, "the API does not show them; apply rehearses on each kind of node: %s", cmp.Or(wording.Some(kinds), "none is seen")),
		tried(newRisk("image-nft", "nft in kube-proxy's image", "use an image that has it")).is(addon.SafetyUnknown, "apply's rehearsal shows it"),
		tried(newRisk("nft-crash", "kube-proxy's nft, which crashes on sets that nft 1.1.3 or later wrote", "upgrade kube-proxy to its latest patch release")).
			is(addon.SafetyUnknown, "%s; apply watches the canaries' syncs", patch),
		newRisk("host-nft", "A node's own nft", "upgrade it in the OS image").
			is(addon.SafetyUnknown, "before 1.0.1 it crashes on kube-proxy's rules, and the API does not show its version"),
		newRisk("unused-ports", "Clients of a cluster IP's port that its Service does not list", "add the port to the Service").
			is(addon.SafetyUnknown, "nftables mode rejects them, and nothing counts them"),
	}
}

func (m *move) kernelModules() modeRisk {
	r := newRisk("kernel-features", "The kernel's modules for "+m.to+" mode", "load them on every node")
	r.tried = true
	return r.is(addon.SafetyUnknown, "the API does not show them; apply rehearses on each kind of node")
}

func (m *move) ipvsEnds() modeRisk {
	r := newRisk("mode-deprecated", "Upgrades of Kubernetes", "choose nftables")
	if m.version != nil && m.version.Minor() >= ipvsOff {
		r.Subject = "kube-proxy"
		return r.is(addon.Unsafe, "%s", ipvsDeadlines)
	}
	return r.is(addon.SafetyUnknown, "%s", ipvsDeadlines)
}

func (m *move) scheduler() modeRisk {
	r := newRisk("ipvs-scheduler", "The IPVS scheduler", "give Services that need it sessionAffinity: ClientIP, and declare ipvs.scheduler: rr")
	switch scheduler := m.will.Text("ipvs.scheduler"); scheduler {
	case "", "rr":
		return r.is(addon.Safe, "it is rr, which spreads connections as a random choice does")
	case "sh", "dh", "mh", "lblc", "lblcr":
		return r.is(addon.Unsafe, "%s keeps an address on one backend, and %s mode chooses at random", scheduler, m.to)
	default:
		return r.is(addon.SafetyUnknown, "it is %s, and %s mode chooses backends at random", scheduler, m.to)
	}
}

func (m *move) foreignIPVS() modeRisk {
	const excluded = "ipvs.excludeCIDRs"
	r := newRisk("ipvs-others", "The IPVS services of programs such as kube-vip", "have those programs write them again afterwards, and unset "+excluded)
	switch {
	case !isZero(m.will[excluded]):
		return r.is(addon.Unsafe, "%s protects %s, but the switch removes every IPVS service", excluded, setting.Show(m.will[excluded]))
	case m.leaves(ipvsMode):
		return r.is(addon.Safe, "%s protects none, so ipvs mode has removed them already", excluded)
	}
	r.Fix = "have those programs write them again afterwards"
	return r.is(addon.SafetyUnknown, "the switch removes every IPVS service, and the API does not show whether there is one")
}

// neighbours returns the risks to other add-ons that depend on the mode.
func (m *move) neighbours() (risks []modeRisk) {
	if hasDaemonSet(m.cluster, "node-local-dns") && (m.to == ipvsMode || m.leaves(ipvsMode)) {
		risks = append(risks, newRisk("node-cache", "NodeLocal DNS", "change its manifest and the kubelets' clusterDNS with the mode").
			is(addon.SafetyUnknown, "it runs here, and in ipvs mode it cannot take the DNS Service's address"))
	}
	calico := hasDaemonSet(m.cluster, "calico-node") || slices.ContainsFunc(m.nodes, func(node *corev1.Node) bool {
		return node.Annotations["projectcalico.org/IPv4Address"] != ""
	})
	if calico && (m.to == nftablesMode || m.leaves(nftablesMode)) {
		risks = append(risks, newRisk("calico", "Calico", "set its nftablesMode to Auto, or switch its data plane with the mode").
			is(addon.SafetyUnknown, "it runs here, and must use the same data plane as kube-proxy"))
	}
	return risks
}
