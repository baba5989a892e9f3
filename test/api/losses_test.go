package api_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/relay"
	"github.com/kubetend/kubetend/test/rival"
	"github.com/kubetend/kubetend/test/untyped"
)

// TestNothingIsLost holds the cases in which somebody's object or edit could go, or a plan could mislead.
func TestNothingIsLost(t *testing.T) {
	useHelm(t)
	r := startRelayed(t)
	t.Setenv("KUBECONFIG", r.server.Kubeconfig)
	r.installKubeadm()
	start := r.contents()
	for _, tt := range []struct {
		name string
		test func(relayed)
	}{
		{"a budget that others have edited stays", editedBudgetStays},
		{"a zone is not dropped so that its block fails every query", editedZoneNeedsConsent},
		{"an edit that Helm overwrites is put back", helmOverwritesAnEdit},
		{"a reinstallation keeps what was added to a survivor", reinstallsBesideOthers},
		{"a deleted journal does not stop the undo, or lose the originals", journalIsDeleted},
		{"a plan that apply refuses exits 2", refusedPlanFails},
		{"a plan without the journal does not say that all is well", planWithoutJournal},
		{"settings for a removed add-on point the way back", settingsAfterBare},
		{"an add-on that is gone costs no listing", absentListsNothing},
		{"a flag that helm lacks is refused", refusesProxyURL},
		{"each pool gets its own value back, whatever pools have come since", poolsComeBack},
		{"many hosts fit into the journal, and come out again", manyHostsFit},
		{"a change past the limits is refused before any write", tooLargeIsRefused},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r.in(t).restore(start)
			tt.test(r.in(t))
		})
	}
}

func editedBudgetStays(r relayed) {
	const declared = "coreDNS.workload.disruptionBudget={maxUnavailable: 1}"
	budget := object.Ref{APIVersion: "policy/v1", Kind: "PodDisruptionBudget", Namespace: system, Name: "coredns"}
	r.exits(0, nil, "apply", "--yes", "--set", declared)
	r.says(r.exits(0, nil, "rollback", "--yes"), "deletes PodDisruptionBudget")

	r.exits(0, nil, "apply", "--yes", "--set", declared)
	r.kubectlWith("", true, "-n", system, "patch", "pdb/coredns", "-p", `{"metadata":{"labels":{"team":"net"}},"spec":{"unhealthyPodEvictionPolicy":"AlwaysAllow"}}`)
	theirs := r.field(budget, "metadata", "labels") + r.field(budget, "spec")
	for _, args := range [][]string{{"apply", "--yes", "--set", "coreDNS={}"}, {"rollback", "--yes"}, {"rollback", "--yes"}} {
		r.exits(0, nil, args...)
		r.same(r.field(budget, "metadata", "labels")+r.field(budget, "spec"), theirs)
	}
	r.check(untyped.For(r.client.Dynamic, budget).Delete(r.Context(), budget.Name, metav1.DeleteOptions{}))
}

func editedZoneNeedsConsent(r relayed) {
	r.exits(0, nil, "apply", "--yes", "--set", consulZone)
	stored := r.kubectlWith("", true, "-n", system, "get", "configmap/coredns", "-o=json")
	r.kubectlWith(strings.Replace(stored, `by kubetend\n`, `by kubetend\n    bufsize 1232\n`, 1), true, "replace", "-f", "-")
	r.says(r.exits(2, nil, "apply", "--yes", "--set", "coreDNS={}"), "--allow-outage", "it fails every query")
	r.exits(0, nil, "apply", "--yes", "--set", "coreDNS.forwardZones=[{zone: consul, state: Absent}]")
}

