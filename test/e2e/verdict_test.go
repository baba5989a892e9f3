//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestUpgradeVerdict(t *testing.T) {
	lab := borrowProxy(t)
	lab.Kubetend("inspect", "--target-version=1.34", "--exit-code").Exits(0).Says("Verdict on Kubernetes 1.34: safe")
	patch := func(object, patch string) { lab.Kubectl("patch", object, "-p", patch) }
	lab.editByHand("kube-proxy", "config.conf", `metricsBindAddress: ""`, "metricsBindAddress: 0.0.0.0:10249")
	lab.editByHand("kube-proxy", "config.conf", "strictARP: false", "strictARP: true")
	lab.editByHand("kube-proxy", "kubeconfig.conf", "namespace: default", "namespace: edited")
	lab.Kubectl("set", "resources", "daemonset/kube-proxy", "--requests=cpu=17m")
	patch("daemonset/kube-proxy", `{"spec":{"minReadySeconds":1}}`)
	lab.editByHand("coredns", "Corefile", "    prometheus", "    hosts {\n       192.0.2.8 made.example\n       fallthrough\n    }\n    prometheus")
	lab.Kubectl("scale", "deployment/coredns", "--replicas=3")
	lab.Kubectl("set", "env", "deployment/coredns", "GOMEMLIMIT=200MiB")
	patch("service/kube-dns", `{"metadata":{"annotations":{"example.test/team":"network"}}}`)
	lab.Kubectl("patch", "clusterrole/system:coredns", "--type=json", "-p", `[{"op":"add","path":"/rules/-","value":{"apiGroups":[""],"resources":["limitranges"],"verbs":["get"]}}]`)

	var inspection struct {
		Upgrade struct {
			Risks []struct{ ID, Subject string }
		}
	}
	lab.Must(json.Unmarshal([]byte(lab.Kubetend("inspect", "--target-version=1.34", "--exit-code", "-o=json").Exits(1).Stdout), &inspection))
	lab.Kubetend("inspect", "--target-version=1.34").Exits(0).Says("export --format declaration")
	lab.Script("upgrade")

	edits := []struct{ subject, object, text string }{
		{"metricsBindAddress: 0.0.0.0:10249", "configmap/kube-proxy", "0.0.0.0:10249"},
		{"strictARP: true", "configmap/kube-proxy", "strictARP: true"},
		{"kubeconfig.conf", "configmap/kube-proxy", "namespace: edited"},
		{"requests.cpu: 17m", "daemonset/kube-proxy", "17m"},
		{"minReadySeconds: 1", "daemonset/kube-proxy", "minReadySeconds"},
		{"made.example", "configmap/coredns", "made.example"},
		{"replicas: 3", "deployment/coredns", "\n  replicas: 3"},
		{"GOMEMLIMIT: 200MiB", "deployment/coredns", "GOMEMLIMIT"},
		{"network", "service/kube-dns", "example.test/team"},
		{"limitranges", "clusterrole/system:coredns", "limitranges"},
	}
	risks := inspection.Upgrade.Risks
	for _, edit := range edits {
		want := "edit-erased"
		if strings.Contains(lab.Kubectl("get", edit.object, "-o=yaml"), edit.text) {
			want = "edit-kept"
		}
		if !slices.ContainsFunc(risks, func(r struct{ ID, Subject string }) bool {
			return r.ID == want && strings.Contains(r.Subject, edit.subject)
		}) {
			t.Errorf("%s: the verdict should be %s: %+v", edit.subject, want, risks)
		}
	}
	if len(risks) != len(edits)+1 { // the lab sets conntrack.maxPerCore
		t.Errorf("the verdict has %d risks: %+v", len(risks), risks)
	}
}
