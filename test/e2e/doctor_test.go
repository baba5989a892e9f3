//go:build e2e && linux

package e2e

import (
	"errors"
	"syscall"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

func TestDoctor(t *testing.T) {
	runScenarios(t, scenario{"on one lab", false, trials(
		trial{"a healthy cluster", false, doctorPasses},
		trial{"no right to create pods", false, doctorCannotTell},
		trial{"Ctrl-C", false, doctorIsInterrupted},
		trial{"it is stopped, and loses its lock", true, doctorLosesItsLock},
		trial{"kill -9, then doctor", true, doctorIsKilled("doctor")},
		trial{"kill -9, then apply", true, doctorIsKilled(applyArgs("kubeProxy={}")...)},
		trial{"a typo in the selector of kube-dns", true, doctorFindsSelector},
		trial{"UDP is dropped on a node", false, doctorFindsDroppedUDP},
		trial{"a node does not reach one CoreDNS pod", true, doctorFindsOnePodCutOff},
		trial{"the upstream has stopped", true, doctorFindsUpstream},
		trial{"a node's rules are flushed", true, doctorFindsFlushedRules},
		trial{"a node has no kube-proxy", true, doctorFindsMissingProxy},
		trial{"kube-proxy has lost its rights", true, doctorFindsRevokedRights},
		trial{"CoreDNS crashes", true, doctorFindsCrashLoop},
		trial{"both CoreDNS pods are on one node", true, doctorWarnsOfOneNode},
		trial{"a budget blocks drains", true, doctorWarnsOfBudget},
		trial{"kube-proxy names another API server", true, doctorWarnsOfEndpoint},
	)})
}

func doctorPasses(lab trafficLab) {
	seen := lab.Watching(func() { lab.doctor("--all-nodes").exits(0).wantChecks("passed", lab.Nodes...) })
	lab.ownPods(seen)
	if harness.Full() { // ten passes in a row
		lab.doctor("--nodes", "node1,node3").exits(0).wantChecks("passed", "node1", "node3")
		lab.Kubetend("doctor").Exits(0).Says("node")
		for range 7 {
			lab.doctor().exits(0).wantChecks("failed")
		}
	}
	lab.Kubetend("doctor", "--nodes", "node9").Exits(2).Says("node9")
	lab.wantNoLeftovers()
}

func doctorCannotTell(lab trafficLab) {
	lab.create(readerRole + `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: olga}]
`)
	lab.awaitAccess("list", "daemonsets", "--as=olga")
	report := lab.doctor("--as=olga").exits(2)
	report.wantChecks("passed")
	report.result.Says("pods")
}

func doctorIsInterrupted(lab trafficLab) {
	before := lab.State()
	doctor, gateway := lab.startUntilProbes("doctor")
	doctor.Signal(syscall.SIGINT)
	gateway.Release()
	doctor.Wait().Exits(2)
	lab.wantNoLeftovers()
	lab.SameAs(before)
}

func doctorLosesItsLock(lab trafficLab) {
	sleeper, gateway := lab.startUntilProbes("doctor")
	sleeper.Signal(syscall.SIGSTOP)
	// A renewal that was on its way makes the sleeper look alive, once.
	second := lab.Kubetend("doctor")
	if second.Code == 2 {
		second = lab.Kubetend("doctor")
	}
	second.Exits(0)
	gateway.Release()
	sleeper.Signal(syscall.SIGCONT)
	sleeper.Wait().Exits(2).Says("the lock is lost").Omits("context canceled")
	lab.Kubetend("doctor").Exits(0)
	lab.wantNoLeftovers()
}

func doctorIsKilled(next ...string) func(trafficLab) {
	return func(lab trafficLab) {
		before := lab.State()
		lab.kill(lab.startUntilProbes("doctor"))
		lab.Kubetend(next...).Exits(0)
		lab.wantNoLeftovers()
		lab.SameAs(before)
	}
}

func doctorFindsSelector(lab trafficLab) {
	lab.misspellDNSSelector()
	lab.awaitLoss(lab.Nodes...)
	lab.doctor().exits(1).blames(serviceLayer, "kube-dsn")
	lab.Kubetend("verify", "--set", "coreDNS={}").Exits(1).Says("kube-dns")
}

func doctorFindsDroppedUDP(lab trafficLab) {
	lab.dropUDPDNS("node2")
	lab.awaitLoss("node2")
	report := lab.doctor("--all-nodes").exits(1)
	report.blames(rulesLayer, "UDP", "node2")
	report.wantChecks("failed", "node2")
}

func doctorFindsOnePodCutOff(lab trafficLab) {
	pod, node := lab.Pods(servingDNSPods)[0], "node1"
	if pod.Spec.NodeName == node {
		node = "node2"
	}
	lab.addRule(node, "filter", "FORWARD", "-d "+pod.Status.PodIP+" -p udp --dport 53 -j DROP")
	lab.doctor().exits(1).blames(rulesLayer, pod.Name, node)
}

func doctorFindsUpstream(lab trafficLab) {
	lab.upstream.Pause(lab.t)
	lab.awaitLoss(lab.Nodes...)
	lab.doctor().exits(1).quotes(upstreamLayer, "198.18.0.1")
	lab.doctor("--no-upstream").exits(0)
}

func doctorFindsFlushedRules(lab trafficLab) {
	lab.flushServices("node2")
	lab.awaitLoss("node2")
	lab.doctor("--all-nodes").exits(1).blames(rulesLayer, "", "node2")
}

func doctorFindsMissingProxy(lab trafficLab) {
	lab.takeProxyOff("node2")
	lab.doctor("--all-nodes").exits(1).blames(rulesLayer, "kube-proxy", "node2")
	lab.Kubetend("verify", "--set", "kubeProxy={}").Exits(1).Says("node2")
}

func doctorFindsRevokedRights(lab trafficLab) {
	lab.revokeProxyRights("node2")
	report := lab.doctor("--nodes", "node2").exits(1)
	report.quotes(rulesLayer, "forbidden")
	report.wantChecks("failed", "node2")
}

func doctorFindsCrashLoop(lab trafficLab) {
	lab.editCorefile("loadbalance", "loadbalanse")
	harness.Eventually(lab.t, "CoreDNS to crash", func() error {
		for _, pod := range lab.Pods(dnsPods) {
			if status := pod.Status.ContainerStatuses; len(status) == 0 || status[0].RestartCount == 0 {
				return errors.New(pod.Name + " has not restarted")
			}
		}
		return nil
	})
	lab.awaitLoss(lab.Nodes...)
	lab.doctor().exits(1).quotes(coreDNSLayer, "Unknown directive 'loadbalanse'")
}

func doctorWarnsOfOneNode(lab trafficLab) {
	lab.gatherDNSPods("node2")
	lab.clients.AwaitServed(lab.t)
	lab.doctor().exits(0).warns("node2")
}

func doctorWarnsOfBudget(lab trafficLab) {
	lab.Kubetend("plan", "--set", "coreDNS.workload.disruptionBudget.minAvailable=2").Exits(0).Says("drain")
	lab.create(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: tight, namespace: kube-system},
  spec: {minAvailable: 2, selector: {matchLabels: {k8s-app: kube-dns}}}}`)
	lab.Kubectl("wait", "pdb/tight", "--for=jsonpath={.status.expectedPods}=2")
	lab.doctor().exits(0).warns("drain")
	lab.Kubetend("inspect").Says("drain")
}

func doctorWarnsOfEndpoint(lab trafficLab) {
	const endpoint = "198.18.0.1:7443"
	stock := lab.ConfigMap("kubeadm-config").Data["ClusterConfiguration"]
	lab.t.Cleanup(func() { lab.store("kubeadm-config", "ClusterConfiguration", stock) })
	lab.store("kubeadm-config", "ClusterConfiguration", stock+"controlPlaneEndpoint: "+endpoint+"\n")
	lab.doctor().exits(0).warns(endpoint)
	lab.Kubetend("inspect").Says(endpoint)
}
