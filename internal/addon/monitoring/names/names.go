// Package names has the names by which others find the proxy that authenticates kube-proxy's metrics.
package names

const (
	// Proxy names its DaemonSet, Service, ServiceAccount, ClusterRole and binding, and is the value of Label.
	Proxy = "kubetend-metrics-proxy"
	// Label is the key of the label that selects its pods.
	Label = "app.kubernetes.io/name"
	// Port is the name of its container's port.
	Port = "https-metrics"
	// Reader names the ClusterRole that may read the metrics, and the ServiceAccount with which kubetend proves that.
	Reader = "kubetend-metrics-reader"
	// TokenFile is where a Prometheus in the cluster has its token.
	TokenFile = "/var/run/secrets/kubernetes.io/serviceaccount/token"
	// Offer is the advice for metrics that are out of reach.
	Offer = "kubetend apply --set monitoring.authenticated=true"
)
