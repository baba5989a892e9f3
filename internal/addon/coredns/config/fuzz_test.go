package config

import (
	"testing"

	"github.com/kubetend/kubetend/api/v1alpha1"
)

// FuzzEdit wants any Corefile that takes a setting to hold it, and to come back byte for byte.
func FuzzEdit(f *testing.F) {
	settings := [][2]string{{zoneName, target}, {hostName, "true"}, {"upstreams", target}}
	for i := range settings {
		f.Add(stock, uint8(i))
		f.Add(lines("(common) {|errors|}|. {|import common|rewrite name a b|hosts {|10.0.0.1 a.example b|fallthrough|}|forward . 1.1.1.1|}|consul corp {|forward . 10.0.0.1|}"), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, which uint8) {
		// These have only to return.
		if expanded, err := Expand(files(text)); err == nil {
			expanded.Check(Context{})
		}
		for _, form := range Forms(stock, text, v1alpha1.CoreDNS{}) {
			Rebuilds(stock, text, form)
		}
		name, value := settings[int(which)%len(settings)][0], settings[int(which)%len(settings)][1]
		edited, err := Set(text, name, raw(value))
		if err != nil {
			return
		}
		if got, err := Get(edited, name); err != nil || string(got) != value {
			t.Fatalf("%s is %s, %v in %q", name, got, err, edited)
		}
		if back, err := Restore(edited, text, name); err != nil || back != text {
			t.Fatalf("after %s, %q came back as %q, %v", name, text, back, err)
		}
	})
}
