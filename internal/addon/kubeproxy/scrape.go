package kubeproxy

import (
	"cmp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/addon/monitoring/names"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
)

func scrapeTarget(c addon.Cluster, spec v1alpha1.Spec) (addon.ScrapeTarget, bool) {
	d, _ := open(c) // an unreadable file leaves the default port
	if d.template.PodTemplateSpec == nil || d.layout.shape == dormant {
		return addon.ScrapeTarget{}, false
	}
	target := addon.ScrapeTarget{PodLabels: d.template.Labels, Container: d.template.ContainerName}
	if d.layout.set != nil {
		target.Selector = d.layout.set.Spec.Selector
	} else {
		target.Selector = &metav1.LabelSelector{MatchLabels: d.template.Labels}
	}
	values := d.before.effective(nil)
	if declared, _ := configOf(spec.KubeProxy); declared[metricsAddress] != nil {
		values = schema.Effective(declared, d.minor())
	}
	metrics := listenerOf(values.Text(metricsAddress))
	target.Port = cmp.Or(metrics.port, defaultMetricsPort)
	if metrics.loopback() {
		target.Closed = "declare monitoring.authenticated: true, or for plain HTTP kubeProxy.config.metricsBindAddress: 0.0.0.0:10249"
	}
	return target, true
}

// metricsListener returns where kube-proxy serves metrics, by its stored configuration or else by what a process says.
func (d *draft) metricsListener() (at listener, known bool) {
	if d.beforeKnown {
		return listenerOf(d.before.effective(nil).Text(metricsAddress)), true
	}
	for _, reading := range d.cluster.Readings[Name] {
		if reading.Values[metricsAddress] != nil {
			return listenerOf(schema.Config(reading.Values).Text(metricsAddress)), true
		}
	}
	return listener{"127.0.0.1", defaultMetricsPort}, false
}

func nodeMetrics(c addon.Cluster) addon.NodeMetrics {
	d, _ := open(poolsOf(c)[0]) // an unreadable file leaves what the processes say
	at, _ := d.metricsListener()
	if c.NextMetricsAddress != "" {
		at = listenerOf(c.NextMetricsAddress)
	}
	m := addon.NodeMetrics{Host: at.host, Port: cmp.Or(at.port, defaultMetricsPort)}
	m.NodeSelector, m.Affinity = usualNodes()
	switch pod := d.template.PodTemplateSpec; {
	case d.layout.shape == absent || d.layout.shape == replaced || d.layout.shape == dormant:
		m.Missing = d.layout.why
	case at.port == 0:
		m.Missing, m.Host = "kube-proxy's metrics port is switched off", "127.0.0.1"
	case d.layout.set != nil && d.layout.shape != opaque && len(poolsOf(c)) == 1:
		m.NodeSelector, m.Affinity = pod.Spec.NodeSelector, nil
		if pod.Spec.Affinity != nil && pod.Spec.Affinity.NodeAffinity != nil {
			m.Affinity = &corev1.Affinity{NodeAffinity: pod.Spec.Affinity.NodeAffinity}
		}
	}
	if len(d.layout.pods) > 0 {
		m.IPv6 = strings.Contains(d.layout.pods[0].Status.PodIP, ":")
	}
	return m
}

// usualNodes selects the kinds of node that run kube-proxy, as needsProxy does.
func usualNodes() (map[string]string, *corev1.Affinity) {
	return map[string]string{corev1.LabelOSStable: "linux"}, &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: object.ComputeType, Operator: corev1.NodeSelectorOpNotIn, Values: []string{"fargate", "auto"}},
			{Key: "type", Operator: corev1.NodeSelectorOpNotIn, Values: []string{"virtual-kubelet"}},
		}}}},
	}}
}

// findMetrics reports metrics that Prometheus cannot reach, and those that anybody can.
func (in *inspection) findMetrics() {
	switch at, known := in.metricsListener(); {
	case at.port == 0 || !known && in.layout.shape != embedded:
	case !at.loopback():
		in.Find("metrics-open", addon.Warning, "metrics listen on "+at.String()+", where anyone who reaches a node can read them and kube-proxy's configuration",
			names.Offer+" --set kubeProxy.config.metricsBindAddress=127.0.0.1:"+strconv.Itoa(at.port)+" asks for a token instead")
	case snapshot.Named(in.cluster.DaemonSets, names.Proxy) != nil:
	case known && in.route != plan.Native:
		in.Find("metrics-closed", addon.Info, "metrics listen on "+at.String()+", where Prometheus cannot reach them",
			names.Offer+", or for plain HTTP --set kubeProxy.config.metricsBindAddress=0.0.0.0:10249")
	case known:
		in.Find("metrics-closed", addon.Info, "metrics listen on "+at.String()+", where Prometheus cannot reach them", names.Offer)
	case in.cluster.Live && len(in.cluster.Nodes) > 0:
		in.Find("metrics-closed", addon.Info, "no metrics answer from off the nodes, so Prometheus probably cannot reach them", names.Offer)
	}
}
