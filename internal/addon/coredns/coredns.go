// Package coredns locates the cluster's DNS server, plans changes to it and
// proves them with real queries.
package coredns

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Name is the add-on's name in commands.
const Name = "coredns"

const (
	field     = "coreDNS"
	namespace = metav1.NamespaceSystem
)

// Addon describes CoreDNS.
func Addon() addon.Addon {
	return addon.Addon{
		Name: Name, Field: field, Namespace: namespace,
		Observe: observe, Open: openDraft, Inspect: inspectAddon, Capture: capture, Upgrade: outlook,
		Workload: &addon.Workload{
			Find: find, Proof: currentProof, Prove: provePod, BeforeReplacing: beforeReplacing, Scrape: scrapeTarget,
			Traffic:    addon.Traffic{Kind: traffic.Names, Probe: probeOf, Questions: questionsOf, Resolve: resolve, Exclusive: isExclusive},
			Removal:    addon.Removal{Outage: "no pod can resolve any name", Replacement: otherServer},
			Baseline:   addon.Baseline{Manifests: manifests, Image: baselineImage},
			Chart:      addon.Chart{Name: Name, Values: fillChart, Immutable: immutableValues},
			KubeadmKey: "dns", KubeadmChecks: kubeadmChecks,
			EKS: addon.OnEKS{ValueOf: eksValueOf, File: &addon.EKSFile{Value: eksCorefile, ConfigMap: Name, Key: "Corefile"}},
		},
	}
}

const eksCorefile = "corefile"

// eksValueOf returns the EKS configuration value that stores a setting. That is the Corefile for every setting except
// autoscale.
func eksValueOf(setting string) string {
	if setting == autoscale {
		return ""
	}
	return eksCorefile
}
