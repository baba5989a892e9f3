//go:build peers && linux

package peers_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/kubetend/kubetend/test/harness"
	"github.com/kubetend/kubetend/test/testenv"
)

// toProcess is a jq program. It keeps a provider's CRDs and webhooks, and points them at $url in place of a Service.
const toProcess = `select(.kind | test("CustomResourceDefinition|WebhookConfiguration"))
| (.webhooks[]?, (.spec.conversion.webhook | values)).clientConfig |= {url: ($url + .service.path), caBundle: $ca}`

// standInKind is a kind of a provider that makes no machines. Cluster API takes any kind that has its label.
const standInKind = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[2]ss.infrastructure.lab.test
  labels: {cluster.x-k8s.io/v1beta2: v1}
spec:
  group: infrastructure.lab.test
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]ss}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// startClusterAPI makes a lab a management cluster, with the webhooks and controllers of the core and of kubeadm's two providers.
func startClusterAPI(t *testing.T, nodes int) *harness.Lab {
	t.Helper()
	lab, certificates := harness.Fresh(t, nodes, ""), t.TempDir()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	lab.Must(err)
	lab.Must(os.WriteFile(filepath.Join(certificates, "tls.crt"), certificate, 0o600))
	lab.Must(os.WriteFile(filepath.Join(certificates, "tls.key"), key, 0o600))
	for _, kind := range []string{"LabCluster", "LabClusterTemplate", "LabMachine", "LabMachineTemplate", "LabControlPlane"} {
		lab.Apply(fmt.Sprintf(standInKind, kind, strings.ToLower(kind)))
	}

	source, providers := sourceOf(t, "capi", "sigs.k8s.io/cluster-api"), []string{"core", "bootstrap/kubeadm", "controlplane/kubeadm"}
	for i, provider := range providers {
		manifests := mustRun(t, nil, testenv.Tool(t, "kustomize"), "build", filepath.Join(source, provider, "config", "default"))
		objects := lab.Pipe(manifests, "kubectl", "patch", "--local", "-f", "-", "--type=merge", "-p", "{}", "-o=json").Exits(0).Stdout
		objects = lab.Pipe(objects, "jq", "--arg", "url", fmt.Sprint("https://127.0.0.1:", 9443+i), "--arg", "ca", base64.StdEncoding.EncodeToString(certificate), toProcess).Exits(0).Stdout
		lab.Pipe(objects, "kubectl", "create", "-f", "-").Exits(0)
	}
	lab.Kubectl("wait", "--for=condition=Established", "crds", "--all")
	lab.Env = append(lab.Env, "POD_NAMESPACE=default", "POD_NAME=process", "POD_UID=none")
	for i, provider := range providers {
		name, _, _ := strings.Cut(provider, "/")
		startController(t, lab, "capi-"+name, fmt.Sprint("--webhook-port=", 9443+i), "--webhook-cert-dir="+certificates,
			fmt.Sprint("--health-addr=127.0.0.1:", 9450+i), "--diagnostics-address=0", "--feature-gates=ClusterTopology=true,KubeadmBootstrapFormatIgnition=true")
	}
	for i, provider := range providers {
		harness.Eventually(t, "the webhooks of "+provider, func() error {
			_, err := lab.Get(fmt.Sprintf("http://127.0.0.1:%d/readyz", 9450+i))
			return err
		})
	}
	return lab
}
