package declaration

import (
	"strings"
	"testing"
)

const kubeletFile = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nevictionHard: {memory.available: 1Gi}\nstaticPodURLHeader: {Authorization: [" + secret + "]}\n"

func TestKubeletConfigurationMergesOntoLast(t *testing.T) {
	const last = "kubelet: {config: {maxPods: 200, evictionHard: {nodefs.available: 5%}}}"
	const merged = "kubelet: {config: {maxPods: 200, evictionHard: {nodefs.available: 5%, memory.available: 1Gi}}}"
	in := wantResolved(t, kubeletFile, last, merged)
	wantWhere(t, in, map[string]string{"kubelet.config.evictionHard.memory.available": "f:3", "kubelet.config.maxPods": ""})
	if notes := strings.Join(in.Ignored, "\n"); notes != "f:4: ignored staticPodURLHeader, which may hold credentials" {
		t.Errorf("notes: %s", notes)
	}
	wantResolved(t, kubeadmInit+"---\n"+kubeletFile+"---\n"+kubeProxyHeader+"mode: ipvs", last, merged+"\nkubeProxy: {config: {mode: ipvs}}")
	wantResolved(t, talosMachine+"---\n"+kubeletFile, last, last)
	wantResolved(t, kubeletFile+"syncFrequency: 0s\n", last, merged)
	wantRefused(t, kubeletFile+"---\n"+kubeletFile, "f:6: a second KubeletConfiguration")
	wantRefused(t, "kind: KubeletConfiguration", "write apiVersion: kubelet.config.k8s.io/v1beta1")
}

func TestSetTypesKubeletValues(t *testing.T) {
	for set, want := range map[string]string{
		"maxPods=200":                         "{maxPods: 200}",
		"featureGates.NodeSwap=true":          "{featureGates: {NodeSwap: true}}",
		"clusterDNS=[10.96.0.10]":             "{clusterDNS: [10.96.0.10]}",
		"evictionHard.memory.available=100Mi": "{evictionHard: {memory.available: 100Mi}}",
		"kubeReserved.cpu=1":                  "{kubeReserved: {cpu: '1'}}",
		"ofANewerKubelet.size=3":              "{ofANewerKubelet: {size: 3}}",
	} {
		wantResolved(t, "", "", "kubelet: {config: "+want+"}", "kubelet.config."+set)
	}
}
