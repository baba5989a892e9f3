package distro

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/plan"
)

func kOps() profile {
	return profile{
		name: "kOps",
		marks: []mark{
			nodeLabel("kops.k8s.io/instancegroup"),
			workloadLabel("addon.kops.k8s.io/name"),
			anyWorkload("a pod managed by nodeup", func(meta metav1.ObjectMeta, _ corev1.PodTemplateSpec) bool {
				return meta.Labels["kubernetes.io/managed-by"] == "nodeup"
			}),
		},
		proxy: Lifetime{EndedBy: "replacing the node"},
		dns:   Lifetime{EndedBy: "a kops update that alters the add-on's manifest"},
		off: offSwitches{
			proxy: "set spec.kubeProxy.enabled: false and replace the nodes",
			dns:   "kOps has no switch for it",
		},
		proxySetting: func(s ProxySettings) plan.Hint {
			return plan.Hint{
				Where: "in kops edit cluster; then kops update cluster and kops rolling-update cluster",
				Text: s.renamedYAML(map[string]string{
					"mode":                 "proxyMode",
					"bindAddress":          "bindAddress",
					"metricsBindAddress":   "metricsBindAddress",
					"clusterCIDR":          "clusterCIDR",
					"conntrack.maxPerCore": "conntrackMaxPerCore",
					"conntrack.min":        "conntrackMin",
					"ipvs.scheduler":       "ipvsScheduler",
					"ipvs.syncPeriod":      "ipvsSyncPeriod",
					"ipvs.minSyncPeriod":   "ipvsMinSyncPeriod",
					"ipvs.excludeCIDRs":    "ipvsExcludeCidrs",
				}, "spec", "kubeProxy"),
			}
		},
		cacheSetting: func(CacheSettings) plan.Hint {
			return plan.Hint{Where: "in kops edit cluster; then kops update cluster", Text: asYAML(true, "spec", "kubeDNS", "nodeLocalDNS", "forwardToKubeDNS")}
		},
		dnsSetting: func(s DNSSettings) plan.Hint {
			return plan.Hint{Where: "in kops edit cluster; then kops update cluster", Text: asYAML(s.Corefile, "spec", "kubeDNS", "externalCoreFile")}
		},
	}
}
