//go:build e2e && linux

package e2e

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

func TestExportChangesNothing(t *testing.T) {
	t.Parallel()
	l := harness.Borrow(t)
	l.AwaitDNS(t)
	l.Kubetend("inspect", "--diff-baseline").Exits(0).Says("~ conntrack.maxPerCore: 32768 -> 0", "no differences").Omits("~ spec", "is missing", "not in the baseline")

	const pods = "k8s-app in (kube-proxy, kube-dns)"
	// A changed pod template shows here at once, before any pod goes.
	specs := func() string {
		return l.Kubectl("get", "daemonset/kube-proxy", "deployment/coredns", "service/kube-dns", "configmap/kube-proxy", "configmap/coredns",
			"clusterrole/system:coredns", "clusterrolebinding/system:coredns", "clusterrolebinding/kubeadm:node-proxier", "role/kube-proxy", "rolebinding/kube-proxy",
			`-o=jsonpath={range .items[*]}{.metadata.uid}{.spec}{.data}{.rules}{.subjects}{"\n"}{end}`)
	}
	before, runs := specs(), l.Runs(pods)
	for _, addon := range []string{"kube-proxy", "coredns"} {
		dir := filepath.Join(t.TempDir(), addon)
		l.Kubetend("export", addon, "--format", "kustomize", "--dir", dir).Exits(0).Omits("left out")
		manifests := l.Run("kustomize", "build", dir).Exits(0).Stdout
		for _, mode := range []string{"--server-side=true", "--server-side=false"} {
			l.Pipe(manifests, "kubectl", "apply", mode, "-f", "-").Exits(0).Omits(" created\n")
			if after := specs(); after != before {
				t.Fatalf("%s, applied with %s, changed from:\n%s\nto:\n%s", addon, mode, before, after)
			}
		}
	}
	if now := l.Runs(pods); len(runs) == 0 || !maps.Equal(now, runs) {
		t.Errorf("pods were %v, and are %v", runs, now)
	}
	if !strings.Contains(before, "Corefile") {
		t.Errorf("the comparison saw no configuration:\n%s", before)
	}
}
