package kubeproxy

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/step"
)

// nodeSet is the nodes, and what their processes run before a change.
type nodeSet struct {
	workload.DaemonSet
	// stale nodes run other values than the new ones.
	stale []string
	// running has the values that one of the processes reports. modes lists every mode in which a process runs.
	running schema.Config
	// outgoing has the values of one of the stale processes, if any is.
	outgoing schema.Config
	modes    []string
	// unhealthy is set where every process fails at its health port and nowhere else.
	unhealthy bool
}

func (c *change) survey() nodeSet {
	all, byNode := c.cluster.Readings[Name], map[string]snapshot.Reading{}
	for _, reading := range all {
		byNode[reading.Node] = reading
	}
	f := nodeSet{unhealthy: len(all) > 0 && !slices.ContainsFunc(all, func(r snapshot.Reading) bool { return !r.Unhealthy })}
	unreachable, differences := addon.AllUnreachable(all) != "", c.after.comparer(c.cluster.Snapshot)
	var lagging sets.Set[string]
	if status := c.layout.set.Status; status.UpdatedNumberScheduled < status.DesiredNumberScheduled {
		lagging = c.layout.template.Lagging(c.Holds, c.layout.pods)
	}
	f.DaemonSet = workload.Survey(c.cluster, c.layout.set, c.template, func(node string) (hasPod, broken bool) {
		reading, hasPod := byNode[node]
		if reading.Values != nil {
			f.running = reading.Values
			if mode := f.running.Text("mode"); !slices.Contains(f.modes, mode) {
				f.modes = append(f.modes, mode)
			}
			if len(differences(reading)) > 0 || c.behind(reading) || lagging.Has(node) {
				f.stale, f.outgoing = append(f.stale, node), reading.Values
			}
		}
		return hasPod, reading.Fault != "" && !f.unhealthy && !unreachable
	})
	return f
}

// oldMode is a mode that some node would leave, or "".
func (c *change) oldMode() string {
	modes := c.nodes.modes
	if len(modes) == 0 {
		modes = []string{c.before.mode()}
	}
	for _, mode := range modes {
		if mode != c.after.mode() {
			return mode
		}
	}
	return ""
}

func (c *change) changesMode() bool { return c.oldMode() != "" }

func (c *change) roll(expect configuration) *step.Roll {
	values := expect.effective(nil)
	expect.SkipHealth = c.nodes.unhealthy && values.Text(healthAddress) == c.before.effective(nil).Text(healthAddress)
	if c.changesMode() && expect.mode() == c.after.mode() {
		expect.HealthCheck = c.healthCheck()
	}
	roll := c.nodes.Roll(c.Intent, step.Proof{
		Addon: Name, Container: c.template.ContainerName, Expect: object.JSON(expect),
		ByProxy: listenerOf(values.Text(metricsAddress)).specific(),
	})
	if c.changesMode() {
		roll.AtOnce, roll.OldRules = 1, c.rulesOfOtherModes(expect.mode())
	}
	return roll
}
