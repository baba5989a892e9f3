//go:build e2e && linux

package e2e

import (
	"errors"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

// TestIPVS runs kube-proxy on the lab's virtual machine alone, since the other nodes' kernel has no IPVS.
func TestIPVS(t *testing.T) {
	lab := proxyLab{harness.Fresh(t, 1, ""), t}
	lab.Kubectl("patch", "daemonset/kube-proxy", "-p", `{"spec":{"template":{"spec":{"nodeSelector":{"kubernetes.io/hostname":"node9"}}}}}`)
	lab.Script("vm", "up")
	lab.Kubectl("rollout", "status", "daemonset/kube-proxy", "--timeout=5m")
	kernel := func(l proxyLab) harness.Result {
		const state = "{ ipvsadm -Ln; ip link; iptables-save -t nat; nft list tables; ipset list -n; sysctl net.ipv4.conf.all.arp_ignore net.ipv4.conf.all.arp_announce; }"
		return l.StartScript("vm", "run", state).Wait().Says("IP Virtual Server")
	}
	harness.Eventually(t, "the first rules", func() error {
		if !strings.Contains(kernel(lab).Stdout, ":KUBE-SVC-") {
			return errors.New("there are none")
		}
		return nil
	})
	apply := func(l proxyLab, settings ...string) {
		change := l.Start(harness.Binary(l.t), applyArgs(append(settings, allowMode, "rollout.timeout=16m")...)...)
		<-change.Done() // it may outlast Wait's patience
		change.Wait().Exits(0).Omits("old mode's rules are gone")
	}
	const service, device, chain = "TCP  10.96.0.1:443", "kube-ipvs0", ":KUBE-SVC-"

	lab.step("to ipvs, with strictARP and a scheduler", func(l proxyLab) {
		kernel(l).Says("arp_ignore = 0")
		// The machine is so slow that a periodic sync would fall between the two runs of every cleanup.
		apply(l, "kubeProxy.config={mode: ipvs, ipvs: {strictARP: true, scheduler: lc, syncPeriod: 10m}}")
		kernel(l).Says(service+" lc", device, "arp_ignore = 1", "arp_announce = 2").Omits(chain)
	})
	lab.step("to nftables", func(l proxyLab) {
		l.Kubetend("inspect", "--target-mode=nftables").Exits(0).Says("it is lc, and nftables mode chooses backends at random")
		apply(l, toNftables)
		kernel(l).Says("table ip kube-proxy").Omits("TCP  ", "UDP  ", device, chain, "KUBE-CLUSTER-IP")
	})
}
