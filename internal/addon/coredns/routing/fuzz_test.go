package routing

import (
	"strings"
	"testing"

	"github.com/kubetend/kubetend/internal/text/corefile"
)

// FuzzTrace wants every route to end, whatever the Corefile, and an unchanged file to alter none.
func FuzzTrace(f *testing.F) {
	f.Add(". {|rewrite name regex (.*)\\.a$ {1}.b answer auto|rewrite continue name suffix .b .c|template IN A c {|match ^x|fallthrough|}|forward . 192.0.2.1 {|except d|}|}", "x.a")
	f.Add("10.0.4.0/22 a:54 {|hosts /seen a {|::1 n.a|fallthrough a|}|kubernetes cluster.local in-addr.arpa|file db a|}", "10.0.7.1")
	f.Fuzz(func(t *testing.T, text, name string) {
		if _, err := corefile.Parse(strings.ReplaceAll(text, "|", "\n")); err != nil {
			return
		}
		m := modelOf(text)
		queries := []Query{QueryFor(name)}
		for _, destination := range m.Served() {
			queries = append(queries, destination.Sample())
		}
		for _, query := range queries {
			if len(m.Trace(query)) == 0 {
				t.Errorf("%v has no route", query)
			}
		}
		if altered := m.Altered(modelOf(text)); len(altered) > 0 {
			t.Errorf("the same file alters %v", altered)
		}
		// These have only to return.
		_, _, _, _ = m.Unreached(), m.Overlaps(), m.Detours(), m.Aliases()
	})
}
