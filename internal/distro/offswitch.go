package distro

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/snapshot"
)

// offSwitches says, of each distribution that installs its add-ons again, how to
// stop it without losing the objects that are there. Keys are "ADDON" or "" for any.
var offSwitches = map[string]map[string]string{
	"k3s": {
		"coredns":    "create an empty /var/lib/rancher/k3s/server/manifests/coredns.yaml.skip on every server; do not use --disable=coredns, which deletes the objects, adopted ones too",
		"kube-proxy": "set disable-kube-proxy: true in /etc/rancher/k3s/config.yaml on every server",
	},
	"RKE2": {
		"coredns":    "it is Helm release rke2-coredns already; disable: [rke2-coredns] in /etc/rancher/rke2/config.yaml uninstalls it",
		"kube-proxy": "set disable-kube-proxy: true in /etc/rancher/rke2/config.yaml on every server",
	},
	"Talos": {
		"coredns":    "set cluster.coreDNS.disabled: true, and run talosctl upgrade-k8s only with --manifests-no-prune, or it may delete the objects, adopted ones too",
		"kube-proxy": "set cluster.proxy.disabled: true (or enabled: false in KubeProxyConfig), and run talosctl upgrade-k8s only with --manifests-no-prune, or it may delete the objects, adopted ones too",
	},
	"k0s":       {"": "start the controllers with --disable-components naming it, which may delete the objects"},
	"kubespray": {"coredns": "set deploy_coredns: false in the inventory", "kube-proxy": "set kube_proxy_remove: true in the inventory, which deletes the objects"},
	"kOps":      {"coredns": "kOps has no switch for it", "kube-proxy": "set spec.kubeProxy.enabled: false and replace the nodes"},
	"aks-engine": {
		"": `move its file out of /etc/kubernetes/addons on every master, and set "enabled": false for it in the API model; the add-on manager then prunes whatever still has its labels`,
	},
	"AKS":      {"coredns": "AKS has no switch for it", "kube-proxy": `az aks update --kube-proxy-config with {"enabled": false}, which deletes the objects`},
	"GKE":      {"": "GKE has no switch for it"},
	"MicroK8s": {"kube-proxy": "MicroK8s has no switch for it"},
}

// OffSwitch says how to stop the distribution from installing an add-on again, or "" if it never does.
func (d Distribution) OffSwitch(addon string) string {
	if how := offSwitches[d.Name][addon]; how != "" {
		return how
	}
	return offSwitches[d.Name][""]
}

// Recreates reports whether kube-addon-manager brings an object back that is deleted. It does in both its modes.
func (d Distribution) Recreates(s *snapshot.Snapshot, obj metav1.Object) bool {
	return (reconciled(obj) || obj.GetLabels()[addonManagerMode] != "") && d.addonManager(s) != ""
}
