package coredns

import (
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/coredns/routing"
	"github.com/kubetend/kubetend/internal/addon/nodecache"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// Served lists the names and zones that a declaration has CoreDNS treat in a way of its own.
func Served(c addon.Cluster, spec v1alpha1.Spec) (all []routing.Destination, err error) {
	d, _ := open(c) // CoreDNS's own part of the plan reports a Corefile that cannot be read
	stored := d.before
	if stored == nil {
		if stored, err = config.Expand(config.Files{Main: "Corefile", Content: map[string]string{"Corefile": ". {\n}\n"}}); err != nil {
			return nil, err
		}
	}
	settings, err := d.settings(spec.CoreDNS)
	for _, s := range settings {
		if routes := stored.RoutesOf(s); routes != nil {
			all = append(all, routes.Served()...)
		}
	}
	return all, err
}

// findBypassed reports the names that a node's cache keeps from CoreDNS.
func (d *draft) findBypassed(report *addon.Report) {
	cache := nodecache.Find(d.cluster)
	if cache == nil {
		return
	}
	if names := cache.Bypasses(d.before.Routes().Served()); len(names) > 0 {
		report.Find("node-cache-bypasses", addon.Warning,
			nodecache.Title+" never asks CoreDNS for "+wording.Some(names)+", so what the Corefile says of them does not reach pods",
			"declare them under coreDNS, and apply changes the cache too")
	}
}

// refuseLoopThroughCache refuses a new forward to the node's cache, which asks CoreDNS in turn.
func (c *change) refuseLoopThroughCache() {
	cache := nodecache.Find(c.cluster)
	if cache == nil || c.before == nil || c.after == nil {
		return
	}
	old := cache.ForwardedTo(c.before.Routes().Served())
	for _, zone := range cache.ForwardedTo(c.after.Routes().Served()) {
		if !slices.Contains(old, zone) {
			c.stage.Refuse("the zone %s would be forwarded to %s, which sends names back to CoreDNS, where they loop; forward to the servers behind it", zone, nodecache.Title)
		}
	}
}
