package handover

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/kubetend/kubetend/internal/addon/coredns"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/bundle"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/snapshot"
)

// chartCorefile is where the official chart mounts its Corefile.
const chartCorefile = "/etc/coredns/Corefile"

// coreDNS fills in the values of the official coredns chart.
func (v *values) coreDNS(from live) error {
	deployment := snapshot.Named(from.Deployments, from.Roots[0].Name)
	template := workload.Template{PodTemplateSpec: &deployment.Spec.Template, ContainerName: from.Container}
	if err := v.coreDNSFiles(from, template); err != nil {
		return err
	}
	v.coreDNSPods(deployment, template)
	for _, obj := range from.objects {
		service := bundle.Field[corev1.ServiceSpec](obj, "spec")
		if obj.GetKind() != "Service" || !slices.ContainsFunc(service.Ports, func(port corev1.ServicePort) bool { return port.Port == 53 }) {
			continue
		}
		set(v, "service.name", obj.GetName())
		set(v, "service.clusterIP", service.ClusterIP)
		exactly(v, "service.selector", service.Selector)
		set(v, "service.ipFamilyPolicy", service.IPFamilyPolicy)
		// The chart's main Service has no metrics port. It makes a second Service for that, which brings these annotations.
		set(v, "service.annotations", without(object.Manifest(obj).GetAnnotations(), "prometheus.io/port", "prometheus.io/scrape"))
		set(v, "prometheus.service.enabled", len(service.Ports) > 2)
		set(v, "prometheus.service.selector", service.Selector)
	}
	set(v, "serviceAccount.name", template.Spec.ServiceAccountName)
	set(v, "serviceAccount.create", object.Find(from.objects, object.Ref{Kind: "ServiceAccount", Namespace: snapshot.Namespace, Name: template.Spec.ServiceAccountName}) != nil)
	if roles := from.RolesOf(template.Spec.ServiceAccountName); len(roles) > 0 {
		set(v, "clusterRole.nameOverride", roles[0])
	}
	if budget := from.first("PodDisruptionBudget"); budget.GetName() != "" {
		set(v, "podDisruptionBudget", bundle.Field[policyv1.PodDisruptionBudgetSpec](budget, "spec"))
	}
	return nil
}

func (v *values) coreDNSFiles(from live, template workload.Template) error {
	source, inConfigMap := template.SourceOf(from.Snapshot, chartCorefile)
	files := template.Files(from.ConfigMaps)
	if !inConfigMap || files[chartCorefile] == "" {
		return fmt.Errorf("the chart reads %s, and this CoreDNS has no such file in a ConfigMap; give the servers with --values", chartCorefile)
	}
	corefile, err := coredns.ChartCorefileOf(files[chartCorefile])
	if err != nil {
		return fmt.Errorf("the Corefile: %w", err)
	}
	set(v, "fullnameOverride", source.ConfigMap)
	set(v, "servers", corefile.Servers)
	if len(corefile.ExtraConfig) > 0 {
		set(v, "extraConfig", corefile.ExtraConfig)
	}
	type zoneFile struct {
		Filename string `json:"filename"`
		Contents string `json:"contents"`
	}
	var zoneFiles []zoneFile
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if beside, _ := template.SourceOf(from.Snapshot, file); beside.ConfigMap == source.ConfigMap && file != chartCorefile {
			zoneFiles = append(zoneFiles, zoneFile{path.Base(file), files[file]})
		}
	}
	set(v, "zoneFiles", zoneFiles)

	others := template.Copy()
	for _, mount := range template.Container().VolumeMounts {
		if path.Clean(mount.MountPath) == path.Dir(chartCorefile) {
			others.Unmount(mount.Name)
		}
	}
	if len(others.Spec.Volumes) > 0 {
		set(v, "extraVolumes", others.Spec.Volumes)
		set(v, "extraVolumeMounts", others.Container().VolumeMounts)
	}
	return nil
}

func (v *values) coreDNSPods(deployment *appsv1.Deployment, template workload.Template) {
	container, pod := template.Container(), template.Spec
	set(v, "deployment.name", deployment.Name)
	exactly(v, "deployment.selector", deployment.Spec.Selector)
	set(v, "deployment.dnsPolicy", pod.DNSPolicy)
	set(v, "replicaCount", deployment.Spec.Replicas)
	set(v, "rollingUpdate", deployment.Spec.Strategy.RollingUpdate)
	set(v, "k8sAppLabelOverride", template.Labels["k8s-app"])
	set(v, "podLabels", without(template.Labels, "k8s-app", "app.kubernetes.io/name", "app.kubernetes.io/instance"))
	set(v, "podAnnotations", without(template.Annotations, workload.HashAnnotation))
	// The chart joins the two with a colon, which also puts a digest back together.
	if cut := strings.LastIndex(container.Image, ":"); cut > strings.LastIndex(container.Image, "/") {
		set(v, "image.repository", container.Image[:cut])
		set(v, "image.tag", container.Image[cut+1:])
	}
	set(v, "image.pullPolicy", container.ImagePullPolicy)
	set(v, "image.pullSecrets", pod.ImagePullSecrets)
	set(v, "env", container.Env)
	exactly(v, "resources", container.Resources)
	exactly(v, "securityContext", container.SecurityContext)
	set(v, "terminationGracePeriodSeconds", pod.TerminationGracePeriodSeconds)
	set(v, "topologySpreadConstraints", pod.TopologySpreadConstraints)
	v.scheduling(pod)
	for name, probe := range map[string]*corev1.Probe{"livenessProbe": container.LivenessProbe, "readinessProbe": container.ReadinessProbe} {
		if set(v, name+".enabled", probe != nil); probe != nil {
			set(v, name+".initialDelaySeconds", probe.InitialDelaySeconds)
			set(v, name+".periodSeconds", probe.PeriodSeconds)
			set(v, name+".timeoutSeconds", probe.TimeoutSeconds)
			set(v, name+".failureThreshold", probe.FailureThreshold)
		}
	}
}

// scheduling sets what both official charts name as the pod does.
func (v *values) scheduling(pod corev1.PodSpec) {
	set(v, "priorityClassName", pod.PriorityClassName)
	set(v, "tolerations", append([]corev1.Toleration{}, pod.Tolerations...))
	exactly(v, "nodeSelector", pod.NodeSelector)
	exactly(v, "affinity", pod.Affinity)
	exactly(v, "podSecurityContext", pod.SecurityContext)
}

// without returns nil where nothing is left.
func without(entries map[string]string, keys ...string) map[string]string {
	entries = maps.Clone(entries)
	maps.DeleteFunc(entries, func(key, _ string) bool { return slices.Contains(keys, key) })
	if len(entries) == 0 {
		return nil
	}
	return entries
}
