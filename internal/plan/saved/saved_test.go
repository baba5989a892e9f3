package saved

import (
	"bytes"
	"testing"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/declaration"
	"github.com/kubetend/kubetend/test/testenv"
)

// FuzzRead wants a file that is accepted to be safe to use, and to be written as it was read.
func FuzzRead(f *testing.F) {
	key, parts := Key("cluster"), []Part{{Name: "ConfigMap a", Content: "x\ny\n", Shown: "x\ny\n"}}
	f.Add(testenv.Must(Encode(true, []Cluster{{
		Context: "prod", Identity: key.Identity(), Sets: []string{"rollout.timeout=1m"},
		Files: declaration.Saved{Complete: true, Spec: []byte(`{"coreDNS":{"upstreams":["192.0.2.1"]}}`)}, Digests: key.Digests(parts),
	}})))
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := Read(bytes.NewReader(content))
		if err != nil {
			return
		}
		written := testenv.Must(Encode(file.Fleet, file.Clusters))
		if again, err := Read(bytes.NewReader(written)); err != nil || !bytes.Equal(testenv.Must(Encode(again.Fleet, again.Clusters)), written) {
			t.Fatalf("it is read differently the second time: %v\n%s", err, written)
		}
		for _, cluster := range file.Clusters {
			key.Changes(cluster.Digests, parts)
			if in, err := cluster.Files.Input(); err == nil {
				_, _ = in.Resolve(v1alpha1.Spec{}, cluster.Sets) // it may refuse
			}
		}
	})
}
