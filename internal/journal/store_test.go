package journal

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/test/testenv"
)

func TestDecodeRefusesWhatItCannotTrust(t *testing.T) {
	sound := Revision{Number: 3, Kind: Apply, Status: Running, Steps: step.List{&step.PruneHistory{Name: "a"}}, Begun: 1}
	for name, tt := range map[string]struct {
		revision func(*Revision)
		secret   func(*corev1.Secret)
		want     string
	}{
		"sound":        {},
		"newer format": {secret: func(s *corev1.Secret) { s.Data["format"] = []byte("99") }, want: "upgrade kubetend"},
		"no format":    {secret: func(s *corev1.Secret) { s.Data["format"] = []byte("v2") }, want: "names no format"},
		"cut short":    {secret: func(s *corev1.Secret) { s.Data[dataKey] = s.Data[dataKey][:40] }, want: "damaged"},
		"checksum":     {secret: func(s *corev1.Secret) { s.Data[dataKey][len(s.Data[dataKey])-5]++ }, want: "checksum"},
		"a copy":       {secret: func(s *corev1.Secret) { s.Name += "-copy" }, want: "it holds revision 3"},
		"no status":    {revision: func(r *Revision) { r.Status = "" }, want: "its status"},
		"progress":     {revision: func(r *Revision) { r.Begun = 2 }, want: "outside its steps"},
		"unknown step": {revision: func(r *Revision) { testenv.Check(t, json.Unmarshal([]byte(`[{"teleport":{}}]`), &r.Steps)) }, want: "does not know"},
	} {
		revision := sound
		if tt.revision != nil {
			tt.revision(&revision)
		}
		secret := encode(&revision)
		if tt.secret != nil {
			tt.secret(secret)
		}
		got, err := decode(secret)
		if tt.want == "" && !object.Equal(object.JSON(got), object.JSON(sound)) || tt.want != "" && (err == nil || !strings.Contains(err.Error(), tt.want)) {
			t.Errorf("%s: got %+v, %v; want %q", name, got, err, tt.want)
		}
	}
}

// FuzzDecode wants a revision that is accepted to be safe to undo, and to be written as it was read.
func FuzzDecode(f *testing.F) {
	write := `{"write":{"object":{"kind":"ConfigMap","name":"a"},"edits":[{"path":["data","k"],"from":"x","to":"y"}]}}`
	f.Add(`{"number":3,"kind":"apply","status":"running","begun":1,"steps":[` + write + `,{"roll":{}},{"create":{}},{"delete":{}},{"rehearse":{}}],` +
		`"after":{"head":3,"holds":{"coredns":[{"name":"a","original":{"source":{"stored":1}}}]}},"traffic":[{"addon":"coredns"}],"texts":["text"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		secret := encode(&Revision{Number: 3})
		secret.Data[dataKey] = pack([]byte(text))
		history, err := Decode([]corev1.Secret{*secret})
		if err != nil {
			return
		}
		revision := history.Get(3)
		if again, err := decode(encode(revision)); err != nil || string(Encode(again)) != string(Encode(revision)) {
			t.Fatalf("it is read differently the second time: %v\n%s", err, Encode(revision))
		}
		// These have only to return.
		_, _ = history.State(), history.Chain()
		if revision.Steps.Known() {
			step.EffectsOf(append(revision.Steps.Undo(), revision.Steps...)...)
		}
	})
}
