// Package addon is how an add-on describes itself to the planner and the engine, and what those descriptions share.
// Each add-on has a folder below this one, and is listed in builtin.
package addon

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Addon describes one add-on. Only the functions that take a client touch the cluster.
type Addon struct {
	// Name is as in commands, and Field is its key below spec.
	Name, Field string
	// Namespace holds its objects.
	Namespace string

	// Observe adds to the snapshot the objects and running values that the other functions need. specs has the
	// current declaration first, then earlier ones. The running values are available once the snapshot's Wait
	// returns.
	Observe func(ctx context.Context, client *kube.Client, cluster Cluster, specs []v1alpha1.Spec) error
	// Open returns a fresh draft.
	Open func(Cluster) (Draft, error)

	// The rest is optional.

	// Inspect reports on the add-on. It returns false if the add-on does not apply to this cluster. targetMinor is a
	// Kubernetes minor version to check against, or 0.
	Inspect func(cluster Cluster, targetMinor int) (Report, bool)
	// Upgrade says what an upgrade of Kubernetes to a minor version does to the add-on.
	Upgrade func(cluster Cluster, minor int) Outlook
	// Check is set for an add-on that runs as pods and has no baseline. It finds the faults of a declaration that need
	// no cluster.
	Check func(v1alpha1.Spec) (warnings []string, err error)
	// Capture returns the declaration of what people have changed in the add-on.
	Capture func(Source) Captured
	// Objects returns the objects that settings are written into, other than the workload and the objects that it
	// references.
	Objects func(Cluster) []object.Object
	// Leftover finds what an interrupted change has left in the objects, or returns nil.
	Leftover func(*snapshot.Snapshot) *Finding
	// Workload is set for an add-on that runs as pods.
	Workload *Workload
	// Prove checks a pod against a proof, for an add-on that starts pods of kubetend's own and has no Workload.
	Prove func(context.Context, *kube.Client, *corev1.Pod, step.Proof) (probe.Evidence, error)
	// Follows reports whether the add-on must be planned with a declaration that omits it, because what is in force for
	// it depends on another section.
	Follows func(spec, inForce v1alpha1.Spec) bool
	// MapsIdentities is set for an add-on whose entries EKS's access entries override.
	MapsIdentities bool
	// Derived is set for an add-on that has no section of its own: its settings follow from the section that Field
	// names, which is an earlier add-on's. kubetend never installs or removes it.
	Derived bool
}

// Find returns where the add-on is installed. The result is empty for an add-on that does not run as pods.
func (a Addon) Find(cluster Cluster) Installation {
	if a.Workload == nil {
		return Installation{}
	}
	return a.Workload.Find(cluster.For(a))
}

// Missing reports whether an add-on that can be installed is not there.
func (a Addon) Missing(cluster Cluster) bool {
	found := a.Find(cluster)
	return a.Workload != nil && len(found.Roots) == 0 && found.Elsewhere == ""
}

// LeftOut reports whether a derived add-on has no part in a declaration, because it does not run or because the
// add-on that it follows is declared Absent.
func (a Addon) LeftOut(cluster Cluster, spec v1alpha1.Spec) bool {
	return a.Derived && (a.Missing(cluster) || a.sectionLifecycle(spec).State == v1alpha1.Absent)
}

// Report is Inspect, for an add-on that may have none.
func (a Addon) Report(cluster Cluster, targetMinor int) (Report, bool) {
	if a.Inspect == nil {
		return Report{}, false
	}
	return a.Inspect(cluster.For(a), targetMinor)
}

// Serves returns what the add-on does for clients' traffic, or "".
func (a Addon) Serves() traffic.Kind {
	if a.Workload == nil {
		return ""
	}
	return a.Workload.Traffic.Kind
}
