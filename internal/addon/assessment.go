package addon

import (
	"cmp"
	"slices"

	"github.com/kubetend/kubetend/internal/setting"
)

// Safety is the verdict on a risk.
type Safety string

// The verdicts.
const (
	Safe Safety = "safe"
	// SafetyUnknown means that the cluster shows no evidence either way.
	SafetyUnknown Safety = "unknown"
	Unsafe        Safety = "unsafe"
)

func (s Safety) rank() int { return slices.Index([]Safety{Unsafe, SafetyUnknown, Safe}, s) }

// Risk is one thing that an upgrade or a change of mode may break. Its ID is stable.
type Risk struct {
	ID      string `json:"id"`
	Verdict Safety `json:"verdict"`
	// Subject is what is at risk, and Evidence what the cluster shows of it.
	Subject  string   `json:"subject"`
	Evidence string   `json:"evidence"`
	Nodes    []string `json:"nodes,omitempty"`
	Fix      string   `json:"fix,omitempty"`
}

// Assessment is the verdict on an upgrade or a change of mode.
type Assessment struct {
	Target string `json:"target"`
	// Verdict is that of the worst risk.
	Verdict Safety `json:"verdict"`
	Risks   []Risk `json:"risks"`
}

// Assess sums up risks, the worst first.
func Assess(target string, risks []Risk) *Assessment {
	a := &Assessment{Target: target, Verdict: Safe, Risks: append([]Risk{}, risks...)}
	slices.SortStableFunc(a.Risks, func(a, b Risk) int { return cmp.Compare(a.Verdict.rank(), b.Verdict.rank()) })
	if len(a.Risks) > 0 {
		a.Verdict = a.Risks[0].Verdict
	}
	return a
}

// Outlook is what an upgrade of Kubernetes means for one add-on.
type Outlook struct {
	Risks []Risk
	// ErasedBy returns what erases a direct edit of a setting, or "" if the edit lasts. It is nil where that is not
	// known.
	ErasedBy func(setting.Declared) string
	// ObjectsErasedBy is the same for any other edit of the add-on's objects.
	ObjectsErasedBy string
}
