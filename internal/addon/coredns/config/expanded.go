package config

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubetend/kubetend/internal/addon/coredns/routing"
	"github.com/kubetend/kubetend/internal/text/corefile"
)

// Expanded is a Corefile with everything that it imports.
type Expanded struct {
	main, text string
	content    map[string]string
	servers    []*server
	imports    []Import
	emptyFiles []string
	// incomplete is set if environment variables decide which directives there are.
	incomplete bool
	// unhashable is set if the exact tokens that CoreDNS will parse are not known, so that no digest can be computed.
	unhashable bool
	digests    func() []string
	routes     func() *routing.Model
}

// directive is a statement whose body has its imports resolved.
type directive struct {
	source
	body   []*directive
	byName map[string][]*directive
}

type server struct {
	directive
	addresses []corefile.Address
}

func (d *directive) add(child *directive) {
	if d.byName == nil {
		d.byName = map[string][]*directive{}
	}
	d.body, d.byName[child.Name()] = append(d.body, child), append(d.byName[child.Name()], child)
}

func (d *directive) all(name string) []*directive { return slices.Clip(d.byName[name]) }

func (d *directive) has(name string) bool { return len(d.all(name)) > 0 }

// subject returns an identifier for a directive in this block that stays the same when the file is edited.
func (s *server) subject(name string) string { return name + "@" + s.addresses[0].String() }

// all returns a plugin's directives in every block, the cluster's own block first.
func (e *Expanded) all(plugin string) []*directive {
	var found []*directive
	cluster := e.clusterServer()
	for _, s := range e.servers {
		if s == cluster {
			found = append(s.all(plugin), found...)
		} else {
			found = append(found, s.all(plugin)...)
		}
	}
	return found
}

// clusterServer returns the block with the kubernetes plugin, of several the root block, or nil.
func (e *Expanded) clusterServer() *server {
	servers := slices.DeleteFunc(slices.Clone(e.servers), func(s *server) bool { return !s.has("kubernetes") })
	if len(servers) == 0 {
		return nil
	}
	return servers[max(0, slices.IndexFunc(servers, func(s *server) bool { return slices.ContainsFunc(s.addresses, isRoot) }))]
}

// Has reports whether any block has the plugin.
func (e *Expanded) Has(plugin string) bool { return len(e.all(plugin)) > 0 }

// FileWith names the file that has a setting's directive, block or hosts entry, or "".
func (e *Expanded) FileWith(name string) string {
	k := ParseName(name)
	if k.Kind == KindHost {
		if answer := e.Routes().HostsAnswer(k.Host); slices.Contains(answer.To, k.IP) {
			return "hosts at " + answer.String()
		}
	}
	if k.Kind != KindPlugin && k.Kind != KindServer {
		return ""
	}
	want := corefile.ParseAddress(k.blockKeys()[0])
	if k.Kind == KindPlugin || !isRoot(want) {
		want.Port = cmp.Or(want.Port, e.DNSPort())
	}
	for _, s := range e.servers {
		if !slices.Contains(s.addresses, want.WithDefaultPort()) {
			continue
		}
		if k.Kind == KindServer {
			return s.path
		}
		for _, d := range s.all(k.Plugin) {
			if k.Line == "" || keyOf(d.Statement(), k.Zone()) == k.Line {
				return d.path
			}
		}
	}
	return ""
}

// HasFile reports whether a file is among the mounted ones.
func (e *Expanded) HasFile(path string) bool {
	_, found := e.content[path]
	return found
}

// Imports lists the file imports that stand outside every block or directly in the root block.
func (e *Expanded) Imports() []Import { return slices.Clone(e.imports) }

// ClusterDomain returns the kubernetes plugin's domain without a final dot, or "" if it is not known.
func (e *Expanded) ClusterDomain() string {
	s := e.clusterServer()
	if s == nil {
		return ""
	}
	zones := s.all("kubernetes")[0].Args()
	if len(zones) == 0 {
		zones = s.Keys()
	}
	for _, zone := range zones {
		if corefile.HasVariable(zone) {
			break
		}
		name, err := domainName(corefile.ParseAddress(zone).Zone)
		if err == nil && !strings.HasSuffix(name, "in-addr.arpa") && !strings.HasSuffix(name, "ip6.arpa") {
			return name
		}
	}
	return ""
}

// DNSPort returns the port of the block with the kubernetes plugin or, failing that,
// of the root block. It is 53 where the key names none.
func (e *Expanded) DNSPort() int {
	if s := e.clusterServer(); s != nil {
		return s.addresses[max(0, slices.IndexFunc(s.addresses, func(a corefile.Address) bool { return a.Transport == "dns" }))].Port
	}
	for _, s := range e.servers {
		if i := slices.IndexFunc(s.addresses, isRoot); i >= 0 {
			return s.addresses[i].Port
		}
	}
	return 53
}

// Metrics returns where the prometheus plugin listens. An empty host means every address.
func (e *Expanded) Metrics() (host string, port int, ok bool) {
	if found := e.all("prometheus"); len(found) > 0 {
		return found[0].listens()
	}
	return "", 0, false
}

// Lameduck returns how long a pod goes on answering after it is told to stop.
func (e *Expanded) Lameduck() time.Duration {
	var longest time.Duration
	for _, health := range e.all("health") {
		for _, option := range health.all("lameduck") {
			if d, err := time.ParseDuration(strings.Join(option.Args(), " ")); err == nil {
				longest = max(longest, d)
			}
		}
	}
	return longest
}

// endpoint is what a plugin serves over HTTP.
type endpoint struct{ plugin, defaultAddress, path string }

var endpoints = []endpoint{
	{"health", ":8080", "/health"},
	{"ready", ":8181", "/ready"},
	{"prometheus", "localhost:9153", "/metrics"},
}

// listens returns the address of one of the endpoints' directives.
func (d *directive) listens() (host string, port int, ok bool) {
	i := slices.IndexFunc(endpoints, func(e endpoint) bool { return e.plugin == d.Name() })
	host, portText, _ := net.SplitHostPort(cmp.Or(strings.Join(d.Args(), " "), endpoints[i].defaultAddress))
	port, err := strconv.Atoi(portText)
	return host, port, err == nil
}

// DirectivesFor returns some plugins' directives in the block that has a zone among its keys, without their options.
func (e *Expanded) DirectivesFor(zone string, plugins ...string) (all []corefile.Statement) {
	i := slices.IndexFunc(e.servers, func(s *server) bool {
		return slices.Contains(s.addresses, corefile.Address{Transport: "dns", Zone: zone, Port: e.DNSPort()})
	})
	if i < 0 {
		return nil
	}
	for _, plugin := range plugins {
		for _, d := range e.servers[i].all(plugin) {
			all = append(all, corefile.Line(append([]string{plugin}, d.Args()...)...))
		}
	}
	return all
}
