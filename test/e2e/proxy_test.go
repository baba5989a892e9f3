//go:build e2e && linux

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

const (
	closedLine = `metricsBindAddress: ""`
	openLine   = "metricsBindAddress: 0.0.0.0:10249"
)

func TestProxyMetrics(t *testing.T) {
	lab := borrowProxy(t)
	before, file := lab.State(), lab.storedFile()
	targets := lab.prometheus()
	targets("down")

	lab.step("apply opens the port and changes one line", func(lab proxyLab) {
		lab.apply(openMetrics).Exits(0).Says("canary", "3/3 nodes", "Revision 1 applied")
		lab.wantOpen(lab.Nodes...)
		was, is := strings.Split(file, "\n"), strings.Split(lab.storedFile(), "\n")
		line := slices.Index(was, closedLine)
		if strings.ReplaceAll(is[line], `"`, "") != openLine || !slices.Equal(slices.Delete(was, line, line+1), slices.Delete(is, line, line+1)) {
			lab.t.Errorf("more or less than one line differs:\n%s", lab.storedFile())
		}
	})
	targets("up")

	lab.step("a second apply does nothing", func(lab proxyLab) {
		lab.untouched(func() {
			lab.apply(openMetrics).Exits(0)
			lab.Kubetend("apply", "--yes", "-f", harness.Root("examples", "kube-proxy-metrics.yaml")).Exits(0)
			lab.Kubetend("plan", "--exit-code").Exits(0)
			lab.Kubetend("verify").Exits(0)
		})
	})

	lab.step("rollback restores every byte", func(lab proxyLab) {
		lab.rollback().Exits(0)
		lab.wantClosed(lab.Nodes...)
		lab.SameAs(before)
	})
	targets("down")
}

func TestProxyRelease(t *testing.T) {
	lab := borrowProxy(t)
	lab.editByHand("kube-proxy", "config.conf", closedLine, "# kept as it is\n"+closedLine+"  # by hand\nfutureField: 1")
	before := lab.State()
	lab.apply(openMetrics, "kubeProxy.config.ipvs.strictARP=true", "rollout.maxUnavailable=100%").Exits(0).Says("futureField", "ipvs mode")
	lab.wantOpen(lab.Nodes...)

	declaration := "apiVersion: kubetend.dev/v1alpha1\nkind: CoreAddons\nspec:\n  kubeProxy: {}\n  rollout: {maxUnavailable: 100%}\n"
	lab.Pipe(declaration, "kubetend", "apply", "--yes", "-f", "-").Exits(0)
	lab.wantClosed(lab.Nodes...)
	lab.SameAs(before)
}
