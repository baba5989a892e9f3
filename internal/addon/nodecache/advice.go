package nodecache

import (
	"cmp"
	"slices"

	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/owner/distro"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// advise adds what an operator should know before the Corefile becomes text.
func (c *change) advise(text string) error {
	after, err := c.expand(text)
	if err != nil {
		return err
	}
	before := c.stored.Check(config.Context{})
	for _, issue := range after.Check(config.Context{}) {
		known := slices.ContainsFunc(before, func(old config.CorefileIssue) bool { return old.ID == issue.ID && old.Subject == issue.Subject })
		if issue.LosesNames && !known && len(c.Holds) > 0 {
			c.stage.Refuse("in the cache's Corefile, %s; declare that under coreDNS too, and take it out of %s", issue.Message, c.Location())
		}
	}
	if slices.ContainsFunc(c.Changes, func(change setting.Change) bool {
		_, held := setting.Find(c.Holds, change.Name)
		return held && zoneOf(change.Name) == "."
	}) {
		c.stage.Warn("the cache will ask CoreDNS for every outside name, which adds to CoreDNS's load")
	}
	// A cache that holds the DNS Service's address gives it back to kube-proxy's rules as it ends.
	if _, ofServices := c.addresses(); c.stage.Restarts != nil && !c.cluster.Empty() && (len(ofServices) == 0 || c.keepsRules()) {
		c.stage.Needs = append(c.stage.Needs, plan.Need{Flag: risk.Outage, Brief: true, Why: "a node's pods get no DNS while its cache restarts, usually for a few seconds"})
	}
	if len(c.Holds) > 0 {
		var zones []string
		for _, hold := range c.Holds {
			zones = append(zones, zoneOf(hold.Name))
		}
		c.stage.Lasts = &plan.Lifetime{EndedBy: c.owner.Reverts, MakeItLast: new(c.hint(zones, ""))}
	}
	return nil
}

func (n *Cache) keepsRules() bool {
	return slices.ContainsFunc(slices.Concat(n.template.Container().Command, n.template.Container().Args), func(word string) bool {
		return slices.Contains([]string{"-skipteardown", "--skipteardown", "-skipteardown=true", "--skipteardown=true"}, word)
	})
}

// hint says how the cache's owner is told to pass zones on. corefile is the file as it should be, or "".
func (c *change) hint(zones []string, corefile string) plan.Hint {
	settings := distro.CacheSettings{Zones: zones, Targets: []string{toCoreDNS}}
	if c.knowsCoreDNS() {
		_, settings.Targets = c.clusterBlock()
	}
	if hint, has := c.cluster.Distribution.CacheSetting(settings); has && c.owner.Source == "" {
		return hint
	}
	if corefile == "" {
		return plan.Hint{Where: "apply again afterwards"}
	}
	return plan.Hint{Where: "in " + cmp.Or(c.owner.Source, "the manifest that "+Title+" is installed from") + ", as its Corefile", Text: redact.Corefile(corefile)}
}

// listNative lists the settings that kubetend cannot write. Each is unmet, or it would not have been derived.
func (c *change) listNative() {
	if len(c.Native) == 0 {
		return
	}
	why, editor := c.obstacle, config.NewEditor(c.text())
	if c.Unread != "" {
		editor = config.NewEditor("")
	}
	var zones []string
	for _, want := range c.Native {
		stored, _ := c.Read(want.Name) // what cannot be read is not met
		c.stage.Settings = append(c.stage.Settings, plan.Setting{Path: want.Name, Route: plan.Native, Before: stored.Value, After: want.Value, Unknown: c.Unread != "", Changes: true})
		why, zones = cmp.Or(why, c.unwritable[want.Name]), append(zones, zoneOf(want.Name))
		_ = editor.Set(inFile(want.Name), want.Value) // the hint does without what cannot be written
	}
	text, _ := editor.Text() // likewise
	c.stage.Native = new(c.hint(zones, text))
	c.stage.Native.Why = "pods get these names only if the cache asks CoreDNS for them, but " + why
}
