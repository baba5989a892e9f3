//go:build e2e && linux

package e2e

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubetend/kubetend/test/harness"
)

const (
	dnsPods    = "k8s-app=kube-dns"
	consulZone = `coreDNS.forwardZones=[{zone: consul, to: ["` + harness.ZoneServer + `"]}]`
)

// borrowDNS returns a lab whose DNS Service answers.
func borrowDNS(t *testing.T) proxyLab {
	t.Helper()
	lab := borrowProxy(t)
	lab.AwaitDNS(t)
	return lab
}

func (l proxyLab) corefile() string { return l.ConfigMap("coredns").Data["Corefile"] }

// wantAnswer does not wait, and asks often enough to reach every pod.
func (l proxyLab) wantAnswer(name, address string) {
	l.t.Helper()
	for range 10 {
		if got, err := l.Resolve(harness.ClusterDNS, name); got != address {
			l.t.Fatalf("%s resolves to %q (%v), want %s", name, got, err, address)
		}
	}
}

func TestDNSForwardZone(t *testing.T) {
	lab := borrowDNS(t)
	lab.ServeZone(t)
	// A graceful shutdown of a node leaves such a pod behind.
	lab.Kubectl("run", "ended", "--image=lab.test/busybox:1", "--restart=Never", "--labels="+dnsPods, "--command", "--", "true")
	lab.Kubectl("wait", "pod/ended", "--for=jsonpath={.status.phase}=Succeeded")
	before, stock := lab.State(), lab.corefile()

	lab.WithoutDNSOutage(t, func() {
		lab.apply(consulZone).Exits(0).Says("rehearsal", "2/2 pods", "running the expected Corefile")
		lab.wantAnswer(harness.ZoneName, harness.ZoneAnswer)
	})
	added, onlyAdded := strings.CutPrefix(lab.corefile(), stock)
	if !onlyAdded || !strings.HasPrefix(strings.TrimSpace(added), "consul:53 {") || strings.Count(added, "{") != 1 {
		t.Errorf("more than the zone's block changed:\n%s", lab.corefile())
	}
	lab.Kubetend("verify").Exits(0).Says("forwardZones[consul]")

	runs := lab.Runs(dnsPods)
	lab.untouched(func() { lab.apply(consulZone).Exits(0).Says("Nothing to do") })

	lab.step("a hand edit that is taken back in time restarts nothing", func(lab proxyLab) {
		lab.editByHand("coredns", "Corefile", harness.ZoneServer, "198.18.0.1:8601")
		lab.Kubetend("verify").Exits(1)
		lab.apply().Exits(0).Says("restarts nothing")
		lab.Kubetend("verify").Exits(0)
	})
	for pod, run := range lab.Runs(dnsPods) {
		if runs[pod] != run {
			t.Errorf("pod %s is new", pod)
		}
	}

	lab.apply("coreDNS={}").Exits(0)
	if got := lab.corefile(); got != stock {
		t.Errorf("the Corefile is not as it was:\n%s", got)
	}
	lab.SameAs(before)
}

func TestDNSBadChangesReachNoServingPod(t *testing.T) {
	lab := borrowDNS(t)
	lab.ServeZone(t)
	before, runs := lab.State(), lab.Runs(dnsPods)
	cases := []struct {
		name     string
		settings []string
		code     int
		says     string
	}{
		{"a brace in a value", []string{`coreDNS.plugins=[{name: cache, args: "30 }"}]`}, 2, "plugins[0]"},
		{"an unknown option", []string{`coreDNS.plugins=[{name: cache, args: "30", options: [nonsense 1]}]`}, 2, "nonsense"},
		{"a bad argument", []string{`coreDNS.plugins=[{name: cache, args: "30", options: [prefetch nonsense]}]`}, 1, "nonsense"},
		{"an unknown directive", []string{`coreDNS.plugins=[{name: cahce}]`}, 1, "Unknown directive 'cahce'"},
		{"forwarding to its own Service", []string{"coreDNS.upstreams=[10.96.0.10]"}, 2, "itself"},
		{"forwarding to its own loopback", []string{"coreDNS.upstreams=[127.0.0.1]"}, 2, "itself"},
		{"no kubernetes plugin", []string{`coreDNS.plugins=[{name: kubernetes, state: Absent}]`}, 2, "kubernetes"},
		{"a rewrite that hides the Services", []string{`coreDNS.plugins=[{name: rewrite, args: "name suffix cluster.local. lost.cluster.local."}]`}, 1, "kubernetes.default.svc"},
		{"one dead target of two", []string{`coreDNS.forwardZones=[{zone: consul, to: ["` + harness.ZoneServer + `", "198.18.0.1:8601"]}]`}, 1, "--allow-unproven"},
		{"an impossible nodeSelector", []string{"coreDNS.workload.nodeSelector.pool=none", "rollout.timeout=30s"}, 1, "no node takes the pod"},
	}
	lab.WithoutDNSOutage(t, func() {
		for _, bad := range cases {
			lab.step(bad.name, func(lab proxyLab) {
				lab.apply(bad.settings...).Exits(bad.code).Says(bad.says)
				if now := lab.Runs(dnsPods); !maps.Equal(runs, now) {
					lab.t.Errorf("a serving pod was replaced: %v, then %v", runs, now)
				}
			})
		}
		// A rehearsal pod ignores spreading, so this one gets as far as the Deployment.
		lab.step("an impossible spread", func(lab proxyLab) {
			spread := "coreDNS.workload.topologySpreadConstraints=[{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}]"
			lab.apply(spread, "rollout.timeout=20s").Exits(1).Says("0/2 pods", "no node takes the pod")
		})
	})
	harness.Eventually(t, "only the old pods", func() error { return same(runs, lab.Runs(dnsPods)) })
	lab.SameAs(before)
}

