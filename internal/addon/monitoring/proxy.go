package monitoring

import (
	"cmp"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/monitoring/names"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
)

const (
	// proxySetting is the name of the setting whose value is a proxy.
	proxySetting = "authenticated"
	defaultImage = "quay.io/brancz/kube-rbac-proxy:v0.23.1"
	// otherPort is used while kube-proxy itself listens on the node's address.
	otherPort = 18249

	container         = "kube-rbac-proxy"
	certificateVolume = "certificate"
	certificateFolder = "/etc/certificate"
	// nodeAddress is in brackets, which an IPv6 address needs and an IPv4 address tolerates in an address to listen on.
	nodeAddress = "[$(NODE_IP)]"
)

// proxy is how kube-rbac-proxy runs on each node.
type proxy struct {
	Image string `json:"image"`
	Port  int    `json:"port"`
	// Upstream is kube-proxy's address on the node.
	Upstream string `json:"upstream"`
	// Certificate names the Secret with the user's own, if any.
	Certificate string `json:"certificate,omitempty"`
}

// proxyOf reads a pod or its template.
func proxyOf(pod *corev1.PodSpec) (p proxy) {
	c := cmp.Or(object.Container(pod, container), &corev1.Container{})
	p.Image, p.Upstream = c.Image, strings.TrimPrefix(workload.Flag(c, "upstream"), "http://")
	_, _ = fmt.Sscanf(workload.Flag(c, "secure-listen-address"), nodeAddress+":%d", &p.Port) // any other address leaves 0
	for _, volume := range pod.Volumes {
		if volume.Name == certificateVolume && volume.Secret != nil {
			p.Certificate = volume.Secret.SecretName
		}
	}
	return p
}

func podLabels() map[string]string { return map[string]string{names.Label: names.Proxy} }

func podSelector() *metav1.LabelSelector { return &metav1.LabelSelector{MatchLabels: podLabels()} }

func ownMeta(name, namespace string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: namespace, Labels: object.OwnLabels()}
}

// newDaemonSet has what users may tune afterwards. shape adds the rest.
func newDaemonSet() *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: ownMeta(names.Proxy, namespace), Spec: appsv1.DaemonSetSpec{
		Selector: podSelector(),
		UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
			Type:          appsv1.RollingUpdateDaemonSetStrategyType,
			RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString("25%")), MaxSurge: new(intstr.FromInt(0))},
		},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: podLabels()}, Spec: corev1.PodSpec{
			Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			// It keeps no state, and its port must soon be free for a kube-proxy that needs it.
			TerminationGracePeriodSeconds: new(int64(5)),
			EnableServiceLinks:            new(false),
			Containers: []corev1.Container{{Name: container, Resources: corev1.ResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1m"), corev1.ResourceMemory: resource.MustParse("20Mi")},
				Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("128Mi")},
			}}},
		}},
	}}
}

// shape returns a copy of set with the fields that kubetend keeps as they must be. It spells out the API's defaults
// in them, so that a DaemonSet which is right already comes back equal.
func (p proxy) shape(set *appsv1.DaemonSet, at addon.NodeMetrics) *appsv1.DaemonSet {
	set = set.DeepCopy()
	pod := &set.Spec.Template.Spec
	if object.Container(pod, container) == nil {
		pod.Containers = newDaemonSet().Spec.Template.Spec.Containers
	}
	pod.HostNetwork, pod.NodeSelector, pod.Affinity = true, at.NodeSelector, at.Affinity
	pod.ServiceAccountName, pod.DeprecatedServiceAccount = names.Proxy, names.Proxy
	c := object.Container(pod, container)
	c.Image, c.Command = p.Image, nil
	c.Args = []string{fmt.Sprintf("--secure-listen-address=%s:%d", nodeAddress, p.Port), "--upstream=http://" + p.Upstream, "--allow-paths=/metrics"}
	c.Env = []corev1.EnvVar{{Name: "NODE_IP", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "status.podIP"}}}}
	c.Ports = []corev1.ContainerPort{{Name: names.Port, ContainerPort: int32(p.Port), HostPort: int32(p.Port), Protocol: corev1.ProtocolTCP}}
	c.SecurityContext = &corev1.SecurityContext{
		RunAsNonRoot: new(true), RunAsUser: new(int64(65532)), RunAsGroup: new(int64(65532)),
		AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	pod.Volumes, c.VolumeMounts = nil, nil
	if p.Certificate != "" {
		pod.Volumes = []corev1.Volume{{Name: certificateVolume, VolumeSource: corev1.VolumeSource{
			Secret: &corev1.SecretVolumeSource{SecretName: p.Certificate, DefaultMode: new(corev1.SecretVolumeSourceDefaultMode)},
		}}}
		c.VolumeMounts = []corev1.VolumeMount{{Name: certificateVolume, MountPath: certificateFolder, ReadOnly: true}}
		c.Args = append(c.Args, "--tls-cert-file="+certificateFolder+"/"+corev1.TLSCertKey, "--tls-private-key-file="+certificateFolder+"/"+corev1.TLSPrivateKeyKey)
	}
	return set
}

// rights returns the accounts, roles and bindings of the proxy and of the reader that proves it.
func rights() (objects []*unstructured.Unstructured) {
	grant := func(name string, rules ...rbacv1.PolicyRule) {
		objects = append(objects,
			object.Manifest(&corev1.ServiceAccount{ObjectMeta: ownMeta(name, namespace)}),
			object.Manifest(&rbacv1.ClusterRole{ObjectMeta: ownMeta(name, ""), Rules: rules}),
			object.Manifest(&rbacv1.ClusterRoleBinding{
				ObjectMeta: ownMeta(name, ""), RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name},
				Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}},
			}))
	}
	grant(names.Proxy,
		rbacv1.PolicyRule{APIGroups: []string{"authentication.k8s.io"}, Resources: []string{"tokenreviews"}, Verbs: []string{"create"}},
		rbacv1.PolicyRule{APIGroups: []string{"authorization.k8s.io"}, Resources: []string{"subjectaccessreviews"}, Verbs: []string{"create"}})
	grant(names.Reader, rbacv1.PolicyRule{NonResourceURLs: []string{"/metrics"}, Verbs: []string{"get"}})
	return objects
}
