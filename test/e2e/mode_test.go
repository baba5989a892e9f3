//go:build e2e && linux

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubetend/kubetend/test/harness"
)

const toNftables, allowMode = "kubeProxy.config.mode=nftables", "--allow-mode-change"

// wantRulesOf checks in the kernel that every node has the rules of one mode, or of none, and no others.
func (l proxyLab) wantRulesOf(mode string) {
	l.t.Helper()
	for _, node := range l.Nodes {
		rules, err := l.OnNode(node, "sh", "-c", "nft list tables; iptables-save -t nat")
		l.Must(err)
		if strings.Contains(rules, "table ip kube-proxy") != (mode == "nftables") || strings.Contains(rules, ":KUBE-SVC-") != (mode == "iptables") {
			l.t.Errorf("%s should have the rules of %q alone:\n%s", node, mode, rules)
		}
	}
}

// wantShortGaps checks that each node lost traffic for 3 s at most, and no two at the same time.
func wantShortGaps(t *testing.T, lost harness.Faults) {
	t.Helper()
	slices.SortFunc(lost, func(a, b harness.Fault) int { return a.At.Compare(b.At) })
	first := map[string]time.Time{}
	for i, fault := range lost {
		if _, seen := first[fault.Node]; !seen {
			first[fault.Node] = fault.At
		} else if lost[i-1].Node != fault.Node || fault.At.Sub(first[fault.Node]) > 3*time.Second {
			t.Fatalf("%s lost %s %s after its first loss; the loss before that was on %s", fault.Node, fault.Path, fault.At.Sub(first[fault.Node]), lost[i-1].Node)
		}
		if i == len(lost)-1 || lost[i+1].Node != fault.Node {
			t.Logf("%s lost traffic for %s", fault.Node, fault.At.Sub(first[fault.Node]).Round(100*time.Millisecond))
		}
	}
}

func (l proxyLab) mustOn(node, script string) {
	l.t.Helper()
	_, err := l.OnNode(node, "sh", "-ec", script)
	l.Must(err)
}

