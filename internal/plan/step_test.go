package plan

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/object"
)

func configMap(name, text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"file": text}}
}

func TestUndoRestoresFilesBeforeItReplacesPods(t *testing.T) {
	back, rehearsal := &Roll{Workload: object.Ref{Name: "set"}, Canary: "old"}, &Rehearsal{}
	var done, want Stage
	done.Add(Step{Rehearse: rehearsal})
	done.Change(nil, configMap("candidate", "b"))
	done.Add(Step{Checkpoint: back})
	done.Change(configMap("live", "a"), configMap("live", "b"))
	done.Add(Step{Roll: &Roll{Canary: "new"}})
	done.Change(configMap("old", "a"), nil)

	want.Change(nil, configMap("old", "a"))
	want.Change(configMap("live", "b"), configMap("live", "a"))
	want.Add(Step{Roll: back}, Step{Tidy: &back.Workload})
	want.Change(configMap("candidate", "b"), nil)
	want.Add(Step{Sweep: rehearsal})

	// An undo after a crash works from the journal's copy.
	var stored []Step
	if err := json.Unmarshal(object.JSON(done.Steps), &stored); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(object.JSON(want.Steps)), string(object.JSON(Undo(stored)))); diff != "" {
		t.Error(diff)
	}
}

func TestSecretsAreWrittenButNotShown(t *testing.T) {
	var stage Stage
	stage.Change(configMap("a", "token: hunter2\nmode: a\n"), configMap("a", "token: hunter2\nmode: b\n"))
	if shown := string(object.JSON(stage)); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "+mode: b") {
		t.Errorf("shown: %s", shown)
	}
	if written := string(stage.Steps[0].Write.Edits[0].To); !strings.Contains(written, "hunter2") {
		t.Errorf("written: %s", written)
	}
}

func TestPlanWithUnmetNativeSettingIsNotEmpty(t *testing.T) {
	for _, changes := range []bool{false, true} {
		if p := (&Plan{Stages: []Stage{{Settings: []Setting{{Route: Native, Changes: changes}}}}}); p.Empty() == changes {
			t.Errorf("changes: %t, but empty: %t", changes, p.Empty())
		}
	}
}
