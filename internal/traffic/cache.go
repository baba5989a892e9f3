package traffic

import (
	"context"
	"errors"
	"slices"
)

// undeclared leaves out what the declaration has the cluster's DNS answer.
func (q Questions) undeclared() Questions {
	q.Hosts, q.Zones, q.Aliases = nil, nil, nil
	return q
}

// cacheServers returns where a node's cache is asked, by key in Plan.Before. It is asked at its own address too,
// because a new cache takes over the address in resolv.conf only some time after it has started.
func (q Questions) cacheServers(node string) map[string]string {
	servers := map[string]string{node: resolvConf}
	if q.Cache != "" {
		servers[node+" (cache)"] = q.Cache
	}
	return servers
}

func (c *Checker) startCacheClient(ctx context.Context, node string) (*pod, error) {
	addresses := slices.DeleteFunc([]string{resolvConf, c.plan.Questions.Cache, c.plan.Questions.Behind}, func(address string) bool { return address == "" })
	return c.start(ctx, c.plan, role{node: node, routes: both(addresses...)})
}

// measureCache does not keep its probe, which has CoreDNS's labels and could keep a new CoreDNS pod off the node.
func (c *Checker) measureCache(ctx context.Context, node string, services []Service) (b *baseline, err error) {
	client, err := c.startCacheClient(ctx, node)
	if err != nil {
		c.stop(ctx, client)
		return nil, err
	}
	q, b := c.plan.Questions.undeclared(), &baseline{services: services, results: map[string][]Result{}}
	q.Services = services
	for key, server := range q.cacheServers(node) {
		b.results[key] = measureAsItIs(ctx, c.client, (&nameChecks{client: c.client, from: client, server: server}).all(q))
		err = errors.Join(err, firstUnknown(b.results[key]))
	}
	return b, errors.Join(err, context.Cause(ctx), c.end(ctx, client))
}

// checkCache requires of a node's cache what it gave before, and for the declared names what the cluster's DNS gives.
func (c *Checker) checkCache(ctx context.Context, node string, q Questions, soak bool) ([]Path, error) {
	client, err := c.startCacheClient(ctx, node)
	defer c.stop(ctx, client)
	if err != nil {
		return nil, err
	}
	declared, err := c.gradesBehindCache(ctx, client, q)
	if err != nil {
		return nil, err
	}
	run := func() (paths []Path, err error) {
		for key, server := range q.cacheServers(node) {
			wanted := c.wantedOfCache(key, declared)
			checks, unasked := worthAsking((&nameChecks{client: c.client, from: client, server: server}).all(q), wanted)
			if key != node && !slices.ContainsFunc(checks, func(each *check) bool { return each.essential && wanted(each.result(Nothing, "", nil)) > Nothing }) {
				continue // pods could not reach that address before either
			}
			working, err := c.judge(ctx, measure(ctx, c.client, checks, triesAfter, wanted), wanted)
			if err != nil {
				return nil, err
			}
			if key == node {
				paths = without(working, unasked)
			}
		}
		return paths, nil
	}
	if soak {
		return c.soak(ctx, run)
	}
	return run()
}

// gradesBehindCache asks the cluster's DNS itself for the declared names. The result has a grade for each of them.
func (c *Checker) gradesBehindCache(ctx context.Context, client *pod, q Questions) (Grades, error) {
	if len(q.Hosts)+len(q.Zones)+len(q.Aliases) == 0 {
		return nil, nil
	}
	q.Outside, q.Resolve = "", nil
	results := measureAsItIs(ctx, c.client, (&nameChecks{client: c.client, from: client, server: q.Behind}).all(q))
	if !served(results, PathClusterDNS) {
		return nil, inconclusive("the probe on %s gets no answer from CoreDNS at %s, so nothing shows what the cache should answer", client.node, q.Behind)
	}
	grades := Grades{}
	for _, r := range results {
		if r.Path == PathDeclared {
			grades[r.id()] = r.grade
		}
	}
	return grades, firstUnknown(results)
}

func (c *Checker) wantedOfCache(key string, declared Grades) func(Result) Grade {
	before, required := c.wanted(key), c.declaredToo(func(Result) Grade { return Nothing }, declared)
	return func(r Result) Grade {
		grade, isDeclared := declared[r.id()]
		if !isDeclared {
			grade = before(r)
		}
		if declared == nil {
			return grade
		}
		return max(grade, required(r))
	}
}
