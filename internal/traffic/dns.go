package traffic

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/program/task"
	"github.com/kubetend/kubetend/internal/text/wording"
)

const (
	// atPods is the key in Plan.Before for the results of querying the CoreDNS pods directly. It is not a valid node
	// name.
	atPods = "(pods)"
	// maxServers is how many of the pods are asked at their own addresses before a change.
	maxServers = 2
)

// unchanged leaves out the zones and hosts that the change affects. If they were queried before they exist, a cache
// would remember the negative answer.
func (q Questions) unchanged() Questions {
	q.Hosts = slices.DeleteFunc(slices.Clone(q.Hosts), func(h Host) bool { return h.Changed })
	q.Zones = slices.DeleteFunc(slices.Clone(q.Zones), func(z Zone) bool { return z.Changed })
	q.Aliases = slices.DeleteFunc(slices.Clone(q.Aliases), func(a Alias) bool { return a.Changed })
	return q
}

func (p *Plan) needsFront(node Node) bool { return node.Unasked && p.Questions.Front != nil }

// startClients starts a probe on each node of the sample. It fails if none starts.
func (l *launcher) startClients(ctx context.Context, p *Plan, routes func(Node) []route) (clients []*pod, gaps []error, err error) {
	type started struct {
		pod *pod
		err error
	}
	for _, s := range task.Map(p.Nodes, maxTunnels, func(node Node) (s started) {
		s.pod, s.err = l.start(ctx, p, role{node: node.Name, routes: routes(node)})
		if s.pod != nil {
			s.pod.sample = node.Name
		}
		return s
	}) {
		if s.err == nil {
			clients = append(clients, s.pod)
		} else {
			l.stop(ctx, s.pod)
			gaps = append(gaps, s.err)
		}
	}
	if len(clients) == 0 {
		return nil, nil, gaps[0]
	}
	return clients, gaps, nil
}

func (c *Checker) measureNames(ctx context.Context) (b *baseline, err error) {
	q, b := c.plan.Questions.unchanged(), &baseline{results: map[string][]Result{}}
	listing := task.Go(func() ([]Service, error) { return sampleServices(ctx, c.client, c.plan.Questions) })
	addresses := []string{resolvConf}
	for _, server := range q.Servers[:min(len(q.Servers), maxServers)] {
		addresses = append(addresses, server.Address)
	}
	routes, front := both(addresses...), ""
	if slices.ContainsFunc(c.plan.Nodes, c.plan.needsFront) {
		service, err := c.createService(ctx, *q.Front)
		if err != nil {
			return nil, err
		}
		defer func() { _ = c.deleteService(ctx, service) }() // RemoveProbes tries again, and reports it
		front = net.JoinHostPort(service.Spec.ClusterIP, strconv.Itoa(int(service.Spec.Ports[0].Port)))
		routes = append(routes, route{front, UDP})
	}
	if b.clients, b.gaps, err = c.startClients(ctx, c.plan, func(Node) []route { return routes }); err != nil {
		return nil, err
	}
	if b.services, err = listing.Wait(); err != nil {
		return nil, err
	}
	q.Services = b.services

	var checks []*check
	for _, client := range b.clients {
		checks = append(checks, (&nameChecks{client: c.client, from: client, server: resolvConf}).all(q)...)
	}
	for _, address := range addresses[1:] {
		checks = append(checks, (&nameChecks{client: c.client, from: b.clients[0], server: address}).all(q)...)
	}
	results := measureAsItIs(ctx, c.client, checks)
	b.sort(results)
	for _, client := range b.clients {
		if front != "" && c.ignoresNewService(ctx, client, b.results[client.sample], front) {
			b.stale = append(b.stale, client.node)
		}
	}
	return b, errors.Join(context.Cause(ctx), firstUnknown(results))
}

// sort groups results by node. Results from querying CoreDNS pods directly go under atPods, where only the best
// result of each check is kept.
func (b *baseline) sort(results []Result) {
	places := map[string]int{}
	for _, r := range results {
		i, seen := places[r.id()]
		switch {
		case r.check.route.to == resolvConf:
			b.results[r.check.from.sample] = append(b.results[r.check.from.sample], r)
		case !seen:
			places[r.id()] = len(b.results[atPods])
			b.results[atPods] = append(b.results[atPods], r)
		case r.grade > b.results[atPods][i].grade:
			b.results[atPods][i] = r
		}
	}
}

