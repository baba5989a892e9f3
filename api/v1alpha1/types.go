// Package v1alpha1 holds the CoreAddons declaration: what an operator wants of
// the add-ons that a Kubernetes distribution installs.
//
// +groupName=kubetend.dev
package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The declaration's apiVersion and kind.
const (
	APIVersion = "kubetend.dev/v1alpha1"
	Kind       = "CoreAddons"
)

// Name is the name of the one CoreAddons that the controller reads.
const Name = "default"

// CoreAddons declares the settings of a cluster's core add-ons.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,path=coreaddons,singular=coreaddon
// +kubebuilder:metadata:annotations={"helm.sh/resource-policy=keep","kustomize.toolkit.fluxcd.io/prune=disabled","argocd.argoproj.io/sync-options=Prune=false,Delete=false"}
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'default'",message="a cluster has one CoreAddons; name it default"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Revision",type=integer,JSONPath=`.status.revision`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type CoreAddons struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec Spec `json:"spec"`
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status Status `json:"status,omitzero"`
}

// Spec names the add-ons to tend. One that is omitted is left exactly as it is.
// Within one that is named, a setting that is no longer declared returns to the
// value it had before kubetend.
type Spec struct {
	Control `json:",inline"`

	KubeProxy  *KubeProxy  `json:"kubeProxy,omitempty"`
	CoreDNS    *CoreDNS    `json:"coreDNS,omitempty"`
	VPCCNI     *VPCCNI     `json:"vpcCNI,omitempty"`
	AWSAuth    *AWSAuth    `json:"awsAuth,omitempty"`
	Kubelet    *Kubelet    `json:"kubelet,omitempty"`
	Monitoring *Monitoring `json:"monitoring,omitempty"`
	Rollout    *Rollout    `json:"rollout,omitempty"`
}

// Lifecycle says whether an add-on is installed, and at which version. Omitting
// either field later reverts nothing.
type Lifecycle struct {
	// State removes the add-on, or reinstalls a missing one. Left out, neither happens.
	State State `json:"state,omitempty"`
	// Version is a version such as v1.34.3, or "cluster" for the one that goes with the oldest API server.
	Version string `json:"version,omitempty"`
}

// FollowCluster is the Version that goes with the oldest API server.
const FollowCluster = "cluster"

// Kubelet declares kubelet settings. The API cannot change them, so they are only rendered and verified.
type Kubelet struct {
	// Config holds any fields of KubeletConfiguration.
	Config *runtime.RawExtension `json:"config,omitempty"`
}

// KubeProxy declares kube-proxy's settings.
type KubeProxy struct {
	Lifecycle `json:",inline"`

	// Config holds any fields of KubeProxyConfiguration. It stays raw because
	// empty, null, 0 and absent mean different things there.
	Config *runtime.RawExtension `json:"config,omitempty"`
	// Unset lists fields to delete, as dotted paths such as conntrack.max.
	Unset []string `json:"unset,omitempty"`
	// ConfigSource moves a DaemonSet that has only flags to a ConfigMap.
	// Omitting it later does not move it back.
	ConfigSource ConfigSource `json:"configSource,omitempty"`
	Workload     *Workload    `json:"workload,omitempty"`
}

// ConfigSource is where kube-proxy reads its configuration.
//
// +kubebuilder:validation:Enum=ConfigMap
type ConfigSource string

// ConfigSourceConfigMap is a file mounted from a ConfigMap.
const ConfigSourceConfigMap ConfigSource = "ConfigMap"

