package addon

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/distro"
	"github.com/kubetend/kubetend/internal/setting"
)

// Cluster is all that a plan is made from: a snapshot, what it was recognised as, and what the journal holds of it.
type Cluster struct {
	*snapshot.Snapshot
	Distribution distro.Distribution
	// Holds are those in force, by add-on.
	Holds map[string][]setting.Hold
	// OwnNode is where kubetend itself runs, if in the cluster.
	OwnNode string
	// NotInstalled is set if the add-on's objects have yet to be created. Settings are then written into them without
	// a rollout.
	NotInstalled bool
	// Stock is set where the objects are kubetend's baseline, standing in for a cluster that is not known. What a real
	// one may have beyond that is then taken to be there.
	Stock bool
	// Canary is the declared selector of the nodes that may go first.
	Canary map[string]string

	// NextMetricsAddress is kube-proxy's once the stages planned so far have run, or "" if it has no stage.
	NextMetricsAddress string

	// Fetched is the set of Extras that have been read. Proxies and Copies are filled in only as Extras.
	Fetched map[Extra]bool
	Proxies Proxies
	// Copies holds, by add-on, its objects as the controller last saw them.
	Copies map[string][]*unstructured.Unstructured
}

// For returns the cluster with the objects of an add-on's namespace.
func (c Cluster) For(a Addon) Cluster {
	c.Snapshot = c.In(a.Namespace)
	return c
}

// WithObjects returns the cluster as it would be with these objects in it. It keeps no readings.
func (c Cluster) WithObjects(objects []*unstructured.Unstructured) (next Cluster, err error) {
	c.Snapshot, err = c.With(objects)
	return c, err
}

// IsCanary reports whether a node may go first. Without a declared selector any may.
func (c Cluster) IsCanary(node *corev1.Node) bool {
	return labels.SelectorFromValidatedSet(c.Canary).Matches(labels.Set(node.Labels))
}

// Empty reports whether nothing runs yet, as on a cluster with no nodes.
func (c Cluster) Empty() bool { return c.NotInstalled || c.Live && len(c.Nodes) == 0 }

// NoNodes is the note of a plan for an Empty cluster.
const NoNodes = "the cluster has no nodes, so nothing runs yet"

// Unasked returns a pod's reading before its process is asked. It has a fault if the node is down or the pod is not ready.
func (c Cluster) Unasked(pod *corev1.Pod) snapshot.Reading {
	reading := snapshot.Reading{Node: object.NodeOf(pod), Pod: pod.Name}
	if node := c.Node(reading.Node); node == nil || !object.NodeAlive(node) {
		reading.Fault, reading.Unreachable = "the node is down", true
	} else if !object.PodReady(pod) {
		reading.Fault = "its pod is not ready"
	}
	return reading
}
