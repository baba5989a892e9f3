package routing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubetend/kubetend/internal/text/corefile"
	"github.com/kubetend/kubetend/test/testenv"
)

// modelOf reads a Corefile without imports, in which | stands for a line break.
func modelOf(text string) *Model {
	var convert func(*corefile.Node) Directive
	convert = func(n *corefile.Node) Directive {
		d := Directive{Position: Position{"Corefile", n.Words[0].Line}, Words: n.Statement().Words}
		for _, child := range n.Children {
			d.Body = append(d.Body, convert(child))
		}
		return d
	}
	config := Config{Port: 53, Files: map[string]string{"/seen": "192.0.2.7 node1 # node2\n"}}
	for _, n := range testenv.Must(corefile.Parse(strings.ReplaceAll(text, "|", "\n"))).Root.Children {
		config.Blocks = append(config.Blocks, convert(n))
	}
	return New(config)
}

func TestTrace(t *testing.T) {
	const cluster = ". {|forward . /etc/resolv.conf|kubernetes cluster.local in-addr.arpa {|fallthrough in-addr.arpa|}|cache 30|hosts /seen {|fallthrough|}|}"
	for _, tc := range []struct{ text, name, want string }{
		{cluster, "Web.shop.svc.cluster.local", "1 enters, 6 caches, 7 passes, 3 answers"},
		{cluster, "node1", "1 enters, 6 caches, 7 answers"},
		{cluster, "node2", "1 enters, 6 caches, 7 passes, 2 forwards"},
		{cluster, "10.96.0.1", "1 enters, 6 caches, 3 mayAnswer, 2 forwards"},
		{cluster, "192.0.2.7", "1 enters, 6 caches, 7 answers"},
		{"a {|view v|}|. {|hosts /unseen {|fallthrough|}|}", "x.a", "1 mayAnswer, 4 enters, 5 mayAnswer, 4 fails"},
		{"a:54 {|whoami|}|tls://a {|whoami|}", "a", "0 fails"},
		{"10.0.4.0/22 {|forward . 192.0.2.1|}", "10.0.7.1", "1 enters, 2 forwards"},
		{"10.0.4.0/22 {|forward . 192.0.2.1|}", "10.0.8.1", "0 fails"},
		{". {|forward ::ffff:10.0.0.0/104 192.0.2.1|}", "a", "1 enters, 1 fails"},
		{"fd00::/7 {|forward . 192.0.2.1|}", "fc00::1", "1 enters, 2 forwards"},
		{". {|forward . 192.0.2.1 {|next NXDOMAIN|}|forward . 192.0.2.2|}", "a", "1 enters, 2 forwards, 5 forwards"},
		{". {|kubernetes {$DOMAIN}|forward . {$UPSTREAM}|}", "a", "1 enters, 2 mayAnswer, 3 forwards"},
	} {
		var got []string
		for _, hop := range modelOf(tc.text).Trace(QueryFor(tc.name)) {
			got = append(got, fmt.Sprint(hop.Line, " ", hop.Effect))
		}
		if diff := cmp.Diff(tc.want, strings.Join(got, ", ")); diff != "" {
			t.Errorf("%s in %q: %s", tc.name, tc.text, diff)
		}
	}
}

