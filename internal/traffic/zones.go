package traffic

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/kubetend/kubetend/internal/kube/probe"
)

// maxTargets keeps a probe's Corefile small enough to fit in an annotation.
const maxTargets = 200

// Address returns a forward target as IP:port. It returns "" for a target that is not a plain DNS server, such as a
// tls:// address or a file.
func Address(target string) string {
	target = strings.TrimPrefix(target, "dns://")
	if address, err := netip.ParseAddrPort(target); err == nil {
		return address.String()
	}
	if ip, err := netip.ParseAddr(target); err == nil {
		return netip.AddrPortFrom(ip, 53).String()
	}
	return ""
}

// newTargets lists the servers of the zones that change. Each is queried directly, because CoreDNS fails over between
// servers and would hide a dead one.
func (q Questions) newTargets() (addresses []string) {
	for _, zone := range q.Zones {
		for _, target := range zone.Targets {
			if address := Address(target); zone.Changed && address != "" && !slices.Contains(addresses, address) && len(addresses) < maxTargets {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}

// zoneVerdict is what the rehearsal showed of the zones that change.
type zoneVerdict struct {
	// grades are the grades that the rehearsal pod reached for those zones.
	grades Grades
	// losses are upstreams that give less than the old ones did.
	losses   []Result
	unproven []error
	notes    []string
	// shown is set if at least one zone was seen to resolve, and unshown if at least one was not.
	shown, unshown bool
}

// amend updates the list of working paths: PathDeclared is added if all changed zones resolved, and removed if any
// did not.
func (v zoneVerdict) amend(paths []Path) []Path {
	if v.unshown {
		return without(paths, []Path{PathDeclared})
	}
	if v.shown && !slices.Contains(paths, PathDeclared) {
		return append(paths, PathDeclared)
	}
	return paths
}

// checkZones queries each changed zone through the rehearsal pod, and also directly at the zone's servers. kubetend
// does not know which names a zone has, and a server may fail SOA queries or lack TCP. So CoreDNS is only required to
// answer as well as the servers themselves do.
func (c *Checker) checkZones(ctx context.Context, client *pod, rehearsal string) (zoneVerdict, error) {
	q, verdict := c.plan.Questions, zoneVerdict{grades: Grades{}}
	zones := slices.DeleteFunc(slices.Clone(q.Zones), func(z Zone) bool { return !z.Changed || z.Name == "." && q.Outside == "" })
	if len(zones) == 0 {
		return verdict, nil
	}
	var checks []*check
	spans := make([][2]int, len(zones))
	for i, zone := range zones {
		question := check{path: PathDeclared, subject: zone.Setting, judge: answersZone(zone.Name), passes: Answered, outside: true, forwarded: zone.Name}
		if zone.Name == "." {
			question.path, question.subject, question.forwarded, question.judge = PathOutside, q.Outside, q.Outside, answers(q.Outside, dns.TypeA)
		}
		spans[i][0] = len(checks)
		for _, server := range append([]string{rehearsal}, zone.Targets...) {
			if n := (&nameChecks{from: client, server: Address(server)}); slices.Contains(client.routes, route{n.server, UDP}) {
				n.add(question)
				checks = append(checks, n.checks...)
			}
		}
		spans[i][1] = len(checks)
	}
	before := c.wanted(atPods)
	results := measure(ctx, c.client, checks, triesBefore, func(r Result) Grade {
		if r.Protocol == TCP {
			return Nothing
		}
		return Answered
	})
	tunnel := probe.NewTunnel(c.client, client.object)
	defer tunnel.Close()
	seen, err := probe.Forwardings(ctx, tunnel.Get, client.metricsPort())
	if err != nil {
		return verdict, inconclusive("the probe's metrics cannot be read: %w", err)
	}
	for i, zone := range zones {
		verdict.judge(zone, results[spans[i][0]:spans[i][1]], seen, before)
	}
	return verdict, firstUnknown(results)
}

// judge adds one zone's outcome to the verdict. results come in pairs of UDP and TCP: first CoreDNS's, then each
// server's.
func (v *zoneVerdict) judge(zone Zone, results []Result, seen map[string]probe.Forwarding, before func(Result) Grade) {
	overUDP, overTCP, servers := results[0], results[1], results[2:]
	unprovenBefore := len(v.unproven)
	noteUnproven := func(format string, args ...any) {
		v.unproven = append(v.unproven, inconclusive("%s: %s", zone.Setting, fmt.Sprintf(format, args...)))
	}
	// lowest is the worst grade among the zone's servers. If none can be queried directly, CoreDNS must at least
	// answer.
	lowest := Expected
	if len(servers) == 0 {
		lowest = Answered
	}
	for pair := range slices.Chunk(servers, 2) {
		best, address := pair[0], pair[0].check.route.to
		if best.grade == Nothing {
			best.grade = pair[1].grade // the zone may have force_tcp
		}
		lowest = min(lowest, best.grade)
		if zone.Name == "." && best.grade < before(best) {
			best.Detail = "upstream " + address + " gives " + best.Detail
			v.losses = append(v.losses, best)
		}
		switch {
		case seen[address].Replies == 0:
			noteUnproven("target %s does not answer", address)
		case best.grade == Refused:
			noteUnproven("target %s refuses: %s", address, best.Detail)
		}
	}
	switch {
	case len(v.unproven) > unprovenBefore:
	case overUDP.grade < lowest && len(servers) == 0:
		noteUnproven("its target does not answer through CoreDNS: %s", overUDP.Detail)
	case overUDP.grade < lowest:
		noteUnproven("its target answers, but CoreDNS gives %s; does another block or plugin take the name first?", overUDP.Detail)
	case overUDP.Outcome != Passed:
		v.notes = append(v.notes, zone.Setting+": its target replies, with SERVFAIL for the names tried; to have a real name checked, list it in rollout.resolve")
	case overTCP.Outcome != Passed:
		v.notes = append(v.notes, zone.Setting+" is answered over UDP alone, so an answer that is too large for that fails")
	}
	if zone.Name != "." {
		works := overUDP.Outcome == Passed && len(v.unproven) == unprovenBefore
		v.shown, v.unshown = v.shown || works, v.unshown || !works
		// CoreDNS may pick any of the servers later, so later checks require no more than the worst of them gives.
		v.grades[overUDP.id()], v.grades[overTCP.id()] = min(overUDP.grade, lowest), min(overTCP.grade, lowest)
		for pair := range slices.Chunk(servers, 2) {
			v.grades[overTCP.id()] = min(v.grades[overTCP.id()], pair[1].grade)
		}
	}
}
