// Package journal stores, in the cluster, what kubetend is about to do and what
// it did, and admits one writer at a time.
package journal

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Format is the version of the stored form that this release writes.
const Format = 2

// Kind is what a revision was made for.
type Kind string

// The kinds.
const (
	Apply    Kind = "apply"
	Rollback Kind = "rollback"
	Bare     Kind = "bare"
	Adopt    Kind = "adopt"
	// Restart replaces an add-on's pods. It changes no setting, so a rollback passes over it.
	Restart Kind = "restart"
	// Repair restores the declaration in force. It is stored only while it is unfinished.
	Repair Kind = "repair"
)

// Status is how far a revision got.
type Status string

// The statuses.
const (
	Running Status = "running"
	Undoing Status = "undoing"
	Applied Status = "applied"
	Undone  Status = "undone"
	// PartlyUndone means that another writer got in the way of the undo.
	PartlyUndone Status = "partly-undone"
)

// State is everything that kubetend is responsible for at one point in time.
type State struct {
	// Head is the apply that a rollback would undo, or 0.
	Head        int           `json:"head"`
	Declaration v1alpha1.Spec `json:"declaration"`
	// Holds are by add-on. Every revision carries all of them, so pruning loses no original value.
	Holds map[string][]setting.Hold `json:"holds,omitempty"`
	// Removed has the add-ons that were removed and have not been reinstalled. Like Holds, every revision carries all
	// of them.
	Removed map[string]plan.Operation `json:"removed,omitempty"`
}

// Revision is one run of the executor.
type Revision struct {
	Number int    `json:"number"`
	Kind   Kind   `json:"kind"`
	Status Status `json:"status"`
	By     string `json:"by"`
	// Run is the same in the revisions that one command made on a fleet. Later runs sort after earlier ones.
	Run string `json:"run,omitempty"`

	Before State `json:"before"`
	After  State `json:"after"`
	// Changes are by add-on.
	Changes    map[string][]setting.Change `json:"changes,omitempty"`
	Operations map[string]plan.Operation   `json:"moves,omitempty"`
	// Reversed names the add-ons whose operations a rollback took back.
	Reversed []string `json:"reversed,omitempty"`

	Steps step.List `json:"steps,omitempty"`
	// Begun counts the steps that may have had an effect; the last may be incomplete.
	Begun int `json:"begun"`
	// UndoBegun counts, in the same way as Begun, the steps of the undo that may have had an effect.
	UndoBegun     int  `json:"undoBegun,omitempty"`
	AllowUnproven bool `json:"allowUnproven,omitempty"`
	AllowOutage   bool `json:"allowOutage,omitempty"`
	// BriefOutage is set if --allow-outage accepts only the restart of the DNS cache.
	BriefOutage bool `json:"briefOutage,omitempty"`
	// Traffic holds each add-on's checks, with what clients got before the change.
	Traffic []*traffic.Plan `json:"traffic,omitempty"`

	// Findings are failures that the traffic checks found, but that the change did not cause or that the operator
	// accepted.
	Findings  []string `json:"findings,omitempty"`
	Unproven  []string `json:"unproven,omitempty"`
	Failure   string   `json:"failure,omitempty"`
	Leftovers []string `json:"leftovers,omitempty"`
	// WayBack tells people what to do if a revision fails that no undo can take back.
	WayBack string `json:"wayBack,omitempty"`
	// LackedProof is set if the revision failed only for lack of proof, so that AllowUnproven would have let it
	// continue.
	LackedProof bool `json:"lackedProof,omitempty"`
	// Unstarted is set if the revision failed before it wrote anything that affects live traffic.
	Unstarted bool `json:"-"`
	// ByOtherWriter is set if another writer caused the failure. OtherWriter names that writer, if the API shows who
	// it was.
	ByOtherWriter bool   `json:"overtaken,omitempty"`
	OtherWriter   string `json:"rival,omitempty"`
	// Conflicted is set when the undo met another writer's value, or a refusal by EKS.
	Conflicted bool `json:"contested,omitempty"`

	// Started is by the API server's clock.
	Started time.Time `json:"-"`

	resourceVersion string
}

