//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/fakeeks"
	"github.com/kubetend/kubetend/test/harness"
)

const (
	firstBuild = "-eksbuild.1"
	// badVersion has an image that no node can pull.
	badVersion = "v1.99.0-eksbuild.1"
	// The values that an operator gave the add-ons before kubetend.
	proxyValues = "# ours\npodLabels:\n  team: net\n"
	dnsValues   = `{"podAnnotations":{"owner":"dns"}}`
)

// eksLab is a lab whose kube-proxy and CoreDNS the stand-in for EKS manages.
type eksLab struct {
	proxyLab
	eks *fakeeks.Server
}

func borrowEKS(t *testing.T) eksLab {
	t.Helper()
	lab := eksLab{proxyLab: borrowDNS(t)}
	lab.eks = fakeeks.Start(t, fakeeks.Options{Kube: lab.Config, Listener: lab.Listen("127.0.0.1:0")})
	lab.Env = append(lab.Env, lab.eks.Env()...)
	lab.Kubectl("label", "node", "--all", "eks.amazonaws.com/nodegroup=lab")
	proxy, dns := lab.DaemonSet("kube-proxy"), lab.Deployment("coredns")
	// All at once keeps EKS's own rollouts short.
	proxy.Spec.UpdateStrategy.RollingUpdate.MaxUnavailable.IntVal = 3
	lab.manage("kube-proxy", proxyValues, proxy.Spec.Template.Spec.Containers[0].Image, lab.ConfigMap("kube-proxy"), proxy)
	lab.manage("coredns", dnsValues, dns.Spec.Template.Spec.Containers[0].Image, lab.ConfigMap("coredns"), dns)
	lab.Kubectl("rollout", "status", "daemonset/kube-proxy")
	lab.Kubectl("rollout", "status", "deployment/coredns")
	lab.awaitProxies()
	lab.AwaitDNS(t)
	return lab
}

// manage makes EKS the only owner of objects, as on a cluster where it installed them.
func (l eksLab) manage(name, values, image string, objects ...runtime.Object) {
	l.t.Helper()
	version := image[strings.LastIndex(image, ":")+1:]
	software := fakeeks.Software{
		Versions: []string{version + firstBuild, version + "-eksbuild.2", badVersion},
		Images:   map[string]string{version + "-eksbuild.2": image, badVersion: strings.TrimSuffix(image, version) + badVersion},
	}
	for _, obj := range objects {
		software.Objects = append(software.Objects, object.Manifest(obj))
	}
	l.eks.Offer(name, software)
	l.eks.Install(l.t, fakeeks.Addon{Name: name, Version: version + firstBuild, Values: values})
	for _, obj := range software.Objects {
		live := &unstructured.Unstructured{}
		l.Must(json.Unmarshal([]byte(l.Kubectl("get", obj.GetKind(), obj.GetName(), "-o", "json", "--show-managed-fields")), live))
		for _, entry := range live.GetManagedFields() {
			if entry.Manager == "eks" {
				l.Kubectl("patch", obj.GetKind(), obj.GetName(), "--type=merge", "-p", fmt.Sprintf(`{"metadata":{"managedFields":[%s]}}`, object.JSON(entry)))
			}
		}
	}
}

func (l eksLab) tend(args ...string) harness.Result {
	l.t.Helper()
	return l.Kubetend(append([]string{"--eks-cluster", fakeeks.ClusterName, "--aws-timeout=1m"}, args...)...)
}

func (l eksLab) wantValues(name string, parts ...string) string {
	l.t.Helper()
	addon, _ := l.eks.Addon(name)
	for _, part := range parts {
		if !strings.Contains(addon.Values, part) {
			l.t.Errorf("the values of %s lack %q:\n%s", name, part, addon.Values)
		}
	}
	return addon.Values
}

func TestEKSMixedSettings(t *testing.T) {
	lab := borrowEKS(t)
	lab.eks.Behave(fakeeks.Behaviour{WaitsForUpdatedPods: true})
	lab.ServeZone(t)
	before := lab.State()
	file := harness.File(t, "addons.yaml", `apiVersion: kubetend.dev/v1alpha1
kind: CoreAddons
spec:
  kubeProxy:
    config: {metricsBindAddress: "0.0.0.0:10249", ipvs: {scheduler: lc}}
    workload: {resources: {requests: {cpu: 20m}}}
  coreDNS:
    forwardZones: [{zone: consul, to: ["`+harness.ZoneServer+`"]}]
    workload: {priorityClassName: system-node-critical}
`)
	lab.tend("apply", "--yes", "-f", file).Exits(0).Omits("unproven", "0.0.0.0:10249 (hook route)", "system-node-critical (hook route)").
		Says("lc (hook route)", "20m (hook route)", "fails under NONE, erases the change under OVERWRITE, and keeps it under PRESERVE", "canary", "rehearsal")
	lab.wantOpen(lab.Nodes...)
	lab.wantAnswer(harness.ZoneName, harness.ZoneAnswer)
	for _, node := range lab.Nodes {
		if running, err := lab.ask(node, "/configz"); !strings.Contains(running, `"lc"`) {
			t.Errorf("%s runs %s (%v)", node, running, err)
		}
	}
	if values := lab.wantValues("kube-proxy", "# ours", "team: net", "scheduler: lc", "cpu: 20m"); strings.Contains(values, "metrics") {
		t.Errorf("the schema has no place for this:\n%s", values)
	}
	lab.wantValues("coredns", `"owner":"dns"`, "consul:53")
	if owners := lab.Kubectl("get", "configmap", "coredns", "-o", "jsonpath={.metadata.managedFields[*].manager}"); owners != "eks" {
		t.Errorf("the Corefile is managed by %s, not by EKS alone", owners)
	}
	lab.untouched(func() {
		lab.tend("apply", "--yes", "-f", file).Exits(0).Says("Nothing to do")
		lab.tend("verify").Exits(0)
	})

	lab.tend("rollback", "--yes").Exits(0).Omits("unproven")
	lab.wantClosed(lab.Nodes...)
	lab.SameAs(before)
	if proxy, dns := lab.wantValues("kube-proxy"), lab.wantValues("coredns"); proxy != proxyValues || dns != dnsValues {
		t.Errorf("the values are left as %q and %q", proxy, dns)
	}
	if updates := len(lab.eks.Calls("UpdateAddon")); updates != 4 {
		t.Errorf("%d updates, want one there and one back for each add-on", updates)
	}
	if harness.Full() {
		lab.moves(before)
	}
}

// moves has, on real pods, what the API tests have without.
func (l eksLab) moves(before harness.State) {
	l.tend("adopt", "kube-proxy", "--yes", "--chart", harness.Root("charts", "kube-proxy")).Exits(0).Says("DeleteAddon")
	l.tend("rollback", "--yes").Exits(0).Says("CreateAddon")
	l.wantValues("kube-proxy", proxyValues)
	l.SameAs(before)

	l.tend("bare", "coredns", "--yes", "--allow-outage").Exits(0).Says("DeleteAddon")
	l.tend("rollback", "--yes").Exits(0).Says("CreateAddon")
	l.wantValues("coredns", dnsValues)
	l.AwaitDNS(l.t)
	l.SameAs(before)
}
