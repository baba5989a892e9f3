// Package monitoring gets the add-ons' metrics to Prometheus, with objects of kubetend's own: a proxy on each node that
// authenticates requests for kube-proxy's, and a monitor for each add-on that has none yet.
package monitoring

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/monitoring/names"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
)

const name = "monitoring"

// namespace holds the proxy, the monitors, and the pods that they select.
const namespace = metav1.NamespaceSystem

// monitored is the add-ons that serve metrics.
type monitored addon.List

// Addon describes the monitoring of those add-ons in others that serve metrics.
func Addon(others addon.List) addon.Addon {
	of := monitored(others.Workloads().Where(func(a addon.Addon) bool { return a.Workload.Scrape != nil && a.Namespace == namespace }))
	return addon.Addon{Name: name, Field: name, Namespace: namespace, Observe: of.observe, Open: of.openDraft, Objects: ownObjects, Prove: provePod, Follows: follows}
}

// follows is true while the proxy runs, because its ports depend on kube-proxy's.
func follows(spec, inForce v1alpha1.Spec) bool {
	return spec.KubeProxy != nil && inForce.Monitoring != nil && inForce.Monitoring.Authenticated
}

func ownObjects(c addon.Cluster) (objects []object.Object) {
	for _, monitor := range c.Monitors {
		objects = append(objects, monitor)
	}
	if set := snapshot.Named(c.DaemonSets, names.Proxy); set != nil {
		objects = append(objects, set)
	}
	return objects
}

func (of monitored) observe(ctx context.Context, client *kube.Client, c addon.Cluster, specs []v1alpha1.Spec) error {
	if specs[0].Monitoring == nil && len(c.Holds[name]) == 0 {
		return nil
	}
	for _, scraped := range of {
		if _, observed := c.Readings[scraped.Name]; !observed {
			if err := scraped.Observe(ctx, client, c, specs); err != nil {
				return err
			}
		}
	}
	if err := c.FetchServices(ctx, client); err != nil {
		return err
	}
	if _, held := setting.Find(c.Holds[name], proxySetting); held || specs[0].Monitoring != nil && specs[0].Monitoring.Authenticated {
		for _, obj := range rights() {
			if err := c.FetchOwn(ctx, client, object.RefOf(obj)); err != nil {
				return err
			}
		}
		askProxies(ctx, client, c)
	}
	return c.FetchMonitors(ctx, client)
}
