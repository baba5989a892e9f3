package monitoring

import (
	"encoding/json"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/kube/object"
)

// monitorSpec is the part of a PodMonitor's or ServiceMonitor's spec that kubetend reads and writes.
type monitorSpec struct {
	Selector          *metav1.LabelSelector `json:"selector"`
	NamespaceSelector struct {
		Any        bool     `json:"any,omitempty"`
		MatchNames []string `json:"matchNames,omitempty"`
	} `json:"namespaceSelector"`
	PodMetricsEndpoints []endpoint        `json:"podMetricsEndpoints,omitempty"`
	Endpoints           []serviceEndpoint `json:"endpoints,omitempty"`
}

type endpoint struct {
	Path        string    `json:"path"`
	Relabelings []relabel `json:"relabelings"`
}

type relabel struct {
	Action       string   `json:"action"`
	SourceLabels []string `json:"sourceLabels,omitempty"`
	Regex        string   `json:"regex,omitempty"`
	Replacement  string   `json:"replacement,omitempty"`
	TargetLabel  string   `json:"targetLabel,omitempty"`
}

// specFor sets the port by relabelling, since kube-proxy's container declares none.
func specFor(job string, target addon.ScrapeTarget) monitorSpec {
	port, podIP := ":"+strconv.Itoa(target.Port), []string{"__meta_kubernetes_pod_ip"}
	spec := monitorSpec{Selector: target.Selector, PodMetricsEndpoints: []endpoint{{Path: "/metrics", Relabelings: []relabel{
		{Action: "keep", SourceLabels: []string{"__meta_kubernetes_pod_container_name"}, Regex: target.Container},
		{Action: "replace", SourceLabels: podIP, Regex: "([0-9.]+)", Replacement: "${1}" + port, TargetLabel: "__address__"},
		{Action: "replace", SourceLabels: podIP, Regex: "(.*:.*)", Replacement: "[${1}]" + port, TargetLabel: "__address__"},
		{Action: "replace", Replacement: job, TargetLabel: "job"},
	}}}}
	spec.NamespaceSelector.MatchNames = []string{namespace}
	return spec
}

func specOf(monitor *unstructured.Unstructured) (spec monitorSpec) {
	_ = json.Unmarshal(object.Get(monitor, object.Path{"spec"}), &spec) // what cannot be read selects nothing
	return spec
}

// scrapes reports whether a monitor selects the target's pods, either directly or through a Service.
func scrapes(monitor *unstructured.Unstructured, target addon.ScrapeTarget, services []*corev1.Service) bool {
	spec := specOf(monitor)
	namespaces := spec.NamespaceSelector.MatchNames
	if len(namespaces) == 0 {
		namespaces = []string{monitor.GetNamespace()}
	}
	selector, err := metav1.LabelSelectorAsSelector(spec.Selector)
	if err != nil || selector.Empty() || !spec.NamespaceSelector.Any && !slices.Contains(namespaces, namespace) {
		return false
	}
	pod := labels.Set(target.PodLabels)
	if monitor.GetKind() == "PodMonitor" {
		return selector.Matches(pod)
	}
	return slices.ContainsFunc(services, func(service *corev1.Service) bool {
		return selector.Matches(labels.Set(service.Labels)) && len(service.Spec.Selector) > 0 && labels.SelectorFromSet(service.Spec.Selector).Matches(pod)
	})
}
