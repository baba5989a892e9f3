package monitoring

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"strconv"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
)

// nodeMetrics returns the add-on whose metrics the proxy serves, and where they are.
func (d *draft) nodeMetrics() (addon.Addon, addon.NodeMetrics) {
	for _, scraped := range d.of {
		if scraped.Workload.NodeMetrics != nil {
			return scraped, scraped.Workload.NodeMetrics(d.cluster)
		}
	}
	return addon.Addon{}, addon.NodeMetrics{Missing: "no add-on has metrics on the nodes"}
}

// declareProxy returns nil where no proxy is to run.
func (d *draft) declareProxy(spec v1alpha1.Spec) (*proxy, error) {
	want := spec.Monitoring
	behind, at := d.nodeMetrics()
	invalid := func(field, format string, args ...any) error {
		return &setting.Invalid{Path: name + "." + field, Message: fmt.Sprintf(format, args...)}
	}
	switch state := behind.Lifecycle(spec).State; {
	case !want.Authenticated:
		return nil, nil
	case state == v1alpha1.Absent:
		d.notes = append(d.notes, behind.Name+" is declared Absent, so no proxy runs for its metrics")
		return nil, nil
	case d.liveSet != nil && !object.IsOwn(d.liveSet):
		return nil, invalid(proxySetting, "DaemonSet %s is not kubetend's; rename or remove it first", d.liveSet.Name)
	// A kube-proxy that is being put back must not be held up by the proxy that waits for it.
	case at.Missing != "" && state != v1alpha1.Present && d.liveSet == nil:
		return nil, invalid(proxySetting, "there are no metrics to serve: %s; drop it", at.Missing)
	}
	p := &proxy{Image: cmp.Or(want.ProxyImage, defaultImage), Port: at.Port, Upstream: upstreamOf(at)}
	if want.ProxyTLS != nil {
		p.Certificate = want.ProxyTLS.SecretName
	}
	if at.Open() {
		p.Port = otherPort
	}
	if p.Port = cmp.Or(int(want.ProxyPort), p.Port); at.Open() && p.Port == at.Port {
		return nil, invalid("proxyPort", "%s itself listens on port %d of the nodes; give another, or close that with kubeProxy.config.metricsBindAddress: 127.0.0.1:%[2]d", behind.Name, at.Port)
	}
	if p.Port < 1024 {
		return nil, invalid(proxySetting, "the proxy does not run as root, and so cannot listen on port %d; give monitoring.proxyPort", p.Port)
	}
	return p, nil
}

func upstreamOf(at addon.NodeMetrics) string {
	port := strconv.Itoa(at.Port)
	switch ip := net.ParseIP(at.Host); {
	case ip.IsLoopback():
		return net.JoinHostPort(at.Host, port)
	case at.Host == "" || ip.IsUnspecified():
		return "127.0.0.1:" + port
	case at.IPv6:
		return nodeAddress + ":" + port
	}
	return "$(NODE_IP):" + port // a URL takes no brackets around an IPv4 address
}

func (d *draft) writeProxy(value json.RawMessage) error {
	if value == nil {
		if d.liveSet != nil && !object.IsOwn(d.liveSet) {
			return setting.ErrShared
		}
		d.proxy = nil
		return nil
	}
	d.proxy = &proxy{}
	return json.Unmarshal(value, d.proxy)
}