// ignoresNewService reports whether a node's Service rules are stale: it reaches CoreDNS through the existing DNS
// Service, but not through front, a new Service that selects the same pods.
func (c *Checker) ignoresNewService(ctx context.Context, client *pod, results []Result, front string) bool {
	i := slices.IndexFunc(results, func(r Result) bool { return r.check.essential && r.Outcome == Passed })
	if i < 0 || !slices.ContainsFunc(c.plan.Nodes, func(node Node) bool { return node.Name == client.sample && node.Unasked }) {
		return false
	}
	same := *results[i].check
	same.route = route{front, UDP}
	return !c.awaitAnswer(ctx, &same, c.plan.patience(c.plan.Lag, patienceAfter))
}

// admitNames stops a DNS change if its effect on clients could not be checked, or if it would leave a node without
// DNS.
func (c *Checker) admitNames(ctx context.Context, b *baseline) error {
	for _, gap := range b.gaps {
		c.noteUnproven(gap)
	}
	c.clients = b.clients
	if c.plan.Exclusive {
		c.clients = nil
		if err := c.end(ctx, b.clients...); err != nil {
			return err
		}
	}
	if len(b.stale) > 0 && !c.plan.AllowsOutage {
		return &Refusal{fmt.Errorf("the Service rules of %s follow no change, so DNS there would end with the old pods; mend what writes them, or %s", wording.Some(b.stale), risk.HowToAcceptOutage(c.plan.BriefOutage))}
	}
	reached := slices.ContainsFunc(b.clients, func(client *pod) bool { return served(b.results[client.sample], PathClusterDNS) })
	if !reached && served(b.results[atPods], PathClusterDNS) && !c.plan.Mended {
		return c.unproven(ctx, errUnreached)
	}
	return nil
}

// Refusal means that the measurement before a change shows that the change would break traffic.
type Refusal struct{ error }

var errUnreached = inconclusive("no query through the DNS Service is answered, so nothing shows that the change reaches clients")

// Rehearse starts a probe next to the rehearsal pod. It returns a function that queries the rehearsal pod directly
// from that probe. Call the function after Ready, and after the rehearsal pod has been proven.
func (c *Checker) Rehearse(rehearsal *corev1.Pod) func(context.Context) ([]Path, error) {
	if c == nil || c.off || c.plan.Kind != Names {
		return func(context.Context) ([]Path, error) { return nil, nil }
	}
	address := net.JoinHostPort(rehearsal.Status.PodIP, strconv.Itoa(c.plan.Questions.Port))
	beside := role{node: rehearsal.Spec.NodeName, routes: both(append([]string{address}, c.plan.Questions.newTargets()...)...)}
	if c.plan.Nodes[0].Name == "" {
		beside.node = ""
	}
	c.beside = task.Go(func() (*pod, error) { return c.start(c.background, c.plan, beside) })
	return func(ctx context.Context) ([]Path, error) {
		client, err := c.beside.Wait()
		var paths []Path
		if err == nil && !c.off {
			paths, err = c.soak(ctx, func() ([]Path, error) { return c.atRehearsal(ctx, client, address) })
		}
		c.stop(ctx, client)
		if err != nil {
			return nil, c.unproven(ctx, err)
		}
		return paths, nil
	}
}

// Rehearsed waits until the probe that Rehearse started is gone. The probe carries CoreDNS's labels, so anti-affinity
// could otherwise keep the new CoreDNS pods off its node.
func (c *Checker) Rehearsed(ctx context.Context) error {
	if c == nil || c.beside == nil {
		return nil
	}
	client, _ := c.beside.Wait() // Rehearse has dealt with a failure
	return c.end(ctx, client)
}

