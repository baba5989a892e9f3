package eks

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/planner"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// valueOf returns the name of the EKS configuration value that corresponds to a setting, or "". Whether that value
// exists depends on the add-on's schema.
func (m *amender) valueOf(name string) string {
	onEKS := m.Addon.Workload.EKS
	field, isWorkload := strings.CutPrefix(name, workload.Prefix)
	switch {
	case name == workload.Replicas:
		return valuesPrefix + "replicaCount"
	case name == workload.DisruptionBudget && m.ownBudget() != nil:
		return valuesPrefix + "podDisruptionBudget"
	case isWorkload && strings.HasPrefix(field, "resources") && onEKS.SharesResources:
		return ""
	case isWorkload && strings.HasPrefix(field, "tolerations"):
		return valuesPrefix + "tolerations"
	case isWorkload && strings.HasPrefix(field, "affinity"):
		return valuesPrefix + "affinity"
	case isWorkload && slices.Contains([]string{"podLabels", "podAnnotations", "nodeSelector", "resources", "topologySpreadConstraints"}, pathOf(field)[0]):
		return valuesPrefix + field
	case isWorkload || name == versionName || onEKS.ValueOf == nil || m.unmanaged(name):
		return ""
	}
	if own := onEKS.ValueOf(name); own != "" {
		return valuesPrefix + own
	}
	return ""
}

// unmanaged reports whether a setting lies in objects that EKS does not write.
func (m *amender) unmanaged(name string) bool {
	optional := m.Addon.Workload.EKS.Optional
	if optional == nil || !strings.HasPrefix(name, optional.Settings) {
		return false
	}
	on, _ := eksapi.Value(m.known().Managed.Values, optional.Switch) // the values were read before
	return string(on) != "true"
}

// ownBudget returns the add-on's disruption budget if that is one which EKS has made.
func (m *amender) ownBudget() object.Object {
	for _, part := range workload.PartsOf(m.Cluster, m.Addon).Others {
		if object.RefOf(part).Kind == "PodDisruptionBudget" && slices.ContainsFunc(part.GetManagedFields(), isEKS) {
			return part
		}
	}
	return nil
}

// guardBudget refuses to switch EKS's budget to the other kind of limit behind EKS's back. EKS would apply its own limit
// beside it, and the API server rejects a budget with both, whatever the way to resolve conflicts.
func (m *amender) guardBudget(outcome setting.Outcome) {
	hold, held := setting.Find(m.Intent.Holds, workload.DisruptionBudget)
	_, hooked := setting.Find(outcome.Holds, m.valueOf(hold.Name))
	var want, original v1alpha1.DisruptionBudget
	if !held || hooked || m.ownBudget() == nil || json.Unmarshal(hold.Applied, &want) != nil || json.Unmarshal(hold.Original.Value, &original) != nil {
		return
	}
	if want.MinAvailable != nil && original.MinAvailable == nil && setting.Changed(m.Intent.Changes)[hold.Name] && m.Action == planner.Configuring {
		m.Stage.Refuse("this version of the add-on has no value for its budget, and minAvailable would fail all its later updates; declare maxUnavailable, or a newer version first")
	}
}

// writesDirectly reports whether the stage changes a setting in an object that EKS's values do not carry.
func (m *amender) writesDirectly(ref object.Ref) bool {
	return slices.ContainsFunc(m.Stage.Settings, func(s plan.Setting) bool {
		name := strings.TrimPrefix(s.Path, m.Addon.Field+".")
		return s.Changes && s.Route == plan.Direct && (ref.Kind != "ConfigMap" || !workload.Is(name))
	})
}

