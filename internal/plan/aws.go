package plan

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/setting"
)

// Merge changes single entries of the lists in aws-auth, each only if it still is as the plan
// saw it. Node groups add entries at any time, so a Write of the whole key would not do.
type Merge struct {
	Object  object.Ref  `json:"object"`
	Entries []EntryEdit `json:"entries"`
	// Admins are the subjects bound to cluster-admin. A merge does not take the last of them away.
	Admins []rbacv1.Subject `json:"admins,omitempty"`
	// Undoes marks the inverse of a merge, which restores what it can and is never refused.
	Undoes bool `json:"undoes,omitempty"`
}

// EntryEdit takes the entry that a setting names from one state to another.
type EntryEdit struct {
	Name string        `json:"name"`
	From setting.State `json:"from"`
	To   setting.State `json:"to"`
}

// Inverse returns the merge that takes m back.
func (m *Merge) Inverse() *Merge {
	back := &Merge{Object: m.Object, Undoes: true}
	for _, edit := range slices.Backward(m.Entries) {
		back.Entries = append(back.Entries, EntryEdit{Name: edit.Name, From: edit.To, To: edit.From})
	}
	return back
}
