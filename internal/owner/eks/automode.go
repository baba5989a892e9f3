package eks

import (
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/traffic"
)

// adviseOnAutoMode says that settings do not reach the nodes of EKS Auto Mode, which use none of the add-ons. For DNS
// that leaves pods without what was declared, so it must be accepted.
func (m *amender) adviseOnAutoMode() {
	nodes, stage := m.Cluster.AutoModeNodes(), m.Stage
	if nodes == "" {
		return
	}
	if stage.Native != nil && len(m.Addon.Find(m.Cluster).Roots) == 0 {
		stage.Native = &plan.Hint{Why: "EKS Auto Mode runs its own on " + nodes, Where: "in their NodeClass, as far as that has such a setting"}
		return
	}
	held := setting.ByName(m.Intent.Holds)
	forClients := slices.ContainsFunc(stage.Settings, func(s plan.Setting) bool {
		name := strings.TrimPrefix(s.Path, m.Addon.Field+".")
		return s.Changes && held[name].Name != "" && !workload.Is(name)
	})
	switch {
	case !forClients:
	case m.Addon.Serves() == traffic.Names:
		stage.Need(risk.Unproven, "this does not reach the pods on "+nodes+": EKS Auto Mode runs its own CoreDNS there, whose Corefile their NodeClass names")
	default:
		stage.Warn("this does not reach %s, where EKS Auto Mode does the work of %s", nodes, m.Addon.Name)
	}
}
