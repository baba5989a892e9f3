//go:build e2e && linux

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/test/harness"
)

const metricsSpec = "config: {metricsBindAddress: 0.0.0.0:10249}"

func TestController(t *testing.T) {
	runScenarios(t,
		scenario{"keeps a setting, and does not fight", false, controllerKeeps},
		scenario{"outlives a kill and both add-ons", false, controllerRecovers},
		scenario{"changes the mode once approved", true, controllerWaitsForApproval},
		scenario{"goes on without proof once approved", true, controllerOffersUnproven},
	)
}

func controllerKeeps(lab proxyLab) {
	lab.installController()
	lab.step("the example opens the metrics", func(lab proxyLab) {
		lab.Kubectl("apply", "-f", harness.Root("examples", "kube-proxy-metrics.yaml"))
		lab.Kubectl("wait", "--for=condition=Ready", "coreaddons/default", "--timeout="+harness.Patience.String())
		lab.wantOpen(lab.Nodes...)
		if log := lab.controllerLog(); !strings.Contains(log, "canary node") || strings.Contains(log, "canary "+lab.controllerNode()) {
			lab.t.Errorf("the controller runs on %s, and its log says:\n%s", lab.controllerNode(), log)
		}
		lab.apply("kubeProxy={}").Exits(2).Says("controller", "kubectl edit coreaddons", "suspend")
	})
	revert := func() { lab.editByHand("kube-proxy", "config.conf", "0.0.0.0:10249", "127.0.0.1:10249") }
	lab.step("a hand revert is repaired with no restart", func(lab proxyLab) {
		file, runs := lab.storedFile(), lab.Runs(proxyPods)
		lab.awaitChange(revert)
		lab.awaitCopies()
		if lab.storedFile() != file || len(lab.restartedSince(runs)) > 0 {
			lab.t.Errorf("restarted %v; the file is:\n%s", lab.restartedSince(runs), lab.storedFile())
		}
		lab.untouched(func() { lab.awaitRounds(2) })
	})
	lab.step("a bad spec reaches one node, once", func(lab proxyLab) {
		before, runs := lab.State(), lab.Runs(proxyPods)
		lab.declare("{kubeProxy: {config: {metricsBindAddress: 198.18.0.99:10249}}}")
		lab.awaitReason("Failed", "canary node", "cannot assign requested address", "was undone")
		if hit := lab.restartedSince(runs); len(hit) != 1 {
			lab.t.Errorf("it reached %v, want one node", hit)
		}
		lab.wantOpen(lab.Nodes...)
		lab.SameAs(before)
		lab.untouched(func() { lab.awaitRounds(3) })

		revert()
		harness.Eventually(lab.t, "the last good spec to be kept meanwhile", func() error { return differs(before, lab.State()) })
	})
	lab.step("the nodeSelector is back after an upgrade, and replicas follow the nodes", func(lab proxyLab) {
		lab.Kubectl("label", "nodes", "node2", "node3", "pool=critical")
		lab.Kubectl("cordon", "node1")
		lab.declare("{kubeProxy: {" + metricsSpec + "}, coreDNS: {workload: {nodeSelector: {pool: critical}}, autoscale: {nodesPerReplica: 1}}}")
		lab.awaitReason("InForce")
		lab.awaitChange(func() { lab.Kubectl("uncordon", "node1") })
		if replicas := *lab.Deployment("coredns").Spec.Replicas; replicas != 3 {
			lab.t.Errorf("%d replicas on 3 nodes", replicas)
		}
		lab.awaitChange(func() { lab.Script("upgrade") })
		harness.Eventually(lab.t, "the nodeSelector", func() error {
			if selector := lab.Deployment("coredns").Spec.Template.Spec.NodeSelector; selector["pool"] != "critical" {
				return fmt.Errorf("it is %v", selector)
			}
			return nil
		})
		lab.awaitReason("InForce")
		lab.awaitProxies()
		lab.wantOpen(lab.Nodes...)
		lab.AwaitDNS(lab.t)
	})
	lab.step("a rival is named", func(lab proxyLab) {
		lab.declare("{kubeProxy: {" + metricsSpec + "}}")
		lab.awaitReason("InForce")
		runs := lab.Runs(proxyPods)
		rival := func() {
			patch, err := yaml.Marshal(corev1.ConfigMap{Data: map[string]string{"config.conf": strings.Replace(lab.storedFile(), "0.0.0.0:10249", "127.0.0.1:10249", 1)}})
			lab.Must(err)
			lab.Kubectl("patch", "configmap", "kube-proxy", "--field-manager=addon-rival", "-p", string(patch))
		}
		for range 3 {
			lab.awaitChange(rival)
		}
		rival()
		lab.awaitReason("Contested", "addon-rival keeps reverting kubeProxy.config.metricsBindAddress", "native route")
		lab.untouched(func() { lab.awaitRounds(2) })
		if hit := lab.restartedSince(runs); len(hit) > 0 {
			lab.t.Errorf("the fight restarted %v", hit)
		}
		lab.awaitChange(func() { lab.Kubectl("annotate", "coreaddons", "default", "kubetend.dev/retry=1") })
	})
}

func differs(want, got harness.State) error {
	if diff := cmp.Diff(want, got); diff != "" {
		return errors.New(diff)
	}
	return nil
}

