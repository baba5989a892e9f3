package api_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/apiserver"
	"github.com/kubetend/kubetend/test/fakeeks"
	"github.com/kubetend/kubetend/test/workspace"
)

const (
	openDeclared = `{kubeProxy: {config: {metricsBindAddress: "0.0.0.0:10249"}}}`
	// lateHost configures the provider from a value that is unknown until the apply.
	lateHost = `
variable "token" { sensitive = true }
resource "terraform_data" "cluster" { input = %q }
provider "kubetend" {
  host                   = terraform_data.cluster.output
  cluster_ca_certificate = %q
  token                  = var.token
}`
)

// TestTerraform has the real programs drive the provider, on clusters with no nodes.
func TestTerraform(t *testing.T) {
	server, mirror := apiserver.Start(t), workspace.Mirror(t)
	t.Setenv("KUBECONFIG", server.Kubeconfig)
	t.Setenv("TF_VAR_token", server.Config.BearerToken)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for _, program := range workspace.Programs {
		t.Run(program, func(t *testing.T) {
			terraformLifecycle(stock(t, server), workspace.New(t, program, mirror, exec.Command))
		})
	}
	for name, test := range map[string]func(*cluster, *workspace.Workspace){
		"bad input is refused, and no ambient kubeconfig is read": terraformRefusals,
		"import, and a destroy that is asked to roll back":        terraformImportAndRollback,
		"the example's resource, through the eks block":           terraformExample,
		"another cluster gets a new resource":                     terraformOtherCluster,
	} {
		t.Run(name, func(t *testing.T) { test(stock(t, server), workspace.New(t, "tofu", mirror, exec.Command)) })
	}
}

func terraformLifecycle(c *cluster, w *workspace.Workspace) {
	const secret = "hunter2-in-the-cluster"
	c.edit(fileKey, "kind: KubeProxyConfiguration", "kind: KubeProxyConfiguration\n# password: "+secret)
	sets := c.client.AppsV1().DaemonSets(system)
	set := must(sets.Get(c.Context(), proxy, metav1.GetOptions{}))(c)
	set.Spec.Template.Spec.Containers[0].Env = append(set.Spec.Template.Spec.Containers[0].Env, corev1.EnvVar{Name: "API_TOKEN", Value: secret})
	must(sets.Update(c.Context(), set, metav1.UpdateOptions{}))(c)

	w.Write("provider.tf", fmt.Sprintf(lateHost, c.server.Config.Host, c.server.Config.CAData))
	w.Declare(openDeclared)
	w.Run(0, workspace.Apply, "Parts of the change are unproven", "no nodes")
	c.says(c.file(), "0.0.0.0:10249")
	w.Run(0, workspace.Plan)

	c.edit(fileKey, "0.0.0.0:10249", "127.0.0.1:10249")
	w.Run(2, workspace.Plan, `- "kubeProxy.config.metricsBindAddress"`)
	w.Run(0, workspace.Apply)
	c.says(c.file(), "0.0.0.0:10249")
	w.Run(0, workspace.Plan)

	// The refused plan has a setting with the cluster's secret as its earlier value.
	_, before := w.State()
	w.Declare(`{kubeProxy: {config: {metricsBindAddress: "0.0.0.0:10249"}, workload: {env: {API_TOKEN: other, LICENCE: innocent-name}}}, awsAuth: {accounts: ["111122223333"]}}`)
	if _, refusal, _ := strings.Cut(w.Run(1, workspace.Apply, "set allow_unproven = true"), "Error:"); strings.Contains(refusal, "innocent-name") {
		c.Errorf("a declared value, which may be sensitive, is in %s", refusal)
	}
	if _, after := w.State(); after.Declaration != before.Declaration || after.Revision != 1 {
		c.Errorf("the state is %+v", after)
	}

	w.Declare(openDeclared)
	state, _ := w.State()
	_, versions := c.state()
	w.Run(0, workspace.Destroy)
	if _, after := c.state(); after != versions {
		c.Error("destroy wrote to the cluster")
	}
	for _, hidden := range []string{secret, c.server.Config.BearerToken} {
		if strings.Contains(w.Printed+state, hidden) {
			c.Errorf("%q is in the output or the state:\n%s%s", hidden, w.Printed, state)
		}
	}
}

