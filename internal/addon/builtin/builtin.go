// Package builtin lists the add-ons that kubetend knows.
package builtin

import (
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/awsauth"
	"github.com/kubetend/kubetend/internal/addon/coredns"
	"github.com/kubetend/kubetend/internal/addon/kubelet"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy"
	"github.com/kubetend/kubetend/internal/addon/monitoring"
	"github.com/kubetend/kubetend/internal/addon/nodecache"
	"github.com/kubetend/kubetend/internal/addon/vpccni"
)

// Addons returns them in the order that they are changed: each comes after those that it needs.
func Addons() addon.List {
	proxy := kubeproxy.Addon()
	workloads := addon.List{proxy, vpccni.Addon(), coredns.Addon()}
	return append(workloads, nodecache.Addon(coredns.Served, proxy), kubelet.Addon(), monitoring.Addon(workloads), awsauth.Addon())
}