func TestDNSWorkloadAndScale(t *testing.T) {
	lab := borrowDNS(t)
	before := lab.State()
	lab.Kubectl("label", "nodes", "node2", "node3", "pool=critical")
	declaration := harness.File(t, "dns.yaml", `
apiVersion: kubetend.dev/v1alpha1
kind: CoreAddons
spec:
  coreDNS:
    hosts: [{ip: 192.0.2.9, names: [registry.corp.example]}]
    plugins: [{name: log}]
    forwardZones: [{zone: dead.example, to: ["198.18.0.1:8601"]}]
    autoscale: {nodesPerReplica: 1, min: 2, max: 5}
    workload:
      nodeSelector: {pool: critical}
      tolerations: [{key: dedicated, operator: Exists}]
      resources: {limits: {memory: 300Mi}}
      securityContext: {runAsGroup: 1000, runAsUser: 0}
      disruptionBudget: {maxUnavailable: 1}
`)
	lab.apply("--filename="+declaration, "--allow-unproven").Exits(0).Says("3/3 pods", "unproven: forwardZones[dead.example]", "apply itself sets 3 replicas").Omits("declared names")
	lab.wantAnswer("registry.corp.example", "192.0.2.9")
	for _, pod := range lab.Pods(dnsPods) {
		container := pod.Spec.Containers[0]
		if pod.DeletionTimestamp == nil && (pod.Spec.NodeName == "node1" || container.Resources.Limits.Memory().String() != "300Mi" ||
			*container.SecurityContext.RunAsGroup != 1000 || !*container.SecurityContext.ReadOnlyRootFilesystem) {
			t.Errorf("pod %s is not as declared: %+v", pod.Name, pod.Spec)
		}
	}
	if got := lab.Kubectl("get", "pdb", "coredns", "-o=jsonpath={.spec.maxUnavailable}"); got != "1" {
		t.Errorf("the budget allows %q", got)
	}
	lab.Kubetend("verify").Exits(1).Says("does not answer")
	lab.rollback().Exits(0)
	lab.SameAs(before)
}

func TestDNSHook(t *testing.T) {
	lab := borrowDNS(t)
	lab.ServeZone(t)
	lab.Kubectl("annotate", "node", "node1", `k3s.io/node-args=["server"]`)
	stock := `
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  NodeHosts: "198.18.0.11 node1\n"
  Corefile: |
    .:53 {
        errors
        health
        ready
        kubernetes cluster.local in-addr.arpa ip6.arpa
        hosts /etc/coredns/NodeHosts {
          fallthrough
        }
        forward . /etc/resolv.conf
        reload
        import /etc/coredns/custom/*.override
    }
    import /etc/coredns/custom/*.server
`
	lab.Apply(stock)
	lab.Kubectl("create", "configmap", "coredns-custom", "--from-literal=theirs.server=theirs.example {\n  hosts {\n    192.0.2.7 theirs.example\n  }\n}\n")
	lab.Kubectl("patch", "deployment", "coredns", "-p", `
spec:
  template:
    spec:
      containers: [{name: coredns, volumeMounts: [{name: custom, mountPath: /etc/coredns/custom}]}]
      volumes:
      - {name: config-volume, configMap: {name: coredns, items: null}}
      - {name: custom, configMap: {name: coredns-custom, optional: true}}`)
	lab.Kubectl("rollout", "status", "deployment/coredns")
	before, corefile := lab.State(), lab.corefile()

	lab.apply(consulZone, "coreDNS.hosts=[{ip: 192.0.2.9, names: [registry.corp.example]}]", "coreDNS.plugins=[{name: log}]").
		Exits(0).Says("on k3s", "(hook route)", "no lameduck")
	if lab.corefile() != corefile {
		t.Errorf("the stock Corefile changed:\n%s", lab.corefile())
	}
	lab.Pipe(stock, "kubectl", "replace", "-f", "-").Exits(0)
	lab.Kubectl("rollout", "restart", "deployment/coredns")
	lab.Kubectl("rollout", "status", "deployment/coredns")
	lab.AwaitDNS(t)
	lab.wantAnswer(harness.ZoneName, harness.ZoneAnswer)
	lab.wantAnswer("registry.corp.example", "192.0.2.9")
	lab.wantAnswer("theirs.example", "192.0.2.7")
	lab.wantAnswer("node1", "198.18.0.11")
	lab.Kubetend("plan", "--exit-code").Exits(0)

	lab.rollback().Exits(0)
	if diff := cmp.Diff(before["configmaps/coredns-custom"], lab.State()["configmaps/coredns-custom"]); diff != "" || before["configmaps/coredns-custom"] == nil {
		t.Errorf("coredns-custom is not as it was:\n%s", diff)
	}
}

func same(want, got map[string]string) error {
	if diff := cmp.Diff(want, got); diff != "" {
		return errors.New(diff)
	}
	return nil
}
