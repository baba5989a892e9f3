package addon

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/manifest/chart"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Workload describes an add-on that runs as pods. Such a one can be removed, installed, exported and handed to Helm.
// Its section of the declaration embeds v1alpha1.Lifecycle.
type Workload struct {
	Find func(Cluster) Installation
	// Proof returns the proof for pods that run the objects now in the cluster. Prove checks one pod against a proof.
	Proof func(Cluster) (step.Proof, error)
	Prove func(context.Context, *kube.Client, *corev1.Pod, step.Proof) (probe.Evidence, error)

	// The rest is optional.

	// BeforeReplacing adds to stage the steps and risks that must come before the pods of live are replaced by those
	// of next.
	BeforeReplacing func(live, next Cluster, intent Intent, stage *plan.Stage) error
	// Pools returns one view of the cluster for each workload, if several workloads divide the nodes between them.
	Pools func(Cluster) []Cluster
	// Scrape says where its metrics will be once spec is applied, if it has pods.
	Scrape func(cluster Cluster, spec v1alpha1.Spec) (ScrapeTarget, bool)
	// NodeMetrics is set for the add-on that serves metrics on every node, with or without pods.
	NodeMetrics func(Cluster) NodeMetrics

	Traffic  Traffic
	Removal  Removal
	Baseline Baseline
	Chart    Chart
	// KubeadmKey is the key of kubeadm's ClusterConfiguration that has the add-on's disabled flag.
	KubeadmKey string
	// KubeadmChecks names the preflight checks of kubeadm upgrade that fail without the add-on, even if it is disabled.
	KubeadmChecks string
	EKS           OnEKS
}

// Installation is where an add-on is.
type Installation struct {
	// Roots are the add-on's workload, followed by its objects that nothing references. Roots is empty if the add-on
	// does not exist as API objects.
	Roots     []object.Ref
	Container string
	Version   string
	// NeedsService is set to the pods' labels if the add-on needs a Service and none selects its pods.
	NeedsService map[string]string
	// Elsewhere says where the add-on runs, if that is somewhere that cannot be changed through the API.
	Elsewhere string
}

// Traffic says what an add-on does for clients, and gives the traffic checks what they need of it.
type Traffic struct {
	Kind traffic.Kind

	// Mode, Proxies and AwaitRules belong to the kind Rules. Mode returns "" if the proxy's mode is not known.
	// step.Processes describes AwaitRules.
	Mode       func(Cluster) string
	Proxies    func(Cluster) Proxies
	AwaitRules func(ctx context.Context, client *kube.Client, lag time.Duration, everyNode bool) (behind []string)
	// ObserveUse reads the extra ProxyUse, from which AssessMode judges a change to a mode.
	ObserveUse func(context.Context, *kube.Client, Cluster) error
	AssessMode func(cluster Cluster, mode string) ([]Risk, error)

	// The rest belongs to the kind Names, and Questions also to the kind Cache.

	// Probe returns what probe pods are made from. It has no image where the add-on is not there.
	Probe func(Cluster) traffic.Probe
	// Questions returns what to ask around a stage. holds are the settings in force after it.
	Questions func(cluster Cluster, stage plan.Stage, holds []setting.Hold, changes []setting.Change) traffic.Questions
	// Resolve works out how a name, or the reverse name of an address, is routed.
	Resolve func(cluster Cluster, name string) (Resolution, error)
	// Exclusive reports whether a probe with the add-on's labels could keep its pods off a node, before a stage or after it.
	Exclusive func(Cluster, plan.Stage) bool
}

// Removal says what removing an add-on means.
type Removal struct {
	// Outage says what stops working without it, and Remnants what it leaves on the nodes.
	Outage, Remnants string
	// CleanUp returns how the remnants of a workload are removed from a node, if they can be.
	CleanUp func(*corev1.PodTemplateSpec) *step.OldRules
	// Replacement names what would do the add-on's work once the objects in going are deleted, or returns "".
	Replacement func(cluster Cluster, going []*unstructured.Unstructured) string
	// Expected reports whether kubetend bare, run without add-on names, includes this add-on. If Expected is nil, it
	// always does.
	Expected func(Cluster) bool
}

// Chart describes the Helm chart whose values kubetend can make from the running add-on.
type Chart struct {
	// Name is the chart's own, and the default name of its release.
	Name string
	// Values fills in those that keep the add-on as it is.
	Values func(*chart.Values, Live) error
	// Immutable returns the chart values that render the current value of an immutable field, or "".
	Immutable func(current *unstructured.Unstructured, path object.Path) string
}

// Live is an installed add-on with its objects.
type Live struct {
	Cluster
	Installation
	Objects []*unstructured.Unstructured
}

// First returns the add-on's first object of a kind, or an empty one.
func (l Live) First(kind string) *unstructured.Unstructured {
	for _, obj := range l.Objects {
		if obj.GetKind() == kind {
			return obj
		}
	}
	return &unstructured.Unstructured{}
}

// OnEKS says how the settings of an add-on that EKS manages map to its configurationValues.
type OnEKS struct {
	// ValueOf returns the path of the value that would carry a setting outside the workload, or "".
	// Only EKS's schema says whether that value exists.
	ValueOf func(setting string) string
	// File is set where one value holds a whole file.
	File *EKSFile
	// Optional is set where EKS writes the objects of some settings only on request.
	Optional *EKSOptional
	// SharesResources is set where the value resources goes to several containers, and not only to the add-on's own.
	SharesResources bool
	// OneMinorAtATime is set where AWS allows an update to go no further than the next minor version.
	OneMinorAtATime bool
}

// EKSOptional names the settings, by their prefix, whose objects EKS writes only if the value at Switch is true.
type EKSOptional struct {
	Settings string
	Switch   object.Path
}

// EKSFile is a ConfigMap key that one of EKS's configurationValues replaces.
type EKSFile struct{ Value, ConfigMap, Key string }