// Workload declares settings of an add-on's DaemonSet or Deployment.
type Workload struct {
	// Replicas applies to a Deployment only.
	// +kubebuilder:validation:Minimum=1
	Replicas *int32 `json:"replicas,omitempty"`
	// Image replaces the main container's image.
	Image string `json:"image,omitempty"`
	// Env merges name by name into the main container's variables. The VPC CNI has vpcCNI.env for that.
	Env map[string]string `json:"env,omitempty"`
	// NodeSelector merges key by key.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// PodLabels merge key by key.
	PodLabels map[string]string `json:"podLabels,omitempty"`
	// PodAnnotations merge key by key.
	PodAnnotations map[string]string `json:"podAnnotations,omitempty"`
	// Tolerations join those that are there.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// Resources merge quantity by quantity.
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
	// Affinity replaces each of its three parts that is given.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Affinity *corev1.Affinity `json:"affinity,omitempty"`
	// TopologySpreadConstraints replaces the whole list.
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`
	// PriorityClassName replaces the pods' own.
	PriorityClassName string `json:"priorityClassName,omitempty"`
	// SecurityContext merges field by field into the main container's.
	SecurityContext *corev1.SecurityContext `json:"securityContext,omitempty"`
	// DisruptionBudget applies to a Deployment only.
	DisruptionBudget *DisruptionBudget `json:"disruptionBudget,omitempty"`
}

// DisruptionBudget takes exactly one of its two limits.
//
// +kubebuilder:validation:XValidation:rule="has(self.minAvailable) != has(self.maxUnavailable)",message="give either minAvailable or maxUnavailable"
type DisruptionBudget struct {
	// MinAvailable is the pods, or their share, that an eviction must leave.
	MinAvailable *intstr.IntOrString `json:"minAvailable,omitempty"`
	// MaxUnavailable is the pods, or their share, that may be evicted together.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}

// Monitoring declares how Prometheus finds the add-ons.
type Monitoring struct {
	// Authenticated serves kube-proxy's metrics on each node's address, with TLS, to those who may get /metrics.
	Authenticated bool `json:"authenticated,omitempty"`
	// ProxyImage is the image of kube-rbac-proxy that does so. It defaults to quay.io/brancz/kube-rbac-proxy:v0.23.1.
	ProxyImage string `json:"proxyImage,omitempty"`
	// ProxyPort is where it listens. It defaults to kube-proxy's metrics port or, while that is open, to 18249.
	// +kubebuilder:validation:Minimum=1024
	// +kubebuilder:validation:Maximum=65535
	ProxyPort int32 `json:"proxyPort,omitempty"`
	// ProxyTLS gives it your certificate. By default each pod signs its own, which Prometheus cannot verify.
	ProxyTLS *ProxyTLS `json:"proxyTLS,omitempty"`
	// PrometheusOperator asks for a monitor per add-on that has none yet.
	PrometheusOperator bool `json:"prometheusOperator,omitempty"`
	// Labels go on the monitors, so that a Prometheus selects them.
	Labels map[string]string `json:"labels,omitempty"`
}

// ProxyTLS is one certificate for the metrics of all nodes.
type ProxyTLS struct {
	// SecretName names a Secret in kube-system with the keys tls.crt, tls.key and ca.crt.
	SecretName string `json:"secretName"`
	// ServerName is a DNS name in the certificate, which Prometheus verifies in place of the node's address.
	ServerName string `json:"serverName"`
}

// Rollout sets the pace of a change, and how it is checked.
type Rollout struct {
	// MaxUnavailable caps the pods replaced at once. It defaults to the workload's own.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// Timeout is how long one wave may take to prove itself. It defaults to 2m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+$`
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// Canary is a node selector. The first node to change, and to be checked, is one that it matches.
	Canary map[string]string `json:"canary,omitempty"`
	// Soak is how long the traffic checks repeat on the canary, or on CoreDNS's rehearsal pod. It defaults to 0.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+$`
	Soak *metav1.Duration `json:"soak,omitempty"`
	// Resolve lists your own names, in full, which must still resolve after a change.
	Resolve []string `json:"resolve,omitempty"`
	// ProbeImage is a CoreDNS image for the probe pods. It defaults to the one that the cluster runs.
	ProbeImage string `json:"probeImage,omitempty"`
}
