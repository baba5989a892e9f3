//go:build e2e && linux

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

const cachePods = "k8s-app=node-local-dns"

const cacheManifests = `
apiVersion: v1
kind: Service
metadata: {name: kube-dns-upstream, namespace: kube-system}
spec:
  selector: {k8s-app: kube-dns}
  ports: [{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: node-local-dns, namespace: kube-system}
data:
  Corefile: |
    cluster.local:53 in-addr.arpa:53 {
        cache 30
        bind 169.254.20.10 10.96.0.10
        forward . __PILLAR__CLUSTER__DNS__ {
            force_tcp
        }
        }
    .:53 {
        errors
        cache 30
        reload
        bind 169.254.20.10 10.96.0.10
        forward . __PILLAR__UPSTREAM__SERVERS__
        }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-local-dns, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: node-local-dns}}
  template:
    metadata: {labels: {k8s-app: node-local-dns}}
    spec:
      hostNetwork: true
      dnsPolicy: Default
      containers:
      - name: node-cache
        image: lab.test/k8s-dns-node-cache:1.26.4
        args: [-localip, "169.254.20.10,10.96.0.10", -conf, /etc/Corefile, -upstreamsvc, kube-dns-upstream]
        securityContext: {capabilities: {add: [NET_ADMIN]}}
        volumeMounts: [{name: config, mountPath: /etc/coredns}]
      volumes: [{name: config, configMap: {name: node-local-dns, items: [{key: Corefile, path: Corefile.base}]}}]
`

// installCache puts the stand-in for NodeLocal DNSCache on every node until the test ends.
func (l trafficLab) installCache() {
	l.t.Helper()
	l.Script("node-cache")
	// A pod learns of a Service's address only if the Service is older.
	service, rest, _ := strings.Cut(cacheManifests, "---")
	l.Apply(service)
	l.Apply(rest)
	l.t.Cleanup(func() { l.Kubectl("delete", "daemonset/node-local-dns", "--cascade=foreground") })
	l.Kubectl("rollout", "status", "daemonset/node-local-dns")
	for _, node := range l.Nodes {
		harness.Eventually(l.t, "the cache on "+node, func() error {
			_, err := l.OnNode(node, "dig", "@169.254.20.10", "+tries=1", "+time=1", apiName)
			return err
		})
	}
	l.clients.AwaitServed(l.t)
}

func TestDNSCache(t *testing.T) {
	lab := withClients(borrowDNS(t))
	lab.installCache()
	cacheFile := func() string { return lab.ConfigMap("node-local-dns").Data["Corefile"] }
	stock, zone := cacheFile(), harness.Record{Name: "www.lab.example", Answer: harness.WWWAnswer}
	step := func(name string, run func(trafficLab)) {
		lab.step(name, func(in proxyLab) { run(lab.in(in.t)) })
	}

	step("declared names reach every node's pods", func(lab trafficLab) {
		lab.Kubetend("inspect").Exits(0).Says("on 169.254.20.10 and 10.96.0.10; that fits iptables mode")
		lab.apply(forwardZone("lab.example", harness.UDPOnlyServer), hostEntry, "coreDNS.plugins[rewrite name api.example]=name api.example "+apiName, allAtOnce).
			Exits(0).Says("nodeCache.servers[lab.example]", "canary node1")
		lab.clients.WantServed(lab.t, hostRecord, harness.Record{Name: "api.example", Answer: apiAddress})
		lab.Must(lab.clients.CheckOverUDP(zone).Err())
		lab.Kubetend("verify").Exits(0).Says("nodeCache.servers[api.example]")
		lab.untouched(func() { lab.apply().Exits(0).Says("Nothing to do") })
		lab.wantNoLeftovers()
	})
	step("a stored file that does not load reaches no node", func(lab trafficLab) {
		lab.editByHand("node-local-dns", "Corefile", "    reload\n", "    reload\n    nosuchplugin\n")
		defer lab.editByHand("node-local-dns", "Corefile", "    nosuchplugin\n", "")
		runs := lab.Runs(cachePods)
		lab.editByHand("node-local-dns", "Corefile", "api.example:53", "other.example:53")
		defer lab.editByHand("node-local-dns", "Corefile", "other.example:53", "api.example:53")
		lab.apply().Exits(1).Says("rehearsal", "nosuchplugin")
		lab.Must(same(runs, lab.Runs(cachePods)))
	})
	step("rollback restores every byte", func(lab trafficLab) {
		lab.rollback().Exits(0)
		if got := cacheFile(); got != stock {
			lab.t.Errorf("the cache's Corefile is not as it was:\n%s", got)
		}
		lab.clients.WantServed(lab.t)
	})
	step("a restart that leaves a node without DNS needs consent once", func(lab trafficLab) {
		const args = "/spec/template/spec/containers/0/args/"
		patch := func(operation string) {
			lab.Kubectl("patch", "daemonset/node-local-dns", "--type=json", "-p", "["+operation+"]")
			lab.Kubectl("rollout", "status", "daemonset/node-local-dns")
		}
		patch(`{"op": "add", "path": "` + args + `-", "value": "-skipteardown"}`)
		defer patch(`{"op": "remove", "path": "` + args + `6"}`)
		lab.refuses(hostEntry).Says("--allow-outage", "no DNS while its cache restarts")
		lab.step("the consent accepts no late proxy", func(lab proxyLab) {
			lab.undoneForLateProxy(hostEntry, allAtOnce, "--allow-outage").Says("here it accepts only that restart")
		})
		lab.apply(hostEntry, allAtOnce, "--allow-outage").Exits(0)
		lab.editByHand("node-local-dns", "Corefile", cacheFile(), stock)
		lab.Kubetend("plan").Exits(0).Says("warning: a node's pods get no DNS").Omits("--allow-outage")
		lab.apply().Exits(0)
		lab.rollback().Exits(0).Says("warning: a node's pods get no DNS")
	})
	step("a bad change reaches one node's cache", func(lab trafficLab) {
		// Pods do not notice that CoreDNS's own upstream is dead, until the cache asks CoreDNS for every name.
		lab.editByHand("coredns", "Corefile", "/etc/resolv.conf", harness.ClosedPort)
		lab.Kubectl("rollout", "restart", "deployment/coredns")
		lab.awaitDNSPods()
		runs := lab.Runs(cachePods)
		lost := lab.clients.During(func() {
			lab.apply("coreDNS.plugins[rewrite name prefix old]=name prefix old new").Exits(1).Says("canary node1", "outside names")
		})
		if nodes := lost.Nodes(); len(nodes) > 0 && !slices.Equal(nodes, []string{"node1"}) {
			lab.t.Errorf("clients lost DNS on %v: %v", nodes, lost.Err())
		}
		now := lab.Runs(cachePods)
		for pod, run := range runs {
			if now[pod] != run && !strings.HasPrefix(pod, "node1/") {
				lab.t.Errorf("%s was restarted", pod)
			}
		}
		if got := cacheFile(); got != stock {
			lab.t.Errorf("the cache's Corefile has changed:\n%s", got)
		}
		lab.clients.WantServed(lab.t)
	})
}
