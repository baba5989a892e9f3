package config

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kubetend/kubetend/test/testenv"
)

func files(text string, others ...string) Files {
	f := Files{Main: "/etc/coredns/Corefile", Content: map[string]string{"/etc/coredns/Corefile": text}}
	for i := 0; i < len(others); i += 2 {
		f.Content["/etc/coredns/"+others[i]] = lines(others[i+1])
	}
	return f
}

// check returns "ID Subject" for each problem, with a ! for a fatal one.
func check(text string, ctx Context, others ...string) string {
	var found []string
	for _, p := range testenv.Must(Expand(files(text, others...))).Check(ctx) {
		if p.Fatal {
			p.ID += "!"
		}
		found = append(found, p.ID+" "+p.Subject)
	}
	return strings.Join(found, ", ")
}

func TestCheck(t *testing.T) {
	swap := func(old, replacement string) string { return strings.Replace(stock, old, lines(replacement), 1) }
	add := func(directives string) string { return swap("loop", "loop|"+directives) }
	probes := Context{Probes: []Probe{{Liveness, 8080, "/health"}, {Readiness, 8181, "/ready"}}}
	view := lines(". {|view v {|expr true|}|}|")
	for name, tc := range map[string]struct {
		text string
		ctx  Context
		want string
	}{
		"stock":                   {stock, Context{Version: "v1.11.4-eksbuild.2", ServiceIPs: []string{"10.96.0.10"}, Probes: probes.Probes, Domain: "cluster.local"}, ""},
		"zone twice by import":    {stock + lines("Corp.:53 {|}|import custom/*.server"), Context{}, "duplicate-zone! corp:53"},
		"zone on other ports":     {stock + lines(".:54 {|}|tls://. {|}"), Context{}, ""},
		"zone on other addresses": {stock + lines("a {|bind 10.0.0.1|}|a {|bind 10.0.0.2|}"), Context{}, ""},
		"view first":              {view + stock, Context{}, ""},
		"view last":               {stock + view, Context{Version: "1.13.1"}, "duplicate-zone! .:53"},
		"view last, newer":        {stock + view, Context{Version: "1.14.3"}, "duplicate-zone .:53"},
		"view too early":          {view + stock, Context{Version: "v1.9.4-hotfix.1"}, "directive-version! view@.:53"},
		"plugin twice by import":  {add("import custom/*.override"), Context{}, "plugin-twice! cache@.:53"},
		"repeatable plugins":      {swap("prometheus", "log|log|forward a 1.1.1.1|prometheus"), Context{Version: "1.9.4"}, ""},
		"forward twice, older":    {swap("prometheus", "forward a 1.1.1.1|prometheus"), Context{Version: "1.9.3"}, "plugin-twice! forward@.:53"},
		"loopback":                {swap("/etc/resolv.conf", "127.0.0.53"), Context{}, "forward-to-self! 127.0.0.53:53@.:53"},
		"loopback, other port":    {swap("/etc/resolv.conf", "127.0.0.1:8600"), Context{}, ""},
		"own Service":             {stock + lines("a {|forward . 10.96.0.10|}"), Context{ServiceIPs: []string{"10.96.0.10"}}, "forward-to-self! 10.96.0.10:53@a:53"},
		"upstream still there":    {swap("pods insecure", "upstream"), Context{Version: "1.6.9"}, ""},
		"upstream removed":        {swap("pods insecure", "upstream"), Context{Version: "v1.7.0-eksbuild.1"}, "directive-version! kubernetes upstream@.:53"},
		"proxy removed":           {swap("forward", "proxy"), Context{Version: "1.8.4"}, "directive-version! proxy@.:53"},
		"version unknown":         {swap("forward", "proxy"), Context{Version: "latest"}, ""},
		"empty import, older":     {add("import empty"), Context{Version: "1.7.1"}, "directive-version! import /etc/coredns/empty"},
		"typo":                    {add("rewrtie a b"), Context{}, "unknown-directive rewrtie@.:53"},
		"probe without ready":     {swap("ready", ""), probes, "probe-without-plugin! readiness"},
		"probe on another port":   {swap("health", "health :8081"), probes, "probe-without-plugin! liveness"},
		"ready on loopback":       {swap("ready", "ready 127.0.0.1:8181"), probes, "probe-without-plugin! readiness"},
		"readiness by health":     {swap("ready", ""), Context{Probes: []Probe{{Readiness, 8080, "/health"}, {Liveness, 53, ""}}}, ""},
		"bare":                    {lines(". {|health|}"), Context{}, "no-kubernetes-plugin! kubernetes, no-lameduck health"},
		"unknown option":          {swap("pods insecure", "except a"), Context{Version: "1.12.1"}, "unknown-option! kubernetes@.:53 except"},
		"unknown option, newer":   {swap("pods insecure", "except a"), Context{Version: "1.15.0"}, "unknown-option kubernetes@.:53 except"},
		"TLS name":                {swap("/etc/resolv.conf", "tls://192.0.2.1%dns.corp:8853"), Context{Version: "1.13.2"}, ""},
		"behind the root forward": {add("import custom/*.forward"), Context{}, "never-reached forward@.:53 corp"},
		"another cluster domain":  {stock, Context{Domain: "k8s.local"}, "cluster-domain k8s.local"},
		"a rewritten domain":      {add("rewrite name suffix k8s.local cluster.local"), Context{Domain: "k8s.local"}, ""},
		"a part of the domain":    {stock + lines("a.svc.cluster.local {|whoami|}"), Context{}, "takes-service-names a.svc.cluster.local"},
		"a rewrite to a block":    {add("rewrite name a b.corp") + lines("corp {|forward . 192.0.2.1|}"), Context{}, "rewrite-stays a"},
		"imports unknown":         {lines(". {|import {$FILE}|}"), probes, ""},
	} {
		if got := check(tc.text, tc.ctx, "custom/a.server", "dns://corp {|}", "custom/a.override", "cache 60", "custom/a.forward", "forward corp 192.0.2.1", "empty", ""); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
	if got := testenv.Must(Expand(files(add("rewrtie a")))).Check(Context{}); !strings.Contains(got[0].Fix, "rewrite") {
		t.Errorf("no suggestion in %+v", got)
	}
}

func TestExpandRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"import Corefile": "leads back to itself",
		"(a) {|import b|}|(b) {|import a|}|. {|import a|}": "leads back to itself",
		". {|import late|}|(late) {|}":                     "neither an earlier snippet",
		"import /etc/passwd":                               "neither an earlier snippet",
		"import */*":                                       "pattern",
		"(a) {|}|(a) {|}":                                  "already defined",
		"import broken":                                    "/etc/coredns/broken: line 1",
	} {
		if _, err := Expand(files(lines(text), "broken", "a {")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAccessors(t *testing.T) {
	f := files(lines("import conf.d/Corefile*|10.2.0.0/16:54 K8s.Local.:54 {|kubernetes|prometheus|import other/*|}|.:55 {|health {|lameduck 7s|}|import ../x/*.override|}"))
	f.Main, f.WorkDir = "Corefile", "/etc/coredns"
	e := testenv.Must(Expand(f))
	host, port, ok := e.Metrics()
	if e.ClusterDomain() != "k8s.local" || e.DNSPort() != 54 || e.Lameduck() != 7*time.Second || host != "localhost" || port != 9153 || !ok || e.Has("reload") {
		t.Errorf("got %s, %d, %s, %s:%d", e.ClusterDomain(), e.DNSPort(), e.Lameduck(), host, port)
	}
	if diff := cmp.Diff([]Import{{"/etc/coredns/conf.d/Corefile*", false}, {"/etc/x/*.override", true}}, e.Imports()); diff != "" {
		t.Error(diff)
	}
	if got := testenv.Must(Expand(files(lines(". {|bind {$IP}|}")))).Digests(); len(got) > 0 {
		t.Errorf("digests %v depend on the environment", got)
	}
}

func TestNeedsEndpointSlices(t *testing.T) {
	for tag, want := range map[string]bool{"v1.8.0-eksbuild.1": false, "1.8.1": true, "v1.11.4": true, "latest": false} {
		if NeedsEndpointSlices(tag) != want {
			t.Errorf("%s: want %t", tag, want)
		}
	}
}
