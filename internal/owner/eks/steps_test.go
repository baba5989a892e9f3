package eks

import (
	"encoding/json"
	"testing"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/test/testenv"
)

// The journal counts an undo's progress in these lists, so they are part of its format.
func TestUndos(t *testing.T) {
	const addon, kept = `"addon":{"name":"coredns","version":"v1"}`, `"keep":[{"apiVersion":"v1","kind":"ConfigMap"}]`
	for stored, want := range map[string]string{
		`{"createAddon":{` + addon + `,"spare":["Service a"]}}`: `{"releaseAddon":{` + addon + `,"spare":["Service a"]}},{"clear":{"addon":"coredns","spare":["Service a"]}}`,
		`{"createAddon":{` + addon + `,` + kept + `}}`:          `{"releaseAddon":{` + addon + `,` + kept + `}}`,
		`{"releaseAddon":{` + addon + `,` + kept + `}}`:         `{"createAddon":{` + addon + `,` + kept + `}}`,
		`{"updateAddon":{"addon":"a","undoneLast":true,"edits":[{"path":["a"],"to":1}]}},{"releaseAddon":{` + addon + `}},{"returnOnUndo":[]}`: `{"createAddon":{` + addon + `}},{"returnFields":[]},{"updateAddon":{"addon":"a","edits":[{"path":["a"],"from":1}]}}`,
		`{"awaitUpdate":{"addon":"coredns"}},{"returnFields":[]}`:                                                                              ``,
		`{"await":{"addon":"coredns","timeout":"2m0s"}}`:                                                                                       ``,
		`{"updateAddon":{"addon":"coredns","edits":[{"path":["a"],"to":1}],"fromVersion":"v1","toVersion":"v2"}}`:                              `{"updateAddon":{"addon":"coredns","edits":[{"path":["a"],"from":1}],"fromVersion":"v2","toVersion":"v1"}}`,
	} {
		var steps step.List
		testenv.Check(t, json.Unmarshal([]byte("["+stored+"]"), &steps))
		if got := object.JSON(steps.Undo()); !steps.Known() || !object.Equal(got, []byte("["+want+"]")) {
			t.Errorf("%s is undone by %s", stored, got)
		}
	}
}
