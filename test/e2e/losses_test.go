//go:build e2e && linux

package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
	"github.com/kubetend/kubetend/test/testenv"
)

func TestNothingIsLost(t *testing.T) {
	runScenarios(t,
		scenario{"the journal goes", false, func(lab proxyLab) {
			lab.step("while the canary runs", losesJournal("-n", "kubetend-system", "delete", "secrets", "--all"))
			lab.step("with its process", leavesCandidate)
			if harness.Full() {
				lab.step("with its namespace", losesJournal("delete", "namespace", "kubetend-system", "--wait=false"))
			}
		}},
		scenario{"1,500 hosts", true, manyHosts},
		scenario{"a DaemonSet for each pool", true, changesPools},
		scenario{"the last release's journals", true, rollsBackTheRelease},
	)
}

func losesJournal(deletion ...string) func(proxyLab) {
	return func(lab proxyLab) {
		before := lab.State()
		apply, gateway := lab.startUntil(1, podDeletion, applyArgs(openMetrics)...)
		lab.Kubectl(deletion...)
		harness.Eventually(lab.t, "the journal to go", func() error {
			if left := lab.Kubectl("-n", "kubetend-system", "get", "secrets", "-o=name"); left != "" {
				return fmt.Errorf("%s is left", left)
			}
			return nil
		})
		gateway.Release()
		apply.Wait().Exits(1).Says("someone deleted the journal")
		lab.wantClosed(lab.Nodes...)
		lab.SameAs(before)
	}
}

func leavesCandidate(lab proxyLab) {
	before := lab.State()
	lab.kill(lab.startUntil(1, podDeletion, applyArgs(openMetrics)...))
	lab.Kubectl("-n", "kubetend-system", "delete", "secrets", "--all")
	const finding = "the file on trial"
	lab.Kubetend("inspect").Says(finding)
	lab.rollback().Exits(2).Says(finding)
	lab.rollback("0").Exits(2).Says(finding)
	refusal := lab.apply(openMetrics).Exits(2).Says(finding).Stderr

	_, commands, _ := strings.Cut(refusal, "take it back with: ")
	lab.Run("sh", "-c", strings.SplitN(commands, "\n", 2)[0]).Exits(0)
	lab.Kubectl("rollout", "status", "daemonset/kube-proxy")
	lab.awaitProxies()
	lab.Kubetend("verify").Exits(0)
	lab.Kubetend("apply", "--yes", "--set", "kubeProxy={}").Exits(0).Says("Nothing to do")
	lab.wantClosed(lab.Nodes...)
	lab.SameAs(before)
}

func manyHosts(plain proxyLab) {
	lab := withClients(plain)
	var hosts []string
	var records []harness.Record
	for i := range 1500 {
		record := harness.Record{Name: fmt.Sprintf("host-%d.corp.example", i), Answer: fmt.Sprint("192.0.2.", 1+i%250)}
		hosts, records = append(hosts, fmt.Sprintf("    - {ip: %s, names: [%s]}\n", record.Answer, record.Name)), append(records, record)
	}
	file := harness.File(lab.t, "hosts.yaml", "apiVersion: kubetend.dev/v1alpha1\nkind: CoreAddons\nmetadata: {name: default}\nspec:\n  coreDNS:\n    hosts:\n"+strings.Join(hosts, ""))
	before := lab.State()
	lab.Kubetend("apply", "--yes", "-f", file).Exits(0).Omits("unproven")
	for _, record := range records {
		lab.wantAnswer(record.Name, record.Answer)
	}
	lab.Kubetend("verify").Exits(0)
	lab.rollback().Exits(0).Omits("unproven")
	lab.SameAs(before)
}

func changesPools(plain proxyLab) {
	plain.label("node/node3", "pool", "b")
	second := strings.NewReplacer(`"name":"kube-proxy","namespace"`, `"name":"kube-proxy-b","namespace"`, `"kubernetes.io/os":"linux"`, `"pool":"b"`).
		Replace(plain.Kubectl("get", "daemonset/kube-proxy", `-o=jsonpath={"{"}"apiVersion":"apps/v1","kind":"DaemonSet","metadata":{"{"}"name":"kube-proxy","namespace":"kube-system"{"}"},"spec":{.spec}{"}"}`))
	plain.Kubectl("patch", "daemonset/kube-proxy", "-p", `{"spec":{"template":{"spec":{"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":
		{"nodeSelectorTerms":[{"matchExpressions":[{"key":"pool","operator":"DoesNotExist"}]}]}}}}}}}`)
	plain.Kubectl("rollout", "status", "daemonset/kube-proxy")
	plain.Apply(second)
	plain.Kubectl("rollout", "status", "daemonset/kube-proxy-b")
	plain.awaitProxies()

	lab := withClients(plain)
	before := lab.State()
	lab.served(func() {
		lab.apply(openMetrics).Exits(0).Says("one after the other", "canary node3").Omits("unproven")
	})
	lab.wantOpen(lab.Nodes...)
	lab.Kubetend("verify").Exits(0)
	lab.rollback().Exits(0)
	lab.wantClosed(lab.Nodes...)
	lab.SameAs(before)

	// By the second canary, the file that both mount is written.
	apply, gateway := lab.startUntil(1, podDeletion+"b-", applyArgs(openMetrics)...)
	apply.Signal(syscall.SIGINT)
	gateway.Release()
	apply.Wait().Exits(1)
	lab.wantClosed(lab.Nodes...)
	lab.SameAs(before)
}

func rollsBackTheRelease(lab proxyLab) {
	source := lab.t.TempDir()
	build := exec.Command("sh", "-c", `git archive "$1" | tar -x -C "$2" && cd "$2" && go build ./cmd/kubetend`, "-", testenv.LastRelease, source)
	build.Dir = harness.Root()
	if output, err := build.CombinedOutput(); err != nil {
		lab.t.Fatalf("build %s: %v\n%s", testenv.LastRelease, err, output)
	}
	old := filepath.Join(source, "kubetend")
	lab.ServeUpstream()
	before := lab.State()
	bare := []string{"bare", "kube-proxy", "--yes", "--allow-outage"}
	adopt := []string{"adopt", "coredns", "--yes", "--chart", dnsChart()}
	for _, tt := range []struct {
		command []string
		// cutAt is the write after which the process is killed, if any.
		cutAt string
	}{
		{applyArgs(openMetrics, hostEntry, "coreDNS.workload.replicas=3"), ""},
		{applyArgs(openMetrics), podDeletion},
		{applyArgs(hostEntry), "PUT /apis/apps/v1/namespaces/kube-system/deployments/coredns"},
		{bare, ""},
		{bare, "DELETE /api/v1/namespaces/kube-system/configmaps/kube-proxy"},
		{adopt, ""},
		{adopt, "PUT /api/v1/namespaces/kube-system/services/kube-dns"},
	} {
		lab.step(strings.TrimSpace(tt.command[0]+" "+tt.cutAt), func(lab proxyLab) {
			lab.Kubectl("-n", "kubetend-system", "delete", "secrets", "--all") // the release reads no newer format
			if tt.cutAt == "" {
				lab.Run(old, tt.command...).Exits(0)
			} else {
				gateway := lab.Gateway(harness.Nth(1, tt.cutAt))
				process := lab.Start(old, append(tt.command, "--kubeconfig", gateway.Kubeconfig)...)
				if !gateway.Holds(process) {
					lab.t.Fatalf("it ended before that write:\n%s", process.Output())
				}
				lab.kill(process, gateway)
			}
			lab.rollback().Exits(0)
			lab.wantClosed(lab.Nodes...)
			lab.SameAs(before)
		})
	}
}
