// Package baseline holds the project's reference manifests for kube-proxy and CoreDNS,
// finds a cluster's values for them, and compares live objects with them.
package baseline

import (
	"cmp"
	"embed"
	"fmt"
	"net/netip"
	"strings"
	"text/template"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Layout is whose object names, selectors and file paths the manifests have.
type Layout string

// The layouts.
const (
	Kubeadm Layout = "kubeadm"
	EKS     Layout = "eks"
)

const (
	kubeProxy = "kube-proxy"
	coreDNS   = "coredns"

	upstreamRepository = "registry.k8s.io"
	defaultDomain      = "cluster.local"
)

// UpstreamImages explains the images of the EKS layout.
const UpstreamImages = "the baseline names upstream images, since the tags of EKS's own builds cannot be derived from a version"

// Params are a cluster's own values.
type Params struct {
	// Kubernetes is a version such as v1.34.3. A vendor's suffix is ignored.
	Kubernetes string
	// Layout is Kubeadm if empty.
	Layout Layout
	// APIServer is the URL at which nodes reach the API server without kube-proxy.
	APIServer string
	// ClusterCIDR is the pods' range, or one per address family. It may be empty.
	ClusterCIDR           string
	DNSAddress, DNSDomain string
	// ImageRepository is registry.k8s.io if empty. DNSImageRepository overrides it for CoreDNS.
	ImageRepository, DNSImageRepository string
	// KeepConntrackLimit writes conntrack.maxPerCore: 0, as a reinstall must not change a machine-wide setting.
	KeepConntrackLimit bool
}

//go:embed manifests/*.yaml
var manifests embed.FS

// filling is what a manifest's template sees.
type filling struct {
	Params
	Minor uint
	Image string
	EKS   bool
	IPv6  bool
}

// Has reports whether there is a baseline for an add-on.
func Has(addon string) bool { return addon == kubeProxy || addon == coreDNS }

// Objects returns an add-on's reference manifests, in the order to create them.
func Objects(addon string, p Params) ([]*unstructured.Unstructured, error) {
	f, err := fill(addon, p)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	if err := template.Must(template.ParseFS(manifests, "manifests/"+addon+".yaml")).Execute(&text, f); err != nil {
		return nil, fmt.Errorf("fill in the baseline of %s: %w", addon, err)
	}
	var objects []*unstructured.Unstructured
	for document := range strings.SplitSeq(text.String(), "\n---\n") {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(document), obj); err != nil {
			return nil, fmt.Errorf("the cluster's values do not fit the baseline of %s: %w", addon, err)
		}
		objects = append(objects, obj)
	}
	return objects, nil
}

func fill(addon string, p Params) (filling, error) {
	if addon == "vpc-cni" {
		return filling{}, fmt.Errorf("there is no baseline for %s, whose images and versions are AWS's own; install it as an EKS add-on or from the aws-vpc-cni chart", addon)
	}
	if !Has(addon) {
		return filling{}, fmt.Errorf("there is no baseline for %q; name %s or %s", addon, kubeProxy, coreDNS)
	}
	release, err := parseRelease(p.Kubernetes)
	if err != nil {
		return filling{}, err
	}
	if err := p.check(addon); err != nil {
		return filling{}, err
	}
	p.DNSDomain = cmp.Or(strings.TrimSuffix(p.DNSDomain, "."), defaultDomain)
	address, _ := netip.ParseAddr(p.DNSAddress) // its family is the cluster's first
	f := filling{Params: p, Minor: release.Minor(), EKS: p.Layout == EKS, IPv6: address.Is6()}
	repository := cmp.Or(p.ImageRepository, upstreamRepository)
	if addon == kubeProxy {
		f.Image = fmt.Sprintf("%s/kube-proxy:v1.%d.%d", repository, release.Minor(), release.Patch())
		return f, nil
	}
	// As in kubeadm, only the upstream registry has CoreDNS in a folder of its own.
	if repository = cmp.Or(p.DNSImageRepository, repository); repository == upstreamRepository {
		repository += "/coredns"
	}
	f.Image = repository + "/coredns:" + coreDNSFor(release)
	return f, nil
}

func (p Params) check(addon string) error {
	switch {
	case p.Layout != "" && p.Layout != Kubeadm && p.Layout != EKS:
		return fmt.Errorf("there is no layout %q; name %s or %s", p.Layout, Kubeadm, EKS)
	case addon == kubeProxy && p.APIServer == "":
		return fmt.Errorf("the address at which nodes reach the API server is not known; apply the output of: kubetend baseline %s --kubernetes %s --api-server URL", addon, p.Kubernetes)
	case addon == coreDNS && p.DNSAddress == "":
		return fmt.Errorf("the address at which pods expect DNS is not known; apply the output of: kubetend baseline %s --kubernetes %s --dns-address IP", addon, p.Kubernetes)
	}
	// The values land inside embedded files, where nothing quotes them.
	for _, value := range []string{p.APIServer, p.ClusterCIDR, p.DNSAddress, p.DNSDomain, p.ImageRepository, p.DNSImageRepository} {
		if strings.ContainsFunc(value, unicode.IsSpace) || strings.ContainsAny(value, `"\{}#`) {
			return fmt.Errorf("%q is no address or name; correct it", value)
		}
	}
	return nil
}
