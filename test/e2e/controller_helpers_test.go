//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/test/harness"
)

const controllerPods = "app.kubernetes.io/name=kubetend"

// installController applies what kubetend install prints.
func (l proxyLab) installController() {
	l.t.Helper()
	l.Apply(l.Kubetend("install", "--image", l.ImportKubetend(), "--kubernetes", harness.Version()).Exits(0).Stdout)
	l.awaitController()
}

func (l proxyLab) awaitController() {
	l.t.Helper()
	l.t.Cleanup(func() {
		if l.t.Failed() {
			l.t.Log(l.Run("kubectl", "get", "coreaddons", "-o=yaml").Stdout, l.controllerLog())
		}
		// The next reset would otherwise race with its repairs, or wait for its finalizer.
		l.Run("kubectl", "-n", "kubetend-system", "delete", "deployment", "kubetend", "--cascade=foreground")
		l.Run("kubectl", "patch", "coreaddons", "default", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	})
	l.Kubectl("wait", "--for=condition=Established", "crd/coreaddons.kubetend.dev")
	l.Kubectl("-n", "kubetend-system", "rollout", "status", "deployment/kubetend", "--timeout="+harness.Patience.String())
}

func (l proxyLab) controllerLog() string {
	return l.Run("kubectl", "-n", "kubetend-system", "logs", "-l", controllerPods, "--tail=200").Stdout
}

func (l proxyLab) controllerNode() string {
	return l.Kubectl("-n", "kubetend-system", "get", "pods", "-l", controllerPods, "-o=jsonpath={.items[0].spec.nodeName}")
}

// declare replaces the spec of CoreAddons default.
func (l proxyLab) declare(spec string) {
	l.t.Helper()
	l.Apply("apiVersion: kubetend.dev/v1alpha1\nkind: CoreAddons\nmetadata: {name: default}\nspec: " + spec)
}

func (l proxyLab) coreAddons() (declared v1alpha1.CoreAddons) {
	l.t.Helper()
	raw, err := l.Client.Discovery().RESTClient().Get().AbsPath("/apis/kubetend.dev/v1alpha1/coreaddons/default").SetHeader("Accept", "application/json").DoRaw(l.t.Context())
	l.Must(err)
	l.Must(json.Unmarshal(raw, &declared))
	return declared
}

// awaitReason waits until the condition Ready has a reason for the present spec, and its message the texts.
func (l proxyLab) awaitReason(reason string, texts ...string) (status v1alpha1.Status) {
	l.t.Helper()
	harness.Eventually(l.t, "Ready to say "+reason, func() error {
		declared := l.coreAddons()
		status = declared.Status
		ready := meta.FindStatusCondition(status.Conditions, v1alpha1.Ready)
		if ready == nil || ready.ObservedGeneration != declared.Generation || ready.Reason != reason {
			return fmt.Errorf("it is %+v", ready)
		}
		for _, text := range texts {
			if !strings.Contains(ready.Message, text) {
				return fmt.Errorf("no %q in: %s", text, ready.Message)
			}
		}
		return nil
	})
	return status
}

// awaitChange runs do, and waits until the controller has made one more change and is ready again.
func (l proxyLab) awaitChange(do func()) {
	l.t.Helper()
	runs := l.coreAddons().Status.Runs
	do()
	harness.Eventually(l.t, "the controller to act", func() error {
		if status := l.coreAddons().Status; status.Runs == runs {
			return fmt.Errorf("its status is %+v", status)
		}
		return nil
	})
	l.awaitReason("InForce")
}

// awaitCopies waits until the controller's copies of the add-ons hold its last change. The round after a change writes
// them, and the first round to end may still be the one that made the change.
func (l proxyLab) awaitCopies() {
	l.t.Helper()
	l.awaitRounds(2)
}

// awaitRounds has the controller look at the cluster some more times.
func (l proxyLab) awaitRounds(count int) {
	l.t.Helper()
	rounds := func() (total float64) {
		metrics, err := l.Get("http://" + harness.NodeIP(l.controllerNode()) + ":19249/metrics")
		l.Must(err)
		for line := range strings.Lines(metrics) {
			var value float64
			if _, err := fmt.Sscanf(line, `controller_runtime_reconcile_time_seconds_count{controller="kubetend"} %g`, &value); err == nil {
				total += value
			}
		}
		return total
	}
	for range count {
		before := rounds()
		l.Kubectl("annotate", "--overwrite", "coreaddons", "default", fmt.Sprint("test/poke=", before))
		harness.Eventually(l.t, "another round", func() error {
			if rounds() == before {
				return fmt.Errorf("still %g", before)
			}
			return nil
		})
	}
}