// helmOverwritesAnEdit edits as Helm's own field manager, against which Helm 4 has no guard, as Helm 3 has none at all.
func helmOverwritesAnEdit(r relayed) {
	var edited atomic.Bool
	_, output := r.through(func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
		if relay.ByHelm(request) && strings.HasSuffix(relay.WriteOf(request), "/configmaps/coredns") && !edited.Swap(true) {
			live := object.Manifest(r.contents()[dnsConfig])
			r.check(object.Put(live, object.Path{"data", "Corefile"}, object.JSON(r.corefile()+"\n# "+string(rival.Content)+"\n")))
			must(untyped.For(r.client.Dynamic, dnsConfig).Apply(r.Context(), dnsConfig.Name, live, metav1.ApplyOptions{FieldManager: "helm"}))(r.cluster)
		}
		return server.RoundTrip(request)
	}, "adopt", "coredns", "--yes", "--chart", dnsChart)
	r.says(output, "someone changed data.Corefile of ConfigMap coredns just before Helm wrote it")
	r.check(rival.Content.Check(r.Context(), r.client, dnsConfig))
}

func reinstallsBesideOthers(r relayed) {
	survivor := object.Manifest(r.contents()[dnsConfig])
	r.exits(0, nil, bareDNS...)
	must(untyped.For(r.client.Dynamic, dnsConfig).Create(r.Context(), survivor, metav1.CreateOptions{}))(r.cluster)
	must(rival.Label.Make(r.Context(), r.client, dnsConfig))(r.cluster)
	present := []string{"apply", "--yes", "--set", "coreDNS.state=Present", "--set", consulZone}
	r.exits(0, nil, present...)
	r.says(r.corefile(), "consul")
	r.check(rival.Label.Check(r.Context(), r.client, dnsConfig))

	must(rival.Label.Make(r.Context(), r.client, dnsDeployment))(r.cluster)
	r.says(r.refuses("rollback", "--yes"), "metadata.labels.rival-label of Deployment coredns")
	r.patch(dnsDeployment, `{"metadata":{"labels":{"rival-label":null}}}`)
	r.exits(0, nil, "rollback", "--yes")
	must(rival.Content.Make(r.Context(), r.client, dnsConfig))(r.cluster)
	r.says(r.refuses(present...), "someone has since changed data.Corefile of ConfigMap coredns")
}

