// Package kubeproxy locates kube-proxy's configuration, plans changes to it and
// proves them from the running processes.
package kubeproxy

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/text/cmdline"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Name is the add-on's name in commands.
const Name = "kube-proxy"

const (
	namespace    = metav1.NamespaceSystem
	field        = "kubeProxy"
	configPrefix = "config."
	configSource = "configSource"

	metricsAddress = "metricsBindAddress"
	healthAddress  = "healthzBindAddress"
)

var program = cmdline.Program{Name: Name, TakesValue: schema.TakesValue}

// Addon describes kube-proxy.
func Addon() addon.Addon {
	return addon.Addon{
		Name: Name, Field: field, Namespace: namespace,
		Observe: observe, Open: openDraft, Inspect: inspectAddon, Leftover: leftoverCandidate, Capture: capture, Upgrade: outlook,
		Workload: &addon.Workload{
			Find: find, Proof: currentProof, Prove: provePod, BeforeReplacing: beforeReplacing, Pools: poolsOf, Scrape: scrapeTarget, NodeMetrics: nodeMetrics,
			Traffic: addon.Traffic{
				Kind: traffic.Rules, Mode: modeOf, Proxies: proxiesOf, AwaitRules: awaitRules, ObserveUse: observeUse, AssessMode: assessMode,
			},
			Removal: addon.Removal{
				Outage:      "Service rules stop being updated, so traffic goes on to pods that are gone",
				Remnants:    "its iptables, nftables or IPVS rules stay on each node until that reboots, or until kubetend bare kube-proxy --cleanup",
				CleanUp:     allRules,
				Replacement: readyReplacement,
			},
			Baseline:   addon.Baseline{Manifests: manifests, Image: baselineImage, FollowsKubernetes: true, Fields: baselineFields},
			Chart:      addon.Chart{Name: Name, Values: fillChart},
			KubeadmKey: "proxy",
			EKS:        addon.OnEKS{ValueOf: eksValueOf},
		},
	}
}

func eksValueOf(setting string) string {
	if path, inFile := strings.CutPrefix(setting, configPrefix); inFile {
		return path
	}
	return ""
}
