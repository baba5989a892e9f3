package kubeproxy

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
)

// move is a change of mode on the nodes of one DaemonSet.
type move struct {
	cluster addon.Cluster
	nodes   []*corev1.Node
	// from lists the modes that some node leaves.
	from []string
	to   string
	// was and will are the effective values, and version is kube-proxy's afterwards.
	was, will schema.Config
	version   *version.Version
	// anyKernel is set where kube-proxy is told not to check the kernel's version.
	anyKernel bool
}

func (d *draft) moveTo(after configuration, running []string) *move {
	m := &move{cluster: d.cluster, nodes: d.cluster.Nodes, to: after.mode(), was: d.before.effective(nil), will: after.effective(nil)}
	m.version = workload.ParseVersion(versionOf(d.cluster, d.template))
	if len(running) == 0 {
		running = []string{d.before.mode()}
	}
	m.from = slices.DeleteFunc(slices.Clone(running), func(mode string) bool { return mode == m.to })
	if d.layout.set != nil {
		m.nodes, m.anyKernel = d.fittingNodes(), defines(d.template.Container(), "KUBE_PROXY_NFTABLES_SKIP_KERNEL_VERSION_CHECK")
	}
	return m
}

func (d *draft) fittingNodes() (nodes []*corev1.Node) {
	for _, name := range d.template.Fits(d.cluster.Nodes) {
		nodes = append(nodes, d.cluster.Node(name))
	}
	return nodes
}

// assessMode judges a change of nothing but the mode.
func assessMode(c addon.Cluster, mode string) (risks []addon.Risk, _ error) {
	if !slices.Contains([]string{iptablesMode, ipvsMode, nftablesMode}, mode) {
		return nil, fmt.Errorf("--target-mode takes nftables, iptables or ipvs, not %q", mode)
	}
	if err := c.Require(addon.Extra{Kind: addon.ProxyUse}); err != nil {
		return nil, err
	}
	for _, pool := range poolsOf(c) {
		d, err := open(pool)
		if err != nil {
			return nil, err
		}
		for _, risk := range d.assessMode(mode) {
			if !slices.ContainsFunc(risks, func(r addon.Risk) bool { return r.ID == risk.ID && r.Evidence == risk.Evidence }) {
				risks = append(risks, risk)
			}
		}
	}
	return risks, nil
}

func (d *draft) assessMode(mode string) (risks []addon.Risk) {
	var running []string
	for _, reading := range d.cluster.Readings[Name] {
		if reading.Values != nil {
			running = appendNew(running, schema.Config(reading.Values).Text("mode"))
			if !d.beforeKnown {
				d.before, d.beforeKnown = configuration{Stored: reading.Values, FromFile: true, Minor: d.minor()}, true
			}
		}
	}
	support := addon.Risk{ID: "mode-supported", Subject: "kube-proxy runs " + mode + " mode"}
	if !d.beforeKnown {
		support.Verdict, support.Evidence = addon.SafetyUnknown, "no configuration of kube-proxy is seen, so no risk can be judged"
		return []addon.Risk{support}
	}
	after := configuration{Stored: schema.Config{}, FromFile: true, Minor: d.before.Minor}
	maps.Copy(after.Stored, d.before.Stored)
	after.Stored["mode"] = object.JSON(mode)
	m := d.moveTo(after, running)
	old := schema.Check(withoutVariables(d.before.Stored), after.Minor)
	switch {
	case len(m.from) == 0 && len(running) > 0:
		support.Verdict, support.Evidence = addon.Safe, "every process runs it already"
		return []addon.Risk{support}
	case len(m.from) == 0:
		// A hand edit may have stored the mode, so it is judged as a move from the default.
		support.Verdict, support.Evidence = addon.SafetyUnknown, "that is its mode already, but no process is seen to run it"
		risks, old, m.from = append(risks, support), nil, []string{iptablesMode}
		m.was = configuration{FromFile: true, Minor: after.Minor}.effective(nil)
	}
	for _, violation := range schema.Check(withoutVariables(after.Stored), after.Minor) {
		if violation.Fatal && !slices.Contains(old, violation) {
			support.Verdict, support.Evidence, support.Fix = addon.Unsafe, violation.Message, violation.Fix
			risks = append(risks, support)
		}
	}
	for _, risk := range m.risks() {
		risks = append(risks, risk.Risk)
	}
	return risks
}

func (m *move) leaves(mode string) bool { return slices.Contains(m.from, mode) }