func (c *Checker) atRehearsal(ctx context.Context, client *pod, address string) ([]Path, error) {
	q := c.plan.Questions
	q.Zones = q.unchanged().Zones
	wanted := c.declaredToo(c.wanted(atPods), nil)
	checks, unasked := worthAsking((&nameChecks{client: c.client, from: client, server: address}).all(q), wanted)
	zones := task.Go(func() (zoneVerdict, error) { return c.checkZones(ctx, client, address) })
	results := measure(ctx, c.client, checks, triesAfter, orEssential(wanted))
	verdict, zonesErr := zones.Wait()
	paths, err := c.judge(ctx, append(results, verdict.losses...), c.declaredToo(c.wanted(atPods), verdict.grades))
	var loss *Loss
	switch {
	case errors.As(err, &loss):
		loss.Node = "" // it is the pod that fails, wherever the probe is
		return nil, loss
	case err != nil || zonesErr != nil:
		return nil, errors.Join(err, zonesErr)
	case !served(results, PathClusterDNS):
		return nil, inconclusive("no Service resolves at the pods' own addresses, before the change as after it")
	}
	for _, note := range verdict.notes {
		c.journal.Finding(note)
	}
	for _, gap := range verdict.unproven {
		if !c.allowsUnproven() {
			return nil, gap
		}
		c.journal.Unproven(gap.Error())
	}
	return without(verdict.amend(paths), unasked), c.journal.Record(func() { c.plan.Rehearsed = verdict.grades })
}

// declaredToo extends wanted with what the change declares. Changed hosts, and names to resolve below a changed zone,
// must reach Expected. A changed zone must reach its grade in zoneGrades.
func (c *Checker) declaredToo(wanted func(Result) Grade, zoneGrades Grades) func(Result) Grade {
	q, required := c.plan.Questions, map[string]bool{}
	for _, host := range q.Hosts {
		required[host.subject()] = host.Changed
	}
	for _, alias := range q.Aliases {
		required[alias.subject()] = alias.Changed
	}
	zones := map[string]bool{}
	for _, zone := range q.Zones {
		zones[zone.Setting] = zone.Changed
		for _, name := range q.Resolve {
			required[name] = required[name] || zone.Changed && zone.Name != "." && below(name, zone.Name) && !c.plan.Optional
		}
	}
	return func(r Result) Grade {
		switch {
		case r.Path == PathDeclared && required[r.Subject] && q.mayLackTCP(r, wanted, zoneGrades):
			return Nothing
		case r.Path == PathDeclared && required[r.Subject]:
			return Expected
		case r.Path == PathDeclared && zones[r.Subject]:
			return zoneGrades[r.id()]
		}
		return wanted(r)
	}
}

// mayLackTCP reports whether r asks over TCP for a name to resolve that need not resolve that way: it did not before,
// and either it did over UDP, or the closest changed zone is answered over UDP alone.
func (q Questions) mayLackTCP(r Result, before func(Result) Grade, zoneGrades Grades) bool {
	if r.Protocol != TCP || !slices.Contains(q.Resolve, r.Subject) || before(r) == Expected {
		return false
	}
	var closest Zone
	for _, zone := range q.Zones {
		if zone.Changed && below(r.Subject, zone.Name) && len(zone.Name) > len(closest.Name) {
			closest = zone
		}
	}
	gradeOver := func(protocol Protocol) Grade { return zoneGrades[checkID(PathDeclared, protocol, closest.Setting)] }
	r.Protocol = UDP
	return before(r) == Expected || gradeOver(UDP) > Nothing && gradeOver(TCP) == Nothing
}

// orEssential makes measure retry an essential check even if it failed before the change, because the change may have
// repaired it.
func orEssential(wanted func(Result) Grade) func(Result) Grade {
	return func(r Result) Grade {
		if r.check.essential {
			return Expected
		}
		return wanted(r)
	}
}

// worthAsking drops the forwarded checks that got no answer before the change, since they would only wait for a
// timeout. It also returns their paths, which must not be reported as working.
func worthAsking(checks []*check, wanted func(Result) Grade) (kept []*check, unasked []Path) {
	for _, c := range checks {
		switch {
		case !c.outside || wanted(c.result(Nothing, "", nil)) > Nothing:
			kept = append(kept, c)
		case !c.quiet && c.route.protocol == UDP:
			unasked = append(unasked, c.path)
		}
	}
	return kept, unasked
}

