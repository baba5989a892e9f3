package routing

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/kubetend/kubetend/internal/text/corefile"
)

// order has the plugins that can change or answer a query of class IN, in the order of plugin.cfg. The order of the
// Corefile's lines counts only among the directives of one plugin.
var order = []string{
	"local", "rewrite", "autopath", "acl", "cache", "template", "hosts", "route53", "azure", "clouddns", "k8s_external", "kubernetes",
	"file", "auto", "secondary", "etcd", "forward", "proxy", "grpc", "erratic", "whoami", "nomad",
}

// rule is one directive as it acts on queries.
type rule struct {
	Directive
	// handle returns a hop without an effect for a query that the directive leaves alone.
	handle func(Query) Hop
	// subjects are the names that the directive is there for, as far as they can be told.
	subjects []subject
	// zones limit the names that a template or a plugin with its own records can answer.
	zones zones
}

// subject is one name, or the names below a zone.
type subject struct {
	Query
	Position
	isZone bool
}

// scope is what a directive takes from its surroundings.
type scope struct {
	zones zones
	files map[string]string
}

// zonesOr returns the zones that args name or, without any, the block's.
func (s scope) zonesOr(args []string) zones {
	if len(args) == 0 {
		return s.zones
	}
	return zonesOf(args...)
}

func rulesOf(directives []Directive, in scope) (rules []rule) {
	for _, d := range directives {
		if slices.Contains(order, d.name()) {
			rules = append(rules, ruleOf(d, in))
		}
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return slices.Index(order, a.name()) - slices.Index(order, b.name()) })
	return rules
}

func ruleOf(d Directive, in scope) rule {
	switch d.name() {
	case "forward", "proxy", "grpc":
		if len(d.args(1)) > 0 && !corefile.HasVariable(d.Words[1]) {
			return forwardRule(d, in)
		}
	case "cache":
		return cacheRule(d, in)
	}
	if slices.ContainsFunc(d.Words, corefile.HasVariable) {
		return uncertain(d, zones{"."}, "depends on the environment")
	}
	switch d.name() {
	case "rewrite":
		return rewriteRule(d, in)
	case "template":
		return templateRule(d, in)
	case "hosts":
		return hostsRule(d, in)
	case "kubernetes":
		return kubernetesRule(d, in)
	case "file":
		return authority(d, in.zonesOr(d.args(1)), "its zone file")
	case "etcd", "secondary", "k8s_external":
		return authority(d, in.zonesOr(d.args(0)), "its own records")
	case "local":
		return authority(d, zones{"localhost.", "0.in-addr.arpa.", "127.in-addr.arpa.", "255.in-addr.arpa."}, "its own records")
	case "acl":
		return uncertain(d, in.zonesOr(d.args(0)), "may refuse it, by the client's address")
	}
	return uncertain(d, zones{"."}, "may answer")
}

func (r rule) apply(q Query) (Hop, bool) {
	hop := r.handle(q)
	hop.Position, hop.Plugin, hop.Query = r.Position, r.name(), cmp.Or(hop.Query, q)
	return hop, hop.Effect != ""
}

// inZones returns a rule that treats every name of some zones alike.
func inZones(d Directive, in zones, hop Hop) rule {
	return rule{Directive: d, handle: func(q Query) Hop {
		if in.cover(q.Name) {
			return hop
		}
		return Hop{}
	}}
}

func uncertain(d Directive, in zones, detail string) rule {
	return inZones(d, in, Hop{Effect: MayAnswer, Detail: detail})
}

func cacheRule(d Directive, in scope) rule {
	args := d.args(0)
	if len(args) > 0 {
		if _, err := strconv.Atoi(args[0]); err == nil {
			args = args[1:]
		}
	}
	return inZones(d, in.zonesOr(args), Hop{Effect: Caches, Detail: "answers if it has a recent reply"})
}

