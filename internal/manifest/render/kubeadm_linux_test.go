package render_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/manifest/render"
	"github.com/kubetend/kubetend/internal/manifest/render/yamlstream"
	"github.com/kubetend/kubetend/test/machine"
	"github.com/kubetend/kubetend/test/testenv"
)

const (
	cloudInitFile = "/run/kubeadm/kubeadm.yaml"
	ignitionFile  = "/etc/kubeadm.yml"

	// initFile has what kubeadm would otherwise look for on the machine or the network.
	initFile = `---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v` + kubernetes + `
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 192.0.2.1}
nodeRegistration: {name: node, criSocket: "unix:///run/none.sock"}
`
	providerHeader = "\n---\napiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\n"

	controlPlane = `apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
spec:
  kubeadmConfigSpec:
    files:
    - {path: /etc/theirs, content: theirs}
    preKubeadmCommands:
    - cp /etc/theirs /run/theirs
`
)

// node is a machine that a test boots from a KubeadmConfigSpec.
type node struct {
	machine.Machine

	t *testing.T
}

func newNode(t *testing.T) node { return node{machine.New(t, kubernetes), t} }

// layOut writes a KubeadmConfigSpec's files, and returns its commands as one script, as cloud-init and Ignition do.
func (m node) layOut(spec yamlstream.Node) (script string) {
	m.t.Helper()
	for _, file := range spec.At("files").Items() {
		content := file.At("content").Text()
		if file.At("encoding").Text() == "base64" {
			decoded, err := base64.StdEncoding.DecodeString(content)
			testenv.Check(m.t, err)
			content = string(decoded)
		}
		m.Write(file.At("path").Text(), content)
	}
	for _, command := range spec.At("preKubeadmCommands").Items() {
		script += command.Text() + "\n"
	}
	return script
}

// proxyConfig returns the configuration in the ConfigMap that kubeadm makes from a file.
func (m node) proxyConfig(file string) yamlstream.Node {
	m.t.Helper()
	manifests := m.Run("kubeadm init phase addon kube-proxy --print-manifest --config " + file)
	return documents(m.t, ofKind(m.t, manifests, "ConfigMap").At("data", "config.conf").Text())[0]
}

// kubeletConfig returns the file that kubeadm writes for the kubelet.
func (m node) kubeletConfig(file string) yamlstream.Node {
	m.t.Helper()
	m.Run("kubeadm init phase kubelet-start --dry-run --config " + file)
	return documents(m.t, m.Run("cat /etc/kubernetes/tmp/*/config.yaml"))[0]
}

func declaredProxy() map[string]string {
	return map[string]string{
		"mode": `"ipvs"`, "metricsBindAddress": `"0.0.0.0:10249"`, "nodePortAddresses": `["10.0.0.0/8","192.168.0.0/16"]`,
		"ipvs.strictARP": "true", "ipvs.syncPeriod": `"45s"`, "conntrack.min": "262144", "featureGates.ContextualLogging": "false",
	}
}

func declaredKubelet() map[string]string {
	return map[string]string{"maxPods": "200", "kubeReserved.memory": `"1Gi"`}
}

func patchesOf(spec yamlstream.Node, phase string) string {
	return fmt.Sprintf("patches: %s\n", spec.At(phase, "patches").Value())
}

func TestCAPIGivesKubeadmTheDeclaredValues(t *testing.T) {
	theirs := map[string]string{"conntrack.maxPerCore": "0", "ipvs.excludeCIDRs": `["10.9.0.0/16"]`, "ipvs.scheduler": `""`}
	tests := map[string]struct {
		file, provider string
		kept           map[string]string
	}{
		"cloud-init": {cloudInitFile, "", nil},
		"Ignition":   {ignitionFile, "", nil},
		"a provider's document": {cloudInitFile, providerHeader + `mode: iptables # theirs
nodePortAddresses:
- 172.16.0.0/12
conntrack:
# a comment at the margin
    maxPerCore: 0
    min: 1
ipvs:
    excludeCIDRs:
      - 10.9.0.0/16
    scheduler: rr`, theirs},
		"a provider's flow style": {ignitionFile, providerHeader + "conntrack: {maxPerCore: 0, min: 1}\nipvs: {excludeCIDRs: [10.9.0.0/16],\n  scheduler: rr}\n", theirs},
	}
	spec := ofKind(t, merged(t, render.CAPI, proxySettings+"  unset: [ipvs.scheduler]"+kubeletSettings, controlPlane).Text, "KubeadmControlPlane").At("spec", "kubeadmConfigSpec")
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			m := newNode(t)
			m.Write(test.file, initFile+patchesOf(spec, "initConfiguration")+test.provider)
			commands := "set -e\n" + m.layOut(spec)
			m.Run(commands + commands) // Ignition's unit runs again after a failure
			proxy := m.proxyConfig(test.file)
			holds(t, proxy, declaredProxy())
			holds(t, proxy, test.kept)
			holds(t, m.kubeletConfig(test.file), declaredKubelet())
			if got := read(t, m.Root, "run", "theirs"); got != "theirs" {
				t.Errorf("the template's own file and command gave %q", got)
			}
		})
	}
}

