//go:build e2e && linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/test/harness"
)

// TestHarmIsStopped covers changes whose processes run the declared values and look healthy, while clients are cut off.
func TestHarmIsStopped(t *testing.T) {
	plugin := func(name, args string) string {
		return fmt.Sprintf("coreDNS.plugins=[{name: %s, args: %q}]", name, args)
	}
	runScenarios(t,
		scenario{"by a change", false, trials(
			trial{"bind to loopback", false, stopsAtRehearsal(plugin("bind", "127.0.0.1"))},
			trial{"a misspelt cluster domain", true, isRefused(plugin("kubernetes", "cluster.lcoal in-addr.arpa ip6.arpa"), "the cluster's domain")},
			trial{"forward to a closed port", true, stopsAtRehearsal(plugin("forward", ". "+harness.ClosedPort))},
			trial{"forward to a dead TLS target", true, stopsAtRehearsal(plugin("forward", ". tls://"+harness.ClosedPort))},
			trial{"upstreams that refuse", false, stopsAtRehearsal(fmt.Sprintf("coreDNS.upstreams=[%q]", harness.RefusingServer))},
			trial{"a zone that hides a namespace", true, stopsAtRehearsal(forwardZone("kube-system.svc.cluster.local", harness.EmptyServer))},
			trial{"a zone that hides reverse names", true, stopsAtRehearsal(forwardZone("10.in-addr.arpa", harness.EmptyServer))},
			trial{"forward without one top-level domain", true, stopsAtRehearsal("coreDNS.plugins=[{name: forward, args: . /etc/resolv.conf, options: [except invalid]}]")},
			trial{"NXDOMAIN for the other address family", true, stopsAtRehearsal("coreDNS.plugins=[{name: template, args: IN AAAA ., options: [rcode NXDOMAIN]}]")},
			trial{"SERVFAIL on the search path", true, stopsAtRehearsal("coreDNS.plugins=[{name: kubernetes, args: cluster.local in-addr.arpa, options: [fallthrough]}, " +
				"{name: forward, args: . /etc/resolv.conf, options: [except cluster.local]}]")},
			trial{"a listed name moves to a server that lacks TCP", true, listedNameLosesTCP},
			trial{"an ExternalName Service loses TCP", true, externalNameLosesTCP},
			trial{"no forward", false, isRefused(noForward, "--allow-outage")},
			trial{"no forward, with the flag", true, forwardGoesWithTheFlag},
			trial{"no forward, where no outside name resolves", true, forwardGoesWithoutUpstream},
			trial{"nodePortAddresses of no node", false, isRefused("kubeProxy.config.nodePortAddresses=[192.0.2.0/24]", "nodePortAddresses")},
			trial{"a clusterCIDR of no pod", false, isRefused("kubeProxy.config.clusterCIDR=10.99.0.0/16", "clusterCIDR")},
			trial{"an interface prefix of no pod", false, wrongInterfacePrefix},
			trial{"health on loopback under a liveness probe", true, healthOnLoopback},
			trial{"IPv4 rules that cannot be written", true, noIPv4Rules},
		)},
		scenario{"by the cluster's state", false, trials(
			trial{"a node's kube-proxy is down", false, aProxyIsDown},
			trial{"proxies that are slow", true, proxiesAreSlow},
			trial{"proxies that are too slow", true, proxiesAreTooSlow},
			trial{"no lameduck", true, noLameduck},
			trial{"an undo behind slow proxies", true, undoBehindSlowProxies},
			trial{"probes that do not reach each other", true, probesAreKeptApart},
			trial{"kube-dns selects no pod", true, dnsSelectsNoPod},
			trial{"a plugin without reload", true, pluginWithoutReload},
			trial{"a plugin without the right to logs", true, pluginWithoutLogs},
			trial{"a node that is down blocks nothing", true, downNodeBlocksNothing},
		)},
	)
}

const noForward = "coreDNS.plugins=[{name: forward, state: Absent}]"

func listedNameLosesTCP(lab trafficLab) {
	lab.apply(forwardZone("lab.example", harness.AnyZoneServer), "rollout.resolve=www.lab.example").Exits(0)
	runs := lab.Runs(dnsPods)
	lab.apply(forwardZone("lab.example", harness.UDPOnlyServer)).Exits(1).Says("over TCP", "www.lab.example")
	lab.Must(same(runs, lab.Runs(dnsPods)))
	lab.rollback().Exits(0)
}

// externalNameLosesTCP starts from a server that fails unknown names, which must not be taken for one without TCP.
func externalNameLosesTCP(lab trafficLab) {
	lab.apply(forwardZone("lab.example", harness.AddressOnlyServer)).Exits(0)
	lab.step("with the Service", func(lab proxyLab) {
		lab.create("{apiVersion: v1, kind: Service, metadata: {name: intranet, namespace: default}, spec: {type: ExternalName, externalName: www.lab.example}}")
		lab.apply(forwardZone("lab.example", harness.UDPOnlyServer)).Exits(1).Says("over TCP", "intranet.default.svc")
	})
	lab.rollback().Exits(0)
}

