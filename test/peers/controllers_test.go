//go:build peers && linux

package peers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
	"github.com/kubetend/kubetend/test/testenv"
)

const openMetrics = "{kubeProxy: {config: {metricsBindAddress: 0.0.0.0:10249}}}"

var patience = "--timeout=" + harness.Patience.String()

func declaration(spec string) string {
	return "apiVersion: kubetend.dev/v1alpha1\nkind: CoreAddons\nmetadata: {name: default}\nspec: " + spec + "\n"
}

// sourceOf returns the folder of a module that one of the lab's tool modules requires.
func sourceOf(t *testing.T, tool, module string) string {
	t.Helper()
	return strings.TrimSpace(mustRun(t, nil, harness.Root("test", "lab", "lab"), "source", tool, module))
}

// startController runs a peer's controller as a process on the lab's control plane. A failed test prints its log.
func startController(t *testing.T, lab *harness.Lab, program string, flags ...string) {
	t.Helper()
	process := lab.Start(testenv.Peer(t, program), flags...)
	t.Cleanup(func() {
		if log := process.Output(); t.Failed() {
			t.Logf("the log of %s ends:\n%s", program, log[max(0, len(log)-3000):])
		}
	})
}

// awaitField waits until a JSONPath of an object holds each of the texts.
func awaitField(t *testing.T, lab *harness.Lab, namespace, object, path string, texts ...string) {
	t.Helper()
	harness.Eventually(t, object, func() error {
		got := lab.Run("kubectl", "-n", namespace, "get", object, "-o=jsonpath="+path)
		for _, text := range texts {
			if !strings.Contains(got.Stdout, text) {
				return fmt.Errorf("no %q in: %s%s", text, got.Stdout, got.Stderr)
			}
		}
		return nil
	})
}

func wantOpenMetrics(t *testing.T, lab *harness.Lab) {
	t.Helper()
	for _, node := range lab.Nodes {
		if _, err := lab.Get("http://" + harness.NodeIP(node) + ":10249/metrics"); err != nil {
			t.Errorf("kube-proxy's metrics on %s: %v", node, err)
		}
	}
}
