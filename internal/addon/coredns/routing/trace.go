package routing

import (
	"net/netip"
	"strings"

	"github.com/miekg/dns"
)

// Query is a question of class IN.
type Query struct {
	Name string
	Type uint16
}

// QueryFor returns what a client asks to resolve a name or, given an address, to find its name.
func QueryFor(name string) Query {
	if address, err := netip.ParseAddr(name); err == nil {
		name, _ = dns.ReverseAddr(address.WithZone("").String()) // the address is valid
	}
	if name = dns.CanonicalName(name); isReverse(name) {
		return Query{name, dns.TypePTR}
	}
	return Query{name, dns.TypeA}
}

// Effect is what happens to a query at one hop.
type Effect string

// The effects.
const (
	// Enters is that of a server block.
	Enters   Effect = "enters"
	Rewrites Effect = "rewrites"
	Caches   Effect = "caches"
	// Passes means that the plugin has no answer, and falls through.
	Passes Effect = "passes"
	// MayAnswer means that it depends on something other than the files, such as the cluster's Services.
	MayAnswer Effect = "mayAnswer"
	Answers   Effect = "answers"
	Forwards  Effect = "forwards"
	Fails     Effect = "fails"
)

// Hop is one block or plugin that handles a query.
type Hop struct {
	Position
	// Plugin is empty for a block, and where nothing handles the query.
	Plugin string
	Effect Effect
	// Zone is the key by which the query enters a block.
	Zone string
	// Detail is a phrase for people. It quotes only names and addresses.
	Detail string
	// Query is what the next hop gets.
	Query Query
	// To has the servers that it forwards to, or the addresses that hosts answers with.
	To []string

	// lastRewrite is set where no later rewrite directive applies.
	lastRewrite bool
	// triesNext is set for a forward directive that hands some answers to the next one.
	triesNext bool
}

func (h Hop) ends() bool {
	return h.Effect == Answers || h.Effect == Fails || h.Effect == Forwards && !h.triesNext
}

// Trace is the hops of one query, in order. It is never empty.
type Trace []Hop

// End returns the last hop.
func (t Trace) End() Hop { return t[len(t)-1] }

// Zone returns the zone of the block that takes the query, or "" if none does.
func (t Trace) Zone() (zone string) {
	for _, hop := range t {
		zone += hop.Zone
	}
	return zone
}

// Trace follows a query. Where a hop may answer, it goes on as if that one did not.
func (m *Model) Trace(q Query) (trace Trace) {
	for _, start := range append(dns.Split(q.Name), len(q.Name)-1) {
		zone := q.Name[start:]
		for _, b := range m.byZone[zone] {
			if b.hasView {
				trace = append(trace, Hop{Position: b.Position, Effect: MayAnswer, Query: q, Detail: "block " + bare(zone) + ", if its view matches the client"})
				continue
			}
			return b.trace(q, append(trace, Hop{Position: b.Position, Effect: Enters, Zone: bare(zone), Query: q, Detail: "block " + bare(zone)}))
		}
	}
	return append(trace, Hop{Effect: Fails, Query: q, Detail: "no block serves it, so it is refused"})
}

func (b *block) trace(q Query, trace Trace) Trace {
	rewriting := true
	for _, r := range b.rules {
		if r.name() == "rewrite" && !rewriting {
			continue
		}
		hop, handles := r.apply(q)
		if !handles {
			continue
		}
		trace, q, rewriting = append(trace, hop), hop.Query, rewriting && !hop.lastRewrite
		if hop.ends() {
			return trace
		}
	}
	if end := trace.End(); end.triesNext {
		return trace
	}
	return append(trace, Hop{Position: b.Position, Effect: Fails, Query: q, Detail: "no further plugin of the block answers, so it fails"})
}

func list(words []string) string { return strings.Join(words, ", ") }
