//go:build e2e && linux

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubetend/kubetend/test/harness"
)

func coreAddons(spec string) string {
	return "apiVersion: kubetend.dev/v1alpha1\nkind: CoreAddons\nspec: " + spec + "\n"
}

// editTenThings makes hand edits, and returns a function that checks them all from outside.
func editTenThings(lab proxyLab) (wantAll func(proxyLab)) {
	lab.editByHand("kube-proxy", "config.conf", `metricsBindAddress: ""`, "metricsBindAddress: 0.0.0.0:10249")
	lab.editByHand("kube-proxy", "config.conf", "strictARP: false", "strictARP: true")
	lab.Kubectl("set", "resources", "daemonset/kube-proxy", "--requests=cpu=10m")
	lab.editByHand("coredns", "Corefile", "    prometheus", "    rewrite name api.example "+apiName+"\n    prometheus")
	lab.editByHand("coredns", "Corefile", "    prometheus", "    hosts {\n       192.0.2.8 made.example\n       fallthrough\n    }\n    prometheus")
	lab.editByHand("coredns", "Corefile", "    loadbalance\n", "")
	lab.editByHand("coredns", "Corefile", ".:53 {", "lab.example:53 {\n    forward . "+harness.AnyZoneServer+"\n}\n.:53 {")
	lab.Kubectl("scale", "deployment/coredns", "--replicas=3")
	lab.Kubectl("patch", "deployment/coredns", "-p", `{"spec":{"template":{"spec":{"containers":[
		{"name":"coredns","env":[{"name":"GOMEMLIMIT","value":"200MiB"}],"resources":{"limits":{"memory":"300Mi"}}}]}}}}`)
	lab.Kubectl("rollout", "status", "daemonset/kube-proxy")
	lab.awaitProxies()
	lab.awaitDNSPods()
	return func(lab proxyLab) {
		lab.t.Helper()
		lab.wantOpen(lab.Nodes...)
		lab.wantAnswer("api.example", apiAddress)
		lab.wantAnswer("made.example", "192.0.2.8")
		lab.wantAnswer("www.lab.example", harness.WWWAnswer)
		running, err := lab.ask("node1", "/configz")
		lab.Must(err)
		dns := lab.Deployment("coredns")
		server := dns.Spec.Template.Spec.Containers[0]
		for edit, holds := range map[string]bool{
			"strictARP":   strings.Contains(running, `"StrictARP":true`),
			"requests":    lab.DaemonSet("kube-proxy").Spec.Template.Spec.Containers[0].Resources.Requests.Cpu().String() == "10m",
			"loadbalance": !strings.Contains(lab.corefile(), "    loadbalance\n"),
			"replicas":    dns.Status.ReadyReplicas == 3,
			"env":         len(server.Env) == 1 && server.Env[0].Value == "200MiB",
			"limit":       server.Resources.Limits.Memory().String() == "300Mi",
		} {
			if !holds {
				lab.t.Errorf("the edit of %s is not there", edit)
			}
		}
	}
}

