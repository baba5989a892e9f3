// Package distro recognises Kubernetes distributions, and knows who owns their
// add-ons, when an edit is reverted, and what their own settings are called.
package distro

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/manifest/render"
	"github.com/kubetend/kubetend/internal/plan"
)

// Unknown is the name of a distribution that is not recognised. Its add-ons are still found, by their shape.
const Unknown = "unknown"

// Distribution is a recognised cluster.
type Distribution struct {
	Name     string   `json:"name"`
	Evidence []string `json:"evidence,omitempty"`

	profile profile
}

// profile is what is known of one distribution.
type profile struct {
	name string
	// marks identify it; any one is enough.
	marks []mark
	// weakMarks only suggest the distribution. They are used only for a dump without Nodes.
	weakMarks []mark

	embeddedProxy bool
	// reconciles is set if the distribution runs kube-addon-manager, or something like it, whose pod may not be
	// visible.
	reconciles bool
	// claims recognises the objects that the distribution's own controller writes, by their labels. It may leave
	// Owner.Name empty.
	claims func(metav1.Object) (Owner, bool)

	proxy, dns     Lifetime
	off            offSwitches
	proxySetting   func(ProxySettings) plan.Hint
	dnsSetting     func(DNSSettings) plan.Hint
	cacheSetting   func(CacheSettings) plan.Hint
	kubeletSetting func(*v1alpha1.Kubelet) plan.Hint
}

// profiles lists the specific before the general: many distributions are kubeadm underneath,
// and a hosted control plane may have another distribution's nodes.
func profiles() []profile {
	return []profile{
		vCluster(), kamaji(), gardener(), openShift(), digitalOcean(),
		talos(), rke2(), k3s(), k0s(), microK8s(), kOps(), gke(), aksEngine(), aks(), eks(),
		kind(), minikube(), clusterAPI(), kubespray(), kubeadm(),
	}
}

// ConfigMaps names the ConfigMaps that Recognise reads.
func ConfigMaps() []string { return []string{kubeadmConfig} }

// Recognise names the cluster's distribution, with the evidence.
func Recognise(s *snapshot.Snapshot) Distribution {
	for _, p := range profiles() {
		if evidence := seen(s, p.marks); len(evidence) > 0 {
			return Distribution{p.name, evidence, p.forItsOwn(s)}
		}
	}
	if !s.Live && len(s.Nodes) == 0 {
		for _, p := range profiles() {
			if evidence := seen(s, p.weakMarks); len(evidence) > 0 {
				return Distribution{p.name, append(evidence, "a likeness only, as the dump has no Nodes"), p}
			}
		}
	}
	return Distribution{Name: Unknown, profile: unknownProfile()}
}

func unknownProfile() profile {
	unknown := Lifetime{EndedBy: "whatever installed the add-on, if it runs again"}
	return profile{name: Unknown, proxy: unknown, dns: unknown}
}

// forItsOwn drops what the profile says about an add-on if the installed one is not the distribution's own.
func (p profile) forItsOwn(s *snapshot.Snapshot) profile {
	if p.claims == nil {
		return p
	}
	claimed := func(obj metav1.Object, name string) bool {
		_, ok := p.claims(obj)
		return ok && strings.HasPrefix(obj.GetName(), name)
	}
	unknown := unknownProfile()
	if !slices.ContainsFunc(s.DaemonSets, func(set *appsv1.DaemonSet) bool { return claimed(set, "kube-proxy") }) {
		p.proxy, p.proxySetting, p.off.proxy = unknown.proxy, nil, ""
	}
	if !slices.ContainsFunc(s.Deployments, func(d *appsv1.Deployment) bool { return claimed(d, "coredns") }) {
		p.dns, p.dnsSetting, p.off.dns = unknown.dns, nil, ""
	}
	return p
}

// EmbedsProxy reports whether kube-proxy is part of the distribution's own process.
func (d Distribution) EmbedsProxy() bool { return d.profile.embeddedProxy }

// ProxyLifetime says how long an edit of kube-proxy lasts.
func (d Distribution) ProxyLifetime() Lifetime { return d.profile.proxy }

// DNSLifetime says how long an edit of CoreDNS lasts.
func (d Distribution) DNSLifetime() Lifetime { return d.profile.dns }

// ProxySetting returns kube-proxy settings in the distribution's own terms.
func (d Distribution) ProxySetting(settings ProxySettings) plan.Hint {
	switch {
	case d.profile.proxySetting != nil:
		return d.profile.proxySetting(settings)
	case settings.FromFile:
		return plan.Hint{Where: "in the file that kube-proxy's --config names, on every node; then restart kube-proxy", Text: asYAML(settings.Config)}
	}
	return plan.Hint{Where: "on kube-proxy's command line, on every node (for a static pod, in its manifest)", Text: settings.flagLines("--")}
}

// DNSSetting returns CoreDNS settings in the distribution's own terms.
func (d Distribution) DNSSetting(settings DNSSettings) plan.Hint {
	if d.profile.dnsSetting != nil {
		return d.profile.dnsSetting(settings)
	}
	return plan.Hint{Where: "in the manifests that the cluster's DNS is installed from", Text: settings.Corefile}
}

// CacheSetting returns the distribution's own setting that has NodeLocal DNSCache ask CoreDNS for some zones. It
// reports false for a distribution that does not install that cache.
func (d Distribution) CacheSetting(settings CacheSettings) (plan.Hint, bool) {
	if d.profile.cacheSetting == nil {
		return plan.Hint{}, false
	}
	return d.profile.cacheSetting(settings), true
}

// KubeletSetting returns kubelet settings in the distribution's own terms.
func (d Distribution) KubeletSetting(kubelet *v1alpha1.Kubelet) plan.Hint {
	if d.profile.kubeletSetting != nil {
		return d.profile.kubeletSetting(kubelet)
	}
	return renderedKubelet(render.KubeadmComponents, "in the file that the kubelet's --config names, on every node; then restart the kubelet")(kubelet)
}
