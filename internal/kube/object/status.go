package object

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// NodeReady reports whether a node's kubelet says that it works.
func NodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// NodeAlive reports whether a node's kubelet reports at all. One that only lacks
// its CNI is not ready, yet runs pods on the host network.
func NodeAlive(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionUnknown
	})
}

// PodReady reports whether a pod passes its readiness checks.
func PodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// UnreadySince reports whether a pod is not ready, and has not been since a time.
func UnreadySince(pod *corev1.Pod, since time.Time) bool {
	return !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && (c.Status == corev1.ConditionTrue || c.LastTransitionTime.After(since))
	})
}

// ContainerStatus returns the status of a pod's container, which is empty until the kubelet reports it.
func ContainerStatus(pod *corev1.Pod, name string) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// NeverStarts reports whether a container's waiting reason is one that more waiting is unlikely to resolve.
func NeverStarts(reason string) bool {
	return slices.Contains([]string{"CrashLoopBackOff", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError", "RunContainerError"}, reason)
}

// KeepsApart reports whether such pods have required anti-affinity.
func KeepsApart(pod corev1.PodSpec) bool {
	return pod.Affinity != nil && pod.Affinity.PodAntiAffinity != nil && len(pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0
}

// Container returns the named container of spec, or nil.
func Container(spec *corev1.PodSpec, name string) *corev1.Container {
	for i := range spec.Containers {
		if spec.Containers[i].Name == name {
			return &spec.Containers[i]
		}
	}
	return nil
}

// NodeOf returns the node that a pod runs on or, for a DaemonSet's pod that is not scheduled yet, is meant for.
func NodeOf(pod *corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil ||
		affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return pod.Spec.NodeName
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

// PodEnded reports whether all of a pod's containers have ended for good.
func PodEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Selects reports whether a Service sends to such pods.
func Selects(service *corev1.Service, pod corev1.PodTemplateSpec) bool {
	return len(service.Spec.Selector) > 0 && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels))
}

// ComputeType is the label by which EKS marks the nodes that AWS runs itself.
const ComputeType = "eks.amazonaws.com/compute-type"

// OnFargate reports whether a node is one of Fargate's, which runs only the pod that it was created for.
func OnFargate(node *corev1.Node) bool { return node.Labels[ComputeType] == "fargate" }

// InAutoMode reports whether a node is one of EKS Auto Mode, which has its own proxy, DNS server and CNI.
func InAutoMode(node *corev1.Node) bool { return node.Labels[ComputeType] == "auto" }
