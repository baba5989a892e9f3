// Package vpccni plans and proves changes to the Amazon VPC CNI: the variables
// of its DaemonSet, and the ENIConfigs of custom networking.
package vpccni

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/vpccni/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Name is the add-on's name in commands and in the EKS API.
const Name = "vpc-cni"

const field = "vpcCNI"

// Addon describes the VPC CNI. It has no rehearsal, since ipamd takes over a node's interfaces: the canary is the first to run a change.
func Addon() addon.Addon {
	return addon.Addon{
		Name: Name, Field: field, Namespace: metav1.NamespaceSystem,
		Observe: observe, Open: openDraft, Inspect: inspectAddon, Objects: ownObjects, Capture: capture,
		Check: func(spec v1alpha1.Spec) ([]string, error) {
			warnings, errs := schema.Check(spec.VPCCNI)
			return warnings, errors.Join(errs...)
		},
		Workload: &addon.Workload{
			Find: find, Proof: currentProof, Prove: provePod,
			Traffic: addon.Traffic{Kind: traffic.Addresses},
			Removal: addon.Removal{
				Outage:      "new pods get no address",
				Remnants:    "its CNI configuration, routes and network interfaces stay on each node until that is replaced",
				Replacement: readyReplacement, Expected: expected,
			},
			Baseline: addon.Baseline{Missing: "whose images and versions are AWS's own; install it as an EKS add-on or from the aws-vpc-cni chart"},
			Chart:    addon.Chart{Name: "aws-vpc-cni", Values: fillChart, Immutable: immutableValues},
			EKS: addon.OnEKS{
				ValueOf: eksValueOf, Optional: &addon.EKSOptional{Settings: subnetPrefix, Switch: object.Path{"eniConfig", "create"}},
				SharesResources: true, OneMinorAtATime: true,
			},
		},
	}
}

func eksValueOf(setting string) string {
	if zone, isSubnet := strings.CutPrefix(setting, subnetPrefix); isSubnet {
		return "eniConfig.subnets." + zone
	}
	if isEnv(setting) {
		return setting
	}
	return ""
}

func ownObjects(c addon.Cluster) (objects []object.Object) {
	for _, config := range c.AWS.ENIConfigs {
		objects = append(objects, config)
	}
	return objects
}

// locate finds the DaemonSet that runs ipamd, and its template, or returns nil.
// Of several it takes the one that runs on most nodes.
func locate(s *snapshot.Snapshot) (*appsv1.DaemonSet, workload.Template) {
	sets := candidates(s)
	if len(sets) == 0 {
		return nil, workload.Template{}
	}
	set := slices.MaxFunc(sets, func(a, b *appsv1.DaemonSet) int {
		return cmp.Compare(a.Status.DesiredNumberScheduled, b.Status.DesiredNumberScheduled)
	})
	return set, workload.Template{PodTemplateSpec: &set.Spec.Template, ContainerName: ipamdIn(&set.Spec.Template.Spec).Name}
}

func candidates(s *snapshot.Snapshot) []*appsv1.DaemonSet {
	return slices.DeleteFunc(slices.Clone(s.DaemonSets), func(set *appsv1.DaemonSet) bool { return ipamdIn(&set.Spec.Template.Spec) == nil })
}

// ipamdIn knows the container by its image or, since a mirror may rename that,
// by installing a CNI configuration while it has the CNI's variables.
func ipamdIn(spec *corev1.PodSpec) *corev1.Container {
	return first(spec.Containers, func(c corev1.Container) bool {
		installs := slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return strings.Contains(m.MountPath, "/etc/cni/net.d") })
		configured := slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return strings.HasPrefix(v.Name, "AWS_VPC_K8S_") })
		return workload.ImageName(c.Image) == "amazon-k8s-cni" || installs && configured
	})
}

func initIn(spec *corev1.PodSpec) *corev1.Container {
	return first(spec.InitContainers, func(c corev1.Container) bool {
		return workload.ImageName(c.Image) == "amazon-k8s-cni-init" || c.Name == "aws-vpc-cni-init"
	})
}

func agentIn(spec *corev1.PodSpec) *corev1.Container {
	return first(spec.Containers, func(c corev1.Container) bool {
		return workload.ImageName(c.Image) == "aws-network-policy-agent" || c.Name == "aws-eks-nodeagent"
	})
}

func first(containers []corev1.Container, is func(corev1.Container) bool) *corev1.Container {
	if i := slices.IndexFunc(containers, is); i >= 0 {
		return &containers[i]
	}
	return nil
}
