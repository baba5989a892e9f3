package plan

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/object"
)

// Vanish waits until the pods of a deleted workload have ended.
type Vanish struct {
	Namespace  string                `json:"namespace"`
	Selector   *metav1.LabelSelector `json:"selector"`
	NamePrefix string                `json:"namePrefix"`
}

// Own gives all fields of some objects to one field manager, so that its next
// apply can change and remove them without conflicts.
type Own struct {
	Objects []object.Ref `json:"objects"`
	// To gets them, and From gets them back in an undo.
	To   Manager `json:"to"`
	From Manager `json:"from"`
	// KeepReplicas leaves spec.replicas to nobody, for a chart that does not set it.
	KeepReplicas bool `json:"keepReplicas,omitempty"`
}

// Manager is a field manager and its way of writing.
type Manager struct {
	Name      string                            `json:"name"`
	Operation metav1.ManagedFieldsOperationType `json:"operation"`
}

// Release is a Helm release.
type Release struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// Selector selects the Secrets in which Helm records the release.
func (r Release) Selector() string { return "owner=helm,name=" + r.Name }

// MoveKind is what happened to an add-on as a whole.
type MoveKind string

// The kinds.
const (
	Removed   MoveKind = "removed"
	Installed MoveKind = "installed"
	Adopted   MoveKind = "adopted"
)

// Move records a removal, installation or adoption, with all that it takes to reverse it.
type Move struct {
	Kind MoveKind `json:"kind"`
	// Before and After are the objects that it touched, as they were and as it left them.
	Before []*unstructured.Unstructured `json:"before,omitempty"`
	After  []*unstructured.Unstructured `json:"after,omitempty"`
	// Kubeadm is kubeadm's ClusterConfiguration before the move changed it.
	Kubeadm string `json:"kubeadm,omitempty"`
	// Own and Release are an adoption's.
	Own     *Own     `json:"own,omitempty"`
	Release *Release `json:"release,omitempty"`
	// EKS is the management that the move ended or, for an installation, began.
	EKS *Custody `json:"eks,omitempty"`
}
