package traffic

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/miekg/dns"
	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/probe"
)

// newNames is how many uncached names a check queries. One is not enough, because CoreDNS picks an upstream at random
// for each query.
const newNames = 8

// otherTopLevel is a reserved top-level domain. Querying it tests forwarding for domains other than that of the
// outside name.
const otherTopLevel = "invalid"

// clusterDomain finds the cluster domain by asking a probe for its own fully qualified name. The answer is what the
// kubelet tells pods, so it does not depend on any Corefile.
func clusterDomain(ctx context.Context, tunnel *probe.Tunnel, p *pod) (string, error) {
	reply, err := tunnel.Query(ctx, p.hostsPort(), reverseName(p.object.Status.PodIP), dns.TypePTR, queryTimeout)
	if err != nil {
		return "", err
	}
	for _, record := range reply.Answer {
		if domain, ok := strings.CutPrefix(dns.Field(record, 1), hostname+"."+subdomain+"."+p.object.Namespace+".svc."); ok && domain != "" {
			return strings.TrimSuffix(domain, "."), nil
		}
	}
	return "cluster.local", nil
}

func reverseName(ip string) string {
	name, _ := dns.ReverseAddr(ip) // empty for what is no address
	return name
}

func below(name, zone string) bool {
	return name != "" && dns.IsSubDomain(dns.Fqdn(zone), dns.Fqdn(name))
}

// nameChecks builds the checks of one probe for one DNS server.
type nameChecks struct {
	client *kube.Client
	from   *pod
	server string
	checks []*check
}

func (n *nameChecks) add(c check) {
	for _, protocol := range protocols {
		n.addOver(protocol, c)
	}
}

func (n *nameChecks) addOver(protocol Protocol, c check) {
	c.node, c.from, c.route = n.from.node, n.from, route{n.server, protocol}
	n.checks = append(n.checks, &c)
}

// all adds a check for every question, and returns the checks.
func (n *nameChecks) all(q Questions) []*check {
	n.services(q.Services)
	n.searchPath(q.Services)
	n.outside(q.Outside)
	for _, host := range q.Hosts {
		n.add(check{path: PathDeclared, subject: host.subject(), judge: resolvesTo(host.Name, host.IP), passes: Expected})
	}
	for _, alias := range q.Aliases {
		n.add(check{path: PathDeclared, subject: alias.subject(), judge: resolvesLike(alias.Name, alias.Target), passes: Expected, outside: true, forwarded: q.forwardedFor(alias.Name)})
	}
	for _, zone := range q.Zones {
		if zone.Name != "." {
			n.add(check{path: PathDeclared, subject: zone.Setting, judge: answersZone(zone.Name), passes: Answered, outside: true, forwarded: zone.Name})
		}
	}
	return n.resolve(q)
}

func (h Host) subject() string { return h.Name + " at " + h.IP }

func (a Alias) subject() string { return a.Name + " as " + a.Target }

func (n *nameChecks) resolve(q Questions) []*check {
	for _, name := range q.Resolve {
		n.add(check{path: PathDeclared, subject: name, judge: resolves(name), passes: Expected, outside: true, forwarded: q.forwardedFor(name)})
	}
	return n.checks
}

// forwardedFor returns the name that CoreDNS forwards when it is asked for name. It is empty for a declared host.
func (q Questions) forwardedFor(name string) string {
	is := func(other string) bool { return dns.CanonicalName(other) == dns.CanonicalName(name) }
	if i := slices.IndexFunc(q.Aliases, func(a Alias) bool { return is(a.Name) }); i >= 0 {
		name = q.Aliases[i].Target
	}
	if slices.ContainsFunc(q.Hosts, func(h Host) bool { return is(h.Name) }) {
		return ""
	}
	return name
}

func (n *nameChecks) services(services []Service) []*check {
	first := slices.IndexFunc(services, func(s Service) bool { return s.IP != "" && !s.headless() })
	for i, s := range services {
		name := s.prefix() + n.from.domain
		c := check{path: PathClusterDNS, subject: name, passes: Expected, outdated: func(ctx context.Context) bool { return s.outdated(ctx, n.client) }}
		switch {
		case s.headless():
			c.judge, c.quiet = resolves(name), true
		case s.IP == "":
			c.path, c.judge, c.quiet, c.outside, c.forwarded = PathOutside, resolves(name), true, true, s.External
		default:
			c.judge, c.essential = resolvesTo(name, s.IP), i == first
		}
		n.add(c)
		if s.headless() || s.IP == "" {
			continue
		}
		// Some clusters have never served reverse names or SRV records.
		c.subject, c.judge, c.essential, c.quiet = "the reverse of "+s.IP, pointsTo(reverseName(s.IP), dns.TypePTR, name), false, true
		n.add(c)
		if i == first && s.Port != "" {
			c.subject, c.judge = s.Port+"."+name, pointsTo(s.Port+"."+name, dns.TypeSRV, name)
			n.add(c)
		}
	}
	return n.checks
}

// searchPath adds the extra queries that a pod's resolver makes: names from its search path, and the other address
// family. Some resolvers give up if a search-path query fails, or if one address family gets NXDOMAIN.
func (n *nameChecks) searchPath(services []Service) {
	first := slices.IndexFunc(services, func(s Service) bool { return s.IP != "" && !s.headless() })
	if first < 0 {
		return
	}
	s := services[first]
	name, zone, otherFamily := s.prefix()+n.from.domain, s.Namespace+".svc."+n.from.domain, dns.TypeAAAA
	if net.ParseIP(s.IP).To4() == nil {
		otherFamily = dns.TypeA
	}
	n.add(check{path: PathClusterDNS, subject: dns.TypeToString[otherFamily] + " of " + name, judge: exists(name, otherFamily), passes: Expected, quiet: true})
	n.add(check{path: PathClusterDNS, subject: "new names below " + zone, judge: answersNewNames(zone), passes: Answered, quiet: true, outside: true})
}

