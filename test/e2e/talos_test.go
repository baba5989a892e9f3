//go:build e2e && linux

package e2e

import (
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

const talosSecret = "abcdef.0123456789abcdef"

const talosMachine = `version: v1alpha1
machine:
  type: controlplane
  token: ` + talosSecret + `
cluster:
  clusterName: lab
  proxy:
    image: registry.k8s.io/kube-proxy:v1.99.0
    extraArgs:
      metrics-bind-address: 0.0.0.0:10249
`

const talosDocument = `apiVersion: v1alpha1
kind: KubeProxyConfig
config:
  metricsBindAddress: 0.0.0.0:10249
`

func TestTalosMachineConfiguration(t *testing.T) {
	runScenarios(t,
		scenario{"extraArgs", false, makesItReal("talos-flags", talosMachine)},
		scenario{"KubeProxyConfig", true, makesItReal("talos-config", talosDocument)},
	)
}

// Talos only ever creates its DaemonSet, so a later edit of the machine configuration reaches nothing.
func makesItReal(shape, configuration string) func(proxyLab) {
	return func(lab proxyLab) {
		lab.reshape(shape)
		file, image := harness.File(lab.t, "controlplane.yaml", configuration), lab.Pods(proxyPods)[0].Spec.Containers[0].Image
		lab.wantRow(lab.Kubetend("verify", "-f", file).Exits(1).Omits(talosSecret), "127.0.0.1:10249", "node1, node2, node3")

		lab.Kubetend("apply", "--yes", "-f", file).Exits(0).Omits(talosSecret)
		lab.wantOpen(lab.Nodes...)
		lab.Kubetend("verify", "-f", file).Exits(0)
		lab.Kubetend("history", "-o=yaml").Exits(0).Omits(talosSecret)
		if now := lab.Pods(proxyPods)[0].Spec.Containers[0].Image; now != image {
			lab.t.Errorf("the image changed to %s", now)
		}
	}
}
