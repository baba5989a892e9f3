package nodecache

import (
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// inspect reports on the cache. mode is kube-proxy's, or "".
func inspect(c addon.Cluster, mode string) (addon.Report, bool) {
	d, _ := open(c, nil) // a Corefile that cannot be read is a finding
	if d == nil {
		return addon.Report{}, false
	}
	report := addon.Report{Name: Name, Version: installation(c).Version, Shape: "daemonset-corefile", Location: d.Location(), Route: d.Route(setting.Declared{})}
	report.Objects = []addon.Owned{{Ref: object.RefOf(d.set), Owner: d.ownerOf(d.set)}}
	if configMap := c.ConfigMap(d.source.ConfigMap); configMap != nil {
		report.Objects = append(report.Objects, addon.Owned{Ref: object.RefOf(configMap), Owner: d.ownerOf(configMap)})
	}
	own, ofServices := d.addresses()
	message := Title + " runs on each node"
	if all := slices.Concat(own, ofServices); len(all) > 0 {
		message += ", on " + strings.Join(all, " and ")
	}
	switch {
	case mode == "" || len(c.Services) == 0:
	case mode == "ipvs" && len(ofServices) > 0:
		report.Find("node-cache-mode", addon.Warning, "the cache cannot take over "+ofServices[0]+" in ipvs mode, so pods that ask that address go past it",
			"take that address out of its -localip and bind lines, and set every kubelet's clusterDNS to the cache's own address")
	case mode == "nftables" && len(ofServices) > 0:
		message += "; that is not documented for nftables mode, and needs iptables on the nodes"
	case len(ofServices) == 0 && len(own) > 0:
		message += "; that fits " + mode + " mode, and pods use it only if their kubelet's clusterDNS names it"
	default:
		message += "; that fits " + mode + " mode"
	}
	report.Find("node-cache", addon.Info, message, "kubetend inspect --name NAME shows whether it asks CoreDNS for a name")
	if d.Unread != "" {
		report.Find("config-unreadable", addon.Warning, d.Unread+", so declared names cannot be passed through the cache", "look at the ConfigMaps of DaemonSet "+d.set.Name)
	}
	var broken []string
	for _, pod := range c.PodsOf(d.set.Spec.Selector) {
		if !object.PodReady(pod) {
			broken = append(broken, object.NodeOf(pod))
		}
	}
	if slices.Sort(broken); len(broken) > 0 {
		report.Add(addon.Finding{
			ID: addon.NotWorking, Severity: addon.Error, Nodes: broken, Message: "the cache is not ready on " + wording.Some(broken) + ", so pods there may have no DNS",
			Fix: "kubetend doctor --nodes " + broken[0] + " shows what they get",
		})
	}
	return report, true
}
