package distro

import (
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/render"
)

func clusterAPI() profile {
	return profile{
		name:  "Cluster API",
		marks: []mark{nodeAnnotation("cluster.x-k8s.io/machine")},
		// Its control plane resets the image, and nothing else.
		proxy: Lifetime{Survives: "upgrades and machine replacement, but for the image"},
		dns:   Lifetime{Survives: "upgrades and machine replacement, but for the image"},
		proxySetting: func(s ProxySettings) plan.Hint {
			return plan.Hint{
				Where: "in the cluster's template, with kubetend render capi --into; it counts for new clusters only",
				Text:  rendered(render.CAPI, s.spec(), render.Options{}),
			}
		},
		kubeletSetting: renderedKubelet(render.CAPI, "in the cluster's template, with kubetend render capi --into; that replaces machines"),
	}
}
