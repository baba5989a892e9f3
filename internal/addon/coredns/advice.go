package coredns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/distro"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/redact"
	"github.com/kubetend/kubetend/internal/traffic"
)

// isRootForward reports whether a setting includes the directive that answers for every name outside the cluster.
func isRootForward(name string) bool {
	return name == "plugins[forward]" || name == "plugins[forward .]"
}

func (c *change) changed(name string) bool { return c.changes[name] }

func (c *change) warn(format string, args ...any) {
	c.stage.Warnings = append(c.stage.Warnings, fmt.Sprintf(format, args...))
}

// advise adds what an operator should know before the change.
func (c *change) advise() {
	if want := c.Spec.CoreDNS; want != nil && want.Autoscale != nil {
		replicas := replicasFor(*want.Autoscale, c.cluster.Nodes)
		note := fmt.Sprintf("no DNS autoscaler runs here, so apply itself sets %d replicas; the controller keeps them current (kubetend install)", replicas)
		if c.layout.autoscaler != "" {
			note = fmt.Sprintf("the cluster's own DNS autoscaler follows this rule, which now gives %d replicas", replicas)
		}
		c.stage.Notes = append(c.stage.Notes, note)
	}
	c.adviseOnPlugins()
	for _, block := range c.assumed {
		c.warn("a plugin is declared for the block %s, which the cluster's Corefile must have already", block)
	}
	if !c.stage.HasSteps() {
		for _, hold := range c.Holds {
			if c.failedBefore(hold.Name) {
				c.warn("%s is in place, but gets no proper answer now; see kubetend verify", hold.Name)
			}
		}
		return
	}
	c.adviseOnFaults()
	if c.stage.Restarts != nil {
		c.adviseOnRestart()
	}
	for _, changed := range c.Changes {
		k := config.ParseName(changed.Name)
		if k.Kind == config.KindZone && changed.After == nil && changed.Before.Value != nil && c.editor(c.placeOf(changed.Name)).OnlyHelpers(k.Server) {
			c.stage.Need(risk.Outage, "the block for "+k.Server+" stays, since it holds others' lines, and without its forward it fails every query; "+
				"take those lines out first, or apply the zone with state: Absent, which removes the whole block")
		}
	}
	c.stage.Lasts = c.lifetime()
}

func (c *change) adviseOnPlugins() {
	for _, hold := range c.Holds {
		if hold.Applied == nil && c.after.FileWith(hold.Name) != "" {
			c.stage.Refusals = append(c.stage.Refusals, hold.Name+" is declared Absent, but "+c.after.FileWith(hold.Name)+" brings it in; remove it there")
		}
		if isRootForward(hold.Name) && hold.Applied == nil && c.changed(hold.Name) {
			c.adviseOnNoForward()
		}
		if dropped := config.DroppedOptions(hold.Name, hold.Original.Value, hold.Applied); len(dropped) > 0 && c.changed(hold.Name) {
			c.warn("%s is set as a whole, so it loses %s; to keep that, list it too", hold.Name, strings.Join(dropped, ", "))
		}
	}
	checked := map[place]bool{}
	for _, s := range c.inFile {
		if config.ParseName(s.Name).Line == "" || checked[c.placeOf(s.Name)] {
			continue
		}
		checked[c.placeOf(s.Name)] = true
		if err := c.editor(c.placeOf(s.Name)).CheckOrder(); err != nil {
			c.stage.Refusals = append(c.stage.Refusals, err.Error())
		}
	}
}

// adviseOnNoForward requires --allow-outage for removing the root forward, unless outside names already fail. In that
// case the path is not marked as closed, so the traffic checks still catch any outside name that stops resolving.
func (c *change) adviseOnNoForward() {
	const why = "without forward, no name outside the cluster resolves"
	readings := c.cluster.Readings[Name]
	if c.cluster.Empty() || len(readings) > 0 && !slices.ContainsFunc(readings, func(r snapshot.Reading) bool { return r.Values[noUpstreamKey] == nil }) {
		c.warn(why)
		return
	}
	c.stage.Needs = append(c.stage.Needs, plan.Need{Flag: risk.Outage, Why: why})
	c.stage.Closes = append(c.stage.Closes, traffic.Closure{Path: traffic.PathOutside})
}

