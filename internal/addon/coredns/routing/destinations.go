package routing

import (
	"slices"

	"github.com/miekg/dns"
)

// Destination is a name with a fixed address, or a zone with the servers that it is forwarded to.
type Destination struct {
	Name   string
	IsZone bool
	// To has the address, or the servers.
	To []string
}

// Altered lists the destinations of m whose queries ended otherwise in before. It leaves out those whose route depends
// on more than the files.
func (m *Model) Altered(before *Model) (all []Destination) {
	for _, b := range m.blocks {
		for _, r := range b.rules {
			for _, s := range r.subjects {
				q := s.samples()[0]
				trace, was := m.Trace(q), before.Trace(q).End()
				end := trace.End()
				switch {
				case slices.ContainsFunc(trace, func(h Hop) bool { return h.Effect == MayAnswer }):
				case end.Plugin == was.Plugin && slices.Equal(end.To, was.To):
				case s.isZone && r.name() == "forward" && end.Position == r.Position && end.Query == q && end.Effect == Forwards:
					all = append(all, Destination{bare(s.Name), true, end.To})
				case !s.isZone && end.Plugin == "hosts" && q.Type != dns.TypePTR:
					for _, address := range end.To {
						all = append(all, Destination{bare(s.Name), false, []string{address}})
					}
				}
			}
		}
	}
	return all
}

// Alias is a name that a rewrite changes to another.
type Alias struct{ Name, Target string }

// Aliases lists the single names that are rewritten, each with the name that is looked up in the end.
func (m *Model) Aliases() (all []Alias) {
	for _, b := range m.blocks {
		for _, r := range b.rules {
			if r.name() != "rewrite" || len(r.subjects) != 1 || r.subjects[0].isZone {
				continue
			}
			if q := r.subjects[0].Query; m.Trace(q).End().Query.Name != q.Name {
				all = append(all, Alias{bare(q.Name), bare(m.Trace(q).End().Query.Name)})
			}
		}
	}
	return all
}

// HostsAnswer returns the hop at which a hosts plugin answers for a name itself. It is empty if none does.
func (m *Model) HostsAnswer(name string) Hop {
	q := QueryFor(name)
	if end := m.Trace(q).End(); end.Plugin == "hosts" && end.Query == q {
		return end
	}
	return Hop{}
}
