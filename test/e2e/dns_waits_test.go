//go:build e2e && linux

package e2e

import (
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/kubetend/kubetend/test/harness"
)

// TestDNSWaits covers the times at which what is stored is not yet what answers.
func TestDNSWaits(t *testing.T) {
	runScenarios(t,
		scenario{"for slow proxies, and for pods behind their template", false, dnsWaitsForOthers},
		scenario{"not for ever for a proxy", true, func(lab proxyLab) { lab.undoneForLateProxy(hostEntry) }},
		scenario{"in an undo, for old pods that have reloaded", true, dnsUndoWaitsForReload},
	)
}

func dnsWaitsForOthers(lab proxyLab) {
	lab.ServeZone(lab.t)
	lab.step("slow proxies", func(lab proxyLab) {
		// Under the old pods' lameduck, so they are still there to give the wrong answer.
		lab.apply("kubeProxy.config.iptables.minSyncPeriod=4s").Exits(0)
		lab.apply(consulZone).Exits(0).Omits("nproven")
		lab.wantAnswer(harness.ZoneName, harness.ZoneAnswer)
	})
	lab.step("a paused rollout", func(lab proxyLab) {
		memory := []string{"coreDNS.workload.resources.limits.memory=300Mi", consulZone, "rollout.timeout=10s"}
		lab.Kubectl("rollout", "pause", "deployment/coredns")
		lab.Kubectl("set", "resources", "deployment/coredns", "--limits=memory=300Mi")
		lab.apply(memory...).Exits(2).Says("is paused")
		lab.Kubectl("rollout", "resume", "deployment/coredns")
		lab.apply(append(memory, "rollout.timeout=2m")...).Exits(0)
		for _, pod := range lab.Pods(dnsPods) {
			if limit := pod.Spec.Containers[0].Resources.Limits.Memory(); pod.DeletionTimestamp == nil && limit.String() != "300Mi" {
				lab.t.Errorf("pod %s has %s", pod.Name, limit)
			}
		}
	})
}

// undoneForLateProxy slows the proxies once the plan is made, so that they still send to the old pods when those are to end.
func (l proxyLab) undoneForLateProxy(settings ...string) (result harness.Result) {
	l.t.Helper()
	l.editCorefile("lameduck 5s", "")
	l.awaitDNSPods()
	old := l.Runs(servingDNSPods)
	apply, gateway := l.startUntil(1, "POST /api/v1/namespaces/kube-system/configmaps", applyArgs(settings...)...)
	l.slowProxies("10m")
	// A proxy writes twice at once before it begins to wait.
	for _, port := range []string{"8001", "8002", "8003"} {
		l.Kubectl("expose", "deployment/coredns", "--name=extra"+port, "--port="+port)
		l.Kubectl("delete", "service", "extra"+port)
	}
	l.WithoutDNSOutage(l.t, func() {
		gateway.Release()
		result = apply.Wait().Exits(1).Says("is behind with its rules", "node1")
	})
	l.awaitDNSPods()
	l.Must(same(old, l.Runs(servingDNSPods)))
	return result
}

func dnsUndoWaitsForReload(lab proxyLab) {
	const reloadOften = `coreDNS.plugins=[{name: reload, args: "2s 1s"}]`
	lab.ServeZone(lab.t)
	lab.apply(reloadOften).Exits(0)
	before := lab.corefile()
	answering := func() (count int) {
		for _, pod := range lab.Pods(servingDNSPods) {
			if pod.DeletionTimestamp == nil && pod.Status.PodIP != "" {
				if answer, _ := lab.Resolve(net.JoinHostPort(pod.Status.PodIP, "53"), harness.ZoneName); answer == harness.ZoneAnswer {
					count++
				}
			}
		}
		return count
	}
	// A kubelet refreshes a pod's files at any change to the pod.
	refresh := func() {
		lab.Kubectl("annotate", "--overwrite", "pods", "-l", servingDNSPods, fmt.Sprint("test/poke=", time.Now().UnixNano()))
	}

	const nowhere = "coreDNS.workload.topologySpreadConstraints=[{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}]"
	apply := lab.Start("kubetend", applyArgs(reloadOften, consulZone, nowhere, "rollout.timeout=45s")...)
	harness.Eventually(lab.t, "the old pods to load the zone", func() error {
		refresh()
		if answering() < 2 {
			return errors.New("not both answer for it")
		}
		return nil
	})
	apply.Wait().Exits(1).Says("no node takes the pod")
	if count := answering(); count > 0 || lab.corefile() != before {
		lab.t.Errorf("%d pods still answer for the zone, and the Corefile is:\n%s", count, lab.corefile())
	}
}