func controllerRecovers(lab proxyLab) {
	stock := lab.storedFile()
	lab.step("the payload of a ClusterResourceSet is applied, and a kill in mid-rollout survived", func(sub proxyLab) {
		rendered := sub.Kubetend("render", "clusterresourceset", "-f", harness.Root("examples", "kube-proxy-metrics.yaml"),
			"--image", sub.ImportKubetend(), "--kubernetes", harness.Version()).Exits(0).Stdout
		var payload []string
		for document := range strings.SplitSeq(rendered, "\n---\n") {
			var configMap corev1.ConfigMap
			sub.Must(yaml.Unmarshal([]byte(document), &configMap))
			payload = slices.AppendSeq(payload, maps.Values(configMap.Data))
		}
		sub.Apply(payload[0])
		lab.awaitController()

		// The last node's kubelet stands still, so the rollout cannot end before the kill.
		home := sub.controllerNode()
		others := slices.DeleteFunc(slices.Clone(sub.Nodes), func(node string) bool { return node == home })
		sub.Script("freeze", strings.TrimPrefix(others[1], "node"))
		sub.Apply(payload[1])
		harness.Eventually(sub.t, "the canary", func() error {
			_, err := sub.Get("http://" + harness.NodeIP(others[0]) + ":10249/metrics")
			return err
		})
		sub.killController(home)
		sub.Script("thaw", strings.TrimPrefix(others[1], "node"))
		sub.Kubetend("history").Says("running")
		if status := sub.awaitReason("InForce"); status.Revision != 1 {
			sub.t.Errorf("revision %d is in force, want the first one finished", status.Revision)
		}
		sub.wantOpen(sub.Nodes...)
	})
	lab.step("both add-ons come back, with no Service rules to lean on", func(lab proxyLab) {
		lab.declare("{deletionPolicy: Restore, kubeProxy: {state: Present, " + metricsSpec + "}, coreDNS: {state: Present}}")
		lab.awaitReason("InForce")
		lab.Kubectl("-n", "kubetend-system", "scale", "deployment/kubetend", "--replicas=0")
		lab.Kubectl("-n", "kubetend-system", "wait", "--for=delete", "pods", "-l", controllerPods, "--timeout="+harness.Patience.String())
		lab.Kubectl("delete", "daemonset/kube-proxy", "deployment/coredns", "service/kube-dns", "configmap/coredns", "serviceaccount/coredns",
			"clusterrole/system:coredns", "clusterrolebinding/system:coredns", "clusterrolebinding/kubeadm:node-proxier")
		lab.awaitNoProxy()
		for _, node := range lab.Nodes {
			_, err := lab.OnNode(node, "iptables", "-t", "nat", "-F", "KUBE-SERVICES")
			lab.Must(err)
		}
		lab.awaitChange(func() { lab.Kubectl("-n", "kubetend-system", "scale", "deployment/kubetend", "--replicas=1") })
		lab.wantOpen(lab.Nodes...)
		lab.AwaitDNS(lab.t)

		lab.awaitChange(func() { lab.Kubectl("delete", "deployment/coredns", "configmap/coredns") })
		lab.AwaitDNS(lab.t)
		lab.awaitChange(func() { lab.Kubectl("delete", "service/kube-dns") })
		lab.AwaitDNS(lab.t)
	})
	lab.step("deleting the object restores the file", func(lab proxyLab) {
		lab.Kubectl("delete", "coreaddons", "default", "--timeout="+harness.Patience.String())
		lab.wantClosed(lab.Nodes...)
		if lab.storedFile() != stock {
			lab.t.Errorf("the file is:\n%s", lab.storedFile())
		}
	})
}

// killController ends its process with no notice, as a crash would.
func (l proxyLab) killController(node string) {
	l.t.Helper()
	id := l.Kubectl("-n", "kubetend-system", "get", "pods", "-l", controllerPods, "-o=jsonpath={.items[0].status.containerStatuses[0].containerID}")
	_, err := l.OnNode(node, "ctr", "-n", "k8s.io", "tasks", "kill", "--signal", "SIGKILL", strings.TrimPrefix(id, "containerd://"))
	l.Must(err)
}

func controllerWaitsForApproval(lab proxyLab) {
	lab.installController()
	// The first round stores a copy of kube-proxy's objects beside the journal.
	lab.declare("{kubeProxy: {}}")
	lab.awaitReason("InForce")
	var id string
	lab.untouched(func() {
		lab.declare("{kubeProxy: {config: {mode: nftables}}}")
		id = lab.awaitReason("ApprovalNeeded", "--allow-mode-change").Plan.ID
	})
	lab.awaitChange(func() { lab.Kubectl("annotate", "coreaddons", "default", fmt.Sprint("kubetend.dev/approve=", id)) })
	for _, node := range lab.Nodes {
		if mode, err := lab.ask(node, "/proxyMode"); mode != "nftables" {
			lab.t.Errorf("%s runs %q: %v", node, mode, err)
		}
	}
	lab.awaitCopies()
	lab.untouched(func() {
		lab.declare("{kubeProxy: {}}")
		lab.awaitReason("ApprovalNeeded", "--allow-mode-change")
	})
}

func controllerOffersUnproven(lab proxyLab) {
	lab.installController()
	stock := lab.corefile()
	lab.declare(`{coreDNS: {forwardZones: [{zone: dead.example, to: ["198.18.0.1:8601"]}]}}`)
	status := lab.awaitReason("ApprovalNeeded", "--allow-unproven", "forwardZones[dead.example]")
	if len(status.Failures) != 1 || !status.Failures[0].Unproven || lab.corefile() != stock {
		lab.t.Fatalf("the failures are %+v, and the Corefile is:\n%s", status.Failures, lab.corefile())
	}
	lab.Kubectl("annotate", "coreaddons", "default", "kubetend.dev/approve="+status.Plan.ID)
	// The zone is stored now, and is no reason to be ready while its target is dead.
	if failures := lab.awaitReason("NotRunning", "does not answer").Failures; len(failures) > 0 || !strings.Contains(lab.corefile(), "dead.example") {
		lab.t.Errorf("the failures are %+v, and the Corefile is:\n%s", failures, lab.corefile())
	}
}
