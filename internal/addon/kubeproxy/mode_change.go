package kubeproxy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// kindOf names what decides whether a node can run a mode.
func kindOf(node *corev1.Node) string {
	return strings.TrimSpace(node.Status.NodeInfo.OSImage + " with Linux " + node.Status.NodeInfo.KernelVersion)
}

// canaries returns the nodes that go first. A change of mode has one for each kind of node.
func (c *change) canaries() []string {
	canaries := []string{c.nodes.Canary}
	if c.nodes.Canary == "" || !c.changesMode() {
		return canaries
	}
	tried, nodes := map[string]bool{kindOf(c.cluster.Node(c.nodes.Canary)): true}, c.fittingNodes()
	for _, declared := range []bool{true, false} {
		for _, node := range nodes {
			works := !slices.Contains(c.nodes.Broken, node.Name) && !slices.Contains(c.nodes.Down, node.Name)
			if works && c.cluster.IsCanary(node) == declared && !tried[kindOf(node)] {
				canaries, tried[kindOf(node)] = append(canaries, node.Name), true
			}
		}
	}
	return canaries
}

func (c *change) adviseOnMode() {
	m := c.moveTo(c.after, c.nodes.modes)
	c.stage.Need(risk.ModeChange, fmt.Sprintf("the mode changes from %s to %s", c.oldMode(), m.to))
	gap := "up to 3s"
	if m.to != nftablesMode && !m.leaves(nftablesMode) {
		gap = "several seconds"
	}
	c.warn("one node at a time fails new connections to Services, NodePorts and cluster DNS, for %s as it switches, and for longer if the switch fails", gap)
	canaries := c.canaries()
	if !m.leaves(ipvsMode) && c.nodes.Canary != "" {
		c.stage.KeepsConnections = canaries
	}
	if len(canaries) > 1 {
		c.note("each kernel and OS image has a rehearsal and a canary of its own: %s", wording.Some(canaries))
	}
	c.adviseOnRisks(m)
	for _, path := range slices.Sorted(maps.Keys(c.before.Stored)) {
		_, wasInactive := schema.Inactive(path, m.was, c.before.Minor)
		_, inactive := schema.Inactive(path, m.will, c.after.Minor)
		if inactive && !wasInactive && !isZero(c.before.Stored[path]) && !sameValue(path, c.before.Stored[path], schema.Effective(nil, c.before.Minor)[path]) {
			c.warn("%s: %s stops counting; %s mode has settings of its own", path, setting.Show(c.before.Stored[path]), m.to)
		}
	}
}

func (c *change) adviseOnRisks(m *move) {
	var tried []string
	for _, r := range m.risks() {
		switch {
		case r.Verdict == addon.Unsafe && r.ID == riskKernel:
			c.stage.Refuse("nftables mode needs Linux 5.13; upgrade the kernel of %s", wording.Some(r.Nodes))
		case r.Verdict == addon.Unsafe && r.ID == riskAddresses: // adviseOnNodePorts says it, as for any change of the addresses
		case r.Verdict == addon.SafetyUnknown && r.tried:
			tried = append(tried, r.ID)
		default:
			c.adviseOnRisk(r)
		}
	}
	if len(tried) > 0 {
		c.note("the rehearsal and the canary decide %s; kubetend inspect --target-mode %s has each risk", strings.Join(tried, ", "), m.to)
	}
}

func (c *change) adviseOnRisk(r modeRisk) {
	switch r.Verdict {
	case addon.Unsafe:
		c.needOutage(fmt.Sprintf("%s would break: %s; to mend that, %s", r.Subject, r.Evidence, r.Fix))
	case addon.SafetyUnknown:
		c.warn("%s may break: %s; if so, %s", r.Subject, r.Evidence, r.Fix)
	}
}

// healthCheck is a load balancer's health-check port, and the nodes on which it must still answer from off the node.
type healthCheck struct {
	Port  int      `json:"port"`
	Nodes []string `json:"nodes"`
}

func (c *change) healthCheck() *healthCheck {
	nodes := c.cluster.ProxyUse.HealthCheckNodes
	closed := c.nodePortLoss(nodePortFilterOf(c.before.effective(nil)), nodePortFilterOf(c.after.effective(nil))).nodes
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return slices.Contains(closed, node) })
	if len(nodes) == 0 {
		return nil
	}
	return &healthCheck{c.cluster.HealthCheckPort, nodes}
}
