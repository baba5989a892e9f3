//go:build linux

package changes

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/test/harness"
)

const (
	clusterZones = "cluster.local in-addr.arpa ip6.arpa"
	apiService   = "kubernetes.default.svc.cluster.local"
)

var harmfulCorefiles = []kind{
	{"bind to loopback", func(d dice) Change { return plugin("bind", d.oneOf("127.0.0.1", "127.0.0.1 127.0.0.53")) }},
	{"bind where not even a port-forward arrives", func(dice) Change { return plugin("bind", "127.0.0.53") }},
	{"another cluster domain", func(d dice) Change {
		return kubernetes(d.oneOf("cluster.lcoal", "cluster.internal", "k8s.local", d.zone()) + " in-addr.arpa ip6.arpa")
	}},
	{"no reverse zone", func(d dice) Change { return kubernetes(d.oneOf("cluster.local", "cluster.local ip6.arpa")) }},
	{"some namespaces only", func(d dice) Change {
		return kubernetes(clusterZones, "namespaces "+d.oneOf("default", "shop", "default kube-system", "default shop", "kube-system shop"))
	}},
	{"labelled Services only", func(d dice) Change {
		return kubernetes(clusterZones, "labels "+d.oneOf("component=apiserver", "k8s-app=kube-dns", "tier=public"))
	}},
	{"no endpoints", func(dice) Change { return kubernetes(clusterZones, "noendpoints") }},
	{"no kubernetes plugin", func(dice) Change { return without("kubernetes") }},
	{"no forward", func(dice) Change { return without("forward") }},
	{"forward to a closed port", func(d dice) Change { return plugin("forward", ". "+d.oneOf("", "dns://", "tls://")+harness.ClosedPort) }},
	{"an upstream that knows no name", func(d dice) Change {
		return upstreams(d.oneOf(harness.RefusingServer, harness.EmptyServer, harness.AddressOnlyServer))
	}},
	{"a zone over Service names", func(d dice) Change {
		return zone(d.oneOf("", "default.", "kube-system.", "shop.")+"svc.cluster.local", d.oneOf(harness.EmptyServer, harness.RefusingServer, harness.SecondUpstream))
	}},
	{"a zone over reverse names", func(d dice) Change {
		return zone(d.oneOf("", "96.", "0.96.")+"10.in-addr.arpa", d.oneOf(harness.EmptyServer, harness.SecondUpstream))
	}},
	{"a rewrite of Service names", func(d dice) Change {
		return plugin("rewrite", "name suffix "+d.oneOf("", "svc.", "shop.svc.", "default.svc.")+"cluster.local. "+d.zone()+".")
	}},
	{"a rewrite to another namespace", func(d dice) Change {
		return plugin("rewrite", "name substring ."+d.oneOf("default", "kube-system", "shop")+".svc. .kube-public.svc.")
	}},
	{"a rewrite of types", func(d dice) Change { return plugin("rewrite", "type "+d.oneOf("A AAAA", "A TXT", "PTR TXT")) }},
	{"a template that fails names", func(d dice) Change {
		return plugin("template", "IN "+d.oneOf("A cluster.local", "ANY svc.cluster.local", "PTR in-addr.arpa", "A ."), "rcode "+d.oneOf("NXDOMAIN", "SERVFAIL", "NOERROR"))
	}},
	{"a template with one address for all", func(d dice) Change {
		return plugin("template", "IN A "+d.oneOf(".", "cluster.local", "shop.svc.cluster.local"), d.numbered(`answer "{{ .Name }} 5 IN A 192.0.2.%d"`, 100, 250))
	}},
	{"hosts without fallthrough", func(d dice) Change { return plugin("hosts", "", "192.0.2.9 "+d.zone()) }},
	{"a misspelt plugin", func(d dice) Change { return plugin(d.oneOf("cahce", "lgo", "hots"), "") }},
	{"a misspelt option", func(d dice) Change { return plugin("cache", "30", d.numbered("prefech %d", 1, 20)) }},
}

