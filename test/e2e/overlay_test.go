//go:build e2e && linux

package e2e

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kubetend/kubetend/test/harness"
)

// addonManager runs kube-addon-manager's own steps over one file, far more often than the real one.
type addonManager struct {
	lab    proxyLab
	file   string
	rounds atomic.Int64
}

func startAddonManager(lab proxyLab, manifests string) *addonManager {
	m := &addonManager{lab: lab, file: harness.File(lab.t, "kube-proxy.yaml", manifests)}
	const mode, service = "addonmanager.kubernetes.io/mode", "kubernetes.io/cluster-service"
	prune := []string{"apply", "--prune"}
	for _, kind := range []string{"core/v1/ConfigMap", "core/v1/Pod", "core/v1/Secret", "core/v1/Service", "apps/v1/DaemonSet", "apps/v1/Deployment"} {
		prune = append(prune, "--prune-allowlist="+kind)
	}
	kubectl := func(args []string, selector string) error {
		return lab.Command("kubectl", append([]string{"-n", harness.Namespace, "-f", m.file, "-l", selector}, args...)...).Run()
	}

	ctx, stop := context.WithCancel(context.Background())
	var loop sync.WaitGroup
	loop.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Second) {
			// The first and the last select nothing in this file, which kubectl calls an error.
			_ = kubectl([]string{"create"}, mode+"=EnsureExists")
			err := kubectl(prune, service+"=true,"+mode+"!=EnsureExists")
			_ = kubectl(prune, service+"!=true,"+mode+"=Reconcile")
			if err == nil {
				m.rounds.Add(1)
			}
		}
	})
	lab.t.Cleanup(func() {
		stop()
		loop.Wait()
	})
	return m
}

// await returns after that many whole rounds.
func (m *addonManager) await(rounds int64) {
	m.lab.t.Helper()
	for range rounds + 1 { // the first is under way already
		done := m.rounds.Load()
		harness.Eventually(m.lab.t, "the addon manager", func() error {
			if m.rounds.Load() == done {
				return errors.New("its round has not ended")
			}
			return nil
		})
	}
}

func (m *addonManager) load(manifests string) {
	m.lab.t.Helper()
	m.lab.Must(os.Rename(harness.File(m.lab.t, "next.yaml", manifests), m.file))
	m.await(1)
}

func TestOverlayUnderAddonManager(t *testing.T) {
	lab := borrowProxy(t)
	manifests := lab.reshape("aks-engine-1.16")
	manager := startAddonManager(lab, manifests)
	original := lab.ConfigMap("kube-proxy-config").Data["config.yaml"]

	lab.step("a hand edit is reverted", func(lab proxyLab) {
		lab.editByHand("kube-proxy-config", "config.yaml", "mode: iptables", "mode: iptables\n"+openLine)
		manager.await(1)
		if now := lab.ConfigMap("kube-proxy-config").Data["config.yaml"]; now != original {
			lab.t.Errorf("the edit stayed:\n%s", now)
		}
	})
	lab.step("a bad candidate reaches no node", func(lab proxyLab) {
		before, runs := lab.State(), lab.Runs(proxyPods)
		lab.apply("kubeProxy.config.clientConnection.kubeconfig=/missing").Exits(1).Says("rehearsal", "no such file", "2 of 3 nodes")
		lab.apply("kubeProxy.config.mode=nftables", "--allow-mode-change").Exits(2).Says("node by node")
		if hit := lab.restartedSince(runs); len(hit) > 0 {
			lab.t.Errorf("it reached %v", hit)
		}
		lab.SameAs(before)
	})
	lab.step("the change survives ten rounds", func(lab proxyLab) {
		lab.apply(openMetrics).Exits(0).Says("overlay route")
		lab.wantOpen(lab.Nodes...)
		lab.untouched(func() {
			manager.await(10)
			lab.apply(openMetrics).Exits(0)
		})
		lab.wantOpen(lab.Nodes...)
	})
	lab.step("a change of the original is carried over", func(lab proxyLab) {
		manager.load(strings.Replace(manifests, "configSyncPeriod: 20m0s", "configSyncPeriod: 25m0s", 1))
		lab.Kubetend("plan", "--exit-code").Exits(1)
		lab.Kubetend("apply", "--yes").Exits(0)
		lab.wantOpen(lab.Nodes...)
		for _, node := range lab.Nodes {
			if running, err := lab.ask(node, "/configz"); !strings.Contains(running, "25m0s") {
				lab.t.Errorf("%s does not run the owner's new value: %v %s", node, err, running)
			}
		}
	})
	lab.step("rollback leaves the owner's file as it is now", func(lab proxyLab) {
		lab.rollback().Exits(0)
		lab.wantClosed(lab.Nodes...)
		if left := lab.Kubectl("get", "daemonsets,configmaps", "-o=yaml"); strings.Contains(left, "kubetend-") {
			lab.t.Errorf("some of the overlay is left:\n%s", left)
		}
	})
}