func TestPipeline(t *testing.T) {
	one, two := harness.BorrowTwo(t)
	staging, prod := proxyLab{one, t}, proxyLab{two, t}
	for _, lab := range []proxyLab{staging, prod} {
		lab.awaitProxies()
		lab.ServeOtherDNS()
	}
	kubeconfig, dir := "--kubeconfig="+one.FleetKubeconfig(map[string]*harness.Lab{"staging": one, "prod": two}), t.TempDir()
	write := func(name, content string) string {
		staging.Must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		return filepath.Join(dir, name)
	}

	staging.step("layered files drive two labs", func(lab proxyLab) {
		before := []harness.State{staging.State(), prod.State()}
		write("staging.yaml", "")
		write("prod.yaml", coreAddons("{coreDNS: {hosts: [{ip: 192.0.2.2, names: [db.example]}]}}"))
		file, files := filepath.Join(dir, "fleet.plan"), []string{
			kubeconfig, "--contexts=staging,prod", "-f", write("base.yaml", coreAddons("{coreDNS: {hosts: [{ip: 192.0.2.1, names: [db.example, web.example]}]}}")),
			"-f", filepath.Join(dir, "{context}.yaml"),
		}
		lab.Kubetend(append([]string{"plan", "--out", file}, files...)...).Exits(0).Says("2 contexts: to change 2.")
		prod.editByHand("coredns", "Corefile", "    loop\n", "    loop\n    log\n")
		lab.untouched(func() {
			lab.Kubetend("apply", "--yes", kubeconfig, "--plan", file).Exits(2).Says("ConfigMap coredns has changed", "+ log")
		})
		prod.editByHand("coredns", "Corefile", "    log\n", "")

		prod.Kubectl("delete", "pod", prod.Pods(servingDNSPods)[0].Name)
		prod.awaitDNSPods()
		lab.Kubetend("apply", "--yes", kubeconfig, "--plan", file).Exits(0).Says("2 contexts: applied 2.")
		lab.wantAnswer("db.example", "192.0.2.1")
		prod.wantAnswer("db.example", "192.0.2.2")
		prod.wantAnswer("web.example", "192.0.2.1")
		lab.Kubetend("rollback", "--yes", kubeconfig, "--all-contexts").Exits(0).Says("2 contexts: rolled back 2.")
		staging.SameAs(before[0])
		prod.SameAs(before[1])
	})
	staging.step("ten hand edits are captured and rebuilt", func(lab proxyLab) {
		wantAll := editTenThings(lab)
		wantAll(lab)
		captured := lab.Kubetend("export", "--format=declaration").Exits(0).Omits("not captured", "note:").Stdout
		file := write("captured.yaml", captured)
		lab.Kubetend("plan", "--exit-code", "-f", file).Exits(0)
		prod.apply("--filename="+file, allAtOnce).Exits(0)
		wantAll(prod)
		again := prod.Kubetend("export", "--format=declaration").Exits(0).Stdout
		if diff := cmp.Diff(captured, strings.Replace(again, "  rollout:\n    maxUnavailable: 100%\n", "", 1)); diff != "" {
			lab.t.Errorf("the rebuilt cluster is captured otherwise:\n%s", diff)
		}
	})
}

func TestRestart(t *testing.T) {
	lab := borrowDNS(t)
	lab.step("a file that does not start reaches only the rehearsal", func(lab proxyLab) {
		runs := lab.Runs(proxyPods)
		lab.editByHand("kube-proxy", "config.conf", `metricsBindAddress: ""`, "metricsBindAddress: 198.18.0.99:10249")
		lab.editByHand("kube-proxy", "config.conf", "kubeconfig.conf", "gone.conf")
		lab.Kubetend("restart", "kube-proxy", "--yes").Exits(1).Says("rehearsal", "still stored in ConfigMap kube-proxy")
		lab.Must(same(runs, lab.Runs(proxyPods)))
		lab.editByHand("kube-proxy", "config.conf", "gone.conf", "kubeconfig.conf")
	})
	lab.step("one that fails on a node reaches only the canary", func(lab proxyLab) {
		runs := lab.Runs(proxyPods)
		lab.Kubetend("restart", "kube-proxy", "--yes").Exits(3).Says("canary node1", "metricsBindAddress is 198.18.0.99:10249 there, and was 127.0.0.1:10249", "To go back")
		if restarted := lab.restartedSince(runs); !slices.Equal(restarted, []string{"node1"}) {
			lab.t.Errorf("kube-proxy restarted on %v", restarted)
		}
	})
	lab.step("the mended edit reaches every node", func(lab proxyLab) {
		lab.editByHand("kube-proxy", "config.conf", "198.18.0.99", "0.0.0.0")
		lab.Kubetend("restart", "kube-proxy", "--yes").Exits(0).Says("127.0.0.1:10249 -> 0.0.0.0:10249", "Restarted")
		lab.wantOpen(lab.Nodes...)
		lab.Kubetend("rollback", "--yes").Exits(2).Says("no applied revision")
		lab.Kubetend("doctor", "--no-upstream", "-o", "markdown").Exits(0).Says("### kubetend: Clients are served.", "| node1 | ✓ |")
	})
	lab.step("a Corefile", func(lab proxyLab) {
		runs := lab.Runs(servingDNSPods)
		lab.editByHand("coredns", "Corefile", "    loop\n", "    loop\n    nosuchplugin\n")
		lab.Kubetend("restart", "coredns", "--yes").Exits(1).Says("rehearsal", "nosuchplugin", "still stored in ConfigMap coredns")
		lab.Must(same(runs, lab.Runs(servingDNSPods)))
		lab.editByHand("coredns", "Corefile", "    nosuchplugin\n", "    rewrite name api.example "+apiName+"\n")
		lab.WithoutDNSOutage(lab.t, func() { lab.Kubetend("restart", "coredns", "--yes").Exits(0) })
		lab.wantAnswer("api.example", apiAddress)
		lab.wantNoLeftovers()
	})
}