func TestCAPILeavesJoiningMachinesAlone(t *testing.T) {
	spec := ofKind(t, rendered(t, render.CAPI, settings, render.Options{}).Text, "KubeadmControlPlane").At("spec", "kubeadmConfigSpec")
	const join = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration\n"
	for _, file := range []string{"/run/kubeadm/kubeadm-join-config.yaml", ignitionFile} {
		m := newNode(t)
		m.Write(file, join)
		m.Run("set -e\n" + m.layOut(spec))
		if got := read(t, m.Root, file); got != join {
			t.Errorf("%s became:\n%s", file, got)
		}
	}
}

func TestCAPIStopsTheBootRatherThanLoseTheSettings(t *testing.T) {
	spec := ofKind(t, rendered(t, render.CAPI, settings, render.Options{}).Text, "KubeadmControlPlane").At("spec", "kubeadmConfigSpec")
	for file, content := range map[string]string{
		"/run/elsewhere.yaml": initFile,
		cloudInitFile:         initFile + "---\n{\"kind\": \"KubeProxyConfiguration\"}\n",
	} {
		m := newNode(t)
		m.Write(file, content)
		said, err := m.Command(m.layOut(spec) + "echo went on").CombinedOutput()
		if err == nil || !strings.HasPrefix(string(said), "kubetend: ") || strings.Contains(string(said), "went on") || read(t, m.Root, file) != content {
			t.Errorf("%s: error %v, output %s", file, err, said)
		}
	}
}

// kubeadm join needs a cluster, so init stands in for it: both apply patches with the same code.
func TestCAPIWorkersKeepTextAsText(t *testing.T) {
	const text = "${HOME} $USER {{ ds.meta_data }} '\"; #"
	result := merged(t, render.CAPI, "kubelet: {config: {providerID: "+string(object.JSON(text))+"}}", `apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfig
spec: {joinConfiguration: {patches: {directory: /etc/theirs}}}
`)
	if strings.Contains(result.Text, "$") || strings.Contains(result.Text, "{{") {
		t.Errorf("clusterctl or cloud-init would expand part of:\n%s", result.Text)
	}
	m, spec := newNode(t), documents(t, result.Text)[0].At("spec")
	m.layOut(spec)
	holds(t, spec, map[string]string{"joinConfiguration.patches.directory": `"/etc/theirs"`, "initConfiguration": ""})
	m.Write(cloudInitFile, initFile+patchesOf(spec, "joinConfiguration"))
	if got := m.kubeletConfig(cloudInitFile).At("providerID").Text(); got != text {
		t.Errorf("got %q, want %q", got, text)
	}
}

func TestKubeadmAcceptsTheOutput(t *testing.T) {
	m := newNode(t)
	for _, spec := range []string{settings, bare, "coreDNS: {version: 1.12.1}"} {
		// Alone, the output leaves the machine's address to be detected, and there is no network.
		fresh := rendered(t, render.Kubeadm, spec, render.Options{}).Text
		stream, err := yamlstream.Parse("output", fresh)
		testenv.Check(t, err)
		if !strings.Contains(fresh, "kind: InitConfiguration") {
			stream.Add("apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\n")
		}
		for _, doc := range stream.Documents() {
			if doc.At("kind").Text() == "InitConfiguration" {
				doc.At("localAPIEndpoint", "advertiseAddress").Set(object.JSON("192.0.2.1"))
			}
		}
		fresh, err = stream.Text()
		testenv.Check(t, err)
		for _, text := range []string{fresh, merged(t, render.Kubeadm, spec, initFile+providerHeader+"mode: iptables\n").Text} {
			m.Write(cloudInitFile, text)
			m.Run("kubeadm config validate --config " + cloudInitFile)
		}
	}
	m.Write(cloudInitFile, merged(t, render.Kubeadm, settings, initFile).Text)
	holds(t, m.proxyConfig(cloudInitFile), declaredProxy())
	holds(t, m.kubeletConfig(cloudInitFile), declaredKubelet())
}