func TestUnreached(t *testing.T) {
	const root = ". {|kubernetes cluster.local in-addr.arpa|forward . 192.0.2.1|"
	for text, want := range map[string]string{
		root + "}":                                                                    "",
		root + "}|local {|forward . 192.0.2.2|}":                                      "2 svc.cluster.local by 5",
		root + "}|in-addr.arpa {|forward . 192.0.2.2|}":                               "",
		root + "forward corp 192.0.2.2|}":                                             "4 corp by 3",
		root + "hosts {|192.0.2.9 a|}|}":                                              "2 svc.cluster.local by 4, 3 . by 4",
		root + "hosts /f corp {|192.0.2.9 a.corp b|}|}":                               "5 b by 0",
		root + "hosts {|192.0.2.9 a.corp|fallthrough|}|}|corp {|whoami|}":             "5 a.corp by 9",
		root + "rewrite name a b|hosts {|192.0.2.9 a b|fallthrough|}|}":               "6 a by 4",
		root + "rewrite name suffix corp x|rewrite name a.corp y|}":                   "5 a.corp by 4",
		root + "rewrite edns0 nsid set|rewrite name a b|}":                            "5 a by 4",
		root + "rewrite edns0 nsid set|rewrite name regex a b|}":                      "5 any name by 4",
		root + "rewrite continue ttl a 5|rewrite name a b|}":                          "",
		root + "template IN A {|match ^db|}|}":                                        "2 svc.cluster.local by 4, 3 . by 4",
		root + "template IN AAAA|template ANY ANY {|match ^[^.]+[.]$|fallthrough|}|}": "",
		root + "bind eth0|}|corp {|forward . 192.0.2.2|}":                             "6 corp by 1",
		root + "}|corp {|forward other 192.0.2.2|}":                                   "6 other by 0",
		root + "}|mesh {|rewrite name suffix mesh svc.k8s|kubernetes k8s|}":           "",
	} {
		var got []string
		for _, miss := range modelOf(text).Unreached() {
			got = append(got, fmt.Sprint(miss.Line, " ", miss.Name, " by ", miss.By.Line))
		}
		if diff := cmp.Diff(want, strings.Join(got, ", ")); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
	if got := modelOf(root + "}|shop.svc.cluster.local {|whoami|}").Overlaps(); len(got) != 1 || got[0].Line != 5 || got[0].Kubernetes.Line != 2 {
		t.Errorf("got the overlaps %+v", got)
	}
}

func lineOf(text string) Line { return LineOf(testenv.Must(corefile.ParseStatement(text)), ".") }

func TestKeys(t *testing.T) {
	for text, want := range map[string]string{
		"rewrite name a.example b":                            "name a.example",
		"rewrite continue name exact A.example. b":            "name a.example",
		"rewrite stop { name suffix .a .b; answer auto }":     "name suffix .a",
		`rewrite name regex (.*)\.A {1}.b`:                    `name regex (.*)\.A`,
		"rewrite ttl a 5":                                     "ttl a",
		"rewrite type ANY HINFO":                              "type ANY",
		"rewrite edns0 local set 0xffee secret":               "edns0 local 0xffee",
		"forward Corp. 192.0.2.1":                             "corp",
		"forward . 192.0.2.1":                                 ".",
		"template IN AAAA .":                                  "IN AAAA",
		"template IN A corp. { match ^a ^b; rcode NXDOMAIN }": "IN A corp ^a ^b",
		"log":               ".",
		"log corp combined": "corp",
	} {
		if got := lineOf(text).Key(); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestOrderOfLines(t *testing.T) {
	for _, tc := range []struct {
		first, second  string
		hides, depends bool
	}{
		{"forward . 192.0.2.1", "forward corp 192.0.2.2", true, false},
		{"forward . 192.0.2.1 { except corp }", "forward corp 192.0.2.2", false, false},
		{"forward corp 192.0.2.2", "forward . 192.0.2.1", false, false},
		{"rewrite name regex corp x", "rewrite name a.corp y", true, false},
		{"rewrite name a x", "rewrite name b y", false, false},
		{"rewrite continue name a b", "rewrite name b c", false, true},
		{"rewrite name prefix a x", "rewrite name suffix b y", false, true},
		{"template IN A corp", "template IN A a.corp", true, false},
		{"template IN A corp { match ^a; fallthrough }", "template IN ANY . { match b; fallthrough }", false, true},
		{"template IN A corp", `template IN A corp { match ^db[0-9]+\.corp }`, true, false},
		{"rewrite name suffix corp x", `rewrite name regex ^(db|web)-(.*)\.corp {1}`, true, false},
		{"template IN A corp", "template IN AAAA corp", false, false},
	} {
		first, second := lineOf(tc.first), lineOf(tc.second)
		if first.Hides(second) != tc.hides || first.DependsOnOrder(second) != tc.depends {
			t.Errorf("%+v: hides %t, depends %t", tc, first.Hides(second), first.DependsOnOrder(second))
		}
	}
}