func without(paths, unwanted []Path) []Path {
	return slices.DeleteFunc(paths, func(path Path) bool { return slices.Contains(unwanted, path) })
}

// AfterAll checks the cluster's DNS from every node of the sample or, for the other kinds, the canary once more. It returns the paths that work.
func (c *Checker) AfterAll(ctx context.Context) (paths []Path, err error) {
	switch {
	case c == nil || c.off:
	case c.plan.Kind == Names:
		paths, err = c.namesAfter(ctx)
	default:
		s, _ := c.finish(c.plan.Nodes[0].Name)
		paths, err = c.checkNode(ctx, 0, s, false)
	}
	if err != nil {
		return nil, c.unproven(ctx, err)
	}
	return paths, nil
}

func (c *Checker) namesAfter(ctx context.Context) ([]Path, error) {
	q, wanted := c.plan.Questions, func(node string) func(Result) Grade { return c.declaredToo(c.wanted(node), c.plan.Rehearsed) }
	if c.plan.Cached == CacheLags {
		q, wanted = q.unchanged(), c.wanted
	}
	paths, err := c.throughService(ctx, q, wanted)
	if errors.As(err, new(*Inconclusive)) && c.anyGone(ctx, c.clients...) {
		c.clients = nil
		paths, err = c.throughService(ctx, q, wanted)
	}
	// A node's cache gives a name's old answer until that expires.
	for start := time.Now(); c.plan.Cached == CachePasses && time.Since(start) < c.plan.Timeout; {
		if loss, lost := errors.AsType[*Loss](err); !lost || loss.Path != PathDeclared || kube.Sleep(ctx, soakPause) != nil {
			break
		}
		paths, err = c.throughService(ctx, q, wanted)
	}
	return paths, err
}

func (c *Checker) throughService(ctx context.Context, q Questions, wantedOn func(node string) func(Result) Grade) ([]Path, error) {
	if c.clients == nil {
		clients, gaps, err := c.startClients(ctx, c.plan, func(Node) []route { return both(resolvConf) })
		if err != nil {
			return nil, err
		}
		for _, gap := range gaps {
			c.noteUnproven(gap)
		}
		c.clients = clients
	}
	byNode := map[string]func(Result) Grade{}
	var checks []*check
	var unasked []Path
	for _, client := range c.clients {
		if c.plan.closes(PathClusterDNS, client.node) {
			continue
		}
		byNode[client.node] = wantedOn(client.sample)
		own, dropped := worthAsking((&nameChecks{client: c.client, from: client, server: resolvConf}).all(q), byNode[client.node])
		checks, unasked = append(checks, own...), append(unasked, dropped...)
	}
	if len(checks) == 0 {
		c.noteUnproven(errors.New("every node of the sample was to lose DNS, so none was checked"))
		return nil, nil
	}
	wanted := func(r Result) Grade { return byNode[r.Node](r) }
	results := measure(ctx, c.client, checks, triesAfter, orEssential(wanted))
	results, gaps := c.reachable(results, wanted)
	if len(results) == 0 {
		return nil, gaps[0]
	}
	for _, gap := range gaps {
		c.noteUnproven(gap)
	}
	paths, err := c.judge(ctx, results, wanted)
	return without(paths, unasked), err
}

// reachable drops the results of nodes that say nothing about the change: either their probe cannot be queried, or
// they had no DNS before the change and still have none.
func (c *Checker) reachable(results []Result, wanted func(Result) Grade) (kept []Result, gaps []error) {
	for _, client := range c.clients {
		own := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.check.from != client })
		hadDNS := slices.ContainsFunc(own, func(r Result) bool { return r.check.essential && wanted(r) > Nothing })
		switch err := firstUnknown(own); {
		case len(own) == 0:
		case err != nil:
			gaps = append(gaps, err)
		case !hadDNS && !served(own, PathClusterDNS):
			gaps = append(gaps, inconclusive("no query from %s through the DNS Service is answered; kubetend doctor says why", client.node))
		default:
			kept = append(kept, own...)
		}
	}
	return kept, gaps
}