// The kernel's packet counters and firewalls outlast a reset, so this test has a lab of its own.
func TestModeChange(t *testing.T) {
	lab := withClients(proxyLab{harness.Fresh(t, 3, ""), t})
	before := lab.State()
	lab.step("to nftables and back", func(l proxyLab) {
		l.Kubetend("inspect", "--target-mode=nftables", "--exit-code").Exits(0).Says("Verdict on nftables mode: unknown", "up for less than a day")
		wantShortGaps(l.t, lab.clients.During(func() {
			l.apply(toNftables, allAtOnce, allowMode).Exits(0).Says("for up to 3s", "✓ rehearsal", "open connection").Omits("up to 3 at once", "unproven")
		}))
		l.wantRulesOf("nftables")
		lab.clients.WantServed(l.t)
		l.untouched(func() { l.rollback().Exits(2).Says(allowMode) })
		wantShortGaps(l.t, lab.clients.During(func() { l.rollback(allowMode).Exits(0).Says("open connection").Omits("unproven") }))
		l.wantRulesOf("iptables")
		lab.clients.WantServed(l.t)
		l.SameAs(before)
		l.wantNoLeftovers()
	})
	lab.step("a firewall on the last node", func(l proxyLab) {
		// Pods may talk, as a network plugin's own rules allow, and only kube-proxy's rule admits NodePorts.
		l.mustOn("node3", "iptables -A FORWARD -s 10.244.0.0/16 -j ACCEPT; iptables -A FORWARD -m conntrack ! --ctstate DNAT -j ACCEPT; iptables -P FORWARD DROP")
		lab.clients.WantServed(l.t)
		l.apply(toNftables, allowMode).Exits(1).Says("node3", "NodePort", "was undone")
		lab.clients.WantServed(l.t)
		l.wantRulesOf("iptables")
		l.mustOn("node3", "iptables -P FORWARD ACCEPT")
	})
	lab.step("a firewall before a health check", func(l proxyLab) {
		l.Apply("---\n" + `{apiVersion: v1, kind: Service, metadata: {name: local, namespace: shop},
			spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 31999, ports: [{port: 80}]}}`)
		l.mustOn("node1", "iptables -A INPUT -p tcp --dport 31999 -j REJECT")
		answers := func() error {
			_, err := l.OnNode("node2", "curl", "-sS", "--noproxy", "*", "--max-time", "5", harness.NodeIP("node1")+":31999")
			return err
		}
		harness.Eventually(l.t, "the health check", answers)
		l.apply(toNftables, allowMode, "rollout.timeout=20s").Exits(1).Says("canary node1", "health check at port 31999", "was undone")
		l.Must(answers())
		l.Kubectl("-n", "shop", "delete", "service", "local")
	})
	lab.step("a load balancer that may check the health port", func(l proxyLab) {
		const closeHealth = "kubeProxy.config.healthzBindAddress=127.0.0.1:10256"
		l.Kubetend("plan", "--set", closeHealth).Exits(0).Says("no Service has one now").Omits("--allow-outage")
		l.Kubectl("-n", "shop", "create", "service", "loadbalancer", "outside", "--tcp=80")
		l.untouched(func() { l.apply(closeHealth).Exits(2).Says("--allow-outage", "these Services have one: shop/outside") })

		// What counts is the address that runs, and not the stored one.
		stored := l.ConfigMap("kube-proxy").Data["config.conf"]
		edited := strings.Replace(stored, `healthzBindAddress: ""`, "healthzBindAddress: 127.0.0.1:10256", 1)
		l.editByHand("kube-proxy", "config.conf", stored, edited)
		l.untouched(func() { l.apply(openMetrics).Exits(2).Says("these Services have one: shop/outside") })
		l.editByHand("kube-proxy", "config.conf", edited, strings.Replace(edited, "127.0.0.1:10256", "0.0.0.0:10257", 1))
		l.Kubetend("plan", "--set", `kubeProxy.config.healthzBindAddress=0.0.0.0:10256`).Exits(0).Omits("--allow-outage")
		l.Kubetend("plan", "--set", `kubeProxy.config.healthzBindAddress=0.0.0.0:10257`).Exits(0).Says("--allow-outage", "port 10256 stops answering")
		l.editByHand("kube-proxy", "config.conf", l.ConfigMap("kube-proxy").Data["config.conf"], stored)
		l.Kubectl("-n", "shop", "delete", "service", "outside")
	})
	lab.step("a NodePort in use on one node's loopback", func(l proxyLab) {
		port := l.Kubectl("-n", "shop", "get", "service", "web", "-o=jsonpath={.spec.ports[0].nodePort}")
		l.mustOn("node2", "busybox nc -w 5 127.0.0.1 "+port+" </dev/null")
		l.untouched(func() {
			l.apply(toNftables, allowMode).Exits(2).Says("--allow-outage", "NodePorts on 127.0.0.1 would break: node2 has counted")
			l.Kubetend("inspect", "--target-mode=nftables", "--exit-code").Exits(1).Says("Verdict on nftables mode: unsafe", "node2 has counted")
			for _, closes := range []string{"iptables.localhostNodePorts=false", "nodePortAddresses=[198.18.0.0/24]"} {
				l.apply("kubeProxy.config."+closes).Exits(2).Says("--allow-outage", "NodePorts on 127.0.0.1 would break: node2 has counted")
			}
		})
		if l.Minor() >= 37 {
			l.apply(toNftables, allowMode, "kubeProxy.config.featureGates.KubeProxyNFTablesLocalhostNodePorts=true", "kubeProxy.config.nodePortAddresses=[primary, localhost]").Exits(0)
			l.mustOn("node2", "busybox nc -w 5 127.0.0.1 "+port+" </dev/null | grep -q :")
		}
	})
}

func TestCleanUp(t *testing.T) {
	lab := withClients(borrowProxy(t))
	lab.step("with the removal", func(l proxyLab) {
		l.untouched(func() { l.Kubetend("bare", "kube-proxy", "--cleanup", "--yes").Exits(2).Says("reach every Service") })
		l.Kubetend("bare", "kube-proxy", "--cleanup", "--yes", "--allow-outage").Exits(0).Says("no rule is left on 3/3 nodes")
		l.wantRulesOf("")
		l.rollback().Exits(0)
		lab.clients.AwaitServed(l.t)
	})
	lab.step("after it", func(l proxyLab) {
		l.Kubetend("bare", "kube-proxy", "--yes", "--allow-outage").Exits(0).Says("bare kube-proxy --cleanup")
		l.wantRulesOf("iptables")
		l.Kubetend("bare", "kube-proxy", "--cleanup", "--yes", "--allow-outage").Exits(0).Says("no rule is left on 3/3 nodes")
		l.wantRulesOf("")
		l.rollback().Exits(0)
		lab.clients.AwaitServed(l.t)
	})
	lab.step("a replacement that serves nothing", func(l proxyLab) {
		l.Apply("---\n" + `{apiVersion: v1, kind: ConfigMap, metadata: {name: cilium-config, namespace: kube-system}, data: {kube-proxy-replacement: "true"}}`)
		l.Apply("---\n" + `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: cilium, namespace: kube-system}, spec: {selector: {matchLabels: {k8s-app: cilium}},
			template: {metadata: {labels: {k8s-app: cilium}}, spec: {containers: [{name: cilium-agent, image: "lab.test/busybox:1"}]}}}}`)
		l.Kubectl("rollout", "status", "daemonset/cilium")
		l.Kubetend("bare", "kube-proxy", "--cleanup", "--yes").Exits(1).Says("takes over its work", "cleanup on node1", "was undone")
		lab.clients.WantServed(l.t)
		l.wantNoLeftovers()
	})
}
