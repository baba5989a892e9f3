package distro

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/plan"
)

func aksEngine() profile {
	return profile{
		name: "aks-engine",
		marks: []mark{anyNode("node label kubernetes.azure.com/role=master", func(n *corev1.Node) bool {
			return n.Labels["kubernetes.azure.com/role"] == "master"
		})},
		likeness: []mark{both(workloadLabel(addonManagerMode), anyVolume("the kubelet's kubeconfig mounted into an add-on", func(v corev1.Volume) bool {
			return v.HostPath != nil && v.HostPath.Path == "/var/lib/kubelet/kubeconfig"
		}))},
		reconciles: true,
		proxy:      Lifetime{EndedBy: "aks-engine upgrade"},
		dns:        Lifetime{EndedBy: "aks-engine upgrade"},
		proxySetting: func(s ProxySettings) plan.Hint {
			hint := plan.Hint{Where: "in /etc/kubernetes/addons/kube-proxy*.yaml on every master", Text: s.flagLines("--")}
			if s.FromFile {
				hint.Text = asYAML(s.Config)
			}
			return hint
		},
	}
}
