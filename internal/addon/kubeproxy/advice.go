package kubeproxy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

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
	if c.changed("ipvs.strictARP") && string(values["ipvs.strictARP"]) == "true" && c.daemonSet("antrea-agent") {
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

func (c *change) daemonSet(namePart string) bool {
	return slices.ContainsFunc(c.cluster.DaemonSets, func(set *appsv1.DaemonSet) bool {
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

func (c *change) adviseOnMode() {
	from, to := c.oldMode(), c.after.mode()
	c.stage.Needs = append(c.stage.Needs, plan.Need{Flag: risk.ModeChange, Why: fmt.Sprintf("the mode changes from %s to %s", from, to)})
	c.warn("each node drops Service traffic for about a second as it switches, and for longer if the switch fails")
	if from != "nftables" && to != "nftables" {
		c.warn("the %s rules stay on each node until it reboots or runs kube-proxy --cleanup; an undo does not remove the %s rules either", from, to)
	}
	if to == "nftables" {
		c.warn("in nftables mode NodePorts answer only on a node's primary address, unless nodePortAddresses says otherwise, and never on loopback")
		c.warn("in nftables mode kube-proxy opens no firewall for NodePorts, and drops no packets that conntrack calls invalid")
		c.refuseOldKernels()
	}
	if (from == "ipvs" || to == "ipvs") && c.daemonSet("node-local-dns") {
		c.warn("NodeLocal DNS runs here: in ipvs mode it cannot take the DNS Service's address, so its own manifest and the kubelets' clusterDNS must change with the mode")
	}
	was, will := c.before.effective(nil), c.after.effective(nil)
	for _, path := range slices.Sorted(maps.Keys(c.before.Stored)) {
		_, wasInactive := schema.Inactive(path, was, c.before.Minor)
		_, inactive := schema.Inactive(path, will, c.after.Minor)
		if inactive && !wasInactive && !isZero(c.before.Stored[path]) && !sameValue(path, c.before.Stored[path], schema.Effective(nil, c.before.Minor)[path]) {
			c.warn("%s: %s stops counting; %s mode has settings of its own", path, setting.Show(c.before.Stored[path]), to)
		}
	}
}

func (c *change) refuseOldKernels() {
	var old []string
	for _, name := range c.template.Fits(c.cluster.Nodes) {
		kernel, err := version.ParseGeneric(c.cluster.Node(name).Status.NodeInfo.KernelVersion)
		if err == nil && kernel.LessThan(version.MajorMinor(5, 13)) {
			old = append(old, name)
		}
	}
	if len(old) > 0 && !defines(c.template.Container(), "KUBE_PROXY_NFTABLES_SKIP_KERNEL_VERSION_CHECK") {
		c.stage.Refusals = append(c.stage.Refusals, "nftables mode needs Linux 5.13; upgrade the kernel of "+wording.Some(old))
	}
}
