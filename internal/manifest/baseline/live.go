package baseline

import (
	"cmp"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/cluster/bundle"
	"github.com/kubetend/kubetend/internal/kube/object"
)

// Placeholders stand for a cluster's values where those are not known.
const (
	PlaceholderAPIServer  = "https://API_SERVER"
	PlaceholderDNSAddress = "DNS_ADDRESS"
)

var kubeconfigServer = regexp.MustCompile(`\bserver: *["']?(https://[\w.:\[\]-]+)["']?(?:[\s,}]|$)`)

// Compare says how an add-on differs from the baseline for p. The cluster must have its inventory.
func Compare(a addon.Addon, cluster addon.Cluster, p addon.Params) Comparison {
	c, found := Comparison{Addon: a.Name}, a.Find(cluster)
	if len(found.Roots) == 0 {
		c.Skipped = cmp.Or(found.Elsewhere, "it is not installed")
		return c
	}
	live := bundle.Collect(cluster.Snapshot, found.Roots...).Objects
	p = WithOwnAddresses(p, live)
	if p.Kubernetes == "" && a.Workload.Baseline.FollowsKubernetes {
		p.Kubernetes = found.Version
	}
	if p.Kubernetes == "" {
		c.Skipped = "the dump does not show the Kubernetes version; add the output of: kubectl get nodes -o yaml"
		return c
	}
	reference, err := Objects(a, p)
	if err != nil {
		c.Skipped = err.Error()
		return c
	}
	release, _ := ParseKubernetes(p.Kubernetes) // Objects has read it
	c.Kubernetes, c.Layout = "v"+release.String(), p.Layout
	if p.Layout == addon.EKSLayout {
		c.Notes = append(c.Notes, UpstreamImages)
	}
	for _, obj := range reference {
		// Search the whole inventory rather than the bundle, which leaves out objects that are shared with others.
		switch other := cluster.Object(object.RefOf(obj)); {
		case other != nil:
			c.Differences = append(c.Differences, compareObject(a.Workload.Baseline, obj, other, int(release.Minor()))...)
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

// WithOwnAddresses takes the addresses that are not known otherwise from the add-on itself, so that they do not show as differences.
func WithOwnAddresses(p addon.Params, live []*unstructured.Unstructured) addon.Params {
	p.KeepConntrackLimit = false
	for _, obj := range live {
		if obj.GetName() == "kube-dns" {
			p.DNSAddress = cmp.Or(p.DNSAddress, object.Field[string](obj, "spec", "clusterIP"))
		}
		data := object.Field[map[string]string](obj, "data")
		if match := kubeconfigServer.FindStringSubmatch(cmp.Or(data["kubeconfig.conf"], data["kubeconfig"])); match != nil {
			p.APIServer = cmp.Or(p.APIServer, match[1])
		}
	}
	p.APIServer, p.DNSAddress = cmp.Or(p.APIServer, PlaceholderAPIServer), cmp.Or(p.DNSAddress, PlaceholderDNSAddress)
	return p
}
