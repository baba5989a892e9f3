package coredns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/owner/distro"
)

// shape is how the cluster's DNS runs.
type shape string

const (
	corefile shape = "deployment-corefile"
	// opaque is a CoreDNS whose Corefile the API cannot reach.
	opaque shape = "opaque"
	// operated is OpenShift's, which has a namespace of its own.
	operated shape = "operated"
	kubeDNS  shape = "kube-dns"
	absent   shape = "absent"
)

// layout is where CoreDNS and its configuration are.
type layout struct {
	shape shape
	// why explains a shape that kubetend cannot change.
	why string

	deployment *appsv1.Deployment
	template   workload.Template
	pods       []*corev1.Pod
	services   []*corev1.Service
	budget     *policyv1.PodDisruptionBudget
	// main is the Corefile's path in the container, and source where it comes from.
	main   string
	source workload.Source
	// autoscaler is the ConfigMap of the cluster's own DNS autoscaler, if one runs.
	autoscaler           string
	autoscalerDeployment *appsv1.Deployment
}

func locate(c addon.Cluster) *layout {
	if c.Distribution.Name == distro.OpenShift && !c.OpenShift.DNS.Absent {
		return &layout{shape: operated, why: "OpenShift's DNS operator runs CoreDNS, as DaemonSet openshift-dns/dns-default"}
	}
	s := &layout{shape: absent, why: "no CoreDNS is seen"}
	for _, deployment := range c.Deployments {
		template, runs := templateOf(&deployment.Spec.Template)
		// If several Deployments run CoreDNS, prefer the one with the label that the DNS Service selects.
		if runs && (s.deployment == nil || s.template.Labels["k8s-app"] != "kube-dns" && template.Labels["k8s-app"] == "kube-dns") {
			s.deployment, s.template = deployment, template
		}
	}
	legacy := slices.ContainsFunc(c.Deployments, func(d *appsv1.Deployment) bool { return d.Name == "kube-dns" })
	switch {
	case legacy && (s.deployment == nil || c.Distribution.Name == "GKE"):
		return &layout{shape: kubeDNS, why: "DNS is served by kube-dns, which takes its settings from ConfigMap kube-dns"}
	case s.deployment == nil:
		for _, set := range c.DaemonSets {
			if _, runs := templateOf(&set.Spec.Template); runs && set.Spec.Template.Labels["k8s-app"] == "kube-dns" {
				s.shape, s.why = opaque, "CoreDNS runs as DaemonSet "+set.Name+", which cannot be replaced without a gap in DNS"
			}
		}
		return s
	}
	s.pods = c.PodsOf(s.deployment.Spec.Selector)
	s.findDependents(c)
	s.main = s.template.Absolute(cmp.Or(workload.Flag(s.template.Container(), "conf"), "Corefile"))
	var inConfigMap bool
	s.source, inConfigMap = s.template.SourceOf(c.Snapshot, s.main)
	if inConfigMap {
		s.shape = corefile
	} else {
		s.shape, s.why = opaque, "CoreDNS reads "+s.main+", which does not come from a ConfigMap"
	}
	return s
}

func (s *layout) findDependents(c addon.Cluster) {
	podLabels := labels.Set(s.template.Labels)
	for _, service := range c.Services {
		if len(service.Spec.Selector) > 0 && labels.SelectorFromSet(service.Spec.Selector).Matches(podLabels) {
			s.services = append(s.services, service)
		}
	}
	for _, budget := range c.Budgets {
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && !selector.Empty() && selector.Matches(podLabels) {
			s.budget = budget
		}
	}
	for _, deployment := range c.Deployments {
		for _, container := range deployment.Spec.Template.Spec.Containers {
			scaledAway := deployment.Spec.Replicas != nil && *deployment.Spec.Replicas == 0
			if strings.EqualFold(workload.Flag(&container, "target"), "deployment/"+s.deployment.Name) && !scaledAway {
				s.autoscaler, s.autoscalerDeployment = workload.Flag(&container, "configmap"), deployment
			}
		}
	}
}

func templateOf(pod *corev1.PodTemplateSpec) (workload.Template, bool) {
	for _, container := range pod.Spec.Containers {
		image := workload.ImageName(container.Image)
		named := container.Name == Name || strings.Contains(image, Name) && !strings.Contains(image, "autoscaler")
		if named && workload.Flag(&container, "target") == "" {
			return workload.Template{PodTemplateSpec: pod, ContainerName: container.Name}, true
		}
	}
	return workload.Template{}, false
}

func (s *layout) location() string {
	if s.shape != corefile {
		return s.why
	}
	return "ConfigMap " + s.source.ConfigMap + ", key " + s.source.Key
}

func (s *layout) version() string {
	if s.deployment == nil {
		return ""
	}
	return workload.Tag(s.template.Container().Image)
}

// checkFile fails if the Corefile is not there to be read.
func (s *layout) checkFile(c addon.Cluster) error {
	configMap := c.ConfigMap(s.source.ConfigMap)
	switch {
	case configMap == nil && !c.Live:
		return fmt.Errorf("the dump lacks ConfigMap %s, which holds the Corefile; add the output of: kubectl -n %s get cm %s -o yaml", s.source.ConfigMap, s.deployment.Namespace, s.source.ConfigMap)
	case configMap == nil || configMap.Data[s.source.Key] == "":
		return fmt.Errorf("CoreDNS reads key %s of ConfigMap %s, which does not exist, so its pods cannot restart; restore that first", s.source.Key, s.source.ConfigMap)
	}
	return nil
}

// expand reads the Corefile and its imports as a pod of template would find them in configMaps.
func (s *layout) expand(template workload.Template, configMaps []*corev1.ConfigMap) (*config.Expanded, error) {
	expanded, err := config.Expand(config.Files{Main: s.main, Content: template.Files(configMaps), WorkDir: template.Absolute(".")})
	if err != nil {
		return nil, fmt.Errorf("the Corefile in ConfigMap %s cannot be read: %w", s.source.ConfigMap, err)
	}
	return expanded, nil
}
