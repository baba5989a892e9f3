package nodecache

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/coredns/routing"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/traffic"
)

// The cache's process replaces these words of its Corefile when it starts.
const (
	toCoreDNS   = "__PILLAR__CLUSTER__DNS__"
	toUpstreams = "__PILLAR__UPSTREAM__SERVERS__"
)

// Cache is where NodeLocal DNSCache and its Corefile are.
type Cache struct {
	// Unread says why its Corefile is not known, or is "".
	Unread string

	set      *appsv1.DaemonSet
	template workload.Template
	// main is the Corefile's path among files, and source where it comes from.
	main     string
	files    map[string]string
	source   workload.Source
	stored   *config.Expanded
	services []*corev1.Service
}

// findSet returns the cache's DaemonSet and its pod template, or nil.
func findSet(c addon.Cluster) (*appsv1.DaemonSet, workload.Template) {
	for _, set := range c.DaemonSets {
		containers := set.Spec.Template.Spec.Containers
		i := slices.IndexFunc(containers, func(c corev1.Container) bool { return strings.Contains(workload.ImageName(c.Image), "node-cache") })
		if len(containers) > 0 && (i >= 0 || strings.ReplaceAll(set.Name, "-", "") == "nodelocaldns") {
			return set, workload.Template{PodTemplateSpec: &set.Spec.Template, ContainerName: containers[max(i, 0)].Name}
		}
	}
	return nil, workload.Template{}
}

// Find returns nil where no cache runs.
func Find(c addon.Cluster) *Cache {
	set, template := findSet(c)
	if set == nil {
		return nil
	}
	n := &Cache{set: set, template: template, files: template.Files(c.ConfigMaps), services: c.Services, Unread: "its Corefile is in no ConfigMap that could be read"}
	// The process writes the file of its -conf flag from the base file, where there is one.
	for _, main := range []string{cmp.Or(n.flag("basecorefile"), "/etc/coredns/Corefile.base"), template.Absolute(cmp.Or(n.flag("conf"), "Corefile"))} {
		if _, mounted := n.files[main]; !mounted {
			continue
		}
		n.main, n.Unread = main, ""
		n.source, _ = template.SourceOf(c.Snapshot, main)
		var err error
		if n.stored, err = n.expand(n.text()); err != nil {
			n.Unread = "its Corefile does not parse: " + err.Error()
		}
		break
	}
	return n
}

func (n *Cache) flag(name string) string { return workload.Flag(n.template.Container(), name) }

func (n *Cache) text() string { return n.files[n.main] }

func (n *Cache) expand(text string) (*config.Expanded, error) {
	files := maps.Clone(n.files)
	files[n.main] = strings.ReplaceAll(text, toUpstreams, "/etc/resolv.conf")
	return config.Expand(config.Files{Main: n.main, Content: files})
}

// Location says where its Corefile is stored.
func (n *Cache) Location() string {
	if n.main == "" {
		return "DaemonSet " + n.set.Name
	}
	return "ConfigMap " + n.source.ConfigMap + ", key " + n.source.Key
}

// addresses returns the addresses that it listens on: those that are its alone, and those of Services.
func (n *Cache) addresses() (own, ofServices []string) {
	for address := range strings.SplitSeq(n.flag("localip"), ",") {
		switch {
		case traffic.Address(address) == "":
		case n.serviceAt(address) != nil:
			ofServices = append(ofServices, address)
		default:
			own = append(own, address)
		}
	}
	return own, ofServices
}

// serviceAt returns the Service of the add-ons' namespace that a target leads to on port 53, or nil.
func (n *Cache) serviceAt(target string) *corev1.Service {
	if target == toCoreDNS {
		return snapshot.Named(n.services, cmp.Or(n.flag("upstreamsvc"), "kube-dns"))
	}
	for _, service := range n.services {
		if slices.ContainsFunc(append([]string{service.Spec.ClusterIP}, service.Spec.ClusterIPs...), func(ip string) bool { return sameTarget(ip, target) }) {
			return service
		}
	}
	return nil
}

func sameTarget(a, b string) bool {
	return cmp.Or(traffic.Address(a), a) == cmp.Or(traffic.Address(b), b)
}

// Trace follows a query through the stored Corefile, which must have been read.
func (n *Cache) Trace(q routing.Query) routing.Trace { return n.stored.Routes().Trace(q) }

// ReachesCoreDNS reports whether a query ends at the cluster's DNS.
func (n *Cache) ReachesCoreDNS(trace routing.Trace) bool {
	if trace.End().Effect != routing.Forwards {
		return false
	}
	if _, targets := n.clusterBlock(); slices.Equal(trace.End().To, targets) {
		return true
	}
	return !slices.ContainsFunc(trace.End().To, func(target string) bool { return target != toCoreDNS && !n.leadsToDNS(target) })
}

// clusterBlock returns the zone of a block that sends its names to the cluster's DNS, and that block's targets.
func (n *Cache) clusterBlock() (zone string, targets []string) {
	for _, to := range n.stored.Routes().Served() {
		// A dump may lack the Services, and then only the zone shows what the targets are.
		if to.IsZone && len(to.To) > 0 && (to.To[0] == toCoreDNS || to.Name == "cluster.local" || n.leadsToDNS(to.To[0])) {
			return n.Trace(to.Sample()).Zone(), to.To
		}
	}
	return "", nil
}

func (n *Cache) leadsToDNS(target string) bool {
	service := n.serviceAt(target)
	return service != nil && (strings.HasPrefix(service.Name, "kube-dns") || strings.Contains(service.Name, "coredns") || service.Spec.Selector["k8s-app"] == "kube-dns")
}

// passes reports whether pods get for a destination what CoreDNS would give them. That is also so if the cache has the
// same servers or addresses for it, or if CoreDNS itself asks the cache.
func (n *Cache) passes(routes *routing.Model, to routing.Destination) bool {
	trace := routes.Trace(to.Sample())
	own, _ := n.addresses()
	asksCache := to.IsZone && slices.ContainsFunc(to.To, func(target string) bool {
		return slices.ContainsFunc(own, func(address string) bool { return sameTarget(address, target) })
	})
	return n.ReachesCoreDNS(trace) || asksCache || len(to.To) > 0 && slices.EqualFunc(trace.End().To, to.To, sameTarget)
}

// Bypasses names the destinations for which the stored Corefile does not give pods CoreDNS's answer.
func (n *Cache) Bypasses(served []routing.Destination) (names []string) {
	for _, to := range served {
		if n.Unread == "" && !n.passes(n.stored.Routes(), to) {
			names = append(names, describe(to.Name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func describe(zone string) string {
	if zone == "." {
		return "outside names"
	}
	return zone
}

// ForwardedTo returns the zones that a Corefile forwards to the cache's own address.
func (n *Cache) ForwardedTo(routes []routing.Destination) (zones []string) {
	own, _ := n.addresses()
	for _, to := range routes {
		if slices.ContainsFunc(to.To, func(target string) bool {
			return slices.ContainsFunc(own, func(address string) bool { return sameTarget(address, target) })
		}) {
			zones = append(zones, to.Name)
		}
	}
	return zones
}
