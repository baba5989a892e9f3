package distro

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/plan"
)

// externalZone is an entry of kubespray's lists of forwarded zones.
type externalZone struct {
	Zones       []string `json:"zones"`
	Nameservers []string `json:"nameservers"`
}

func kubespray() profile {
	const (
		inventory = "in the inventory's group_vars/k8s_cluster"
		// Only these playbook runs pass kube-proxy's variables to kubeadm again.
		upgrade = "upgrade-cluster.yml, or cluster.yml with upgrade_cluster_setup=true"
		// This line identifies kubespray, because kubeadm's default is /etc/kubernetes/pki.
		certificates = "certificatesDir: /etc/kubernetes/ssl"
	)
	return profile{
		name: "kubespray",
		marks: []mark{
			both(configMap(kubeadmConfig), when("Deployment dns-autoscaler", func(s *snapshot.Snapshot) bool {
				autoscaler := snapshot.Named(s.Deployments, "dns-autoscaler")
				return autoscaler != nil && autoscaler.Labels[addonManagerMode] != ""
			})),
			anyWorkload("annotation createdby: kubespray", func(_ metav1.ObjectMeta, pod corev1.PodTemplateSpec) bool {
				return pod.Annotations["createdby"] == "kubespray"
			}),
			when(certificates+" in ConfigMap "+kubeadmConfig, func(s *snapshot.Snapshot) bool {
				config := s.ConfigMap(kubeadmConfig)
				return config != nil && slices.Contains(strings.Split(config.Data["ClusterConfiguration"], "\n"), certificates)
			}),
		},
		proxy: Lifetime{EndedBy: upgrade},
		dns:   Lifetime{EndedBy: "the next playbook run"},
		off: offSwitches{
			proxy: "set kube_proxy_remove: true in the inventory, which leaves the objects as they are",
			dns:   "set deploy_coredns: false in the inventory",
		},
		proxySetting: func(s ProxySettings) plan.Hint {
			gates, s := s.withoutGates()
			var pairs []string
			for _, name := range slices.Sorted(maps.Keys(gates)) {
				pairs = append(pairs, name+"="+string(gates[name]))
			}
			where := inventory + "; then run " + upgrade + ", and restart kube-proxy"
			return plan.Hint{Where: where, Text: asYAML(pairs, "kube_proxy_feature_gates") + s.renamedYAML(map[string]string{
				"mode":                                "kube_proxy_mode",
				"bindAddress":                         "kube_proxy_bind_address",
				"metricsBindAddress":                  "kube_proxy_metrics_bind_address",
				"healthzBindAddress":                  "kube_proxy_healthz_bind_address",
				"enableProfiling":                     "kube_proxy_enable_profiling",
				"nodePortAddresses":                   "kube_proxy_nodeport_addresses",
				"configSyncPeriod":                    "kube_proxy_config_sync_period",
				"clientConnection.qps":                "kube_proxy_client_qps",
				"clientConnection.burst":              "kube_proxy_client_burst",
				"conntrack.maxPerCore":                "kube_proxy_conntrack_max_per_core",
				"conntrack.min":                       "kube_proxy_conntrack_min",
				"conntrack.tcpCloseWaitTimeout":       "kube_proxy_conntrack_tcp_close_wait_timeout",
				"conntrack.tcpEstablishedTimeout":     "kube_proxy_conntrack_tcp_established_timeout",
				"iptables.masqueradeAll":              "kube_proxy_masquerade_all",
				"iptables.masqueradeBit":              "kube_proxy_masquerade_bit",
				"ipvs.scheduler":                      "kube_proxy_scheduler",
				"ipvs.strictARP":                      "kube_proxy_strict_arp",
				"ipvs.excludeCIDRs":                   "kube_proxy_exclude_cidrs",
				"ipvs.tcpTimeout":                     "kube_proxy_tcp_timeout",
				"ipvs.tcpFinTimeout":                  "kube_proxy_tcp_fin_timeout",
				"ipvs.udpTimeout":                     "kube_proxy_udp_timeout",
				"ipvs.syncPeriod":                     "kube_proxy_sync_period",
				"ipvs.minSyncPeriod":                  "kube_proxy_min_sync_period",
				"iptables.syncPeriod":                 "kube_proxy_sync_period",
				"iptables.minSyncPeriod":              "kube_proxy_min_sync_period",
				"oomScoreAdj":                         "kube_proxy_oom_score_adj",
				"portRange":                           "kube_proxy_port_range",
				"clientConnection.contentType":        "kube_proxy_client_content_type",
				"clientConnection.acceptContentTypes": "kube_proxy_client_accept_content_types",
			})}
		},
		cacheSetting: func(s CacheSettings) plan.Hint {
			hint := plan.Hint{Where: inventory + "; then run the playbook", Text: asYAML([]externalZone{{s.Zones, s.Targets}}, "nodelocaldns_external_zones")}
			if slices.Contains(s.Zones, ".") {
				hint.Text = "# upstream_dns_servers sets the upstreams of both; no variable has the cache ask CoreDNS for every name\n"
			}
			return hint
		},
		dnsSetting: func(s DNSSettings) plan.Hint {
			var zones []externalZone
			for _, zone := range s.plainZones() {
				zones = append(zones, externalZone{[]string{zone.Zone}, zone.To})
			}
			return plan.Hint{Where: inventory + "; then run the playbook", Text: asYAML(zones, "coredns_external_zones") + asYAML(s.Spec.Upstreams, "upstream_dns_servers") + s.beyondForwarding()}
		},
	}
}