func terraformRefusals(c *cluster, w *workspace.Workspace) {
	_, versions := c.state()
	w.Declare(openDeclared)
	for provider, says := range map[string]string{
		``:                              "KUBECONFIG is never read",
		`host = ""`:                     "KUBECONFIG is never read",
		`config_context = "test"`:       "needs config_path",
		`host = "127.0.0.1:1"`:          "either token or exec",
		`config_path = "/no/such/file"`: "config_path: stat /no/such/file",
		"eks {\n timeout = \"soon\"\n}": "eks needs cluster_name",
	} {
		w.Write("provider.tf", "provider \"kubetend\" {\n"+provider+"\n}\n")
		w.Run(1, workspace.Apply, says)
	}
	w.Declare(`{kubeProxy: {config: {metricsBindAdress: x}}}`)
	w.Run(1, "validate", "declaration:3", "metricsBindAddress")
	if _, after := c.state(); after != versions {
		c.Error("something was written")
	}
}

func terraformImportAndRollback(c *cluster, w *workspace.Workspace) {
	const rollBack = "rollback_on_destroy = true"
	c.apply(openMetrics, "kubeProxy.workload.env.API_TOKEN=hunter2")
	before := c.content()
	plugin := fmt.Sprintf(`{"apiVersion":"client.authentication.k8s.io/v1beta1","kind":"ExecCredential","status":{"token":%q}}`, c.server.Config.BearerToken)
	c.Setenv("CREDENTIAL", plugin)
	w.Write("provider.tf", fmt.Sprintf("provider \"kubetend\" {\nhost = %q\ncluster_ca_certificate = %q\nexec {\ncommand = \"printenv\"\nargs = [\"CREDENTIAL\"]\n}\n}\n",
		c.server.Config.Host, c.server.Config.CAData))
	w.Declare(openDeclared, rollBack)
	w.Run(0, "import kubetend_addons.this default")
	state, imported := w.State()
	if !strings.Contains(imported.Declaration, "0.0.0.0:10249") || strings.Contains(state, "hunter2") {
		c.Errorf("imported %s", state)
	}
	w.Write("addons.tf", fmt.Sprintf(`resource "kubetend_addons" "this" { declaration = %q }`, imported.Declaration))
	w.Run(1, workspace.Apply, "holds REDACTED")

	// An add-on that is dropped from the declaration is given back.
	w.Declare(`{}`, rollBack)
	w.Run(0, workspace.Apply)
	if strings.Contains(c.file(), "0.0.0.0:10249") {
		c.Error("the setting stays")
	}
	c.apply("kubeProxy.config.ipvs.strictARP=true")
	w.Run(1, workspace.Destroy, "has since applied revision 3")
	c.run(0, "rollback", "--yes")

	// Another state's resource is someone else too.
	w.Declare(openDeclared, rollBack)
	w.Run(0, workspace.Apply+" -state=other.tfstate")
	w.Run(1, workspace.Destroy, "has since applied revision")
	w.Run(0, workspace.Destroy+" -state=other.tfstate")
	w.Run(0, workspace.Destroy)
	c.same(c.content(), before)
}

func terraformOtherCluster(c *cluster, w *workspace.Workspace) {
	other := stock(c.T, apiserver.Start(c.T))
	use := func(c *cluster) {
		w.Write("provider.tf", fmt.Sprintf("resource \"terraform_data\" \"cluster\" { input = %q }\nprovider \"kubetend\" { config_path = terraform_data.cluster.output }\n", c.server.Kubeconfig))
	}
	w.Declare(openDeclared, "rollback_on_destroy = true")
	use(c)
	w.Run(0, workspace.Apply)
	_, first := w.State()
	use(other)
	w.Run(0, workspace.Apply)
	c.says(other.file(), "0.0.0.0:10249")
	if _, second := w.State(); second.ID == first.ID {
		c.Errorf("both clusters are %s", first.ID)
	}
	w.Write("provider.tf", fmt.Sprintf("provider \"kubetend\" { config_path = %q }\n", c.server.Kubeconfig))
	w.Run(2, workspace.Plan, "kubetend_addons.this will be created")
}

