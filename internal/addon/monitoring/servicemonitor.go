package monitoring

import (
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/monitoring/names"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
)

// serviceMonitorSetting is the monitor of the proxy. A PodMonitor cannot send Prometheus's own token.
const serviceMonitorSetting = "serviceMonitor[kube-proxy]"

// serviceMonitor is the value of that setting.
type serviceMonitor struct {
	Labels map[string]string `json:"labels,omitempty"`
	// Certificate and ServerName are empty where the certificate is not verified.
	Certificate string `json:"certificate,omitempty"`
	ServerName  string `json:"serverName,omitempty"`
}

func serviceMonitorFor(want *v1alpha1.Monitoring) serviceMonitor {
	value := serviceMonitor{Labels: want.Labels}
	if want.ProxyTLS != nil {
		value.Certificate, value.ServerName = want.ProxyTLS.SecretName, want.ProxyTLS.ServerName
	}
	return value
}

type serviceEndpoint struct {
	Port            string    `json:"port"`
	Scheme          string    `json:"scheme"`
	BearerTokenFile string    `json:"bearerTokenFile"`
	TLSConfig       tlsConfig `json:"tlsConfig"`
	Relabelings     []relabel `json:"relabelings"`
}

type tlsConfig struct {
	InsecureSkipVerify bool   `json:"insecureSkipVerify,omitempty"`
	ServerName         string `json:"serverName,omitempty"`
	CA                 struct {
		Secret struct {
			Name string `json:"name"`
			Key  string `json:"key"`
		} `json:"secret"`
	} `json:"ca,omitzero"`
}

// spec gives each target the job and the instance that kube-prometheus's dashboards and alerts expect of kube-proxy.
func (m serviceMonitor) spec() monitorSpec {
	node := []string{"__meta_kubernetes_pod_node_name"}
	scrape := serviceEndpoint{Port: names.Port, Scheme: "https", BearerTokenFile: names.TokenFile, Relabelings: []relabel{
		{Action: "replace", Replacement: "kube-proxy", TargetLabel: "job"},
		{Action: "replace", SourceLabels: node, TargetLabel: "instance"},
		{Action: "replace", SourceLabels: node, TargetLabel: "node"},
	}}
	scrape.TLSConfig = tlsConfig{InsecureSkipVerify: m.Certificate == "", ServerName: m.ServerName}
	if m.Certificate != "" {
		scrape.TLSConfig.CA.Secret.Name, scrape.TLSConfig.CA.Secret.Key = m.Certificate, "ca.crt"
	}
	spec := monitorSpec{Selector: podSelector(), Endpoints: []serviceEndpoint{scrape}}
	spec.NamespaceSelector.MatchNames = []string{namespace}
	return spec
}

func (d *draft) readServiceMonitor() json.RawMessage {
	obj := d.edited[serviceMonitorSetting]
	if obj == nil {
		return nil
	}
	value := serviceMonitor{Labels: declaredLabels(obj)}
	for _, scrape := range specOf(obj).Endpoints {
		value.Certificate, value.ServerName = scrape.TLSConfig.CA.Secret.Name, scrape.TLSConfig.ServerName
	}
	return object.JSON(value)
}

func (d *draft) writeServiceMonitor(encoded json.RawMessage) error {
	var value serviceMonitor
	if err := json.Unmarshal(encoded, &value); err != nil {
		return err
	}
	return d.putMonitor(serviceMonitorSetting, "ServiceMonitor", names.Proxy, value.Labels, value.spec())
}

// stageService keeps a Service for the ServiceMonitor to select. It has no address, so it adds no rule to any node.
func (d *draft) stageService(stage *plan.Stage, holds []setting.Hold) {
	_, held := setting.Find(holds, serviceMonitorSetting)
	switch live := snapshot.Named(d.cluster.Services, names.Proxy); {
	case held && live == nil:
		service := &corev1.Service{ObjectMeta: ownMeta(names.Proxy, namespace), Spec: corev1.ServiceSpec{
			ClusterIP: corev1.ClusterIPNone, Selector: podLabels(),
			Ports: []corev1.ServicePort{{Name: names.Port, Port: 10249, TargetPort: intstr.FromString(names.Port), Protocol: corev1.ProtocolTCP}},
		}}
		maps.Copy(service.Labels, podLabels())
		stage.Change(&stage.Commit, live, service)
	case !held && live != nil && d.edited[serviceMonitorSetting] == nil && object.OnlyOwn(live):
		stage.Change(&stage.Cleanup, live, nil)
	}
}
