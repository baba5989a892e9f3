//go:build peers && linux

package peers_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/test/harness"
	"github.com/kubetend/kubetend/test/machine"
	"github.com/kubetend/kubetend/test/testenv"
)

func TestClusterAPIBootsWithTheDeclaredValues(t *testing.T) {
	const kubelet = `kubelet: {config: {maxPods: 200, providerID: "${HOME} {{ ds.meta_data }}"}}`
	management := startClusterAPI(t, 0)
	for _, template := range []string{"cluster", "v1beta1", "class"} {
		for name, tt := range map[string]struct {
			spec        string
			says, omits []string
		}{
			"settings": {
				spec: "{kubeProxy: {config: {mode: nftables, metricsBindAddress: 0.0.0.0:10249}}, coreDNS: {version: v1.12.4}, " + kubelet + "}",
				says: []string{"mode: nftables", "metricsBindAddress: 0.0.0.0:10249", "min: 7", "coredns:v1.12.4", "maxPods: 200", "providerID: ${HOME} {{ ds.meta_data }}"},
			},
			"absent": {
				spec:  "{kubeProxy: {state: Absent}, coreDNS: {state: Absent}}",
				omits: []string{"kind: DaemonSet", "Corefile"},
			},
		} {
			t.Run(template+"/"+name, func(t *testing.T) {
				lab, namespace := management.For(t), template+"-"+name
				rendered := kubetend(t, "render", "capi", "-f", write(t, "addons.yaml", declaration(tt.spec)), "--into", "testdata/capi-"+template+".yaml")
				lab.Kubectl("create", "namespace", namespace)
				lab.Pipe(rendered, "kubectl", "-n", namespace, "create", "--validate=strict", "-f", "-").Exits(0)

				made := boot(t, firstCloudConfig(t, lab, namespace))
				for _, text := range tt.says {
					if !strings.Contains(made, text) {
						t.Errorf("kubeadm would make nothing with %q:\n%s", text, made)
					}
				}
				for _, text := range tt.omits {
					if strings.Contains(made, text) {
						t.Errorf("kubeadm would still make something with %q", text)
					}
				}
				if name == "absent" {
					awaitField(t, lab, namespace, "kubeadmcontrolplanes", "{.items[0].metadata.annotations}", "skip-kube-proxy", "skip-coredns")
				}
			})
		}
	}
}

// firstCloudConfig reports the cluster's infrastructure as ready, and returns the user data of the machine that then follows.
func firstCloudConfig(t *testing.T, lab *harness.Lab, namespace string) []byte {
	t.Helper()
	awaitField(t, lab, namespace, "labclusters", "{.items[*].kind}", "LabCluster")
	lab.Kubectl("-n", namespace, "patch", strings.TrimSpace(lab.Kubectl("-n", namespace, "get", "labclusters", "-o=name")), "--type=merge", "-p",
		`{"spec":{"controlPlaneEndpoint":{"host":"127.0.0.1","port":6444}},"status":{"initialization":{"provisioned":true}}}`)
	awaitField(t, lab, namespace, "kubeadmconfigs", "{.items[*].status.initialization.dataSecretCreated}", "true")
	secret := lab.Kubectl("-n", namespace, "get", "kubeadmconfigs", "-o=jsonpath={.items[0].status.dataSecretName}")
	return testenv.Must(base64.StdEncoding.DecodeString(lab.Kubectl("-n", namespace, "get", "secret", secret, "-o=jsonpath={.data.value}")))
}

// boot writes the files and runs the commands of a cloud-config, as cloud-init does, with kubeadm init as a dry run.
// It returns the objects that kubeadm would create, and the kubelet's file.
func boot(t *testing.T, userData []byte) string {
	t.Helper()
	if strings.Contains(string(userData), "{{") {
		t.Errorf("cloud-init would expand a part of the user data")
	}
	var config struct {
		Files    []struct{ Path, Encoding, Content string } `json:"write_files"`
		Commands []string                                   `json:"runcmd"`
	}
	testenv.Check(t, yaml.Unmarshal(userData, &config))
	m := machine.New(t, harness.Version())
	for _, file := range config.Files {
		if file.Encoding == "base64" {
			file.Content = string(testenv.Must(base64.StdEncoding.DecodeString(file.Content)))
		}
		m.Write(file.Path, file.Content)
	}
	// A dry run looks for the certificates in its own folder.
	const dryRun = `kubeadm() { cp -r /etc/kubernetes/pki /run/dry && KUBEADM_INIT_DRYRUN_DIR=/run/dry command kubeadm "$@" --dry-run --ignore-preflight-errors=all; }`
	return m.Run(dryRun + "\n" + strings.Join(config.Commands, "\n") + "\ncat /run/cluster-api/bootstrap-success.complete /run/dry/config.yaml")
}

// runningCluster tells Cluster API of a cluster that is up already.
const runningCluster = `apiVersion: infrastructure.lab.test/v1
kind: LabControlPlane
metadata: {name: lab}
spec: {}
status: {initialization: {controlPlaneInitialized: true}, externalManagedControlPlane: true}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: lab, labels: {kubetend.dev/enabled: "true"}}
spec:
  controlPlaneEndpoint: {host: 198.18.0.1, port: 6443}
  controlPlaneRef: {apiGroup: infrastructure.lab.test, kind: LabControlPlane, name: lab}
`

// The lab is its own management cluster here.
func TestClusterAPIDeliversTheController(t *testing.T) {
	lab := startClusterAPI(t, 2)
	lab.Kubectl("-n", "default", "create", "secret", "generic", "lab-kubeconfig", "--from-file=value="+lab.Kubeconfig)
	lab.Kubectl("-n", "default", "label", "secret", "lab-kubeconfig", "cluster.x-k8s.io/cluster-name=lab")
	lab.Apply(runningCluster)
	deliver := func(spec string, generation int) {
		t.Helper()
		lab.Apply(kubetend(t, "render", "clusterresourceset", "-f", write(t, "addons.yaml", declaration(spec)), "--image", lab.ImportKubetend()))
		awaitField(t, lab, "", "coreaddons/default", "{.status.observedGeneration} "+readiness, fmt.Sprint(generation, " True"))
	}
	deliver(openMetrics, 1)
	wantOpenMetrics(t, lab)

	deliver("{kubeProxy: {}, coreDNS: {hosts: [{ip: 192.0.2.9, names: [registry.corp.test]}]}}", 2)
	if answer, err := lab.Resolve(harness.ClusterDNS, "registry.corp.test"); answer != "192.0.2.9" {
		t.Errorf("the later declaration gives %q, %v", answer, err)
	}
	if _, err := lab.Get("http://" + harness.NodeIP("node1") + ":10249/metrics"); err == nil {
		t.Error("the setting that the later declaration drops is still in force")
	}
}
