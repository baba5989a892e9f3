package kubeproxy

import (
	"bytes"
	"context"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/kubetend/kubetend/internal/probe"
)

const (
	processStart     = "process_start_time_seconds"
	lastSync         = "kubeproxy_sync_proxy_rules_last_timestamp_seconds"
	lastQueued       = "kubeproxy_sync_proxy_rules_last_queued_timestamp_seconds"
	pendingEndpoints = "kubeproxy_sync_proxy_rules_endpoint_changes_pending"
	oldSyncLatency   = "kubeproxy_sync_proxy_rules_latency_microseconds"
)

// metricsPage holds metric families by name.
type metricsPage map[string]*dto.MetricFamily

// readMetrics parses only the named families. All of the page would take most of a proof's time.
func readMetrics(ctx context.Context, get probe.Getter, port int, names ...string) (metricsPage, error) {
	response, err := get(ctx, port, "/metrics")
	if err != nil {
		return nil, err
	}
	var kept bytes.Buffer
	for line := range bytes.Lines(response.Body) {
		subject := bytes.TrimPrefix(line, []byte("# TYPE "))
		if slices.ContainsFunc(names, func(name string) bool { return bytes.HasPrefix(subject, []byte(name)) }) {
			kept.Write(line)
		}
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(&kept)
}

// highest returns the greatest of a gauge's values, or 0.
func (p metricsPage) highest(name string) (value float64) {
	for _, metric := range p[name].GetMetric() {
		value = max(value, metric.GetGauge().GetValue())
	}
	return value
}

// ofFamily returns a gauge's value for the IP family that like is labelled with. Older versions have one value for both.
func (p metricsPage) ofFamily(name string, like *dto.Metric) float64 {
	for _, metric := range p[name].GetMetric() {
		if slices.EqualFunc(metric.GetLabel(), like.GetLabel(), func(a, b *dto.LabelPair) bool { return a.GetValue() == b.GetValue() }) {
			return metric.GetGauge().GetValue()
		}
	}
	return 0
}
