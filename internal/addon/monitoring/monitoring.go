// Package monitoring gives Prometheus Operator a PodMonitor for each add-on that has no monitor yet.
package monitoring

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/probe"
)

const name = "monitoring"

// Addon is the monitors of other add-ons.
type Addon struct {
	Of []addon.Scraped
}

// Name implements addon.Addon.
func (Addon) Name() string { return name }

// Field implements addon.Addon.
func (Addon) Field() string { return name }

// Named implements addon.Addon.
func (Addon) Named(spec v1alpha1.Spec) bool { return spec.Monitoring != nil }

// Carry implements addon.Addon.
func (Addon) Carry(from v1alpha1.Spec, to *v1alpha1.Spec) { to.Monitoring = from.Monitoring }

// Observe implements addon.Addon.
func (a Addon) Observe(ctx context.Context, client *kube.Client, c addon.Cluster, specs []v1alpha1.Spec) error {
	if !a.Named(specs[0]) && len(c.Holds[name]) == 0 {
		return nil
	}
	for _, scraped := range a.Of {
		if _, observed := c.Readings[scraped.Name()]; !observed {
			if err := scraped.Observe(ctx, client, c, specs); err != nil {
				return err
			}
		}
	}
	if err := c.FetchServices(ctx, client); err != nil {
		return err
	}
	return c.FetchMonitors(ctx, client)
}

// Inspect implements addon.Addon. Monitors are no add-on to report on.
func (Addon) Inspect(addon.Cluster, int) (addon.Report, bool) { return addon.Report{}, false }

// Prove implements addon.Addon. No plan asks for it, as a monitor has no pods.
func (Addon) Prove(context.Context, *kube.Client, *corev1.Pod, plan.Proof) (probe.Evidence, error) {
	return probe.Evidence{}, probe.Disprove("a monitor has no pods to prove")
}