// terraformExample applies the example's provider and resource. The aws provider cannot run here, so a terraform_data
// takes the cluster's place.
func terraformExample(c *cluster, w *workspace.Workspace) {
	var refused atomic.Int32
	dump := must(snapshot.Load("../../examples/dumps/kubeadm.yaml", os.Stdin))(c)
	dns := dump.Deployments[0]
	metav1.SetMetaDataLabel(&dns.ObjectMeta, "eks.amazonaws.com/component", "coredns")
	c.create(dump.ConfigMap("coredns"), dns)
	c.serveENIConfigs()

	// The endpoint takes only tokens that are signed for this cluster, and like a new access entry, not the first ones.
	target := must(url.Parse(c.server.Config.Host))(c)
	relay := &httputil.ReverseProxy{Transport: must(rest.TransportFor(c.server.Config))(c), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header.Del("Authorization")
	}}
	endpoint := httptest.NewTLSServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		signed, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer k8s-aws-v1."))
		for _, part := range []string{"Action=GetCallerIdentity", "X-Amz-Expires=60", "X-Amz-SignedHeaders=host%3Bx-k8s-aws-id&", "X-Amz-Credential=" + fakeeks.StaticKey} {
			if !strings.Contains(string(signed), part) || refused.Load() == 0 {
				refused.Add(1)
				rw.WriteHeader(http.StatusUnauthorized)
				return
			}
		}
		relay.ServeHTTP(rw, r)
	}))
	defer endpoint.Close()
	eks := fakeeks.Start(c.T, fakeeks.Options{
		Kube: c.server.Config, Endpoint: endpoint.URL, CA: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: endpoint.Certificate().Raw}), AuthenticationMode: "API",
	})
	eks.Setenv(c.T)
	// The CNI appears only after the provider has looked for it.
	go func() {
		for len(eks.Calls("DescribeAddon")) < 3 && kube.Sleep(c.Context(), 50*time.Millisecond) == nil {
			continue
		}
		_, _ = c.client.Objects.Create(c.Context(), eksCNI(), metav1.CreateOptions{})
	}()

	example := string(must(os.ReadFile(filepath.Join("..", "..", "examples", "terraform", "main.tf")))(c))
	ours := regexp.MustCompile(`(?ms)^(provider "kubetend"|resource "kubetend_addons"|variable "pod_subnet_ids") .*?^}\n`).FindAllString(example, -1)
	w.Write("main.tf", strings.ReplaceAll(strings.Join(ours, ""), "aws_eks_cluster.this.id", "terraform_data.cluster.output")+
		fmt.Sprintf("variable \"region\" { default = %q }\nresource \"terraform_data\" \"cluster\" { input = %q }\n", fakeeks.Region, fakeeks.ClusterName))
	w.Write("terraform.tfvars", `pod_subnet_ids = { eu-west-1a = "subnet-0a" }`)
	w.Run(0, workspace.Apply)
	w.Run(0, workspace.Plan)
	w.Run(0, "fmt -check "+must(filepath.Abs("../../examples/terraform"))(c))
	c.says(c.content(), "corp.example:53", "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG")
	c.says(string(object.JSON(must(c.client.Objects.Get(c.Context(), eniConfig("eu-west-1a")))(c))), "subnet-0a")
	if state, _ := w.State(); refused.Load() != 1 || strings.Contains(state+w.Printed, "k8s-aws-v1") {
		c.Errorf("%d requests were refused, and the state is %s", refused.Load(), state)
	}
}