// fallsThrough returns the zones in which a directive passes on what it cannot answer.
func fallsThrough(d Directive) zones {
	args, found := d.option("fallthrough")
	if found && len(args) == 0 || slices.ContainsFunc(args, corefile.HasVariable) {
		return zones{"."}
	}
	return zonesOf(args...)
}

// authority returns the rule of a plugin that answers for whole zones, NXDOMAIN included.
func authority(d Directive, own zones, source string) rule {
	passes := fallsThrough(d)
	return rule{Directive: d, zones: own, handle: func(q Query) Hop {
		switch {
		case !own.cover(q.Name):
			return Hop{}
		case passes.cover(q.Name):
			return Hop{Effect: MayAnswer, Detail: "answers from " + source + ", and passes on a name that is not there"}
		}
		return Hop{Effect: Answers, Detail: "answers from " + source}
	}}
}

func kubernetesRule(d Directive, in scope) rule {
	own := in.zonesOr(d.args(0))
	r := authority(d, own, "the cluster's Services")
	for _, zone := range own {
		// Giving the reverse zones to another server is common, and the traffic checks judge it.
		if !isReverse(zone) {
			r.subjects = append(r.subjects, subject{Query{under("svc", zone), dns.TypeA}, d.Position, true})
		}
	}
	return r
}

func forwardRule(d Directive, in scope) rule {
	from := zonesOf(d.Words[1])[:1]
	excepted, _ := d.option("except")
	ignored := zonesOf(excepted...)
	hop := Hop{Effect: Forwards, To: d.args(1), Detail: "sends it to " + list(d.args(1)), triesNext: triesNext(d)}
	r := rule{Directive: d, handle: func(q Query) Hop {
		if from.cover(q.Name) && (q.Name == from[0] || !ignored.cover(q.Name)) {
			return hop
		}
		return Hop{}
	}}
	served := from.within(in.zones)
	if len(served) == 0 {
		served = from
	}
	for _, zone := range served {
		if !ignored.cover(zone) {
			r.subjects = append(r.subjects, subject{Query{zone, dns.TypeANY}, d.Position, true})
		}
	}
	return r
}

func triesNext(forward Directive) bool {
	_, next := forward.option("next")
	_, onNoData := forward.option("next_on_nodata")
	return next || onNoData || len(fallsThrough(forward)) > 0
}

func templateRule(d Directive, in scope) rule {
	if len(d.args(1)) == 0 || d.Words[1] != "IN" && d.Words[1] != "ANY" {
		return inZones(d, nil, Hop{})
	}
	own, passes, kind := in.zonesOr(d.args(2)), fallsThrough(d), dns.StringToType[d.Words[2]]
	sources, _ := d.option("match")
	var patterns []*regexp.Regexp
	for _, source := range sources {
		pattern, err := regexp.Compile(source)
		if err != nil || corefile.HasVariable(source) {
			return uncertain(d, own, "may answer")
		}
		patterns = append(patterns, pattern)
	}
	detail := "answers from its template"
	if rcode, _ := d.option("rcode"); len(rcode) == 1 && rcode[0] != "NOERROR" && dns.StringToRcode[rcode[0]] > 0 {
		detail = "answers " + strings.ToUpper(rcode[0])
	}
	r := rule{Directive: d, zones: own, handle: func(q Query) Hop {
		switch {
		case !own.cover(q.Name) || kind != dns.TypeANY && kind != q.Type:
			return Hop{}
		case len(patterns) == 0 || slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(q.Name) }):
			return Hop{Effect: Answers, Detail: detail}
		case passes.cover(q.Name):
			return Hop{Effect: Passes, Detail: "does not match, and falls through"}
		}
		return Hop{Effect: Fails, Detail: "does not match and has no fallthrough, so it fails"}
	}}
	if len(patterns) == 0 {
		for _, zone := range own.within(in.zones) {
			r.subjects = append(r.subjects, subject{Query{zone, kind}, d.Position, true})
		}
	}
	return r
}
