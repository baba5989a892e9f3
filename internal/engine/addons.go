package engine

import (
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/awsauth"
	"github.com/kubetend/kubetend/internal/addon/coredns"
	"github.com/kubetend/kubetend/internal/addon/kubelet"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy"
	"github.com/kubetend/kubetend/internal/addon/monitoring"
	"github.com/kubetend/kubetend/internal/addon/vpccni"
)

// addons lists them in the order that they are changed.
func addons() []addon.Addon {
	return []addon.Addon{
		kubeproxy.Addon{},
		coredns.Addon{},
		vpccni.Addon{},
		kubelet.Addon{},
		monitoring.Addon{Of: []addon.Scraped{kubeproxy.Addon{}, coredns.Addon{}}},
		awsauth.Addon{},
	}
}

func namedIn(spec v1alpha1.Spec) []addon.Addon {
	return slices.DeleteFunc(addons(), func(a addon.Addon) bool { return !a.Named(spec) })
}
