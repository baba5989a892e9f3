//go:build e2e && linux

package e2e

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/test/fakeeks"
	"github.com/kubetend/kubetend/test/harness"
)

// TestEKSOutcomes ends an update in every way that EKS is known or suspected to, and wants the old state or the new one.
func TestEKSOutcomes(t *testing.T) {
	t.Parallel()
	for name, behaviour := range fakeeks.Behaviours() {
		t.Run(name, func(t *testing.T) {
			lab := borrowEKS(t)
			o := outcomes{lab, behaviour, lab.State(), lab.records()}
			o.step("values reach EKS after the pods, and it has nothing to wait for", outcomes.good)
			o.step("a harmful change never reaches EKS", outcomes.harmful)
			o.step("EKS gives up on the pods and keeps the change", outcomes.keptByEKS)
			o.step("EKS gives up on the pods and goes back", outcomes.revertedByEKS)
			o.step("EKS never ends the update", outcomes.endless)
			o.step("EKS fails outright", outcomes.failed)
			o.step("a version that does not start is taken from the pods first", outcomes.badVersions)
			o.step("someone restarts the pods during that", outcomes.badVersionAndRestart)
			o.step("a good version stays, though EKS gives up on its pods", outcomes.goodVersion)
		})
	}
}

type outcomes struct {
	eksLab
	behaviour fakeeks.Behaviour
	before    harness.State
	recorded  string
}

// step runs a case that must end in the old state, in the cluster and in EKS.
func (o outcomes) step(name string, run func(outcomes)) {
	o.proxyLab.step(name, func(lab proxyLab) {
		o.proxyLab = lab
		o.eks.Behave(o.behaviour)
		run(o)
		o.SameAs(o.before)
		if now := o.records(); now != o.recorded {
			o.t.Errorf("EKS has %s, not %s", now, o.recorded)
		}
		o.wantClosed(o.Nodes...)
		o.wantAnswer("kubernetes.default.svc.cluster.local", "10.96.0.1")
	})
}

// records returns the versions and values that EKS has, once its operations have ended.
func (l eksLab) records() (all string) {
	for _, name := range []string{"kube-proxy", "coredns"} {
		harness.Eventually(l.t, "EKS to finish", func() error {
			addon, _ := l.eks.Addon(name)
			if strings.HasSuffix(addon.Status, "ING") {
				return errors.New(addon.Status)
			}
			all += addon.Version + addon.Values
			return nil
		})
	}
	return all
}

// churn has EKS see too few pods, for as long as do runs, and lose patience with them.
func (o outcomes) churn(patience time.Duration, reverts bool, do func()) {
	behaviour := o.behaviour
	behaviour.Patience, behaviour.Reverts = patience, reverts
	o.eks.Behave(behaviour)
	o.eks.Churn(true)
	do()
	o.eks.Churn(false)
	o.eks.Behave(o.behaviour)
	o.records()
}

const thirdReplica = "coreDNS.workload.replicas=3"

func (o outcomes) wantThirdReplica() {
	o.t.Helper()
	o.wantValues("coredns", `"replicaCount":3`)
	o.tend("verify").Exits(0)
	o.tend("rollback", "--yes").Exits(0)
}

func (o outcomes) good() {
	o.tend(applyArgs(openMetrics, "kubeProxy.config.ipvs.scheduler=lc", "kubeProxy.workload.podLabels.tier=net")...).Exits(0).Omits("unproven")
	o.wantOpen(o.Nodes...)
	o.wantValues("kube-proxy", "scheduler: lc", "tier: net")
	o.tend("rollback", "--yes").Exits(0).Omits("unproven")
}

func (o outcomes) harmful() {
	updates := len(o.eks.Calls("UpdateAddon"))
	seen := o.Watching(func() { o.tend("apply", "--yes", "-f", harness.Root("examples", "harmful.yaml")).Exits(1) })
	if sent := len(o.eks.Calls("UpdateAddon")) - updates; sent > 0 {
		o.t.Errorf("EKS got %d updates", sent)
	}
	// A Fargate profile takes only pods with CoreDNS's label.
	if !slices.ContainsFunc(seen.Created, func(pod corev1.Pod) bool {
		return strings.HasPrefix(pod.Name, "kubetend-rehearsal") && pod.Labels["k8s-app"] == "kube-dns"
	}) {
		o.t.Error("no rehearsal pod had CoreDNS's label")
	}
}

func (o outcomes) keptByEKS() {
	o.churn(time.Second, false, func() {
		o.tend(applyArgs(thirdReplica)...).Exits(0).Says("stopped waiting for the pods of coredns and kept the change")
	})
	o.wantThirdReplica()
}

func (o outcomes) revertedByEKS() {
	o.churn(time.Second, true, func() { o.tend(applyArgs(thirdReplica)...).Exits(1).Says("InsufficientNumberOfReplicas") })
}

func (o outcomes) endless() {
	o.churn(0, false, func() {
		o.tend(applyArgs(thirdReplica, "--aws-timeout=3s")...).Exits(0).Says("unproven: EKS has not finished")
	})
	o.wantThirdReplica()
}

func (o outcomes) failed() {
	o.eks.Doom("a webhook says no")
	o.tend(applyArgs(thirdReplica)...).Exits(1).Says("a webhook says no")
}

// badVersions gives EKS far longer than the test waits for a command, so waiting for EKS first would fail it.
func (o outcomes) badVersions() {
	for _, field := range []string{"kubeProxy", "coreDNS"} {
		o.tend(applyArgs(field+".version="+badVersion, "--aws-timeout=1h")...).Exits(1).Says("ErrImagePull", "was undone")
		o.tend("plan", "--set", field+".version="+badVersion).Exits(0)
	}
}

func (o outcomes) badVersionAndRestart() {
	const annotations = "/spec/template/metadata/annotations"
	o.eks.Before("UpdateAddon", func() { o.Run("kubectl", "-n", harness.Namespace, "rollout", "restart", "deployment/coredns") })
	o.tend(applyArgs("coreDNS.version="+badVersion, "--aws-timeout=1h")...).Exits(1).Says("ErrImagePull", "was undone")
	// The patch fails if the undo has taken the restart's annotation away.
	o.Kubectl("patch", "deployment/coredns", "--type=json", `-p=[{"op":"remove","path":"`+annotations+`/kubectl.kubernetes.io~1restartedAt"}]`)
	o.Kubectl("rollout", "status", "deployment/coredns")
}

func (o outcomes) goodVersion() {
	runs := o.Runs(proxyPods)
	o.churn(time.Second, false, func() {
		o.tend(applyArgs("kubeProxy.version=v"+harness.Version()+"-eksbuild.2")...).Exits(0).Says("3/3 nodes", "kept the change")
	})
	if restarted := o.restartedSince(runs); len(restarted) != len(o.Nodes) {
		o.t.Errorf("the new build reached only %v", restarted)
	}
	o.tend("rollback", "--yes").Exits(0)
}
