package managed

import (
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/eks"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/wording"
)

var corefileRef = object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "kube-system", Name: "coredns"}

// valueOf names the configuration value that would carry a setting, or "". Only the schema says whether it exists.
func valueOf(addonName, name string) string {
	field, isWorkload := strings.CutPrefix(name, workload.Prefix)
	switch {
	case name == workload.Replicas:
		return valuesPrefix + "replicaCount"
	case isWorkload && strings.HasPrefix(field, "tolerations"):
		return valuesPrefix + "tolerations"
	case isWorkload && strings.HasPrefix(field, "affinity"):
		return valuesPrefix + "affinity"
	case isWorkload && slices.Contains([]string{"podLabels", "podAnnotations", "nodeSelector", "resources", "topologySpreadConstraints"}, pathOf(field)[0]):
		return valuesPrefix + field
	case isWorkload || name == versionName:
		return ""
	case addonName == "coredns" && name != "autoscale":
		return corefileName
	case strings.HasPrefix(name, "config."), strings.HasPrefix(name, "env."), strings.Contains(name, ".env."):
		return valuesPrefix + strings.TrimPrefix(name, "config.")
	}
	return ""
}

// declare returns the configuration values that carry the held settings, as far as the schema accepts them.
func (w *Weaver) declare(stored record, schema *eks.Schema) (declared []setting.Declared) {
	for _, hold := range w.Intent.Holds {
		want := setting.Declared{Name: valueOf(w.Addon.Name(), hold.Name), Value: hold.Applied}
		if want.Name == "" || !w.direct(hold.Name) || slices.ContainsFunc(declared, func(d setting.Declared) bool { return d.Name == want.Name }) {
			continue
		}
		// These values replace the whole of what EKS ships.
		switch field := strings.TrimPrefix(want.Name, valuesPrefix); field {
		case "corefile":
			want.Value = w.finalCorefile()
		case "tolerations", "affinity":
			want.Value = object.Get(object.Find(w.final, w.root()), object.Path{"spec", "template", "spec", field})
		}
		trial := stored
		if want.Value != nil && schema.Has(pathOf(want.Name)) && trial.Write(want.Name, setting.State{Value: want.Value}) == nil && schema.Validate(trial.values) == nil {
			stored, declared = trial, append(declared, want)
		}
	}
	// A Corefile that others have added to meanwhile cannot go back to the older text.
	hold, held := setting.Find(w.Cluster.Holds[Key(w.Addon.Name())], corefileName)
	released := held && !slices.ContainsFunc(declared, func(d setting.Declared) bool { return d.Name == corefileName })
	if final := w.finalCorefile(); released && final != nil && text(final) != hold.Original.Source.Text {
		declared = append(declared, setting.Declared{Name: corefileName, Value: final, Sticky: true})
	}
	return declared
}

func (w *Weaver) finalCorefile() []byte {
	if configMap := object.Find(w.final, corefileRef); configMap != nil {
		return object.Get(configMap, object.Path{"data", "Corefile"})
	}
	return nil
}

func (w *Weaver) direct(name string) bool {
	return slices.ContainsFunc(w.Stage.Settings, func(s plan.Setting) bool { return s.Path == w.Addon.Field()+"."+name && s.Route == plan.Direct })
}

// reroute marks the settings that go through EKS, and says what becomes of the others.
func (w *Weaver) reroute(outcome setting.Outcome) {
	var direct []string
	for i := range w.Stage.Settings {
		s := &w.Stage.Settings[i]
		name := strings.TrimPrefix(s.Path, w.Addon.Field()+".")
		value := valueOf(w.Addon.Name(), name)
		_, hooked := setting.Find(outcome.Holds, value)
		_, held := setting.Find(w.Intent.Holds, name)
		switch changed := slices.ContainsFunc(outcome.Changes, func(c setting.Change) bool { return c.Name == value }); {
		case s.Route != plan.Direct:
		case hooked || changed && !held:
			s.Route = plan.Hook
		case held && !strings.HasPrefix(name, "customNetworking."): // ENIConfigs are not EKS's
			direct = append(direct, strings.TrimPrefix(name, "config."))
		}
	}
	if w.Stage.Lasts = (&plan.Tenure{Survives: "updates of the managed add-on that keep its configurationValues"}); len(direct) > 0 {
		w.Stage.Lasts = &plan.Tenure{Survives: "updates of the managed add-on with PRESERVE", EndedBy: "one with OVERWRITE, for what is written directly"}
		w.note("the add-on's schema does not take %s, so that is written directly. Where EKS sets the same field or file, its next update fails under NONE, erases the change under OVERWRITE, and keeps it under PRESERVE", wording.Some(direct))
	}
	if _, held := setting.Find(outcome.Holds, corefileName); held {
		w.note("configurationValues hold the whole Corefile, so it no longer follows the add-on's default")
	}
}
