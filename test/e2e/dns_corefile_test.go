//go:build e2e && linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

const (
	apiName    = "kubernetes.default.svc.cluster.local"
	apiAddress = "10.96.0.1"
)

func TestDNSCorefile(t *testing.T) {
	lab := borrowDNS(t)
	lab.ServeOtherDNS()
	lab.store("coredns", "ca.pem", lab.ServeTLS())
	lab.editByHand("coredns", "Corefile", "    prometheus", "    rewrite name theirs.example "+apiName+"\n    hosts {\n       192.0.2.8 moved.example\n       fallthrough\n    }\n    prometheus")
	lab.Kubectl("patch", "deployment/coredns", "--type=json", `-p=[{"op":"remove","path":"/spec/template/spec/volumes/0/configMap/items"},
		{"op":"add","path":"/spec/template/spec/containers/0/readinessProbe/periodSeconds","value":1}]`)
	lab.Kubectl("rollout", "status", "deployment/coredns")
	lab.awaitDNSPods()
	stock := lab.corefile()

	lab.step("every kind of setting answers beside hand-made lines", func(lab proxyLab) {
		declaration := harness.File(lab.t, "dns.yaml", fmt.Sprintf(`
apiVersion: kubetend.dev/v1alpha1
kind: CoreAddons
spec:
  coreDNS:
    forwardZones:
    - {zone: corp.example, to: ["tls://%s"], options: [tls_servername %s, tls /etc/coredns/ca.pem]}
    hosts: [{ip: 192.0.2.9, names: [moved.example]}]
    plugins:
    - {name: rewrite, args: name a.example %[3]s}
    - {name: rewrite, args: name b.example kube-dns.kube-system.svc.cluster.local}
    - {name: forward, args: line.example %[4]s}
    servers:
    - {zones: [lab.example, test.example], plugins: [{name: errors}, {name: forward, args: . %[4]s}]}
    workload: {env: {GOMEMLIMIT: 100MiB}}
`, harness.TLSServer, harness.TLSName, apiName, harness.AnyZoneServer))
		lab.WithoutDNSOutage(lab.t, func() { lab.apply("--filename=" + declaration).Exits(0).Says("declared names") })
		for _, zone := range []string{"corp", "lab", "test", "line"} {
			lab.wantAnswer("www."+zone+".example", harness.WWWAnswer)
		}
		lab.wantAnswer("theirs.example", apiAddress)
		lab.wantAnswer("a.example", apiAddress)
		lab.wantAnswer("b.example", "10.96.0.10")
		lab.wantAnswer("moved.example", "192.0.2.9")
		lab.Kubetend("inspect", "--name", "a.example").Exits(0).Says("rewrite changes it to "+apiName, "kubernetes answers")
		lab.Kubetend("verify").Exits(0)
		lab.untouched(func() { lab.apply().Exits(0).Says("Nothing to do") })
	})
	lab.step("a block whose server is dead reaches no serving pod", func(lab proxyLab) {
		runs := lab.Runs(dnsPods)
		lab.apply("coreDNS.servers[dead.example]={ forward . "+harness.ClosedPort+" }").Exits(1).Says("zone dead.example", "--allow-unproven")
		lab.Must(same(runs, lab.Runs(dnsPods)))
	})
	lab.step("a whole file, with a host on top", func(lab proxyLab) {
		lab.apply("coreDNS={}", "coreDNS.corefile="+strings.Replace(stock, "moved.example", "whole.example", 1), hostEntry).Exits(0).Says("declared names")
		lab.wantAnswer("whole.example", "192.0.2.8")
		lab.wantAnswer("registry.corp.example", "192.0.2.9")
		lab.Kubetend("verify").Exits(0)
	})
	lab.step("rollback restores every byte", func(lab proxyLab) {
		lab.rollback().Exits(0)
		lab.wantAnswer("www.corp.example", harness.WWWAnswer)
		lab.rollback().Exits(0)
		if got := lab.corefile(); got != stock {
			lab.t.Errorf("the Corefile is not as it was:\n%s", got)
		}
		lab.wantAnswer("moved.example", "192.0.2.8")
	})
}