func (n *nameChecks) outside(name string) {
	if name == "" {
		return
	}
	// TCP is left to the new names, since a cache may answer this one for an upstream that lacks TCP.
	n.addOver(UDP, check{path: PathOutside, subject: name, judge: answers(name, dns.TypeA), passes: Answered, outside: true})
	n.add(check{path: PathOutside, subject: "new names below " + name, judge: answersNewNames(name), passes: Answered, outside: true})
	n.add(check{path: PathOutside, subject: "new names below " + otherTopLevel, judge: answersNewNames(otherTopLevel), passes: Answered, quiet: true, outside: true})
}

type judge = func(asker) (Grade, string, error)

// resolvesTo requires that address is among the name's addresses.
func resolvesTo(name, address string) judge {
	want, kind := net.ParseIP(address), dns.TypeAAAA
	if want.To4() != nil {
		kind = dns.TypeA
	}
	return func(ask asker) (Grade, string, error) {
		reply, err := ask(name, kind)
		if err != nil {
			return Nothing, "", err
		}
		if slices.ContainsFunc(reply.Answer, func(record dns.RR) bool { return want.Equal(net.ParseIP(dns.Field(record, 1))) }) {
			return Expected, "", nil
		}
		return Nothing, describe(reply, name) + ", which should be " + address, nil
	}
}

// pointsTo requires a record whose last field is target.
func pointsTo(name string, kind uint16, target string) judge {
	return func(ask asker) (Grade, string, error) {
		reply, err := ask(name, kind)
		if err != nil {
			return Nothing, "", err
		}
		if slices.ContainsFunc(reply.Answer, func(record dns.RR) bool {
			return strings.EqualFold(dns.Field(record, dns.NumField(record)), dns.Fqdn(target))
		}) {
			return Expected, "", nil
		}
		return Nothing, describe(reply, strings.TrimSuffix(name, ".")) + ", which should be " + target, nil
	}
}

// resolves requires that the name has an IPv4 or an IPv6 address.
func resolves(name string) judge {
	return func(ask asker) (Grade, string, error) {
		var reply *dns.Msg
		for _, kind := range []uint16{dns.TypeA, dns.TypeAAAA} {
			var err error
			if reply, err = ask(name, kind); err != nil {
				return Nothing, "", err
			}
			if slices.ContainsFunc(reply.Answer, func(record dns.RR) bool { return record.Header().Rrtype == kind }) {
				return Expected, "", nil
			}
			if reply.Rcode != dns.RcodeSuccess {
				break
			}
		}
		return Nothing, describe(reply, name), nil
	}
}

// resolvesLike requires that a name has an address if target has one. A rewrite may lead to a Service that does not
// exist yet, or be meant to hide a name.
func resolvesLike(name, target string) judge {
	return func(ask asker) (Grade, string, error) {
		grade, _, err := resolves(target)(ask)
		if err != nil && !errors.Is(err, probe.ErrNoReply) && !errors.Is(err, errServerFailure) {
			return Nothing, "", err
		}
		if grade < Expected {
			return Expected, "", nil
		}
		grade, detail, err := resolves(name)(ask)
		return grade, detail + ", though " + target + " resolves", err
	}
}

// exists requires a NOERROR reply, with or without records.
func exists(name string, kind uint16) judge {
	return func(ask asker) (Grade, string, error) {
		reply, err := ask(name, kind)
		if err != nil {
			return Nothing, "", err
		}
		if reply.Rcode != dns.RcodeSuccess {
			return Nothing, describe(reply, "the "+dns.TypeToString[kind]+" record of "+name), nil
		}
		return Expected, "", nil
	}
}

// answers grades the reply by its response code, and by whether it has records.
func answers(name string, kind uint16) judge {
	return func(ask asker) (Grade, string, error) {
		reply, err := ask(name, kind)
		if err != nil {
			return Nothing, "", err
		}
		if gradeOf(reply) == Expected {
			return Expected, "", nil
		}
		return gradeOf(reply), describe(reply, name), nil
	}
}

func newNameBelow(zone string) string { return "kubetend-" + utilrand.String(8) + "." + zone }

// answersNewNames queries random names below zone, which no cache can know. It requires an answer for each, and
// NXDOMAIN counts as one.
func answersNewNames(zone string) judge {
	return func(ask asker) (Grade, string, error) {
		for range newNames {
			reply, err := ask(newNameBelow(zone), dns.TypeA)
			if err != nil {
				return Nothing, "", err
			}
			if gradeOf(reply) < Answered {
				return gradeOf(reply), describe(reply, "a new name below "+zone), nil
			}
		}
		return Expected, "", nil
	}
}

// answersZone asks for a zone's SOA and, as some servers fail that, for a name in it.
func answersZone(zone string) judge {
	return func(ask asker) (Grade, string, error) {
		grade, detail, err := answers(zone, dns.TypeSOA)(ask)
		if grade >= Answered || err != nil && !errors.Is(err, probe.ErrNoReply) && !errors.Is(err, errServerFailure) {
			return grade, detail, err
		}
		other, otherDetail, otherErr := answers(newNameBelow(zone), dns.TypeA)(ask)
		if otherErr == nil && other > grade {
			return min(other, Answered), otherDetail, nil
		}
		return grade, detail, err
	}
}
