package capture

import (
	"cmp"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/manifest/baseline"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// Fates says of each declared setting and each hand edit of an add-on whether the distribution erases it. r is nil
// where the hand edits are not known.
func (r *Result) Fates(a addon.Addon, cluster addon.Cluster, outlook addon.Outlook) (risks []addon.Risk) {
	if outlook.ErasedBy == nil {
		return nil
	}
	fate := func(subject, value, erasedBy, fix string) {
		risk := addon.Risk{ID: "edit-kept", Verdict: addon.Safe, Subject: subject + ": " + value, Evidence: "it is kept"}
		if erasedBy != "" {
			risk.ID, risk.Verdict, risk.Evidence, risk.Fix = "edit-erased", addon.Unsafe, "it is erased by "+erasedBy, fix
		}
		risks = append(risks, risk)
	}
	judge := func(edit setting.Declared, fix string) {
		fate(a.Field+"."+edit.Name, setting.Show(redact.Value(edit.Name, edit.Value)), outlook.ErasedBy(edit), fix)
	}
	holds := cluster.Holds[a.Name]
	for _, hold := range holds {
		judge(setting.Declared{Name: hold.Name, Value: hold.Applied}, "it is declared, so kubetend apply or the controller puts it back afterwards")
	}
	if r == nil {
		return risks
	}
	edits, err := r.settings(a, cluster)
	for _, edit := range edits {
		if _, held := setting.Find(holds, edit.Name); !held {
			judge(edit, "save it with kubetend export --format declaration, and apply that afterwards")
		}
	}
	for _, d := range r.Differences[a.Name] {
		subject := d.Object.String() + " at " + strings.TrimPrefix(cmp.Or(d.File, d.Path), "spec.template.spec.")
		fate(subject, valueOf(d), outlook.ObjectsErasedBy, "no declaration can express it; save it with kubetend export "+a.Name+" --format kustomize")
	}
	omitted := r.Omitted[a.Name]
	if err != nil {
		omitted = append(omitted, err.Error())
	}
	for _, what := range omitted {
		risks = append(risks, addon.Risk{ID: "edit-unknown", Verdict: addon.SafetyUnknown, Subject: "A hand edit of " + a.Name, Evidence: redact.Message(what), Fix: "keep a copy of it"})
	}
	return risks
}

// settings splits an add-on's section into its settings.
func (r *Result) settings(a addon.Addon, cluster addon.Cluster) ([]setting.Declared, error) {
	if len(addon.List{a}.NamedIn(r.Spec)) == 0 {
		return nil, nil
	}
	draft, err := a.Open(cluster)
	if err != nil {
		return nil, err
	}
	return draft.Declare(a.WithLifecycle(r.Spec, v1alpha1.Lifecycle{}))
}

func valueOf(d baseline.Difference) string {
	if d.Diff != "" {
		return "a changed file"
	}
	return cmp.Or(string(d.Live), "(unset)")
}
