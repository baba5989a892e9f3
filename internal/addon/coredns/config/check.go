package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/corefile"
	"github.com/kubetend/kubetend/internal/suggest"
)

// Context is what a Corefile has to fit.
type Context struct {
	// Version is the image's tag. Checks that need a version skip one that they cannot read.
	Version string
	// ServiceIPs are the addresses of the Service in front of CoreDNS.
	ServiceIPs []string
	Probes     []Probe
}

// Problem is a fault in a Corefile. It never quotes a directive's arguments.
type Problem struct {
	ID, Message, Fix string
	// Fatal says that CoreDNS would not start, never be ready or not serve cluster names.
	Fatal bool
	// Subject, with ID, recognises the same fault in another version of the file.
	Subject string
}

// Check returns the configuration's faults, each once.
func (e *Expanded) Check(ctx Context) []Problem {
	r := parseRelease(ctx.Version)
	found := e.duplicateZones(r)
	for _, s := range e.servers {
		found = slices.Concat(found, s.repeatedPlugins(r), s.unsupportedDirectives(r), e.forwardsToSelf(s, ctx.ServiceIPs))
	}
	found = append(found, e.emptyImports(r)...)
	if !e.incomplete {
		found = slices.Concat(found, e.unansweredProbes(ctx.Probes), e.missingEssentials())
	}
	var problems []Problem
	for _, p := range found {
		if !slices.ContainsFunc(problems, func(q Problem) bool { return p.ID == q.ID && p.Subject == q.Subject && p.Fatal == q.Fatal }) {
			problems = append(problems, p)
		}
	}
	return problems
}

func (s *server) repeatedPlugins(r release) []Problem {
	var problems []Problem
	for _, d := range s.body {
		if all := s.all(d.Name()); len(all) > 1 && r.rejectsRepeat(d.Name()) {
			problems = append(problems, Problem{
				ID: "plugin-twice", Subject: s.subject(d.Name()), Fatal: true,
				Message: fmt.Sprintf("%s is allowed once in a block, but is at %s and at %s", d.Name(), all[0].where(), all[1].where()),
				Fix:     "merge the two into one",
			})
		}
	}
	return problems
}

func (s *server) unsupportedDirectives(r release) []Problem {
	var problems []Problem
	check := func(name string, d *directive) {
		p := Problem{ID: "directive-version", Subject: s.subject(name), Fatal: true}
		switch life := lifetimes[name]; {
		case r.before(life.added):
			p.Message = fmt.Sprintf("%s (%s) came with CoreDNS %s, and this is %s", name, d.where(), life.added, r)
			p.Fix = "remove it, or upgrade CoreDNS first"
		case r.since(life.removed):
			p.Message = fmt.Sprintf("%s (%s) was removed in CoreDNS %s, and this is %s", name, d.where(), life.removed, r)
			p.Fix = life.instead
		default:
			return
		}
		problems = append(problems, p)
	}
	for _, d := range s.body {
		if _, known := lifetimes[d.Name()]; !known && !corefile.HasVariable(d.Name()) {
			problems = append(problems, s.unknownDirective(d))
		}
		check(d.Name(), d)
		for _, option := range d.body {
			check(d.Name()+" "+option.Name(), option)
		}
	}
	return problems
}

func (s *server) unknownDirective(d *directive) Problem {
	name := d.Name()
	if !pluginPattern.MatchString(strings.ToLower(name)) {
		name = "a stray word" // perhaps an argument that slipped onto its own line
	}
	p := Problem{
		ID: "unknown-directive", Subject: s.subject(name),
		Message: fmt.Sprintf("%s (%s) is not a plugin of the official CoreDNS image, which would not start", name, d.where()),
		Fix:     "remove it, unless the image is built with that plugin",
	}
	plugins := slices.DeleteFunc(slices.Sorted(maps.Keys(lifetimes)), func(name string) bool {
		return strings.Contains(name, " ") || lifetimes[name].removed != ""
	})
	if closest, ok := suggest.Closest(d.Name(), plugins); ok {
		p.Fix = "write " + closest + ", if that is what was meant"
	}
	return p
}

func (e *Expanded) emptyImports(r release) []Problem {
	var problems []Problem
	for _, name := range e.emptyFiles {
		if r.before("1.8.0") {
			problems = append(problems, Problem{
				ID: "directive-version", Subject: "import " + name, Fatal: true,
				Message: name + " is empty, and CoreDNS before 1.8.0 cannot import an empty file",
				Fix:     "delete the file or put a comment in it",
			})
		}
	}
	return problems
}

func (e *Expanded) missingEssentials() []Problem {
	var problems []Problem
	if !e.Has("kubernetes") {
		problems = append(problems, Problem{
			ID: "no-kubernetes-plugin", Subject: "kubernetes", Fatal: true,
			Message: "no block has the kubernetes plugin, so no Service name resolves although the pods look healthy",
			Fix:     "add the kubernetes plugin to the root block",
		})
	}
	if e.Lameduck() == 0 {
		problems = append(problems, Problem{
			ID: "no-lameduck", Subject: "health",
			Message: "the health plugin has no lameduck, so a pod stops answering before its traffic has moved and each rollout loses queries",
			Fix:     `declare {name: health, options: ["lameduck 5s"]} in coreDNS.plugins`,
		})
	}
	return problems
}