// adviseOnFaults refuses a change that introduces a fatal issue, or that loses names. A fatal issue that was already
// there refuses it only if pods restart and might then fail to start.
func (c *change) adviseOnFaults() {
	c.refuseLoopThroughCache()
	old := map[[2]string]bool{}
	for _, issue := range c.issuesOf(c.before, c.layout.template) {
		old[[2]string{issue.ID, issue.Subject}] = true
	}
	for _, issue := range c.issuesOf(c.after, c.template) {
		known := old[[2]string{issue.ID, issue.Subject}]
		switch {
		case c.cluster.Stock && known: // a fault of the baseline under an older CoreDNS, not of the declaration
		// Whoever removes the plugin by name may have a cluster without that probe, such as an older one of EKS.
		case c.cluster.Stock && issue.ID == config.UnansweredProbe && c.Spec.CoreDNS.Corefile == "":
			c.warn("with kubeadm's probes, %s; %s", issue.Message, issue.Fix)
		case issue.Fatal && (!known || c.stage.Restarts != nil && !c.provenToStart()), issue.LosesNames && !known && !c.onlyGivesBack():
			c.stage.Refuse("%s; %s", issue.Message, issue.Fix)
			if path := config.PathOf(c.Spec.CoreDNS, issue); path != "" && !known {
				c.stage.Blame(field + "." + path)
			}
		case !known || issue.Fatal || issue.LosesNames:
			c.warn("%s; %s", issue.Message, issue.Fix)
		}
	}
}

// onlyGivesBack reports whether every setting that changes returns to what it was before kubetend. That must stay
// possible where the file lost names even then.
func (c *change) onlyGivesBack() bool {
	held := setting.ByName(c.Holds)
	return !slices.ContainsFunc(c.Changes, func(change setting.Change) bool { return held[change.Name].Name != "" })
}

// provenToStart reports whether a pod is working with the stored files, which shows that they load despite what the
// checks found.
func (c *change) provenToStart() bool {
	return slices.ContainsFunc(c.cluster.Readings[Name], func(r snapshot.Reading) bool { return r.Values != nil && c.runsStored(r) == addon.Matches })
}

func (c *change) adviseOnRestart() {
	if restarts := c.stage.Restarts; c.budget != nil && restarts.AtOnce > spared(c.budget, restarts.Pods) {
		c.warn("%d of %d pods may be out at once, which is more than disruption budget %s allows; a rollout does not ask it", restarts.AtOnce, restarts.Pods, c.budget.Name)
	}
	// Fargate makes a node for each new pod.
	if len(c.cluster.Nodes) > 0 && len(c.template.Fits(c.cluster.Nodes)) == 0 && !slices.ContainsFunc(c.cluster.Nodes, object.OnFargate) {
		c.warn("no present node fits the pods' selector, affinity and tolerations; unless one appears, the change is undone after %s", c.Timeout().Duration)
	}
}

func (c *change) hint(text string) plan.Hint {
	text = redact.Corefile(text)
	settings := distro.DNSSettings{Spec: cmp.Or(c.Spec.CoreDNS, &v1alpha1.CoreDNS{}), Corefile: text, ChartValues: serverValues(text)}
	switch c.layout.shape {
	case kubeDNS:
		return distro.KubeDNSSetting(settings)
	case corefile, operated:
		return c.cluster.Distribution.DNSSetting(settings)
	}
	// The rest of the Corefile is unknown here, so an owner's setting that replaces the whole file would break DNS.
	return plan.Hint{Where: "beside what the Corefile has, wherever the cluster's DNS is installed from", Text: text}
}

// listNative lists the settings that only their owner can change. Such a setting counts as met only when every pod
// shows it.
func (c *change) listNative() {
	if len(c.Native) == 0 {
		return
	}
	editor := config.NewEditor(c.text(c.layout.source))
	editor.Order(c.inFile)
	for _, want := range c.Native {
		check, _ := c.check(want) // a setting that cannot be read is not met
		c.stage.Settings = append(c.stage.Settings, plan.Setting{
			Path: want.Name, Route: plan.Native, Before: check.Stored, After: want.Value, Unknown: check.StoredUnknown, Changes: check.Verdict != addon.Matches,
		})
		if inFile(want.Name) {
			_ = editor.Set(want.Name, want.Value) // the hint does without what cannot be written
		}
	}
	text, _ := editor.Text() // likewise
	if !slices.ContainsFunc(c.Native, func(want setting.Declared) bool { return inFile(want.Name) }) {
		text = ""
	}
	hint, owner := c.hint(text), c.fileOwner
	if c.owner.Route == plan.Native || text == "" {
		owner = c.owner
	}
	if owner.Source != "" && c.cluster.Distribution.Name != "RKE2" {
		hint = plan.Hint{Where: "in " + owner.Source, Text: redact.Corefile(text)}
		if c.layout.deployment.Annotations["meta.helm.sh/release-name"] != "" {
			hint.Text = serverValues(hint.Text)
		}
	}
	hint.Text += workload.HintFor(c.Native)
	hint.Why = c.layout.why
	if c.layout.shape == corefile {
		hint.Why = owner.Name + " owns it, and reverts an edit " + cmp.Or(owner.Reverts, "or takes none")
	}
	c.stage.Native = &hint
}
