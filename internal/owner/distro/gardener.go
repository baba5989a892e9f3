package distro

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
)

func gardener() profile {
	const (
		label = "resources.gardener.cloud/managed-by"
		hook  = "coredns-custom"
	)
	hourly := Lifetime{EndedBy: "Gardener's resource manager, within an hour"}
	return profile{
		name: "Gardener",
		marks: []mark{
			nodeLabel("worker.gardener.cloud/pool"),
			// Only CoreDNS's label counts, because a cluster that merely hosts Gardener has the same label on other
			// workloads.
			when("label "+label+" on CoreDNS", func(s *snapshot.Snapshot) bool {
				dns := snapshot.Named(s.Deployments, "coredns")
				return dns != nil && dns.Labels[label] != ""
			}),
		},
		claims: func(obj metav1.Object) (Owner, bool) {
			if obj.GetName() == hook {
				return Owner{Evidence: "it creates this once, for you to fill", Route: plan.Direct}, true
			}
			return Owner{Evidence: "label " + label, Reverts: "within an hour", Route: plan.Native, LeavesHooks: true}, obj.GetLabels()[label] != ""
		},
		proxy: hourly,
		dns:   hourly,
		off: offSwitches{
			proxy: "set spec.kubernetes.kubeProxy.enabled: false in the Shoot, which deletes the objects",
			dns:   "Gardener has no switch for it",
		},
		proxySetting: func(s ProxySettings) plan.Hint {
			var proxy struct {
				Mode         string                     `json:"mode,omitempty"`
				FeatureGates map[string]json.RawMessage `json:"featureGates,omitempty"`
			}
			proxy.FeatureGates, s = s.withoutGates()
			proxy.Mode = map[string]string{"iptables": "IPTables", "ipvs": "IPVS", "nftables": "NFTables"}[setting.Show(s.Fields["mode"])]
			rest := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Fields)), func(field string) bool { return field == "mode" && proxy.Mode != "" })
			return plan.Hint{
				Where: "in the Shoot, in the garden cluster; it takes only the mode and feature gates",
				Text:  asYAML(proxy, "spec", "kubernetes", "kubeProxy") + noSettingFor(rest),
			}
		},
		cacheSetting: func(CacheSettings) plan.Hint {
			return plan.Hint{Where: "in the Shoot, in the garden cluster", Text: asYAML(true, "spec", "systemComponents", "nodeLocalDNS", "disableForwardToUpstreamDNS")}
		},
		dnsSetting: func(DNSSettings) plan.Hint {
			return plan.Hint{Where: "nowhere: the Shoot has no setting for it, and ConfigMap " + hook + " can only add to the Corefile"}
		},
	}
}
