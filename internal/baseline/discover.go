package baseline

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/kube"
)

const (
	kubeletsAsked  = 3
	kubeletTimeout = 5 * time.Second
	// dnsOffset is the place of the DNS address in the Service range, by every installer's custom.
	dnsOffset = 10
)

// kubeadmConfig is the part of a ClusterConfiguration that matters here.
type kubeadmConfig struct {
	KubernetesVersion    string `json:"kubernetesVersion"`
	ControlPlaneEndpoint string `json:"controlPlaneEndpoint"`
	ImageRepository      string `json:"imageRepository"`
	DNS                  struct {
		ImageRepository string `json:"imageRepository"`
	} `json:"dns"`
	Networking struct {
		DNSDomain     string `json:"dnsDomain"`
		PodSubnet     string `json:"podSubnet"`
		ServiceSubnet string `json:"serviceSubnet"`
	} `json:"networking"`
}

// kubeletConfig is what kubelets tell pods about DNS.
type kubeletConfig struct {
	ClusterDNS    []string `json:"clusterDNS"`
	ClusterDomain string   `json:"clusterDomain"`
}

// sources are what a cluster says about itself. Any of them may be empty.
type sources struct {
	kubeadm kubeadmConfig
	kubelet kubeletConfig
	// published is the server in kube-public/cluster-info, and endpoint the first behind the Service default/kubernetes.
	published, endpoint string
	// serviceIP is that Service's address, the first of the Service range.
	serviceIP string
}

// Discover finds a cluster's values without looking at the add-ons, which may be gone. client is nil for a dump.
// What it cannot find stays empty, and Objects refuses only where it needs that value.
func Discover(ctx context.Context, client *kube.Client, cluster addon.Cluster) (Params, error) {
	var s sources
	if client != nil {
		if err := s.fetch(ctx, client, cluster); err != nil {
			return Params{}, fmt.Errorf("find the cluster's addresses: %w", err)
		}
	}
	for _, err := range []error{
		embedded(cluster.ConfigMap("kubeadm-config"), "ClusterConfiguration", &s.kubeadm),
		embedded(cluster.ConfigMap("kubelet-config"), "kubelet", &s.kubelet),
	} {
		if err != nil {
			return Params{}, err
		}
	}
	if client != nil && len(s.kubelet.ClusterDNS) == 0 {
		s.kubelet = askKubelets(ctx, client, cluster.Nodes)
	}
	p := Params{
		Kubernetes:         cmp.Or(cluster.Version, s.kubeadm.KubernetesVersion),
		Layout:             Kubeadm,
		APIServer:          s.apiServer(cluster),
		ClusterCIDR:        s.kubeadm.Networking.PodSubnet,
		DNSAddress:         s.dnsAddress(),
		DNSDomain:          cmp.Or(s.kubelet.ClusterDomain, s.kubeadm.Networking.DNSDomain, defaultDomain),
		ImageRepository:    s.kubeadm.ImageRepository,
		DNSImageRepository: s.kubeadm.DNS.ImageRepository,
		KeepConntrackLimit: true,
	}
	if p.ImageRepository == "k8s.gcr.io" { // frozen, so it lacks newer versions
		p.ImageRepository = upstreamRepository
	}
	if p.Kubernetes == "" && len(cluster.Nodes) > 0 {
		p.Kubernetes = cluster.Nodes[0].Status.NodeInfo.KubeletVersion
	}
	if cluster.Distribution.Name == "EKS" {
		p.Layout = EKS
	}
	return p, nil
}

func embedded[T any](configMap *corev1.ConfigMap, key string, into *T) error {
	if configMap == nil {
		return nil
	}
	if err := yaml.Unmarshal([]byte(configMap.Data[key]), into); err != nil {
		return fmt.Errorf("key %s of ConfigMap %s cannot be read: %w; repair it first", key, configMap.Name, err)
	}
	return nil
}

func (s *sources) fetch(ctx context.Context, client *kube.Client, cluster addon.Cluster) error {
	if err := cluster.FetchConfigMaps(ctx, client, "kubeadm-config", "kubelet-config"); err != nil {
		return err
	}
	info, err := optional(ctx, client.CoreV1().ConfigMaps(metav1.NamespacePublic).Get, "cluster-info")
	if err != nil {
		return err
	}
	if config, err := clientcmd.Load([]byte(info.Data["kubeconfig"])); err == nil && len(config.Clusters) == 1 {
		for _, only := range config.Clusters {
			s.published = only.Server
		}
	}
	service, err := optional(ctx, client.CoreV1().Services(metav1.NamespaceDefault).Get, "kubernetes")
	if err != nil {
		return err
	}
	slice, err := optional(ctx, client.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).Get, "kubernetes")
	if err != nil {
		return err
	}
	s.serviceIP, s.endpoint = service.Spec.ClusterIP, firstEndpoint(slice)
	return nil
}

