//go:build e2e && linux

package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/test/harness"
)

// removeNode deletes a Node. Its kubelet runs on, so that rejoin, or the end of the test, can bring it back.
func (l proxyLab) removeNode(name string) (rejoin func()) {
	l.t.Helper()
	nodes, ctx := l.Client.CoreV1().Nodes(), context.Background()
	node, err := nodes.Get(ctx, name, metav1.GetOptions{})
	l.Must(err)
	l.Must(nodes.Delete(ctx, name, metav1.DeleteOptions{}))
	rejoin = sync.OnceFunc(func() {
		_, err := nodes.Create(ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: node.Labels, Annotations: node.Annotations}, Spec: node.Spec, Status: node.Status,
		}, metav1.CreateOptions{})
		l.Must(err)
	})
	l.t.Cleanup(rejoin)
	return rejoin
}

// stopNode freezes a kubelet, and says so as the node controller would after most of a minute.
func (l proxyLab) stopNode(name string) (resume func()) {
	l.t.Helper()
	number := strings.TrimPrefix(name, "node")
	l.Script("freeze", number)
	l.Kubectl("patch", "node", name, "--subresource=status", "-p", `{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}`)
	return func() {
		l.Script("thaw", number)
		l.Kubectl("wait", "node/"+name, "--for=condition=Ready", "--timeout="+harness.Patience.String())
	}
}

func (l proxyLab) awaitOpen(node string) {
	l.t.Helper()
	harness.Eventually(l.t, node+" to catch up", func() error {
		_, err := l.Get("http://" + harness.NodeIP(node) + ":10249/metrics")
		return err
	})
}

func nodesComeAndGo(lab proxyLab) {
	join := lab.removeNode("node3")
	lab.Kubectl("delete", "pods", "--field-selector=spec.nodeName=node3", "--grace-period=1")
	process, gateway := lab.startUntil(1, liveFileWrite, applyArgs(openMetrics)...)
	join()
	comeBack := lab.removeNode("node2")
	gateway.Release()
	process.Wait().Exits(0).Says("canary node1", "2/2 nodes").Omits("unproven")
	lab.wantOpen("node1", "node3")

	comeBack()
	lab.awaitOpen("node2")
	lab.wantCleanJournal()
}

func nodesGoDownMidway(lab proxyLab) {
	before := lab.State()
	lab.step("during its turn", func(lab proxyLab) {
		// The first two pods to go are the canary's, and the third is node2's.
		process, gateway := lab.startUntil(3, podDeletion, applyArgs(openMetrics, "rollout.timeout=20s")...)
		resume := lab.stopNode("node2")
		gateway.Release()
		process.Wait().Exits(1).Says("node node2: not proven", "was undone")
		resume()
		lab.awaitProxies()
		lab.wantUndone(before)
	})
	lab.step("before its turn", func(lab proxyLab) {
		process, gateway := lab.startUntil(1, liveFileWrite, applyArgs(openMetrics)...)
		resume := lab.stopNode("node3")
		gateway.Release()
		process.Wait().Exits(0).Says("unproven: node node3 is down")
		lab.wantOpen("node1", "node2")
		resume()
		lab.awaitOpen("node3")
	})
}

func undoNarrowsAgain(lab proxyLab) {
	lab.Kubectl("label", "nodes", "node1", "node2", "pool=a")
	lab.apply("kubeProxy.workload.nodeSelector.pool=a", "--allow-outage", allAtOnce).Exits(0).Says("2/2 nodes")
	lab.takePort("node2", 10300)
	before := lab.State()
	lab.apply("kubeProxy={config: {metricsBindAddress: '0.0.0.0:10300'}}").Exits(1).Says("node node2", "2 nodes restored")
	lab.wantClosed("node1", "node2")
	lab.SameAs(before)
}

func undoGoesPastANode(lab proxyLab) {
	process, gateway := lab.startUntil(4, podDeletion, applyArgs(openMetrics, "rollout.timeout=10s")...)
	lab.Script("freeze", "3")
	defer lab.Script("thaw", "3")
	gateway.Release()
	process.Wait().Exits(3).Says("left: node node3")
	lab.wantClosed("node1", "node2")
}

func storedButNotRolled(lab proxyLab) {
	lab.Kubectl("patch", "daemonset", "kube-proxy", "-p", `{"spec":{"updateStrategy":{"type":"OnDelete"},"template":{"metadata":{"labels":{"team":"net"}}}}}`)
	lab.Kubectl("wait", "daemonset/kube-proxy", fmt.Sprint("--for=jsonpath={.status.observedGeneration}=", lab.DaemonSet("kube-proxy").Generation))
	lab.apply("kubeProxy.workload.podLabels.team=net", allAtOnce).Exits(0).Says("3/3 nodes")
	if pods := lab.Pods(proxyPods + ",team=net"); len(pods) != 3 {
		lab.t.Errorf("%d pods have the label", len(pods))
	}
}