// Finished reports whether nothing remains to be run.
func (r *Revision) Finished() bool { return r.Status != Running && r.Status != Undoing }

// EndPartlyUndone ends a revision that left the cluster somewhere between Before and After. The resulting state keeps
// the holds of both, so that no original value is lost.
func (r *Revision) EndPartlyUndone() {
	both := State{Head: r.After.Head, Declaration: r.Before.Declaration, Holds: map[string][]setting.Hold{}, Removed: map[string]plan.Operation{}}
	if r.Kind == Rollback {
		both.Head = r.Before.Head
	}
	for _, state := range []State{r.After, r.Before} {
		maps.Copy(both.Removed, state.Removed)
		for addon, holds := range state.Holds {
			known := setting.ByName(both.Holds[addon])
			for _, hold := range holds {
				if _, kept := known[hold.Name]; !kept {
					both.Holds[addon] = append(both.Holds[addon], hold)
				}
			}
		}
	}
	r.Status, r.After = PartlyUndone, both
}

// History is the stored revisions, oldest first.
type History []*Revision

// Unfinished returns the revision that a crash interrupted, or nil.
func (h History) Unfinished() *Revision {
	if len(h) > 0 && !h[len(h)-1].Finished() {
		return h[len(h)-1]
	}
	return nil
}

// InForce returns the latest revision that was applied or only partly undone, or nil.
func (h History) InForce() *Revision {
	for _, r := range slices.Backward(h) {
		if r.Status == Applied || r.Status == PartlyUndone {
			return r
		}
	}
	return nil
}

// State returns what kubetend is responsible for now.
func (h History) State() State {
	if r := h.InForce(); r != nil {
		return r.After
	}
	// If the revision in force was deleted, the latest revision's Before still records the state that it left.
	if len(h) > 0 {
		return h[len(h)-1].Before
	}
	return State{}
}

// Next returns the number of the next revision.
func (h History) Next() int {
	if len(h) == 0 {
		return 1
	}
	return h[len(h)-1].Number + 1
}

// Get returns a revision, or nil.
func (h History) Get(number int) *Revision {
	if i := slices.IndexFunc(h, func(r *Revision) bool { return r.Number == number }); i >= 0 {
		return h[i]
	}
	return nil
}

// Chain returns the kept applies that have not been rolled back, oldest first.
func (h History) Chain() History {
	var chain History
	for r := h.Get(h.State().Head); r != nil && !slices.Contains(chain, r); r = h.Get(r.Before.Head) {
		chain = append(chain, r)
	}
	slices.Reverse(chain)
	return chain
}

// Since returns the applies to undo, oldest first, to return to the state that a revision left.
func (h History) Since(number int) (History, error) {
	head := number
	if r := h.Get(number); r != nil && r.Kind == Rollback && r.Status == Applied {
		head = r.After.Head
	}
	chain := h.Chain()
	if head == h.State().Head {
		return nil, nil
	}
	if i := slices.IndexFunc(chain, func(r *Revision) bool { return r.Before.Head == head }); i >= 0 {
		return chain[i:], nil
	}
	switch {
	case number >= h.Next():
		return nil, fmt.Errorf("there is no revision %d; kubetend history lists them", number)
	case h.Get(number) == nil:
		return nil, fmt.Errorf("revision %d is no longer kept; to give every setting back, apply an empty add-on such as --set 'kubeProxy={}'", number)
	}
	return nil, fmt.Errorf("revision %d failed or was rolled back, so there is no way back to it; apply its declaration again (kubetend history -o yaml shows it)", number)
}

// OwnerKey returns the key, in Holds and Changes, of the add-on's settings that are stored with an owner such as EKS.
func OwnerKey(addon, owner string) string { return addon + "@" + owner }

// SplitKey returns the add-on of a key of Holds or Changes, and whether it is an OwnerKey.
func SplitKey(key string) (addon string, isOwners bool) {
	addon, _, isOwners = strings.Cut(key, "@")
	return addon, isOwners
}
