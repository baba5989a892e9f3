package planner

import (
	"slices"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/traffic"
)

// cacheState says whether a cache on the nodes stands between pods and the DNS server while that is changed.
func (p *planner) cacheState() traffic.Cached {
	if !slices.ContainsFunc(p.addons.Serving(traffic.Cache), func(a addon.Addon) bool { return !a.Missing(p.Cluster) }) {
		return traffic.NotCached
	}
	lags := func(stage plan.Stage) bool {
		return p.serves(stage) == traffic.Cache && (stage.HasSteps() || stage.Native != nil)
	}
	// A rollback may return to a cache that never passed the names on.
	if p.Revision.Kind == journal.Rollback || slices.ContainsFunc(p.Plan.Stages, lags) {
		return traffic.CacheLags
	}
	return traffic.CachePasses
}

// planCacheChecks has each sampled node's cache asked for what is declared of the DNS server behind it.
func (p *planner) planCacheChecks(cache addon.Addon, stage *plan.Stage, checks *traffic.Plan) {
	r := p.Revision
	q := cache.Workload.Traffic.Questions(p.Cluster.For(cache), *stage, r.After.Holds[cache.Name], r.Changes[cache.Name])
	for _, dns := range p.addons.Serving(traffic.Names) {
		declared := dns.Workload.Traffic.Questions(p.Cluster.For(dns), plan.Stage{}, r.After.Holds[dns.Name], r.Changes[dns.Name])
		q.Outside, q.Hosts, q.Aliases, q.Zones = declared.Outside, declared.Hosts, declared.Aliases, append(q.Zones, declared.Zones...)
	}
	if r.Kind == journal.Rollback {
		q.Hosts, q.Aliases, q.Zones = nil, nil, nil
	}
	for _, earlier := range p.Plan.Stages {
		if p.serves(earlier) == traffic.Names {
			checks.Closes = append(checks.Closes, earlier.Closes...)
		}
	}
	// A forwarding loop through the DNS server shows only once the cache on that server's node has changed too.
	checks.Questions, checks.AtEnd = q, true
}
