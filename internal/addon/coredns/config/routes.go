package config

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/internal/addon/coredns/routing"
	"github.com/kubetend/kubetend/internal/text/corefile"
)

// WrongDomain is the ID of the issue that no kubernetes plugin serves the cluster's domain.
const WrongDomain = "cluster-domain"

// Routes returns the model of how queries to the cluster's DNS port are routed.
func (e *Expanded) Routes() *routing.Model { return e.routes() }

func (e *Expanded) computeRoutes() *routing.Model {
	config := routing.Config{Port: e.DNSPort(), Files: e.content}
	for _, s := range e.servers {
		block := s.forRouting()
		block.Words = s.Keys()
		config.Blocks = append(config.Blocks, block)
	}
	return routing.New(config)
}

func (d *directive) forRouting() routing.Directive {
	converted := routing.Directive{Position: routing.Position{File: d.path, Line: d.Words[0].Line}, Words: append([]string{d.Name()}, d.Args()...)}
	for _, child := range d.body {
		converted.Body = append(converted.Body, child.forRouting())
	}
	return converted
}

// RoutesOf returns the model of a Corefile that has nothing but one setting. It is nil for a setting that is absent or
// routes no name.
func (e *Expanded) RoutesOf(s Setting) *routing.Model {
	k := ParseName(s.Name)
	if k.Kind == KindFile {
		if whole, err := e.WithCorefile(Text(s.Value)); err == nil {
			return whole.Routes()
		}
		return nil
	}
	statement, err := k.statement(s.Value)
	if err != nil || k.Kind == KindOptions {
		return nil
	}
	if k.Kind == KindHost {
		statement = newHosts(statement)
	}
	block := routing.Directive{Body: []routing.Directive{routing.DirectiveOf(statement)}}
	if k.Kind == KindServer {
		block.Body = block.Body[0].Body
	}
	for _, key := range k.blockKeys() {
		address := corefile.ParseAddress(key)
		address.Port = cmp.Or(address.Port, e.DNSPort())
		block.Words = append(block.Words, address.String())
	}
	return routing.New(routing.Config{Blocks: []routing.Directive{block}, Port: e.DNSPort(), Files: e.content})
}

// RoutesKnown is false where CoreDNS's environment decides which blocks and directives there are.
func (e *Expanded) RoutesKnown() bool {
	return !e.incomplete && !slices.ContainsFunc(e.servers, func(s *server) bool { return slices.ContainsFunc(s.Keys(), corefile.HasVariable) })
}

// misroutes finds what is never reached, and what takes names from something else.
func (e *Expanded) misroutes(domain string) (issues []CorefileIssue) {
	if !e.RoutesKnown() {
		return nil
	}
	model := e.Routes()
	for _, miss := range model.Unreached() {
		issues = append(issues, neverReached(miss))
	}
	for _, overlap := range model.Overlaps() {
		issues = append(issues, CorefileIssue{
			ID: "takes-service-names", Subject: overlap.Zone,
			Message: fmt.Sprintf("the block for %s (%s) takes those names from kubernetes (%s)", overlap.Zone, overlap.Position, overlap.Kubernetes),
			Fix:     "remove the block, unless another server is meant to answer for those Services",
		})
	}
	for _, detour := range model.Detours() {
		issues = append(issues, CorefileIssue{
			ID: "rewrite-stays", Subject: detour.Name, LosesNames: detour.Direct.Plugin == "hosts",
			Message: fmt.Sprintf("rewrite (%s) changes %s to a name that %s (%s) serves, but a rewritten query stays in its own block", detour.Position, detour.Name, detour.Direct.Plugin, detour.Direct.Position),
			Fix:     "give the first name its own host entry, or its own block with that rewrite and forward",
		})
	}
	if domain != "" && e.Has("kubernetes") && !e.servesDomain(domain) {
		issues = append(issues, CorefileIssue{
			ID: WrongDomain, Subject: domain, LosesNames: true,
			Message: fmt.Sprintf("kubernetes (%s) does not serve the cluster's domain, %s, so no Service name resolves", e.all("kubernetes")[0].where(), domain),
			Fix:     "list " + domain + " among its zones",
		})
	}
	return issues
}

// servesDomain reports whether a kubernetes plugin has the domain among its zones, or a rewrite may lead there.
func (e *Expanded) servesDomain(domain string) bool {
	for _, s := range e.servers {
		for _, d := range s.all("kubernetes") {
			zones := d.Args()
			if len(zones) == 0 {
				zones = s.Keys()
			}
			if slices.ContainsFunc(zones, func(zone string) bool {
				return corefile.HasVariable(zone) || corefile.ParseAddress(zone).Zone == bareName(domain)
			}) {
				return true
			}
		}
	}
	asked := routing.QueryFor("kubernetes.default.svc." + domain)
	end := e.Routes().Trace(asked).End()
	return end.Plugin == "kubernetes" && end.Query != asked
}

func neverReached(miss routing.Miss) CorefileIssue {
	what, names := miss.Plugin, miss.Name
	if miss.IsZone {
		names = "the names below " + miss.Name
	}
	switch {
	case miss.Plugin == "":
		what = "the block"
	case miss.Plugin == "hosts":
		what = "the hosts entry"
	case miss.Name == ".":
		names = "outside names"
	}
	why, fix := whyMissed(miss)
	return CorefileIssue{
		ID: "never-reached", Subject: miss.Plugin + "@" + corefile.ParseAddress(miss.Block).WithDefaultPort().String() + " " + miss.Name, LosesNames: true,
		Message: fmt.Sprintf("%s (%s) never gets %s, since %s", what, miss.Position, names, why), Fix: fix,
	}
}

func whyMissed(miss routing.Miss) (why, fix string) {
	switch by := miss.By; {
	case by.Effect == "":
		return "that lies outside its zones", "add the zone, or move it to the block that serves the name"
	case by.Plugin == "bind":
		return fmt.Sprintf("it lacks the bind directive of the block at %s, and so listens apart", by.Position), "give it the same bind directive"
	case by.Effect == routing.Enters && miss.Plugin == "kubernetes":
		return fmt.Sprintf("the %s (%s) comes first", by.Detail, by.Position), "give that block a zone that leaves out the cluster's domain"
	case by.Effect == routing.Enters:
		return fmt.Sprintf("the %s (%s) comes first", by.Detail, by.Position), "keep one of the two, or put it in that block, as a plugin with server"
	case by.Effect == routing.Fails:
		return fmt.Sprintf("%s (%s) fails every name that it has no answer for", by.Plugin, by.Position), "add fallthrough as the last option of " + by.Plugin
	case by.Plugin == "forward" && miss.Plugin == "forward":
		return fmt.Sprintf("forward (%s) comes first", by.Position), "move it before that line, or declare the zone in coreDNS.forwardZones"
	case by.Plugin == miss.Plugin:
		return fmt.Sprintf("%s (%s) comes first", by.Plugin, by.Position), "move it before that line"
	default:
		return fmt.Sprintf("%s (%s) comes first in CoreDNS's fixed order", by.Plugin, by.Position), "keep one of the two, or narrow what " + by.Plugin + " matches"
	}
}
