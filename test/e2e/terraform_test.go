//go:build e2e && linux

package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/testenv"
	"github.com/kubetend/kubetend/test/workspace"
)

func TestTerraform(t *testing.T) {
	t.Parallel()
	mirror := workspace.Mirror(t)
	for _, program := range workspace.Programs {
		t.Run(program, func(t *testing.T) {
			lab := borrowDNS(t)
			lab.terraform(workspace.New(t, program, mirror, lab.Command))
		})
	}
}

func (l proxyLab) terraform(w *workspace.Workspace) {
	const (
		open    = `kubeProxy: {config: {metricsBindAddress: "0.0.0.0:10249"}}, rollout: {maxUnavailable: 100%}`
		harmful = `coreDNS: {plugins: [{name: bind, args: 127.0.0.1}]}`
		secret  = "hunter2-in-the-cluster"
	)
	l.editByHand("coredns", "Corefile", "    errors\n", "    errors\n    # password: "+secret+"\n")
	l.Kubectl("create", "serviceaccount", "terraform")
	l.Kubectl("create", "clusterrolebinding", "terraform", "--clusterrole=cluster-admin", "--serviceaccount=kube-system:terraform")
	token := strings.TrimSpace(l.Kubectl("create", "token", "terraform"))
	w.Write("terraform.tfvars", fmt.Sprintf("token = %q", token))
	w.Write("provider.tf", fmt.Sprintf(`
variable "token" { sensitive = true }
resource "terraform_data" "cluster" { input = %q }
provider "kubetend" {
  host                   = terraform_data.cluster.output
  cluster_ca_certificate = base64decode(%q)
  token                  = var.token
}`, l.Config.Host, base64.StdEncoding.EncodeToString(testenv.Must(os.ReadFile(l.Dir+"/pki/ca.crt")))))

	w.Declare("{" + open + "}")
	if out := w.Run(0, workspace.Apply); strings.Contains(out, "are unproven") {
		l.t.Error(out)
	}
	l.wantOpen(l.Nodes...)
	w.Run(0, workspace.Plan)

	l.editByHand("kube-proxy", "config.conf", "0.0.0.0:10249", "127.0.0.1:10249")
	l.restartByHand(l.Nodes...)
	l.wantClosed(l.Nodes...)
	w.Run(2, workspace.Plan, `- "kubeProxy.config.metricsBindAddress"`)
	w.Run(0, workspace.Apply)
	l.wantOpen(l.Nodes...)

	before := l.State()
	_, good := w.State()
	w.Declare("{" + open + ", " + harmful + "}")
	l.WithoutDNSOutage(l.t, func() { w.Run(1, workspace.Apply, "failed and was undone", "rehearsal") })
	l.SameAs(before)
	state, kept := w.State()
	if kept.Declaration != good.Declaration || kept.Revision != good.Revision {
		l.t.Errorf("the state is %+v, not %+v", kept, good)
	}
	w.Run(2, workspace.Plan)

	l.untouched(func() { w.Run(0, workspace.Destroy) })
	l.wantOpen(l.Nodes...)
	for _, hidden := range []string{secret, token} {
		if strings.Contains(w.Printed+state, hidden) {
			l.t.Errorf("%q is in the output or the state", hidden)
		}
	}
}