func stopsAtRehearsal(settings ...string) func(trafficLab) {
	return func(lab trafficLab) { lab.stopsAtRehearsal(settings...) }
}

func (l trafficLab) stopsAtRehearsal(settings ...string) (result harness.Result) {
	l.t.Helper()
	before, runs := l.State(), l.Runs(servingDNSPods)
	l.served(func() { result = l.apply(settings...).Exits(1).Says("rehearsal") })
	l.Must(same(runs, l.Runs(servingDNSPods)))
	l.SameAs(before)
	l.clients.WantServed(l.t)
	return result
}

func isRefused(setting, says string) func(trafficLab) {
	return func(lab trafficLab) {
		lab.served(func() { lab.refuses(setting).Says(says) })
		lab.clients.WantServed(lab.t)
	}
}

// undoneAtTheCanary lets clients lose traffic on one node, the only one whose kube-proxy may restart.
func (l trafficLab) undoneAtTheCanary(settings ...string) (result harness.Result) {
	l.t.Helper()
	before, runs := l.State(), l.Runs(proxyPods)
	lost := l.clients.During(func() { result = l.apply(settings...).Exits(1) })
	canary := l.restartedSince(runs)
	if len(canary) != 1 || slices.ContainsFunc(lost.Nodes(), func(node string) bool { return node != canary[0] }) {
		l.t.Errorf("kube-proxy restarted on %v, and clients lost traffic on %v; want one and the same node: %v", canary, lost.Nodes(), lost.Err())
	}
	l.SameAs(before)
	l.clients.WantServed(l.t)
	return result
}

func forwardGoesWithTheFlag(lab trafficLab) {
	before := lab.State()
	lab.apply(noForward, "--allow-outage").Exits(0)
	faults := lab.clients.Check()
	if len(faults) == 0 || slices.ContainsFunc(faults, func(fault harness.Fault) bool { return strings.Contains(fault.Path, "cluster.local") }) {
		lab.t.Errorf("outside names should fail, and no Service name: %v", faults)
	}
	lab.rollback().Exits(0)
	lab.SameAs(before)
	lab.clients.WantServed(lab.t)
}

func forwardGoesWithoutUpstream(lab trafficLab) {
	lab.upstream.Pause(lab.t)
	// New pods have no cached answer.
	lab.Kubectl("delete", "pods", "-l", dnsPods)
	lab.awaitDNSPods()
	lab.AwaitDNS(lab.t)
	before := lab.State()
	lab.WithoutDNSOutage(lab.t, func() { lab.apply(noForward).Exits(0) })
	if strings.Contains(lab.corefile(), "forward .") {
		lab.t.Errorf("the Corefile still forwards:\n%s", lab.corefile())
	}
	lab.rollback().Exits(0)
	lab.SameAs(before)
}

func wrongInterfacePrefix(lab trafficLab) {
	lab.undoneAtTheCanary("kubeProxy.config={detectLocalMode: InterfaceNamePrefix, detectLocal: {interfaceNamePrefix: cali}}").Says("client address")
}

func healthOnLoopback(lab trafficLab) {
	lab.patchTemplate("daemonset/kube-proxy", "{spec: {containers: [{name: kube-proxy, livenessProbe: {httpGet: {path: /healthz, port: 10256}}}]}}")
	lab.awaitProxies()
	isRefused("kubeProxy.config.healthzBindAddress=127.0.0.1:10256", "liveness")(lab)
}

func noIPv4Rules(lab trafficLab) {
	image := strings.TrimSpace(lab.Run(harness.Root("test", "lab", "lab"), "faulty-proxy").Exits(0).Stdout)
	lab.undoneAtTheCanary("kubeProxy.workload.image="+image, "rollout.timeout=30s")
}

func aProxyIsDown(lab trafficLab) {
	lab.crashProxy("node2")
	lab.served(func() { lab.refuses(hostEntry).Says("node2", "--allow-outage") })
	lab.Must(lab.clients.Check().Err())
}

// losesNoQuery applies a host entry, and asks on until the last old pod is gone.
func (l trafficLab) losesNoQuery() {
	l.t.Helper()
	l.served(func() {
		l.WithoutDNSOutage(l.t, func() {
			l.apply(hostEntry).Exits(0)
			l.Must(l.clients.Check(hostRecord).Err())
			l.awaitDNSPods()
		})
	})
}

func proxiesAreSlow(lab trafficLab) {
	before := lab.State()
	lab.step("a host entry", func(slow proxyLab) {
		slow.slowProxies("30s")
		lab.in(slow.t).losesNoQuery()
	})
	lab.rollback().Exits(0)
	lab.SameAs(before)
}

func proxiesAreTooSlow(lab trafficLab) {
	lab.slowProxies("10m")
	lab.served(func() { lab.refuses(hostEntry).Says("node", "--allow-outage") })
}

