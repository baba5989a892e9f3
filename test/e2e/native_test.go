//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

const staticProxy = `apiVersion: v1
kind: Pod
metadata: {name: kube-proxy, namespace: kube-system, labels: {k8s-app: kube-proxy}}
spec:
  hostNetwork: true
  containers:
  - name: kube-proxy
    image: %s
    securityContext: {privileged: true}
    command: [/bin/sh, -c, "exec kube-proxy --kubeconfig=/kubeconfig --conntrack-max-per-core=0 %s"]
    volumeMounts: [{name: kubeconfig, mountPath: /kubeconfig}]
  volumes: [{name: kubeconfig, hostPath: {path: %s}}]
`

const openFlag = "--metrics-bind-address=0.0.0.0:10249"

func TestNative(t *testing.T) {
	lab := borrowProxy(t)
	refused := func(lab proxyLab, says ...string) {
		lab.t.Helper()
		lab.untouched(func() {
			lab.apply(openMetrics).Exits(2).Says(says...)
			lab.apply(openMetrics, "--allow-unproven").Exits(2)
		})
	}

	lab.step("a dormant DaemonSet", func(lab proxyLab) {
		lab.Kubectl("patch", "daemonset", "kube-proxy", "-p", `{"spec":{"template":{"spec":{"nodeSelector":{"node.kubernetes.io/kube-proxy-ds-ready":"true"}}}}}`)
		lab.awaitNoProxy()
		refused(lab, "runs on no node", "0.0.0.0:10249")
		// What is stored there proves nothing.
		lab.editByHand("kube-proxy", "config.conf", closedLine, openLine)
		refused(lab, "runs on no node")
		lab.Kubetend("verify", "--set", openMetrics).Exits(1)
	})

	image := lab.removeProxy()
	lab.step("static pods", func(lab proxyLab) {
		run := func(flag string, nodes ...string) {
			for _, node := range nodes {
				lab.StaticPod(node, "kube-proxy", fmt.Sprintf(staticProxy, image, flag, lab.Kubeconfig))
			}
			lab.awaitStatic(flag, nodes)
		}
		run("--v=1", lab.Nodes...)
		refused(lab, "static pod", openFlag)
		run(openFlag, "node1", "node2")
		refused(lab, "static pod")
		run(openFlag, "node3")
		lab.wantOpen(lab.Nodes...)
		lab.untouched(func() { lab.apply(openMetrics).Exits(0).Says("Nothing to do") })

		for _, node := range lab.Nodes {
			lab.Must(os.Remove(filepath.Join(lab.Dir, node, "manifests", "kube-proxy.yaml")))
		}
		lab.awaitNoProxy()
	})

	lab.step("an embedded proxy", func(lab proxyLab) {
		// The arguments ask for the value, and still no process shows it.
		lab.Kubectl("annotate", "nodes", "--all", `k3s.io/node-args=["server","--kube-proxy-arg","metrics-bind-address=0.0.0.0:10249"]`)
		refused(lab, "/etc/rancher/k3s/config.yaml", "kube-proxy-arg", "metrics-bind-address=0.0.0.0:10249")
		lab.Kubetend("verify", "--set", openMetrics).Exits(2)
	})
}

// awaitStatic waits until the nodes' mirror pods show a flag, and run.
func (l proxyLab) awaitStatic(flag string, nodes []string) {
	l.t.Helper()
	harness.Eventually(l.t, "the static pods", func() error {
		showing := map[string]bool{}
		for _, pod := range l.Pods(proxyPods) {
			showing[pod.Spec.NodeName] = strings.Contains(pod.Spec.Containers[0].Command[2], flag)
		}
		for _, node := range nodes {
			if !showing[node] {
				return fmt.Errorf("%s lacks %s", node, flag)
			}
		}
		return nil
	})
	l.awaitProxies()
}
