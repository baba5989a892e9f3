package kubeproxy

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
)

// Scrape implements addon.Scraped.
func (Addon) Scrape(c addon.Cluster, spec v1alpha1.Spec) (addon.ScrapeTarget, bool) {
	d, _ := open(c) // an unreadable file leaves the default port
	if d.template.PodTemplateSpec == nil || d.site.shape == dormant {
		return addon.ScrapeTarget{}, false
	}
	target := addon.ScrapeTarget{PodLabels: d.template.Labels, Container: d.template.ContainerName}
	if d.site.set != nil {
		target.Selector = d.site.set.Spec.Selector
	} else {
		target.Selector = &metav1.LabelSelector{MatchLabels: d.template.Labels}
	}
	values := d.before.effective(nil)
	if declared, _ := configOf(spec.KubeProxy); declared[metricsAddress] != nil {
		values = schema.Effective(declared, d.minor())
	}
	metrics := listenerOf(values.Text(metricsAddress))
	if target.Port = cmp.Or(metrics.port, defaultMetricsPort); metrics.loopback() {
		target.Closed = "declare kubeProxy.config.metricsBindAddress: 0.0.0.0:10249"
	}
	return target, true
}
