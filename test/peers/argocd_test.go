//go:build peers && linux

package peers_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/testenv"
)

func TestArgoCDJudgesEachState(t *testing.T) {
	patch := string(testenv.Must(os.ReadFile("../../examples/argocd/health.yaml")))
	settings := write(t, "argocd-cm.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm, namespace: argocd}\n"+patch)
	status := func(generation int, reason, also string) string {
		conditions := fmt.Sprintf("{type: Ready, status: %q, reason: %s, message: the reason}", map[bool]string{true: "True", false: "False"}[reason == "InForce"], reason)
		if also != "" {
			conditions = fmt.Sprintf(`{type: %s, status: "True", reason: %s}, %s`, also, reason, conditions)
		}
		return fmt.Sprintf("status: {observedGeneration: %d, conditions: [%s]}", generation, conditions)
	}
	for state, want := range map[string]string{
		"":                                     "Progressing",
		"status: {observedGeneration: -1}":     "Progressing",
		status(1, "InForce", ""):               "Progressing",
		status(1, "Failed", "Stalled"):         "Progressing",
		status(2, "InForce", ""):               "Healthy",
		status(2, "InForce", "Unproven"):       "Healthy",
		status(2, "Applying", "Reconciling"):   "Progressing",
		status(2, "NotRunning", "Reconciling"): "Progressing",
		status(2, "NotServing", "Reconciling"): "Progressing",
		status(2, "Retrying", "Reconciling"):   "Progressing",
		status(2, "InvalidSpec", "Stalled"):    "Degraded",
		status(2, "Refused", "Stalled"):        "Degraded",
		status(2, "Failed", "Stalled"):         "Degraded",
		status(2, "ApprovalNeeded", "Stalled"): "Degraded",
		status(2, "OwnerMustSet", "Stalled"):   "Degraded",
		status(2, "Contested", "Stalled"):      "Degraded",
		status(2, "Differs", ""):               "Degraded",
		status(2, "Suspended", ""):             "Suspended",
	} {
		addons := write(t, "addons.yaml", "apiVersion: kubetend.dev/v1alpha1\nkind: CoreAddons\nmetadata: {name: default, generation: 2}\nspec: {}\n"+state)
		said := mustRun(t, []string{"HOME=" + t.TempDir()}, testenv.Peer(t, "argocd"), "admin", "settings", "resource-overrides", "health", addons, "--argocd-cm-path", settings)
		if !strings.Contains(said, "STATUS: "+want) || want != "Progressing" && !strings.Contains(said, "the reason") {
			t.Errorf("%s\nis not %s:\n%s", state, want, said)
		}
	}
}