// optional gets an object, which is empty where it is missing or may not be read.
func optional[T any](ctx context.Context, get func(context.Context, string, metav1.GetOptions) (*T, error), name string) (*T, error) {
	obj, err := kube.Fetch(ctx, func(ctx context.Context) (*T, error) { return get(ctx, name, metav1.GetOptions{}) })
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return new(T), nil
	}
	return obj, err
}

func firstEndpoint(slice *discoveryv1.EndpointSlice) string {
	if len(slice.Endpoints) == 0 || len(slice.Endpoints[0].Addresses) == 0 || len(slice.Ports) == 0 || slice.Ports[0].Port == nil {
		return ""
	}
	return "https://" + net.JoinHostPort(slice.Endpoints[0].Addresses[0], strconv.Itoa(int(*slice.Ports[0].Port)))
}

func askKubelets(ctx context.Context, client *kube.Client, nodes []*corev1.Node) kubeletConfig {
	alive := slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return !kube.NodeAlive(node) })
	for _, node := range alive[:min(len(alive), kubeletsAsked)] {
		ctx, cancel := context.WithTimeout(ctx, kubeletTimeout)
		body, err := client.CoreV1().RESTClient().Get().Resource("nodes").Name(node.Name).SubResource("proxy").Suffix("configz").DoRaw(ctx)
		cancel()
		var configz struct {
			Config kubeletConfig `json:"kubeletconfig"`
		}
		if err == nil && json.Unmarshal(body, &configz) == nil && len(configz.Config.ClusterDNS) > 0 {
			return configz.Config
		}
	}
	return kubeletConfig{}
}

func (s *sources) apiServer(cluster addon.Cluster) string {
	candidates := []string{s.published}
	if endpoint := s.kubeadm.ControlPlaneEndpoint; endpoint != "" {
		if _, _, err := net.SplitHostPort(endpoint); err != nil {
			endpoint = net.JoinHostPort(strings.Trim(endpoint, "[]"), "6443")
		}
		candidates = append(candidates, "https://"+endpoint)
	}
	if server, err := url.Parse(cluster.Server); err == nil && isEKSHost(server.Hostname()) {
		candidates = append(candidates, "https://"+server.Host)
	}
	// EKS replaces its API servers, and with them these addresses.
	if !strings.Contains(cluster.Version, "-eks-") || cluster.Distribution.Name != "EKS" {
		candidates = append(candidates, s.endpoint)
	}
	if i := slices.IndexFunc(candidates, s.nodesReach); i >= 0 {
		return candidates[i]
	}
	return ""
}

func isEKSHost(host string) bool {
	return slices.ContainsFunc([]string{".eks.amazonaws.com", ".eks.amazonaws.com.cn", ".api.aws", ".amazonwebservices.com.cn"},
		func(suffix string) bool { return strings.HasSuffix(host, suffix) })
}

// nodesReach rules out loopback, and the Service, which works only once kube-proxy does.
func (s *sources) nodesReach(server string) bool {
	parsed, err := url.Parse(server)
	if err != nil {
		return false
	}
	host := parsed.Hostname()
	address, _ := netip.ParseAddr(host)
	return host != "" && host != "localhost" && host != s.serviceIP && !strings.HasPrefix(host, "kubernetes.default") &&
		!address.IsLoopback() && !address.IsUnspecified()
}

func (s *sources) dnsAddress() string {
	first, _, _ := strings.Cut(s.kubeadm.Networking.ServiceSubnet, ",")
	services, _ := netip.ParsePrefix(first)
	for _, text := range s.kubelet.ClusterDNS {
		// A node-local cache has an address that no Service can have.
		if address, err := netip.ParseAddr(text); err == nil && address.IsGlobalUnicast() && (!services.IsValid() || services.Contains(address)) {
			return text
		}
	}
	address, _ := netip.ParseAddr(s.serviceIP)
	if address = address.Prev(); !address.IsValid() {
		address = services.Masked().Addr()
	}
	for range dnsOffset {
		address = address.Next()
	}
	if !address.IsValid() {
		return ""
	}
	return address.String()
}
