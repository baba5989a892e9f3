//go:build e2e && linux

package e2e

import (
	"errors"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

func TestProxyNodes(t *testing.T) {
	scenarios := []scenario{
		{"one joins and one leaves in mid-rollout", false, nodesComeAndGo},
		{"one goes down before its turn, and one during it", true, nodesGoDownMidway},
		{"one is only reached by a change that is undone", false, undoNarrowsAgain},
		{"one cannot be restored, and the others are", true, undoGoesPastANode},
		{"a setting is stored that no pod has", true, storedButNotRolled},
		{"one is down", true, aNodeIsDown},
		{"one is broken beforehand", true, aNodeIsBroken},
		{"all crash on a flag that was removed", true, aRemovedFlag},
	}
	runScenarios(t, scenarios...)
}

func aNodeIsDown(lab proxyLab) {
	lab.Script("freeze", "1")
	lab.Kubectl("wait", "node/node1", "--for=condition=Ready=Unknown", "--timeout="+harness.Patience.String())
	lab.apply(openMetrics).Exits(0).Says("canary node2", "unproven: node node1 is down")
	lab.wantOpen("node2", "node3")
	lab.Kubetend("verify").Exits(2).Says("node1")

	lab.Script("thaw", "1")
	lab.awaitOpen("node1")
	lab.Kubectl("wait", "node/node1", "--for=condition=Ready", "--timeout="+harness.Patience.String())
	lab.awaitProxies()
	lab.Kubetend("verify").Exits(0)
}

func aNodeIsBroken(lab proxyLab) {
	// The port is free only while node1 has no kube-proxy.
	lab.Kubectl("patch", "daemonset", "kube-proxy", "-p", `{"spec":{"template":{"spec":{"nodeSelector":{"paused":"true"}}}}}`)
	lab.awaitNoProxy()
	lab.takePort("node1", 10249)
	lab.Kubectl("rollout", "undo", "daemonset/kube-proxy")
	lab.Kubectl("rollout", "status", "daemonset/kube-proxy")
	harness.Eventually(lab.t, "the other nodes", func() error { return errors.Join(lab.synced("node2"), lab.synced("node3")) })

	lab.apply(openMetrics).Exits(0).Says("not working on node1", "canary node2", "unproven: node node1 was broken before")
	lab.wantOpen("node2", "node3")
	lab.Kubetend("verify").Exits(1).Says("node1")
}

// The running pods predate the flag, so nothing is wrong until something restarts them.
func aRemovedFlag(lab proxyLab) {
	lab.Kubectl("patch", "daemonset", "kube-proxy", "-p", `{"spec":{"updateStrategy":{"type":"OnDelete"},"template":{"spec":{"containers":[{"name":"kube-proxy",
		"command":["/bin/sh","-c","kube-proxy --resource-container=\"\" --config=/var/lib/kube-proxy/config.conf --metrics-bind-address=0.0.0.0"]}]}}}}`)
	lab.untouched(func() {
		lab.Kubetend("inspect").Says("--resource-container", "--metrics-bind-address")
		lab.Kubetend("plan", "--set", openMetrics).Exits(2).Says("apply refuses", "--resource-container")
		lab.apply(openMetrics).Exits(2).Says("would not start", "--resource-container")
	})
}

func (l proxyLab) awaitNoProxy() {
	l.t.Helper()
	harness.Eventually(l.t, "kube-proxy to end", func() error {
		if len(l.Pods(proxyPods)) > 0 {
			return errors.New("pods are left")
		}
		return nil
	})
}
