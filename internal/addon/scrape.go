package addon

import (
	"net"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ScrapeTarget is where an add-on's pods serve metrics.
type ScrapeTarget struct {
	Selector  *metav1.LabelSelector
	PodLabels map[string]string
	Container string
	Port      int
	// Closed is set if Prometheus cannot reach the port, and says how to open it.
	Closed string
}

// NodeMetrics is where an add-on serves metrics on each node.
type NodeMetrics struct {
	// Host and Port are as it is told to listen. IPv6 is set where the nodes' first addresses are of that family.
	Host string
	Port int
	IPv6 bool
	// NodeSelector and Affinity select its nodes.
	NodeSelector map[string]string
	Affinity     *corev1.Affinity
	// Missing says why it serves none. The rest is then as it usually is.
	Missing string
}

// Open reports whether the add-on holds its port on the node's own address.
func (m NodeMetrics) Open() bool { return m.Host != "localhost" && !net.ParseIP(m.Host).IsLoopback() }
