package routing

import (
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

// Served lists the names and zones that the files treat in a way of their own. A resolver in front of CoreDNS must ask
// it for those. To is set where the files only forward a zone, or only give a name its addresses.
func (m *Model) Served() (all []Destination) {
	for _, b := range m.blocks {
		acting := slices.DeleteFunc(slices.Clone(b.rules), func(r rule) bool { return slices.Contains([]string{"cache", "local", "acl", "autopath"}, r.name()) })
		for _, zone := range b.zones {
			switch {
			case zone == ".":
				for _, r := range acting {
					all = append(all, r.served()...)
				}
			case len(acting) == 1 && acting[0].name() == "forward":
				all = append(all, Destination{bare(zone), true, acting[0].args(1)})
			case len(acting) > 0:
				all = append(all, Destination{Name: bare(zone), IsZone: true})
			}
		}
	}
	return all
}

// served is Served for one directive of the root block.
func (r rule) served() (all []Destination) {
	for _, s := range r.subjects {
		to := Destination{Name: bare(s.Name), IsZone: s.isZone}
		if r.name() == "forward" || r.name() == "hosts" {
			hop, _ := r.apply(s.Query)
			to.To = hop.To
		}
		all = append(all, to)
	}
	if len(all) > 0 {
		return all
	}
	own := r.zones
	if patterns, _ := r.option("match"); r.name() == "template" {
		own = nil
		for _, pattern := range patterns {
			own = append(own, zones{zoneOfPattern(pattern)}.within(r.zones)...)
		}
	}
	if r.name() == "rewrite" {
		switch rewrite := parseRewrite(r.Directive); rewrite.match {
		case exact, suffix:
			own = zones{dns.Fqdn(strings.TrimPrefix(rewrite.from, "."))}
		case regex:
			own = zones{zoneOfPattern(rewrite.from)}
		case prefix, substring:
			own = zones{"."}
		}
	}
	for _, zone := range own {
		all = append(all, Destination{Name: bare(zone), IsZone: true})
	}
	return all
}

// zoneOfPattern returns the whole labels in which a regular expression ends, or the root if it ends in none. A dot
// counts as one whether or not it is escaped, as its author means it.
func zoneOfPattern(pattern string) string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return "."
	}
	parts := []*syntax.Regexp{parsed}
	if parsed.Op == syntax.OpConcat {
		parts = parsed.Sub
	}
	tail := ""
scan:
	for _, part := range slices.Backward(parts) {
		switch {
		case part.Op == syntax.OpLiteral:
			tail = strings.ToLower(string(part.Rune)) + tail
		case part.Op == syntax.OpAnyCharNotNL, part.Op == syntax.OpBeginText:
			tail = "." + tail
		case part.Op == syntax.OpEndText, part.Op == syntax.OpQuest && tail == "" && len(exampleOf(part)) == 1:
		default:
			break scan
		}
	}
	_, labels, _ := strings.Cut(tail, ".")
	if _, valid := dns.IsDomainName(labels); !valid {
		return "."
	}
	return dns.Fqdn(labels)
}

// Sample returns a query that stands for the destination.
func (d Destination) Sample() Query {
	if d.IsZone {
		return QueryFor(under("x7", dns.Fqdn(d.Name)))
	}
	return QueryFor(d.Name)
}
