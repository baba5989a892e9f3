package object

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// EditedByOthers reports whether anyone has set a field of an object, apart from kubetend and from Kubernetes' and EKS's
// own controllers, which would set theirs again.
func EditedByOthers(obj metav1.Object) bool {
	return slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return !slices.Contains([]string{Manager, "kube-controller-manager", "eks"}, entry.Manager) && entry.Subresource == ""
	})
}

// IsOwn reports whether kubetend made an object.
func IsOwn(obj metav1.Object) bool { return obj.GetLabels()[ManagedBy] == Manager }

// OnlyOwn reports whether kubetend made an object and nobody else has edited it, so that deleting it loses nothing.
func OnlyOwn(obj metav1.Object) bool {
	return IsOwn(obj) && !EditedByOthers(obj)
}

// ChangedError says that another writer has changed a field since an object was recorded.
type ChangedError struct {
	Object Ref
	Field  Path
}

func (c *ChangedError) Error() string {
	return fmt.Sprintf("someone has since changed %s of %s", c.Field, c.Object)
}

// Overwrite is the one rule for writing a recorded object over a live one. recorded is what kubetend
// last knew of it, and want what it is to become. What others have added since, and their metadata
// and replicas, are kept in the result. Any other change of theirs is a *ChangedError.
//
// A nil want stands for deleting the object, which can keep nothing but replicas.
func Overwrite(recorded, want, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	result := want.DeepCopy()
	for _, edit := range Diff(recorded, live) {
		var lost bool
		switch {
		case want == nil:
			// The API server tracks no writers of an object that began without fields, such as a bare ServiceAccount.
			byOthers := EditedByOthers(live) || len(live.GetManagedFields()) == 0
			lost = replaces(edit) || byOthers && !isReplicas(edit.Path) && !isFilledIn(edit, live)
		case Equal(Get(want, edit.Path), edit.To):
		// If want changes the same field too, as with a list that is edited as a whole, the other writer's addition
		// cannot be carried over.
		case replaces(edit), edit.From != nil && !isIncidental(edit.Path) && !Equal(Get(want, edit.Path), edit.From):
			lost = true
		default:
			lost = Put(result, edit.Path, edit.To) != nil
		}
		if lost {
			return nil, &ChangedError{RefOf(live), edit.Path}
		}
	}
	return result, nil
}

// Departure returns the first field in which live has lost or changed want's content, or nil.
func Departure(want, live *unstructured.Unstructured) Path {
	for _, edit := range Diff(want, live) {
		if replaces(edit) {
			return edit.Path
		}
	}
	return nil
}

// replaces reports whether an edit takes away or changes content. A ConfigMap's new key counts, since pods may import it.
func replaces(edit Edit) bool {
	return !isIncidental(edit.Path) && (edit.Path[0] == "data" || !Contains(edit.To, edit.From))
}

func isIncidental(path Path) bool { return path[0] == "metadata" || isReplicas(path) }

func isReplicas(path Path) bool { return path.String() == "spec.replicas" }

// isFilledIn reports whether an edit is a value that the cluster fills in. Such values are missing from an object
// that was recorded before it was created.
func isFilledIn(edit Edit, live *unstructured.Unstructured) bool {
	switch field := edit.Path[len(edit.Path)-1]; live.GetKind() {
	case "ServiceAccount":
		return field == "secrets"
	case "Service":
		defaults := []string{"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy", "sessionAffinity", "type"}
		return edit.Path[0] == "spec" && (edit.From == nil && slices.Contains(defaults, field) || field == "ports")
	}
	return false
}
