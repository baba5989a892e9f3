package plan

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

// ManagedAddon is an add-on as EKS manages it, with all that it takes to create it again.
type ManagedAddon struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Values is configurationValues as it was given, in JSON or YAML.
	Values    string            `json:"values,omitempty"`
	RoleARN   string            `json:"roleARN,omitempty"`
	Namespace string            `json:"namespace,omitempty"`
	Tags      map[string]string `json:"tags,omitempty"`
}

// Custody is EKS's management of an add-on, to be ended or begun.
type Custody struct {
	Addon ManagedAddon `json:"addon"`
	// Keep holds the files and the workload as they must stand once EKS has taken them over.
	// It is empty where EKS installs the add-on.
	Keep []*unstructured.Unstructured `json:"keep,omitempty"`
	// Spare names what was there before EKS installed the add-on, and so outlasts its undo.
	Spare []string `json:"spare,omitempty"`
}

// AddonUpdate changes a managed add-on's configuration values or its version.
type AddonUpdate struct {
	Addon string        `json:"addon"`
	Edits []object.Edit `json:"edits,omitempty"`
	// Fields are the writes that EKS may pre-empt with a rendering of its own.
	Fields []*Write `json:"fields,omitempty"`

	// The rest is set where the version changes. Image is where the workload shows it.
	FromVersion string      `json:"fromVersion,omitempty"`
	ToVersion   string      `json:"toVersion,omitempty"`
	Workload    object.Ref  `json:"workload,omitzero"`
	Image       object.Path `json:"image,omitempty"`
}

// Inverse returns the update that takes u back.
func (u *AddonUpdate) Inverse() *AddonUpdate {
	back := *u
	back.FromVersion, back.ToVersion, back.Fields = u.ToVersion, u.FromVersion, nil
	back.Edits = Step{Write: &Write{Edits: u.Edits}}.Inverse()[0].Write.Edits
	for _, write := range slices.Backward(u.Fields) {
		back.Fields = append(back.Fields, Step{Write: write}.Inverse()[0].Write)
	}
	return &back
}

// Arrival stands for the objects that EKS installs, which no plan can know beforehand.
type Arrival struct {
	Addon   string          `json:"addon"`
	Timeout metav1.Duration `json:"timeout"`
	// Spare is as in Custody.
	Spare []string `json:"spare,omitempty"`
}