func journalIsDeleted(r relayed) {
	stock := r.contents()
	r.exits(0, nil, "apply", "--yes", "--set", openMetrics)
	before := r.contents()
	deletion := onceAfter(passOn, func() {
		r.check(r.client.CoreV1().Secrets(journal.Namespace).DeleteCollection(r.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
	r.says(r.exits(1, at("PUT", "/configmaps/coredns", deletion), "apply", "--yes", "--set", consulZone, "--set", "coreDNS.workload.replicas=3"), "someone deleted the journal")
	r.holds(before)
	r.exits(0, nil, "apply", "--yes", "--set", release)
	r.holds(stock)
}

func refusedPlanFails(r relayed) {
	r.says(r.refuses("plan", "--set", "coreDNS.upstreams=[10.96.0.10]"), "+    forward . 10.96.0.10", "apply refuses")
}

func planWithoutJournal(r relayed) {
	viewer, dump := r.reader("pipeline", viewed...), filepath.Join(r.TempDir(), "dump.yaml")
	dumped := func(more ...string) string {
		text := r.kubectlWith("", true, "-n", system, "get", "nodes,ds,deploy,pods,cm,svc", "-o", "yaml")
		if more != nil {
			text += "---\n" + r.kubectlWith("", true, more...)
		}
		r.check(os.WriteFile(dump, []byte(text), 0o600))
		return "--from=" + dump
	}
	dropped := []string{"plan", "--exit-code", "--set", "coreDNS={}"}
	r.says(r.run(0, append(dropped, dumped())...), "Nothing to do")

	r.exits(0, nil, "apply", "--yes", "--set", consulZone)
	for _, blind := range []string{viewer, dumped()} {
		output := r.run(2, append(dropped, blind)...)
		r.says(output, "Cannot tell", "ConfigMap coredns")
		if strings.Contains(output, "Nothing to do") {
			r.Error(output)
		}
	}
	r.says(r.run(1, append(dropped, dumped("-n", journal.Namespace, "get", "secrets", "-o", "yaml"))...), "- forwardZones[consul]")
}

func settingsAfterBare(r relayed) {
	r.exits(0, nil, bareDNS...)
	output := r.refuses("apply", "--yes", "--set", "coreDNS={}", "--set", consulZone)
	r.says(output, "kubetend rollback", "coreDNS.state: Present")
	if strings.Contains(output, "only the owner") {
		r.Error(output)
	}
}

func absentListsNothing(r relayed) {
	r.exits(0, nil, bareDNS...)
	r.exits(0, func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
		if path := request.URL.Path; strings.HasSuffix(path, "/configmaps") || strings.Contains(path, "rbac.authorization") {
			r.Errorf("it listed %s", path)
		}
		return server.RoundTrip(request)
	}, "apply", "--yes")
}

func refusesProxyURL(r relayed) {
	r.says(r.refuses("adopt", "coredns", "--yes", "--chart", dnsChart, "--proxy-url", "http://127.0.0.1:1"), "helm has no --proxy-url")
}

// hostsFile declares so many names, each of which label makes.
func (r relayed) hostsFile(count int, label func(int) string) string {
	var hosts []string
	for i := range count {
		hosts = append(hosts, fmt.Sprintf("{ip: 192.0.2.%d, names: [%s.corp.example]}", 1+i%250, label(i)))
	}
	file := filepath.Join(r.TempDir(), "addons.yaml")
	r.check(os.WriteFile(file, []byte(coreAddonsText("default", "coreDNS: {hosts: ["+strings.Join(hosts, ", ")+"]}")), 0o600))
	return file
}

func manyHostsFit(r relayed) {
	// Text that does not compress, as a large Corefile's does not over gzip's window.
	large := r.corefile()
	for i := range 600 {
		large += "# " + noise(i) + "\n"
	}
	r.patch(dnsConfig, `{"data":{"Corefile":`+string(object.JSON(large))+`}}`)
	for _, count := range []int{60, 1500} {
		r.exits(0, nil, "apply", "--yes", "-f", r.hostsFile(count, func(i int) string { return fmt.Sprint("host-", i) }))
		r.says(r.corefile(), fmt.Sprintf("host-%d.corp.example", count-1))
	}
	r.exits(0, nil, "rollback", "--yes", "0")
	r.same(r.corefile(), large)
}

func tooLargeIsRefused(r relayed) {
	r.says(r.refuses("apply", "--yes", "-f", r.hostsFile(10_001, func(i int) string { return fmt.Sprint("h", i) })), "limit of 10000")
	r.says(r.refuses("apply", "--yes", "-f", r.hostsFile(7000, noise)), "in the journal", "the limit is")
}

func noise(seed int) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, seed)))[:60] }

func poolsComeBack(r relayed) {
	addPool := func(name, flag string) object.Ref {
		return r.create(fmt.Sprintf(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %s, namespace: kube-system}, spec: {selector: {matchLabels: {pool: %[1]s}},
  template: {metadata: {labels: {pool: %[1]s}}, spec: {nodeSelector: {pool: %[1]s}, containers: [{name: kube-proxy, image: "a.test/kube-proxy:v1.34.3", command: [kube-proxy, %s]}]}}}}`, name, flag))[0]
	}
	second := addPool("pool-b", "--metrics-bind-address=127.0.0.1:9999")
	before := r.contents()
	r.says(r.exits(0, nil, "apply", "--yes", "--set", openMetrics), "one after the other")
	r.says(r.field(second, "spec"), openAddress)
	r.says(r.file(), openAddress)

	third := addPool("pool-c", "--metrics-bind-address=127.0.0.1:7777")
	before[third] = r.contents()[third]
	applied := r.contents()
	for _, args := range [][]string{{"apply", "--yes", "--set", release}, {"rollback", "--yes"}} {
		r.restore(applied)
		r.exits(0, nil, args...)
		r.holds(before)
	}
}
