package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/manifest/render"
)

const (
	commandsPointer = "/spec/template/spec/kubeadmConfigSpec/preKubeadmCommands"
	// addsDocument is what a provider's command does.
	addsDocument = "cat /etc/theirs >> " + cloudInitFile

	classWithPatch = `apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
spec:
  controlPlane: {templateRef: {kind: KubeadmControlPlaneTemplate, name: cp}}
  patches:
  - name: provider
    definitions:
    - selector: {kind: KubeadmControlPlaneTemplate}
      jsonPatches:
%s---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: cp}
`
)

func TestTheMergeRunsAfterTheCommandsOfAPatch(t *testing.T) {
	operation := func(path, value string) string {
		return "      - {op: add, path: " + commandsPointer + path + ", value: " + value + "}\n"
	}
	theirs := string(object.JSON(addsDocument))
	for name, operations := range map[string]string{
		"appended":                  operation("/-", theirs),
		"appended to a new list":    operation("", `["true"]`) + operation("/-", theirs),
		"appended after an earlier": operation("/-", `"sh /etc/kubernetes/kubetend/merge-kube-proxy.sh || exit 1"`) + operation("/-", theirs),
	} {
		t.Run(name, func(t *testing.T) {
			text := merged(t, render.CAPI, proxySettings, fmt.Sprintf(classWithPatch, operations)).Text
			m := newNode(t)
			script := m.layOut(ofKind(t, text, "KubeadmControlPlaneTemplate").At("spec", "template", "spec", "kubeadmConfigSpec"))
			for _, op := range ofKind(t, text, "ClusterClass").At("spec", "patches").Items()[0].At("definitions").Items()[0].At("jsonPatches").Items() {
				if op.At("path").Text() == commandsPointer {
					script = op.At("value").Items()[0].Text() + "\n"
				} else {
					script += op.At("value").Text() + "\n"
				}
			}
			m.Write(cloudInitFile, initFile)
			m.Write("/etc/theirs", providerHeader+"mode: iptables\nconntrack: {maxPerCore: 7, min: 1}\n")
			m.Run(script)
			config := m.proxyConfig(cloudInitFile)
			want := declaredProxy()
			want["conntrack.maxPerCore"] = "7"
			for path, value := range want {
				if got := string(config.At(strings.Split(path, ".")...).Value()); got != value {
					t.Errorf("%s is %s, want %s", path, got, value)
				}
			}
		})
	}
}

func TestTheMergeRunsAfterACommandThatWasAddedSince(t *testing.T) {
	earlier := merged(t, render.CAPI, proxySettings, controlPlane).Text
	text := merged(t, render.CAPI, proxySettings, earlier+"    - "+addsDocument+"\n").Text
	commands := ofKind(t, text, "KubeadmControlPlane").At("spec", "kubeadmConfigSpec", "preKubeadmCommands").Items()
	if n := len(commands); commands[n-2].Text() != addsDocument || !strings.Contains(commands[n-1].Text(), "merge-kube-proxy.sh") {
		t.Errorf("the merge is not last:\n%s", text)
	}
}
