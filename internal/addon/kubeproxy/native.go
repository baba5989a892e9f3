package kubeproxy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/addon/monitoring/names"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/distro"
	"github.com/kubetend/kubetend/internal/plan"
)

// listNative lists the settings that only their owner can change. Such a setting counts as met only when every
// process reports the declared value.
func (c *change) listNative() {
	unmet := false
	for _, want := range c.Native {
		check := c.check(want, true)
		listed := plan.Setting{Path: want.Name, Route: plan.Native, Before: check.Stored, After: want.Value, Unknown: check.StoredUnknown}
		listed.Changes = check.Verdict != addon.Matches || len(check.Running) == 0 && !workload.Is(want.Name) && want.Name != configSource
		c.stage.Settings = append(c.stage.Settings, listed)
		unmet = unmet || listed.Changes
	}
	if !unmet {
		return
	}
	hint := c.hint(declaredConfig(c.Native))
	if c.owner.Source != "" {
		hint.Where = "in " + c.owner.Source
	}
	hint.Text += workload.HintFor(c.Native)
	switch c.layout.shape {
	case configFile, flagsOnly:
		hint.Why = c.owner.Name + " owns it, and reverts an edit " + cmp.Or(c.owner.Reverts, "or takes none")
	case replaced, absent:
		hint.Why, hint.Where = c.layout.why, "in the configuration of whatever serves Services here"
	default:
		hint.Why = c.layout.why
	}
	c.stage.Native = &hint
	if opened := listenerOf(declaredConfig(c.Native).Text(metricsAddress)); opened.port != 0 && !opened.loopback() && c.layout.shape != replaced && c.layout.shape != absent {
		c.stage.Note("to scrape the metrics without the owner, run %s", names.Offer)
	}
}

// hint explains how to set config in the tool that installs kube-proxy.
func (d *draft) hint(config schema.Config) plan.Hint {
	var unset []string
	for _, path := range slices.Sorted(maps.Keys(config)) {
		if config[path] == nil {
			unset = append(unset, path)
			delete(config, path)
		}
	}
	settings := distro.ProxySettings{Config: config.JSON(), Fields: config, Flags: map[string]string{}, FromFile: d.layout.shape == configFile}
	if d.template.PodTemplateSpec != nil && d.layout.shape != flagsOnly {
		if line, err := lineOf(d.template); err == nil {
			_, settings.FromFile = line.Get("config")
		}
	}
	mode, gates := cmp.Or(config.Text("mode"), d.before.mode()), map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(config)) {
		name, ok := schema.FlagFor(path, mode, d.minor())
		switch value, err := schema.FlagValue(path, config[path]); {
		case !ok || err != nil:
			settings.Unflagged = append(settings.Unflagged, path)
		case name == gatesFlag:
			gates[strings.TrimPrefix(path, "featureGates.")] = value
			settings.Flags[name] = joinGates(gates)
		default:
			settings.Flags[name] = value
		}
	}
	settings.Mode, settings.Tag = mode, d.target
	hint := d.cluster.Distribution.ProxySetting(settings)
	if d.owner.Source != "" || d.owner.Route == plan.Overlay && d.route == plan.Native {
		hint = distro.Distribution{}.ProxySetting(settings)
		hint.Where = cmp.Or(d.owner.Source, "in the file that "+d.owner.Name+" applies, on every control-plane node")
	}
	if len(config) > 0 && hint.Text == "" {
		hint.Text = object.YAML(settings.Config)
	}
	if len(unset) > 0 {
		hint.Text += "# remove: " + strings.Join(unset, ", ") + "\n"
	}
	return hint
}