// declare returns the configuration values that carry the held settings, as far as the schema accepts them.
func (m *amender) declare(stored record, schema *eksapi.Schema) (declared []setting.Declared) {
	for _, hold := range m.Intent.Holds {
		want := setting.Declared{Name: m.valueOf(hold.Name), Value: hold.Applied}
		if want.Name == "" || !m.direct(hold.Name) || slices.ContainsFunc(declared, func(d setting.Declared) bool { return d.Name == want.Name }) {
			continue
		}
		// Each of these values replaces EKS's default entirely, so it needs the full final content rather than just
		// this setting.
		switch field := strings.TrimPrefix(want.Name, valuesPrefix); {
		case want.Name == m.fileName():
			want.Value = m.finalFile()
		case field == "tolerations" || field == "affinity":
			want.Value = object.Get(object.Find(m.final, m.root()), object.Path{"spec", "template", "spec", field})
		}
		next := stored
		if want.Value != nil && schema.Has(pathOf(want.Name)) && next.Write(want.Name, setting.State{Value: want.Value}) == nil && schema.Validate(next.values) == nil {
			stored, declared = next, append(declared, want)
		}
	}
	// If others have added to the file meanwhile, dropping the value would bring back the older text and lose their
	// edits. So the final text stays in EKS, without a hold.
	hold, held := setting.Find(m.Cluster.Holds[m.key()], m.fileName())
	dropped := held && !slices.ContainsFunc(declared, func(d setting.Declared) bool { return d.Name == m.fileName() })
	if final := m.finalFile(); dropped && final != nil && text(final) != hold.Original.Source.Text {
		declared = append(declared, setting.Declared{Name: m.fileName(), Value: final, Permanent: true})
	}
	return declared
}

// fileName is the value that holds a whole file of the add-on, or "".
func (m *amender) fileName() string {
	if file := m.Addon.Workload.EKS.File; file != nil {
		return valuesPrefix + file.Value
	}
	return ""
}

// finalFile returns that file as the stage leaves it, or nil.
func (m *amender) finalFile() []byte {
	file := m.Addon.Workload.EKS.File
	if file == nil {
		return nil
	}
	if configMap := object.Find(m.final, object.Ref{Kind: "ConfigMap", Namespace: m.Addon.Namespace, Name: file.ConfigMap}); configMap != nil {
		return object.Get(configMap, object.Path{"data", file.Key})
	}
	return nil
}

func (m *amender) direct(name string) bool {
	return slices.ContainsFunc(m.Stage.Settings, func(s plan.Setting) bool { return s.Path == m.Addon.Field+"."+name && s.Route == plan.Direct })
}

// reroute gives the hook route to the settings that go through EKS, and notes how long the others last.
func (m *amender) reroute(outcome setting.Outcome) {
	var direct []string
	for i := range m.Stage.Settings {
		s := &m.Stage.Settings[i]
		name := strings.TrimPrefix(s.Path, m.Addon.Field+".")
		value := m.valueOf(name)
		_, hooked := setting.Find(outcome.Holds, value)
		_, held := setting.Find(m.Intent.Holds, name)
		switch changed := slices.ContainsFunc(outcome.Changes, func(c setting.Change) bool { return c.Name == value }); {
		case s.Route != plan.Direct:
		case hooked || changed && !held:
			s.Route = plan.Hook
		case held && !m.unmanaged(name):
			direct = append(direct, strings.TrimPrefix(name, "config."))
		}
	}
	m.Stage.Lasts = (&plan.Lifetime{Survives: "updates of the managed add-on that keep its configurationValues"})
	if len(direct) > 0 {
		m.Stage.Lasts = &plan.Lifetime{Survives: "updates of the managed add-on with PRESERVE", EndedBy: "one with OVERWRITE, for what is written directly"}
		m.Stage.Note("the add-on's schema does not take %s, so that is written directly. Where EKS sets the same field or file, its next update fails under NONE, erases the change under OVERWRITE, and keeps it under PRESERVE", wording.Some(direct))
	}
	if _, held := setting.Find(outcome.Holds, m.fileName()); held {
		m.Stage.Note("configurationValues hold the whole %s, so it no longer follows the add-on's default", m.Addon.Workload.EKS.File.Key)
	}
}
