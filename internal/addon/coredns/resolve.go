package coredns

import (
	"fmt"

	"github.com/miekg/dns"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/routing"
	"github.com/kubetend/kubetend/internal/addon/nodecache"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// resolve follows a query through the stored files: first the node's cache, if there is one, and then CoreDNS.
func resolve(c addon.Cluster, name string) (addon.Resolution, error) {
	q := routing.QueryFor(name)
	resolution := addon.Resolution{Name: q.Name, Type: dns.TypeToString[q.Type]}
	d, err := open(c)
	if err != nil {
		return resolution, err
	}
	if d.before == nil {
		return resolution, fmt.Errorf("there is no Corefile to follow: %s; kubetend doctor shows what pods get", d.layout.why)
	}
	if cache := nodecache.Find(c); cache != nil && cache.Unread != "" {
		resolution.Notes = append(resolution.Notes, nodecache.Title+" comes first, but "+cache.Unread)
	} else if cache != nil {
		trace := cache.Trace(q)
		resolution.Servers = append(resolution.Servers, resolverOf(nodecache.Title, cache.Location(), trace))
		if !cache.ReachesCoreDNS(trace) {
			resolution.Notes = append(resolution.Notes, "pods that use the cache never ask CoreDNS for this name")
			return resolution, nil
		}
		q = trace.End().Query
	}
	resolution.Servers = append(resolution.Servers, resolverOf(Name, d.layout.location(), d.before.Routes().Trace(q)))
	if !d.before.RoutesKnown() {
		resolution.Notes = append(resolution.Notes, "CoreDNS takes blocks or directives from its environment, and those are left out")
	}
	if len(d.staleNodes()) > 0 {
		resolution.Notes = append(resolution.Notes, "this follows the stored Corefile, and some pods are not known to run it")
	}
	return resolution, nil
}

func resolverOf(name, location string, trace routing.Trace) addon.Resolver {
	resolver := addon.Resolver{Name: name, Location: location}
	for _, hop := range trace {
		resolver.Hops = append(resolver.Hops, addon.Hop{
			File: hop.File, Line: hop.Line, Plugin: hop.Plugin, Effect: string(hop.Effect), Detail: redact.Message(hop.Detail), To: hop.To,
		})
	}
	return resolver
}
