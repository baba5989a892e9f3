package distro

import "github.com/kubetend/kubetend/internal/plan"

func clusterAPI() profile {
	return profile{
		name:  "Cluster API",
		marks: []mark{nodeAnnotation("cluster.x-k8s.io/machine")},
		// Its control plane resets the image, and nothing else.
		proxy: Lifetime{Survives: "upgrades and machine replacement, but for the image"},
		dns:   Lifetime{Survives: "upgrades and machine replacement, but for the image"},
		proxySetting: func(s ProxySettings) plan.Hint {
			return plan.Hint{Where: "in a file that the KubeadmControlPlane's preKubeadmCommands append to kubeadm's configuration; it counts for new clusters only", Text: s.document()}
		},
	}
}
