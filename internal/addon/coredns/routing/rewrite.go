package routing

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"
)

// The ways in which a rewrite matches a name.
const (
	exact     = "exact"
	prefix    = "prefix"
	suffix    = "suffix"
	substring = "substring"
	regex     = "regex"
)

// rewrite is a rewrite directive, taken apart.
type rewrite struct {
	// field is what it rewrites, such as name or ttl.
	field     string
	continues bool
	// match is empty for a rewrite that looks at no name.
	match, from, to string
	args            []string
}

func parseRewrite(d Directive) (r rewrite) {
	words := d.args(0)
	if len(words) < 2 {
		words = slices.Clone(words)
		for _, line := range d.Body {
			words = append(words, line.Words...)
		}
	}
	if len(words) > 0 && slices.Contains([]string{"continue", "stop"}, strings.ToLower(words[0])) {
		r.continues, words = strings.EqualFold(words[0], "continue"), words[1:]
	}
	if len(words) == 0 {
		return r
	}
	r.field, r.args = strings.ToLower(words[0]), words[1:]
	// With this many arguments, the way of matching is left out.
	short, matchesNames := map[string]int{"name": 2, "ttl": 2, "cname": 2, "rcode": 3}[r.field]
	switch {
	case !matchesNames || len(r.args) < short:
		return r
	case len(r.args) == short:
		r.match, r.from, r.to = exact, r.args[0], r.args[1]
	default:
		r.match, r.from, r.to = strings.ToLower(r.args[0]), r.args[1], r.args[2]
	}
	// CoreDNS appends the dot to a prefix and a substring too.
	if r.to = dns.CanonicalName(r.to); r.match != regex {
		r.from = dns.CanonicalName(r.from)
	}
	return r
}

// replacer returns a function that gives a name's replacement, and whether the name matches.
func (r rewrite) replacer() func(name string) (string, bool) {
	var pattern *regexp.Regexp
	if r.match == regex {
		pattern, _ = regexp.Compile(r.from) // RewriteFault reports one that does not compile
	}
	return func(name string) (string, bool) {
		switch {
		case r.match == exact:
			return r.to, name == r.from
		case r.match == prefix && strings.HasPrefix(name, r.from):
			return r.to + name[len(r.from):], true
		case r.match == suffix && strings.HasSuffix(name, r.from):
			return name[:len(name)-len(r.from)] + r.to, true
		case r.match == substring && strings.Contains(name, r.from):
			return strings.ReplaceAll(name, r.from, r.to), true
		case pattern != nil:
			groups, replaced := pattern.FindStringSubmatch(name), r.to
			for i, group := range groups {
				replaced = strings.ReplaceAll(replaced, "{"+strconv.Itoa(i)+"}", group)
			}
			return replaced, groups != nil
		}
		return "", false
	}
}

func rewriteRule(d Directive, in scope) rule {
	r := parseRewrite(d)
	replace := r.replacer()
	result := rule{Directive: d, handle: func(q Query) Hop {
		hop := Hop{Effect: Rewrites, Query: q, lastRewrite: !r.continues, Detail: "rewrites its " + r.field}
		name, matches := replace(q.Name)
		switch {
		case r.field == "name" && matches:
			if _, valid := dns.IsDomainName(name); !valid {
				return Hop{Effect: Fails, Detail: "makes an invalid name of it, so it fails"}
			}
			hop.Query.Name, hop.Detail = name, "changes it to "+bare(name)
		case r.field == "type" && len(r.args) == 2 && dns.StringToType[strings.ToUpper(r.args[0])] == q.Type:
			hop.Query.Type, hop.Detail = dns.StringToType[strings.ToUpper(r.args[1])], "changes its type to "+strings.ToUpper(r.args[1])
		case (r.field == "ttl" || r.field == "rcode") && matches:
		case r.field == "edns0" && len(r.args) > 1 && (r.args[1] == "set" || r.args[1] == "append"):
		default:
			return Hop{}
		}
		return hop
	}}
	own := subject{Query: Query{r.from, dns.TypeA}, Position: d.Position}
	switch {
	case r.field != "name":
	case r.match == exact:
		result.subjects = []subject{own}
	case r.match == suffix:
		for _, zone := range (zones{dns.Fqdn(strings.TrimPrefix(r.from, "."))}).within(in.zones) {
			own.Name, own.isZone = zone, true
			result.subjects = append(result.subjects, own)
		}
	}
	return result
}

// RewriteFault says why CoreDNS rejects a rewrite directive, or returns "". It quotes none of its words.
func RewriteFault(d Directive) string {
	r := parseRewrite(d)
	switch {
	case !slices.Contains([]string{"name", "ttl", "cname", "rcode", "type", "class", "edns0"}, r.field):
		return "does not begin with a field, such as name"
	case len(r.args) < 2:
		return "has too few arguments"
	case r.match != "" && !slices.Contains([]string{exact, prefix, suffix, substring, regex}, r.match):
		return "matches in none of the ways exact, prefix, suffix, substring and regex"
	case r.match == regex:
		if _, err := regexp.Compile(r.from); err != nil {
			return "has a regular expression that does not compile"
		}
	}
	return ""
}
