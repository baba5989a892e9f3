//go:build e2e && linux

package e2e

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

// dnsChart is the project's own stand-in or, from the folder that KUBETEND_CHARTS names, the official chart.
func dnsChart() string {
	return filepath.Join(cmp.Or(os.Getenv("KUBETEND_CHARTS"), harness.Root("test", "e2e", "testdata", "charts")), "coredns")
}

func TestAdopt(t *testing.T) {
	runScenarios(t,
		scenario{"kubeadm's CoreDNS", false, func(lab proxyLab) { adoptsDNS(lab, true) }},
		scenario{"EKS's CoreDNS", true, func(lab proxyLab) {
			lab.reshapeDNSAsEKS()
			adoptsDNS(lab, false)
		}},
		scenario{"failures and the way back", false, failsAndRollsBack},
		scenario{"prepare only", true, preparesOnly},
		scenario{"kube-proxy", false, adoptsProxy},
		scenario{"exported charts", true, adoptsExports},
	)
}

func (l proxyLab) adopt(addon, chart string, flags ...string) harness.Result {
	l.t.Helper()
	return l.Kubetend(append([]string{"adopt", addon, "--yes", "--chart", chart}, flags...)...)
}

func (l proxyLab) helm(args ...string) harness.Result {
	l.t.Helper()
	return l.Run("helm", append(args, "--namespace", harness.Namespace)...)
}

func (l proxyLab) dnsUIDs() string {
	return l.Kubectl("get", "service/kube-dns", "deployment/coredns", "-o=jsonpath={.items[*].metadata.uid}")
}

func adoptsDNS(lab proxyLab, upgrades bool) {
	lab.ServeZone(lab.t)
	lab.apply(consulZone).Exits(0)
	uids, values := lab.dnsUIDs(), filepath.Join(lab.t.TempDir(), "values.yaml")

	lab.WithoutDNSOutage(lab.t, func() {
		lab.adopt("coredns", dnsChart(), "--values-out", values).Exits(0).Says("loses", "port 9153/TCP", "behind a bridge").Omits("unproven")
	})
	lab.wantAnswer(harness.ZoneName, harness.ZoneAnswer)
	if now := lab.dnsUIDs(); now != uids {
		lab.t.Errorf("the Service or the Deployment was recreated: %s, then %s", uids, now)
	}
	if ports := lab.Kubectl("get", "service/kube-dns", "-o=jsonpath={.spec.ports[*].name}"); !strings.Contains(ports, "udp-53") {
		lab.t.Errorf("the ports are %s", ports)
	}
	if slices := lab.Kubectl("get", "endpointslices", "-o=name"); strings.Contains(slices, "kubetend") {
		lab.t.Errorf("the bridge is still there: %s", slices)
	}
	lab.apply(consulZone, "coreDNS.plugins=[{name: log}]").Exits(2).Says("Helm release kube-system/coredns")

	lab.helm("upgrade", "coredns", dnsChart(), "--values", values, "--set", "priorityClassName=").Exits(0)
	if class := lab.Deployment("coredns").Spec.Template.Spec.PriorityClassName; class != "" {
		lab.t.Errorf("helm upgrade could not remove priorityClassName %s", class)
	}
	lab.rollback().Exits(2).Says("someone has since changed")
	if upgrades {
		released := lab.State()
		lab.Script("upgrade")
		for _, name := range []string{"deployments/coredns", "services/kube-dns", "configmaps/coredns"} {
			if now := lab.State()[name]; now == nil || !reflect.DeepEqual(now, released[name]) {
				lab.t.Errorf("kubeadm upgrade changed %s", name)
			}
		}
	}
}

func failsAndRollsBack(lab proxyLab) {
	lab.AwaitDNS(lab.t)
	before, uids := lab.State(), lab.dnsUIDs()
	values := func(text string) string { return "--values=" + harness.File(lab.t, "values.yaml", text) }
	lab.untouched(func() {
		lab.adopt("coredns", dnsChart(), values("deployment: {selector: {matchLabels: {app: other}}}\npodLabels: {app: other}")).
			Exits(2).Says("spec.selector", `deployment: {selector: {"matchLabels":{"k8s-app":"kube-dns"}}}`)
	})
	lab.WithoutDNSOutage(lab.t, func() {
		lab.adopt("coredns", dnsChart(), values("image: {repository: lab.test/missing, pullPolicy: Never}")).Exits(1).Says("ErrImageNeverPull")
		lab.SameAs(before)
		lab.adopt("coredns", dnsChart()).Exits(0)
		lab.helm("status", "coredns").Exits(0).Says("deployed")
		lab.rollback().Exits(0)
	})
	lab.helm("status", "coredns").Exits(1)
	lab.SameAs(before)
	if now := lab.dnsUIDs(); now != uids {
		lab.t.Errorf("the Service or the Deployment was recreated: %s, then %s", uids, now)
	}
}

func preparesOnly(lab proxyLab) {
	lab.AwaitDNS(lab.t)
	runs, values := lab.Runs(dnsPods), filepath.Join(lab.t.TempDir(), "values.yaml")
	lab.WithoutDNSOutage(lab.t, func() {
		lab.adopt("coredns", dnsChart(), "--prepare-only", "--values-out", values).Exits(0).Says("must not uninstall")
		if !maps.Equal(runs, lab.Runs(dnsPods)) {
			lab.t.Error("preparing restarted a pod")
		}
		lab.helm("install", "coredns", dnsChart(), "--values", values, "--wait").Exits(0)
	})
}

func adoptsProxy(lab proxyLab) {
	lab.apply(openMetrics).Exits(0)
	uid := lab.DaemonSet("kube-proxy").UID
	lab.adopt("kube-proxy", harness.Root("charts", "kube-proxy")).Exits(0).Omits("unproven")
	lab.helm("status", "kube-proxy").Exits(0).Says("deployed")
	lab.wantOpen(lab.Nodes...)
	if lab.DaemonSet("kube-proxy").UID != uid {
		lab.t.Error("the DaemonSet was recreated")
	}
}

func adoptsExports(lab proxyLab) {
	before, runs := lab.State(), lab.Runs("k8s-app")
	for _, addon := range []string{"kube-proxy", "coredns"} {
		chart := filepath.Join(lab.t.TempDir(), addon)
		lab.Kubetend("export", addon, "--format", "helm", "--dir", chart).Exits(0)
		lab.adopt(addon, chart).Exits(0)
		lab.helm("status", addon).Exits(0).Says("deployed")
	}
	after := lab.State()
	for name, was := range before {
		for _, field := range []string{"spec", "data", "rules", "subjects"} {
			if name != "configmaps/kubeadm-config" && !reflect.DeepEqual(was[field], after[name][field]) {
				lab.t.Errorf("the %s of %s has changed", field, name)
			}
		}
	}
	if err := same(runs, lab.Runs("k8s-app")); err != nil {
		lab.t.Errorf("pods were restarted:\n%v", err)
	}
}

func TestAdoptWithoutNodes(t *testing.T) {
	t.Parallel()
	lab := proxyLab{harness.Fresh(t, 0, ""), t}
	lab.adopt("coredns", dnsChart()).Exits(0)
	lab.helm("status", "coredns").Exits(0).Says("deployed")
	lab.Kubetend("bare", "--yes").Exits(2).Says("Helm owns")
	lab.Kubetend("bare", "kube-proxy", "--yes").Exits(0)
	lab.Kubetend("rollback", "0", "--yes").Exits(0)
	lab.DaemonSet("kube-proxy")
	lab.helm("status", "coredns").Exits(1)
}
