package baseline

import (
	"cmp"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/bundle"
	"github.com/kubetend/kubetend/internal/object"
)

// Placeholders stand for a cluster's values where those are not known.
const (
	PlaceholderAPIServer  = "https://API_SERVER"
	PlaceholderDNSAddress = "DNS_ADDRESS"
)

var kubeconfigServer = regexp.MustCompile(`\bserver: *["']?(https://[\w.:\[\]-]+)["']?(?:[\s,}]|$)`)

// Compare says how an add-on differs from the baseline for p. The cluster must have its inventory.
func Compare(a addon.Installed, cluster addon.Cluster, p Params) Comparison {
	c, found := Comparison{Addon: a.Name()}, a.Find(cluster)
	if len(found.Roots) == 0 {
		c.Skipped = cmp.Or(found.Elsewhere, "it is not installed")
		return c
	}
	live := bundle.Collect(cluster.Snapshot, found.Roots...).Objects
	if p = p.orAsIn(live); p.Kubernetes == "" && a.Name() == kubeProxy {
		p.Kubernetes = found.Version
	}
	if p.Kubernetes == "" {
		c.Skipped = "the dump does not show the Kubernetes version; add the output of: kubectl get nodes -o yaml"
		return c
	}
	reference, err := Objects(a.Name(), p)
	if err != nil {
		c.Skipped = err.Error()
		return c
	}
	release, _ := parseRelease(p.Kubernetes) // Objects has read it
	c.Kubernetes, c.Layout = "v"+release.String(), p.Layout
	if p.Layout == EKS {
		c.Notes = append(c.Notes, UpstreamImages)
	}
	for _, obj := range reference {
		// Not only in the bundle: an object that others use too is still there.
		switch other := cluster.Object(object.RefOf(obj)); {
		case other != nil:
			c.Differences = append(c.Differences, compareObject(obj, other, int(release.Minor()))...)
		case cluster.Live:
			c.Missing = append(c.Missing, object.RefOf(obj))
		default:
			c.Unseen = append(c.Unseen, object.RefOf(obj))
		}
	}
	for _, obj := range live {
		if object.Find(reference, object.RefOf(obj)) == nil {
			c.Extra = append(c.Extra, object.RefOf(obj))
		}
	}
	return c
}

// orAsIn takes the addresses that nothing else gave away from the add-on itself, as not knowing them is no difference.
func (p Params) orAsIn(live []*unstructured.Unstructured) Params {
	p.KeepConntrackLimit = false
	for _, obj := range live {
		if obj.GetName() == "kube-dns" {
			p.DNSAddress = cmp.Or(p.DNSAddress, bundle.Field[string](obj, "spec", "clusterIP"))
		}
		data := bundle.Field[map[string]string](obj, "data")
		if match := kubeconfigServer.FindStringSubmatch(cmp.Or(data["kubeconfig.conf"], data["kubeconfig"])); match != nil {
			p.APIServer = cmp.Or(p.APIServer, match[1])
		}
	}
	p.APIServer, p.DNSAddress = cmp.Or(p.APIServer, PlaceholderAPIServer), cmp.Or(p.DNSAddress, PlaceholderDNSAddress)
	return p
}
