// Package nodecache has NodeLocal DNSCache ask CoreDNS for the names that are declared there. Pods ask that cache
// first, and its stock Corefile sends only cluster and reverse names on to CoreDNS.
package nodecache

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/routing"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Name is the add-on's name in plans.
const Name = "node-local-dns"

// Title is its name in sentences.
const Title = "NodeLocal DNSCache"

const (
	namespace = metav1.NamespaceSystem
	// prefix tells the cache's settings from CoreDNS's, since both are shown below coreDNS.
	prefix = "nodeCache."
)

// Served lists the names and zones that a declaration has CoreDNS treat in a way of its own.
type Served func(addon.Cluster, v1alpha1.Spec) ([]routing.Destination, error)

// Addon describes the cache. proxy is the add-on whose mode the cache must fit.
func Addon(served Served, proxy addon.Addon) addon.Addon {
	return addon.Addon{
		Name: Name, Field: "coreDNS", Namespace: namespace, Derived: true,
		Observe: observe,
		Open:    func(c addon.Cluster) (addon.Draft, error) { return open(c, served) },
		Inspect: func(c addon.Cluster, _ int) (addon.Report, bool) {
			return inspect(c, proxy.Workload.Traffic.Mode(c.For(proxy)))
		},
		Workload: &addon.Workload{Find: installation, Prove: provePod, Traffic: addon.Traffic{Kind: traffic.Cache, Questions: questionsOf}},
	}
}

func installation(c addon.Cluster) addon.Installation {
	set, template := findSet(c)
	if set == nil {
		return addon.Installation{}
	}
	return addon.Installation{Roots: []object.Ref{object.RefOf(set)}, Container: template.ContainerName, Version: workload.Tag(template.Container().Image)}
}

// observe does without what the user may not read. The plan then says that it cannot change the cache.
func observe(ctx context.Context, client *kube.Client, c addon.Cluster, _ []v1alpha1.Spec) error {
	set, template := findSet(c)
	if set == nil {
		return nil
	}
	err := c.FetchConfigMaps(ctx, client, template.ConfigMaps()...)
	if err == nil && len(c.Services) == 0 {
		err = c.FetchServices(ctx, client)
	}
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
