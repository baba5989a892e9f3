package eks

import (
	"slices"

	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/step"
)

// returnFields adds the steps that leave EKS as the manager of what it renders, after the stage or after its undo.
func (m *amender) returnFields() error {
	var after ReturnFields
	var afterUndo ReturnOnUndo
	effects := m.Stage.Effects()
	written := effects.NetEdits()
	for _, s := range m.Stage.HandOver {
		if update, ok := s.(*UpdateAddon); ok {
			for _, write := range update.Before {
				written = append(written, step.ObjectChange{Object: write.Object})
			}
		}
	}
	for _, change := range written {
		live := m.live(change.Object)
		if live == nil || !slices.ContainsFunc(live.GetManagedFields(), isEKS) || slices.ContainsFunc(after, func(m Managers) bool { return m.Object == change.Object }) {
			continue
		}
		managers, err := managersOf(live)
		if err != nil {
			return err
		}
		afterUndo = append(afterUndo, managers)
		if m.writesDirectly(change.Object) {
			for _, edit := range change.Edits {
				managers.Direct = append(managers.Direct, edit.Path)
			}
		}
		after = append(after, managers)
	}
	if len(after) > 0 {
		m.Stage.Detach.Add(&afterUndo)
		m.Stage.Final.Add(&after)
	}
	return nil
}

// live returns one of the add-on's objects as it is now, or nil.
func (m *amender) live(ref object.Ref) object.Object {
	parts := workload.PartsOf(m.Cluster, m.Addon)
	objects := append(slices.Clone(parts.Others), parts.Workload)
	if m.Addon.Objects != nil {
		objects = append(objects, m.Addon.Objects(m.Cluster)...)
	}
	if i := slices.IndexFunc(objects, func(obj object.Object) bool { return object.RefOf(obj).SameObject(ref) }); i >= 0 {
		return objects[i]
	}
	return nil
}
