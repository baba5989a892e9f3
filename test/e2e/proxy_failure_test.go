//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

func TestProxyBadConfiguration(t *testing.T) {
	runScenarios(t,
		scenario{"is refused or stops in the rehearsal", false, badBeforeAnyNode},
		scenario{"stops at the canary", false, badOnTheCanary},
		scenario{"fails on the last node", false, badOnTheLastNode},
		scenario{"was stored by hand", true, badAndAlreadyStored},
	)
}

func badBeforeAnyNode(lab proxyLab) {
	before, runs := lab.State(), lab.Runs(proxyPods)
	lab.untouched(func() {
		lab.apply("kubeProxy.config.metricBindAddress=0.0.0.0:10249").Exits(2).Says("metricsBindAddress")
		lab.apply("kubeProxy.config.metricsBindAddress=0.0.0:10249").Exits(2).Says("0.0.0:10249")
		lab.apply("kubeProxy.config.metricsBindAddress="+harness.NodeIP("node2")+":10249").Exits(2).Says("node2", "all nodes share")
		lab.apply("kubeProxy.config.metricsBindAddress=$(NODE_IP):10249").Exits(2).Says("all nodes share")
		lab.apply("kubeProxy.config.mode=ipvs").Exits(2).Says("--allow-mode-change", "removed in 1.43")
	})
	// The kernel has no IPVS. Newer versions exit; 1.25 falls back to iptables and reports ipvs in /configz.
	lab.apply("kubeProxy.config.mode=ipvs", "--allow-mode-change").Exits(1).Says("rehearsal", "was undone")
	if hit := lab.restartedSince(runs); len(hit) > 0 {
		lab.t.Errorf("it reached %v", hit)
	}
	lab.SameAs(before)
	lab.wantCleanJournal()
}

func badOnTheCanary(lab proxyLab) {
	wrongServer := strings.Replace(lab.ConfigMap("kube-proxy").Data["kubeconfig.conf"], ":6443", ":6444", 1)
	patch, err := json.Marshal(map[string]any{"data": map[string]string{"wrong.conf": wrongServer}})
	lab.Must(err)
	lab.Kubectl("patch", "configmap", "kube-proxy", "--type=merge", "-p", string(patch))
	before, stored := lab.State(), lab.ConfigMap("kube-proxy").ResourceVersion

	for _, bad := range []struct {
		name, reason string
		settings     []string
	}{
		{"missing kubeconfig", "no such file", []string{"kubeProxy.config.clientConnection.kubeconfig=/var/lib/kube-proxy/missing.conf"}},
		{"metrics on an absent address", "cannot assign requested address", []string{"kubeProxy.config.metricsBindAddress=198.18.0.99:10249"}},
		{"health on an absent address", "cannot assign requested address", []string{"kubeProxy.config.healthzBindAddress=198.18.0.99:10256"}},
		{"wrong server", "not proven within", []string{"kubeProxy.config.clientConnection.kubeconfig=/var/lib/kube-proxy/wrong.conf", "rollout.timeout=30s"}},
	} {
		lab.step(bad.name, func(lab proxyLab) {
			runs := lab.Runs(proxyPods)
			lab.apply(append(bad.settings, allAtOnce)...).Exits(1).Says("canary node1", bad.reason, "was undone").Omits("unproven")
			if hit := lab.restartedSince(runs); len(hit) != 1 {
				lab.t.Errorf("it reached %v, want one node", hit)
			}
			if lab.ConfigMap("kube-proxy").ResourceVersion != stored {
				lab.t.Error("the live ConfigMap was written")
			}
			lab.wantClosed(lab.Nodes...)
			lab.SameAs(before)
			lab.wantCleanJournal()
		})
	}
}

func badOnTheLastNode(lab proxyLab) {
	lab.takePort("node3", 10300)
	before, history := lab.State(), lab.Kubectl("get", "controllerrevisions", "-o=name")
	lab.apply("kubeProxy.config.metricsBindAddress=0.0.0.0:10300").Exits(1).Says("✓ canary node1", "node node3", "address already in use", "3 nodes restored")
	lab.wantClosed(lab.Nodes...)
	lab.SameAs(before)
	lab.wantCleanJournal()
	if now := lab.Kubectl("get", "controllerrevisions", "-o=name"); now != history {
		lab.t.Errorf("kubectl rollout undo could bring the change back:\n%s", now)
	}
}

// There is no good file to go back to, so the node that the restart breaks stays broken, and the result must say so.
func badAndAlreadyStored(lab proxyLab) {
	lab.takePort("node1", 10300)
	lab.editByHand("kube-proxy", "config.conf", closedLine, "metricsBindAddress: 0.0.0.0:10300")
	runs := lab.Runs(proxyPods)
	lab.apply("kubeProxy.config.metricsBindAddress=0.0.0.0:10300").Exits(3).Says("left: node node1", "address already in use")
	if hit := lab.restartedSince(runs); len(hit) != 1 {
		lab.t.Errorf("it reached %v, want one node", hit)
	}
}
