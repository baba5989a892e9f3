package render

import (
	"cmp"
	"errors"
	"net"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/monitoring/names"
)

const (
	proxyMetricsPort = "10249"
	dnsMetricsPort   = "9153"
	podMeta          = "__meta_kubernetes_pod_"
)

type scrapeConfig struct {
	Job           string        `yaml:"job_name"`
	Scheme        string        `yaml:"scheme,omitempty"`
	Authorization authorization `yaml:"authorization,omitempty"`
	TLS           tlsConfig     `yaml:"tls_config,omitempty"`
	Discovery     []discovery   `yaml:"kubernetes_sd_configs"`
	Relabel       []relabel     `yaml:"relabel_configs"`
}

type authorization struct {
	File string `yaml:"credentials_file"`
}

type tlsConfig struct {
	SkipVerify bool   `yaml:"insecure_skip_verify,omitempty"`
	CAFile     string `yaml:"ca_file,omitempty"`
	ServerName string `yaml:"server_name,omitempty"`
}

type discovery struct {
	Role       string `yaml:"role"`
	Kubeconfig string `yaml:"kubeconfig_file,omitempty"`
	Namespaces struct {
		Names []string `yaml:"names,flow"`
	} `yaml:"namespaces"`
}

type relabel struct {
	Sources     []string `yaml:"source_labels,flow"`
	Regex       string   `yaml:"regex,omitempty"`
	Action      string   `yaml:"action,omitempty"`
	Target      string   `yaml:"target_label,omitempty"`
	Replacement string   `yaml:"replacement,omitempty"`
}

// Prometheus renders a scrape configuration that finds kube-proxy and CoreDNS by pod discovery.
func Prometheus(spec v1alpha1.Spec, options Options) (Result, error) {
	// This target only reads the declaration and is not meant to apply it, so no setting is reported as omitted.
	j := &job{Options: options, spec: spec}
	if err := j.check(); err != nil {
		return Result{}, err
	}
	text, err := j.prometheus()
	return Result{Text: text, Notes: j.notes}, err
}

func (j *job) prometheus() (string, error) {
	var jobs []scrapeConfig
	switch m := j.spec.Monitoring; {
	case j.absent(proxyField):
	case m != nil && m.Authenticated && m.ProxyTLS != nil && j.CAFile == "":
		return "", errors.New("monitoring.proxyTLS is declared; pass --prometheus-ca-file, with the path at which Prometheus has that Secret's ca.crt")
	case m != nil && m.Authenticated:
		jobs = append(jobs, j.scrapeAuthenticated(m.ProxyTLS))
	default:
		jobs = append(jobs, j.scrape("kube-proxy", j.proxyPort(), "label_component", "kube-proxy;.*|.*;kube-proxy"))
	}
	// The container's name tells CoreDNS from kube-dns, which has the same label.
	if !j.absent(dnsField) {
		jobs = append(jobs, j.scrape("coredns", j.dnsPort(), "container_name", "(kube-dns|coredns);coredns"))
	}
	if len(jobs) == 0 {
		return "", errors.New("kube-proxy and CoreDNS are both declared absent, so there is nothing to scrape")
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := errors.Join(encoder.Encode(map[string][]scrapeConfig{"scrape_configs": jobs}), encoder.Close())
	return text.String(), err
}

// scrape keeps the pods whose k8s-app label and one more property match regex.
// Discovery gives a target per container port; all of a pod's get the same
// address and labels, and Prometheus then keeps one.
func (j *job) scrape(name, port, property, regex string) scrapeConfig {
	ip := []string{podMeta + "ip"}
	return scrapeConfig{Job: name, Discovery: j.discoverPods(), Relabel: []relabel{
		{Sources: []string{podMeta + "label_k8s_app", podMeta + property}, Regex: regex, Action: "keep"},
		{Sources: []string{podMeta + "phase"}, Regex: "Running", Action: "keep"},
		{Sources: ip, Regex: "([^:]+)", Target: "__address__", Replacement: "${1}:" + port},
		{Sources: ip, Regex: "(.*:.*)", Target: "__address__", Replacement: "[${1}]:" + port},
		{Sources: []string{podMeta + "name"}, Target: "pod"},
		{Sources: []string{podMeta + "node_name"}, Target: "node"},
	}}
}

// scrapeAuthenticated finds the proxies by the name of their port, whatever its number is on this cluster.
func (j *job) scrapeAuthenticated(own *v1alpha1.ProxyTLS) scrapeConfig {
	node := []string{podMeta + "node_name"}
	config := scrapeConfig{
		Job: "kube-proxy", Scheme: "https", Authorization: authorization{cmp.Or(j.TokenFile, names.TokenFile)}, TLS: tlsConfig{SkipVerify: true}, Discovery: j.discoverPods(),
		Relabel: []relabel{
			{Sources: []string{podMeta + "label_app_kubernetes_io_name", podMeta + "container_port_name"}, Regex: names.Proxy + ";" + names.Port, Action: "keep"},
			{Sources: []string{podMeta + "phase"}, Regex: "Running", Action: "keep"},
			{Sources: []string{podMeta + "name"}, Target: "pod"},
			{Sources: node, Target: "node"},
			{Sources: node, Target: "instance"},
		},
	}
	if own != nil {
		config.TLS = tlsConfig{CAFile: j.CAFile, ServerName: own.ServerName}
	}
	j.note("Prometheus's token needs get on the non-resource URL /metrics, which ClusterRole %s grants", names.Reader)
	return config
}

func (j *job) discoverPods() []discovery {
	pods := discovery{Role: "pod", Kubeconfig: j.Kubeconfig}
	pods.Namespaces.Names = []string{"kube-system"}
	return []discovery{pods}
}

func (j *job) proxyPort() string {
	address := j.proxy.Text("metricsBindAddress")
	host, port := splitListener(address)
	port = cmp.Or(port, proxyMetricsPort)
	if address == "" || net.ParseIP(host).IsLoopback() {
		j.note("Prometheus cannot reach a kube-proxy that listens on loopback, as most do; declare monitoring.authenticated: true, or open it with: kubetend apply --set kubeProxy.config.metricsBindAddress=0.0.0.0:%s", port)
	}
	return port
}

func (j *job) dnsPort() string {
	if j.spec.CoreDNS == nil {
		return dnsMetricsPort
	}
	for _, plugin := range j.spec.CoreDNS.Plugins {
		if plugin.Name != "prometheus" || plugin.Server != "" {
			continue
		}
		host, port := splitListener(plugin.Args)
		if plugin.State == v1alpha1.Absent || plugin.Args == "" || host == "localhost" || net.ParseIP(host).IsLoopback() {
			j.note("as coreDNS.plugins declares prometheus, CoreDNS serves no metrics off its pod; give it args: \":%s\"", dnsMetricsPort)
		}
		return cmp.Or(port, dnsMetricsPort)
	}
	return dnsMetricsPort
}

// splitListener splits an address whose port may be left out.
func splitListener(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if _, notNumber := strconv.ParseUint(port, 10, 16); err != nil || notNumber != nil {
		return address, ""
	}
	return host, port
}
