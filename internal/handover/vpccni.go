package handover

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon/vpccni"
	"github.com/kubetend/kubetend/internal/bundle"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/object"
)

// The aws-vpc-cni chart's values, by the node agent's flag and by the key of ConfigMap amazon-vpc-cni that each becomes.
var (
	agentFlags = map[string]string{
		"--enable-ipv6":                    "nodeAgent.enableIpv6",
		"--enable-network-policy":          "enableNetworkPolicy",
		"--enable-cloudwatch-logs":         "nodeAgent.enableCloudWatchLogs",
		"--enable-policy-event-logs":       "nodeAgent.enablePolicyEventLogs",
		"--log-file":                       "nodeAgent.networkPolicyAgentLogFileLocation",
		"--metrics-bind-addr":              "nodeAgent.metricsBindAddr",
		"--health-probe-bind-addr":         "nodeAgent.healthProbeBindAddr",
		"--conntrack-cache-cleanup-period": "nodeAgent.conntrackCacheCleanupPeriod",
		"--conntrack-cache-table-size":     "nodeAgent.conntrackCacheTableSize",
		"--log-level":                      "nodeAgent.logLevel",
	}
	configKeys = map[string]string{
		"enable-windows-ipam":              "enableWindowsIpam",
		"enable-network-policy-controller": "enableNetworkPolicy",
		"enable-windows-prefix-delegation": "enableWindowsPrefixDelegation",
		"warm-prefix-target":               "warmWindowsPrefixTarget",
		"warm-ip-target":                   "warmWindowsIPTarget",
		"minimum-ip-target":                "minimumWindowsIPTarget",
		"branch-eni-cooldown":              "branchENICooldown",
	}
)

// vpcCNI fills in the values of the official aws-vpc-cni chart.
func (v *values) vpcCNI(from live) {
	daemons, template := vpccni.Locate(from.Snapshot)
	container, pod := template.Container(), template.Spec
	set(v, "fullnameOverride", daemons.Name)
	set(v, "originalMatchLabels", daemons.Spec.Selector.MatchLabels["app.kubernetes.io/instance"] == "")
	set(v, "podLabels", without(template.Labels, "k8s-app", "app.kubernetes.io/name", "app.kubernetes.io/instance"))
	set(v, "podAnnotations", template.Annotations)
	set(v, "imagePullSecrets", pod.ImagePullSecrets)
	exactly(v, "updateStrategy", daemons.Spec.UpdateStrategy)
	v.scheduling(pod)
	set(v, "serviceAccount.name", pod.ServiceAccountName)
	set(v, "serviceAccount.annotations", object.Manifest(from.first("ServiceAccount")).GetAnnotations())

	set(v, "extraEnv", v.cniContainer("", container))
	for name, probe := range map[string]*corev1.Probe{"livenessProbe": container.LivenessProbe, "readinessProbe": container.ReadinessProbe} {
		if probe = probe.DeepCopy(); probe != nil {
			set(v, name+"TimeoutSeconds", probe.TimeoutSeconds)
			probe.TimeoutSeconds = 0
			exactly(v, name, probe)
		}
	}
	if len(pod.InitContainers) > 0 {
		v.cniContainer("init.", &pod.InitContainers[0])
	}
	agent := kube.Container(&pod, "aws-eks-nodeagent")
	if set(v, "nodeAgent.enabled", agent != nil); agent != nil {
		v.cniContainer("nodeAgent.", agent)
		for _, arg := range agent.Args {
			if flag, value, _ := strings.Cut(arg, "="); agentFlags[flag] != "" {
				set(v, agentFlags[flag], strings.TrimPrefix(value, ":"))
			}
		}
	}
	for key, value := range bundle.Field[map[string]string](from.first("ConfigMap"), "data") {
		if configKeys[key] != "" {
			set(v, configKeys[key], value)
		}
	}
}

// cniContainer sets one container's values, and returns the variables that its env mapping cannot hold.
func (v *values) cniContainer(prefix string, container *corev1.Container) (rest []corev1.EnvVar) {
	set(v, prefix+"image.override", container.Image)
	set(v, prefix+"image.pullPolicy", container.ImagePullPolicy)
	exactly(v, prefix+"resources", container.Resources)
	exactly(v, prefix+"securityContext", container.SecurityContext)
	env := map[string]string{}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = variable.Value
		} else if !slices.Contains([]string{"MY_NODE_NAME", "MY_POD_NAME"}, variable.Name) {
			rest = append(rest, variable)
		}
	}
	exactly(v, prefix+"env", env)
	return rest
}