func noLameduck(lab trafficLab) {
	lab.editCorefile("lameduck 5s", "")
	lab.awaitDNSPods()
	lab.clients.AwaitServed(lab.t)
	before := lab.State()
	lab.losesNoQuery()
	lab.served(func() { lab.rollback().Exits(0) })
	lab.SameAs(before)
}

// undoBehindSlowProxies is killed once the nodes send to the new pods alone, so the undo must keep those.
func undoBehindSlowProxies(lab trafficLab) {
	lab.slowProxies("12s")
	lab.refuses(hostEntry, "coreDNS.workload.replicas=1").Says("minSyncPeriod", "--allow-outage")
	before := lab.State()
	lab.WithoutDNSOutage(lab.t, func() {
		lab.kill(lab.startUntil(1, "DELETE /api/v1/namespaces/kube-system/pods/coredns-", applyArgs(hostEntry)...))
		lab.rollback().Exits(0)
		lab.awaitDNSPods()
	})
	lab.SameAs(before)
	lab.clients.WantServed(lab.t)
	if left := lab.Pods("kubetend.dev/retired"); len(left) > 0 {
		lab.t.Errorf("pod %s is left", left[0].Name)
	}
}

func probesAreKeptApart(lab trafficLab) {
	for _, node := range lab.Nodes {
		for _, protocol := range []string{"udp", "tcp"} {
			lab.addRule(node, "filter", "FORWARD", "-p "+protocol+" --dport 5301:5302 -j DROP")
		}
	}
	before := lab.State()
	lab.apply(openMetrics).Exits(2).Says("do not reach each other", "--allow-unproven")
	lab.SameAs(before)
}

func dnsSelectsNoPod(lab trafficLab) {
	lab.misspellDNSSelector()
	lab.awaitLoss(lab.Nodes...)
	before := lab.State()
	result := lab.apply(hostEntry).Says("Service kube-dns selects k8s-app=kube-dsn", "unproven")
	if result.Code == 0 {
		lab.rollback().Exits(0)
	} else {
		result.Exits(2)
	}
	lab.SameAs(before)
}

func pluginWithoutReload(lab trafficLab) {
	lab.editCorefile("    reload\n", "")
	lab.awaitDNSPods()
	lab.clients.AwaitServed(lab.t)
	lab.provenOrSaidNotToBe()
}

const allButLogs = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: all-but-logs}
rules:
- apiGroups: [""]
  resources: [configmaps, endpoints, events, namespaces, nodes, nodes/proxy, pods, pods/portforward, pods/proxy, pods/status, resourcequotas, secrets, serviceaccounts, services]
  verbs: ["*"]
- {apiGroups: [apps, coordination.k8s.io, discovery.k8s.io, networking.k8s.io, policy], resources: ["*"], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: all-but-logs}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: all-but-logs}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: olga}]
`

func pluginWithoutLogs(lab trafficLab) {
	lab.create(allButLogs)
	lab.awaitAccess("create", "pods", "--as=olga")
	lab.provenOrSaidNotToBe("--as=olga")
}

// provenOrSaidNotToBe adds a plugin that no answer shows, so that only evidence of the running file can prove it.
func (l trafficLab) provenOrSaidNotToBe(flags ...string) {
	l.t.Helper()
	before, settings := l.State(), append([]string{"coreDNS.plugins=[{name: log}]"}, flags...)
	result := l.apply(settings...)
	if result.Code == 2 {
		result.Says("--allow-unproven")
		result = l.apply(append(settings, "--allow-unproven")...)
	}
	if output := result.Exits(0).Stdout + result.Stderr; !strings.Contains(output, "unproven") && !strings.Contains(output, "expected Corefile") {
		l.t.Errorf("it has no evidence of the Corefile, and does not say unproven:\n%s", output)
	}
	l.clients.WantServed(l.t)
	l.Kubetend(append([]string{"verify"}, flags...)...).Exits(0)
	if logs := l.Kubectl("logs", "-l", servingDNSPods, "--tail=-1"); !strings.Contains(logs, "web.shop.svc.cluster.local") {
		l.t.Error("the pods do not log queries")
	}
	l.rollback().Exits(0)
	l.SameAs(before)
}

func downNodeBlocksNothing(lab trafficLab) {
	// An old pod on that node could never end.
	lab.awaitDNSPods()
	dns := lab.Pods(servingDNSPods)
	down := lab.Nodes[slices.IndexFunc(lab.Nodes, func(node string) bool {
		return !slices.ContainsFunc(dns, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node })
	})]
	number := strings.TrimPrefix(down, "node")
	lab.Script("freeze", number)
	lab.t.Cleanup(func() { lab.Script("thaw", number) })
	lab.Kubectl("wait", "node/"+down, "--for=condition=Ready=Unknown", "--timeout="+harness.Patience.String())
	lab.WithoutDNSOutage(lab.t, func() { lab.apply(hostEntry).Exits(0) })
	lab.wantAnswer(hostRecord.Name, hostRecord.Answer)
	lab.wantNoLeftovers()
}
