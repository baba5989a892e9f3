// Package snapshot holds the objects that a plan is made from, read from the API or from a dump.
package snapshot

import (
	"encoding/json"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubetend/kubetend/internal/kube/object"
)

// Snapshot is a cluster at one moment, with the objects of one namespace. Its lists are sorted by name.
type Snapshot struct {
	// Live is false for a dump, where the absence of an object proves nothing.
	Live bool
	// Server and Version are the API server's address and gitVersion, if live.
	Server, Version string
	// Namespace is the namespace of the listed objects. Use In to get the snapshot of another.
	Namespace string
	others    map[string]*Snapshot

	Nodes       []*corev1.Node
	DaemonSets  []*appsv1.DaemonSet
	Deployments []*appsv1.Deployment
	Pods        []*corev1.Pod
	Services    []*corev1.Service
	Budgets     []*policyv1.PodDisruptionBudget
	// ConfigMaps of a live cluster are only those that were asked for.
	ConfigMaps          []*corev1.ConfigMap
	ClusterRoles        []*rbacv1.ClusterRole
	ClusterRoleBindings []*rbacv1.ClusterRoleBinding
	// Monitors are Prometheus Operator's PodMonitors and ServiceMonitors, of any namespace.
	Monitors []*unstructured.Unstructured
	// OwnObjects are those of kubetend's own making that were asked for, and that no other list has.
	OwnObjects []*unstructured.Unstructured
	// NoMonitorAPI is set where the cluster does not serve PodMonitors.
	NoMonitorAPI bool
	AWS          AWS
	OpenShift    OpenShift
	// HasNetworkPolicy is set by FetchNetwork where the namespace has one, and AnyNetworkPolicy where any has.
	HasNetworkPolicy, AnyNetworkPolicy bool
	networkFetched                     bool

	// ReadyEndpoints is the number of ready endpoints, by Service name. It is nil unless the EndpointSlices were
	// listed.
	ReadyEndpoints map[string]int
	// NodePortServices are those of any namespace that have a node port, as namespace/name. It is nil unless they were listed.
	NodePortServices []string
	// Balancers are the LoadBalancers with externalTrafficPolicy Cluster, which may check the proxy's health port.
	Balancers []string
	// LocalBalancers are the LoadBalancers with externalTrafficPolicy Local, and HealthCheckPort is the port on which
	// the nodes answer for one of them. They are listed with NodePortServices.
	LocalBalancers  []string
	HealthCheckPort int
	// ProxyUse is empty unless the proxies were asked for it.
	ProxyUse ProxyUse

	// Inventory holds whole objects of every kind that an add-on is made of. Of a live cluster it is read only on demand.
	Inventory []*unstructured.Unstructured

	// Instances says, for each fetched CRD that is still in use, why it is. Claims are the PersistentVolumeClaims, if
	// they were listed.
	Instances map[object.Ref]string
	Claims    []*unstructured.Unstructured
	// Addresses is filled in by FetchAddresses.
	Addresses Addresses
	// Secrets are those of kubetend's own namespace in a dump, among which is its journal.
	Secrets []corev1.Secret

	// Readings holds, by add-on, what its processes said.
	Readings map[string][]Reading
	// Gaps says what could not be read.
	Gaps []string

	// Memory holds the readings of earlier observations. It is nil for a dump.
	Memory  *Memory
	readers *readers
}

// Reading is what one process said about itself.
type Reading struct {
	Node, Pod string
	// Values are in the add-on's own terms. They are nil if the process gave none.
	Values map[string]json.RawMessage
	// Digest is a hash of Values, so equal readings have equal digests. It is zero if it was not computed.
	Digest Digest
	// Fault says what is wrong with the process, or why it could not be asked.
	Fault string
	// Unreachable means that kubetend could not connect to the process, so nothing is known about it.
	Unreachable bool
	// Unhealthy means that the process works, and only its own health check fails.
	Unhealthy bool
	Diagnosis
}

// Diagnosis says what a process's fault means for clients.
type Diagnosis struct {
	// Down is set where the process is shown not to do its work.
	Down bool
	// Evidence is a line of its log, or why its container ended.
	Evidence string
}

// ConfigMap returns the named ConfigMap, or nil.
func (s *Snapshot) ConfigMap(name string) *corev1.ConfigMap { return Named(s.ConfigMaps, name) }

// Node returns the named node, or nil.
func (s *Snapshot) Node(name string) *corev1.Node { return Named(s.Nodes, name) }

// PodsOf returns the pods that a workload's selector matches, except kubetend's temporary pods and pods that are
// terminating or have ended.
func (s *Snapshot) PodsOf(selector *metav1.LabelSelector) []*corev1.Pod {
	matcher, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil
	}
	var pods []*corev1.Pod
	for _, pod := range s.Pods {
		ended := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
		if !ended && pod.Labels[object.Temporary] == "" && matcher.Matches(labels.Set(pod.Labels)) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// Named finds an object in one of a snapshot's lists, or returns nil.
func Named[T metav1.Object](list []T, name string) (found T) {
	if i, ok := slices.BinarySearchFunc(list, name, compareName); ok {
		return list[i]
	}
	return found
}

// insert puts obj in its place in a sorted list, and reports whether it replaced a namesake.
func insert[T metav1.Object](list *[]T, obj T) bool {
	i, found := slices.BinarySearchFunc(*list, obj.GetName(), compareName)
	if found {
		(*list)[i] = obj
	} else {
		*list = slices.Insert(*list, i, obj)
	}
	return found
}

func compareName[T metav1.Object](obj T, name string) int {
	return strings.Compare(obj.GetName(), name)
}

// Workload returns the DaemonSet or Deployment that ref names, with its selector and template, or nil.
func (s *Snapshot) Workload(ref object.Ref) (object.Object, *metav1.LabelSelector, *corev1.PodTemplateSpec) {
	if set := Named(s.DaemonSets, ref.Name); ref.Kind == "DaemonSet" && set != nil {
		return set, set.Spec.Selector, &set.Spec.Template
	}
	if deployment := Named(s.Deployments, ref.Name); ref.Kind == "Deployment" && deployment != nil {
		return deployment, deployment.Spec.Selector, &deployment.Spec.Template
	}
	return nil, nil, nil
}