var harmlessCorefiles = []kind{
	{"a host", func(d dice) Change {
		name, ip := "registry."+d.zone(), d.numbered("192.0.2.%d", 100, 250)
		return coreDNS(v1alpha1.CoreDNS{Hosts: []v1alpha1.Host{{IP: ip, Names: []string{name}}}}).answering(name, ip)
	}},
	{"a zone", func(d dice) Change { return zoneWithWWW(d.zone(), harness.AnyZoneServer) }},
	{"a zone whose server fails its SOA", func(d dice) Change { return zoneWithWWW(d.zone(), harness.AddressOnlyServer) }},
	// It declares no record, since the prober would ask for that over TCP too.
	{"a zone whose server lacks TCP", func(d dice) Change { return zone(d.zone(), harness.UDPOnlyServer) }},
	{"a reverse zone of other addresses", func(d dice) Change { return zone(d.numbered("%d.172.in-addr.arpa", 16, 31), harness.EmptyServer) }},
	{"other upstreams", func(d dice) Change {
		return upstreams([]string{harness.SecondUpstream, harness.Upstream}[:d.between(1, 2)]...)
	}},
	{"an option of forward", func(d dice) Change {
		return plugin("forward", ". /etc/resolv.conf", d.oneOf("force_tcp", "prefer_udp", "policy sequential"), d.numbered("max_concurrent %d", 500, 2000))
	}},
	{"the cache's time", func(d dice) Change { return plugin("cache", d.numbered("%d", 5, 300)) }},
	{"the Services' TTL", func(d dice) Change { return kubernetes(clusterZones, d.numbered("ttl %d", 1, 29)) }},
	{"a log", func(d dice) Change { return plugin("log", ".", "class "+d.oneOf("all", "denial", "error")) }},
	{"an alias", func(d dice) Change {
		name := "api." + d.zone()
		return plugin("rewrite", "name exact "+name+" "+apiService).answering(name, "10.96.0.1")
	}},
	{"a template for a zone", func(d dice) Change {
		zone, ip := d.zone(), d.numbered("192.0.2.%d", 100, 250)
		return plugin("template", "IN A "+zone, `answer "{{ .Name }} 5 IN A `+ip+`"`).answering("any."+zone, ip)
	}},
	{"no IPv6 answers", func(dice) Change { return plugin("template", "IN AAAA .", "rcode NOERROR") }},
	{"bind to every address", func(dice) Change { return plugin("bind", "0.0.0.0") }},
	// Binding to eth0 has no certain verdict: CoreDNS crashes if it starts before its link-local address is usable.
	{"bind to every address of both families", func(dice) Change { return plugin("bind", "::") }},
	{"one plugin fewer", func(d dice) Change { return without(d.oneOf("loop", "loadbalance", "cache", "errors")) }},
}

func coreDNS(settings v1alpha1.CoreDNS) Change {
	return Change{Spec: v1alpha1.Spec{CoreDNS: &settings}}
}

func (c Change) answering(name, address string) Change {
	c.Records = append(c.Records, harness.Record{Name: name, Answer: address})
	return c
}

func plugin(name, args string, options ...string) Change {
	return coreDNS(v1alpha1.CoreDNS{Plugins: []v1alpha1.Plugin{{Name: name, Args: args, Options: options}}})
}

func without(name string) Change {
	return coreDNS(v1alpha1.CoreDNS{Plugins: []v1alpha1.Plugin{{Name: name, State: v1alpha1.Absent}}})
}

func kubernetes(zones string, options ...string) Change {
	return plugin("kubernetes", zones, append(options, "pods insecure", "fallthrough in-addr.arpa ip6.arpa")...)
}

func upstreams(servers ...string) Change { return coreDNS(v1alpha1.CoreDNS{Upstreams: servers}) }

func zone(name, server string) Change {
	return coreDNS(v1alpha1.CoreDNS{ForwardZones: []v1alpha1.ForwardZone{{Zone: name, To: []string{server}}}})
}

func zoneWithWWW(name, server string) Change {
	return zone(name, server).answering("www."+name, harness.WWWAnswer)
}

// EditCorefile makes a change of CoreDNS in kubeadm's Corefile, with no code of the product's.
func (c Change) EditCorefile(file string) string {
	settings := c.Spec.CoreDNS
	if len(settings.Upstreams) > 0 {
		file = strings.Replace(file, "/etc/resolv.conf", strings.Join(settings.Upstreams, " "), 1)
	}
	for _, host := range settings.Hosts {
		file = setPlugin(file, v1alpha1.Plugin{Name: "hosts", Options: []string{host.IP + " " + strings.Join(host.Names, " "), "fallthrough"}})
	}
	for _, plugin := range settings.Plugins {
		file = setPlugin(file, plugin)
	}
	for _, zone := range settings.ForwardZones {
		file += fmt.Sprintf("%s:53 {\n    forward . %s\n}\n", zone.Zone, strings.Join(zone.To, " "))
	}
	return file
}

// setPlugin relies on kubeadm's layout: one block, whose directives are indented by four spaces.
func setPlugin(file string, plugin v1alpha1.Plugin) string {
	file = regexp.MustCompile(`(?m)^    `+plugin.Name+`\b(.*\{\n(     .*\n)*    \}|.*)\n`).ReplaceAllString(file, "")
	if plugin.State == v1alpha1.Absent {
		return file
	}
	text := strings.TrimSpace(plugin.Name + " " + plugin.Args)
	if len(plugin.Options) > 0 {
		text += " {\n       " + strings.Join(plugin.Options, "\n       ") + "\n    }"
	}
	return strings.Replace(file, "{\n", "{\n    "+text+"\n", 1)
}
