// Package vpccni plans and proves changes to the Amazon VPC CNI: the variables
// of its DaemonSet, and the ENIConfigs of custom networking.
package vpccni

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/snapshot"
)

// Name is the add-on's name in commands and in the EKS API.
const Name = "vpc-cni"

const field = "vpcCNI"

// Addon is the VPC CNI.
type Addon struct{}

// Name implements addon.Addon.
func (Addon) Name() string { return Name }

// Field implements addon.Addon.
func (Addon) Field() string { return field }

// Named implements addon.Addon.
func (Addon) Named(spec v1alpha1.Spec) bool { return spec.VPCCNI != nil }

// Carry implements addon.Addon.
func (Addon) Carry(from v1alpha1.Spec, to *v1alpha1.Spec) { to.VPCCNI = from.VPCCNI }

// Locate finds the DaemonSet that runs ipamd, and its template, or returns nil.
// Of several it takes the one that runs on most nodes.
func Locate(s *snapshot.Snapshot) (*appsv1.DaemonSet, workload.Template) {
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
