package kubeproxy

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// advise adds what an operator should know or accept before the change.
func (c *change) advise() {
	if len(c.nodes.Broken) > 0 {
		c.warn("kube-proxy is not working on %s, which blocks nothing; kubetend inspect says why", wording.Some(c.nodes.Broken))
	}
	if len(c.nodes.Down) > 0 {
		c.warn("these nodes are down and catch up when they return: %s", wording.Some(c.nodes.Down))
	}
	c.adviseOnService()
	if !c.stage.HasSteps() {
		return
	}
	for _, other := range c.layout.others {
		c.warn("%s; it is not changed", other)
	}
	c.adviseOnVersion()
	c.adviseOnFaults()
	c.adviseOnFields()
	c.adviseOnLostNodes()
	c.adviseOnPaths(c.layout.template)
	if c.changesMode() && !c.cluster.Empty() {
		c.adviseOnMode()
	}
	c.stage.Lasts = c.lifetime()
}

// adviseOnService repeats, as warnings, the findings of inspect that concern Service traffic.
func (c *change) adviseOnService() {
	if c.cluster.Empty() {
		return
	}
	live, _ := open(c.cluster) // this draft is written to; it opened a moment ago
	in := &inspection{draft: live}
	in.findLostService()
	for _, finding := range in.Findings {
		if finding.ConcernsService() {
			c.warn("%s", finding.Warning())
		}
	}
}

func (c *change) warn(format string, args ...any) {
	c.stage.Warnings = append(c.stage.Warnings, fmt.Sprintf(format, args...))
}

func (c *change) note(format string, args ...any) {
	c.stage.Notes = append(c.stage.Notes, fmt.Sprintf(format, args...))
}

func (c *change) changed(path string) bool {
	return slices.ContainsFunc(c.Changes, func(change setting.Change) bool { return change.Name == configPrefix+path })
}

// violationsOf lists what is wrong with a configuration and with the command line that goes with it.
func violationsOf(config configuration, template workload.Template, minor int) []schema.Violation {
	var found []schema.Violation
	if line, err := lineOf(template); err == nil {
		found = schema.CheckFlags(flagsOf(line), minor)
	}
	for _, violation := range schema.Check(withoutVariables(config.Stored), minor) {
		// Without a file, CheckFlags has already checked which flags and gates exist, so only bad values are added
		// here.
		if config.FromFile || violation.Kind == schema.BadValue || violation.Kind == schema.WrongType {
			found = append(found, violation)
		}
	}
	return found
}

func (c *change) fatalBefore() []schema.Violation {
	return slices.DeleteFunc(violationsOf(c.before, c.layout.template, c.before.Minor), func(p schema.Violation) bool { return !p.Fatal })
}

func (c *change) adviseOnFaults() {
	for _, violation := range violationsOf(c.after, c.template, c.after.Minor) {
		old := slices.Contains(c.fatalBefore(), violation)
		if violation.Fatal && (c.stage.Restarts != nil || !old) {
			c.stage.Refusals = append(c.stage.Refusals, "kube-proxy would not start: "+violation.Message+"; "+violation.Fix)
		} else {
			c.warn("%s; %s", violation.Message, violation.Fix)
		}
	}
	if len(c.nodes.running) > 0 && c.stage.Restarts != nil && !c.Restart {
		behind := c.before.differences(nil, c.nodes.running)
		pending := slices.DeleteFunc(c.after.differences(nil, c.nodes.running), func(path string) bool {
			_, declared := setting.Find(c.Holds, configPrefix+path)
			return declared || c.changed(path) || !slices.Contains(behind, path)
		})
		if len(pending) > 0 {
			c.warn("the restart also brings in stored values that do not run yet: %s", strings.Join(pending, ", "))
		}
	}
}

func (c *change) adviseOnFields() {
	values := c.after.effective(nil)
	for _, change := range c.Changes {
		if reason, inactive := schema.Inactive(strings.TrimPrefix(change.Name, configPrefix), values, c.after.Minor); inactive && !isZero(change.After) {
			c.note("%s has no effect for now: %s", strings.TrimPrefix(change.Name, configPrefix), reason)
		}
	}
	if c.changed("ipvs.strictARP") && string(values["ipvs.strictARP"]) == "true" && hasDaemonSet(c.cluster, "antrea-agent") {
		c.warn("strictARP keeps Antrea from answering ARP for its Egress addresses")
	}
	if c.changed("conntrack.maxPerCore") || c.changed("conntrack.min") {
		c.note("%s", c.conntrackLimit(values))
	}
	if metrics := listenerOf(values.Text(metricsAddress)); c.changed(metricsAddress) && !metrics.loopback() {
		var exposed []string
		for _, node := range c.cluster.Nodes {
			if slices.ContainsFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Type == corev1.NodeExternalIP }) {
				exposed = append(exposed, node.Name)
			}
		}
		if len(exposed) > 0 {
			c.warn("port %d is unauthenticated HTTP, and these nodes have external addresses: %s; let a firewall close it to the outside", metrics.port, wording.Some(exposed))
		}
	}
	if c.layout.shape == flagsOnly && c.layout.overlay == nil && c.file != nil && c.route == plan.Direct {
		if m, err := migrationOf(c.layout.template, c.before.Minor); err == nil {
			for _, dead := range m.dropped {
				c.note("--%s is dropped, as it does nothing", dead.Name)
			}
		}
	}
}

func hasDaemonSet(c addon.Cluster, namePart string) bool {
	return slices.ContainsFunc(c.DaemonSets, func(set *appsv1.DaemonSet) bool {
		return strings.Contains(strings.ReplaceAll(set.Name, "-", ""), strings.ReplaceAll(namePart, "-", ""))
	})
}

// adviseOnLostNodes guards against nodes losing kube-proxy. A canary cannot test that change, because the DaemonSet
// controller removes the pods from all deselected nodes at once.
func (c *change) adviseOnLostNodes() {
	switch lost := c.layout.template.Lost(c.template, c.cluster.Nodes); {
	case len(lost) > 0 && len(c.template.Fits(c.cluster.Nodes)) == 0:
		c.stage.Refusals = append(c.stage.Refusals, "no node would run kube-proxy; check workload.nodeSelector and workload.affinity")
	case len(lost) > 0:
		c.stage.Needs = append(c.stage.Needs, plan.Need{Flag: risk.Outage, Why: "these nodes lose kube-proxy at once, and their Service rules go stale: " + wording.Some(lost)})
	}
}
