package kubeproxy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/step"
)

// signsOf has, for each mode, how the programs in kube-proxy's image show its rules.
var signsOf = map[string][]step.Sign{
	iptablesMode: {{What: "iptables chains of Services", Command: []string{"iptables-save", "-t", "nat"}, Pattern: `^:KUBE-(SVC|SEP)-`}},
	nftablesMode: {{What: "kube-proxy's nftables table", Command: []string{"nft", "list", "tables"}, Pattern: `^table ip6? kube-proxy$`}},
	ipvsMode: {
		// The cleanup removes these last, after the IPVS services, which no program in the image can list. It leaves
		// the sets of IPv6, to which no rule refers any more.
		{What: "the IP sets of IPVS", Command: []string{"ipset", "list", "-n"}, Pattern: `^KUBE-CLUSTER-IP$`},
		{What: "kube-ipvs0", Command: []string{"grep", ":", "/proc/net/dev"}, Pattern: `kube-ipvs0:`, Optional: true},
	},
}

// oldRules returns how the rules of some modes are found and removed on a node, by a pod that is made from template.
func oldRules(template *corev1.PodTemplateSpec, modes ...string) *step.OldRules {
	own, _ := templateOf(template)
	proxy := own.Container()
	container := corev1.Container{Image: proxy.Image, ImagePullPolicy: proxy.ImagePullPolicy, SecurityContext: proxy.SecurityContext}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Labels: object.TemporaryLabels(nil)},
		Spec: corev1.PodSpec{
			HostNetwork: true, RestartPolicy: corev1.RestartPolicyNever, ActiveDeadlineSeconds: new(int64(600)),
			AutomountServiceAccountToken: new(false), ImagePullSecrets: template.Spec.ImagePullSecrets, SecurityContext: template.Spec.SecurityContext,
			PriorityClassName: template.Spec.PriorityClassName, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		},
	}
	// The account and the ConfigMaps may be gone. The cleanup needs only the node's modules and its lock of iptables.
	for _, mount := range proxy.VolumeMounts {
		i := slices.IndexFunc(template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && v.HostPath != nil })
		if i >= 0 && (within(mount.MountPath, "/lib/modules") || within(mount.MountPath, "/run/xtables.lock")) {
			container.VolumeMounts, pod.Spec.Volumes = append(container.VolumeMounts, mount), append(pod.Spec.Volumes, template.Spec.Volumes[i])
		}
	}
	pod.Spec.Containers = []corev1.Container{container}
	rules := &step.OldRules{Pod: pod, Remove: []string{Name, "--cleanup"}, Prints: []string{Name, "--version"}}
	for _, mode := range modes {
		rules.Signs = append(rules.Signs, signsOf[mode]...)
	}
	return rules
}

// rulesOfOtherModes is oldRules for a change of mode, or its undo, that ends in mode.
func (c *change) rulesOfOtherModes(mode string) *step.OldRules {
	template := c.template
	if mode != c.after.mode() {
		template = c.layout.template
	}
	// An earlier change from iptables to ipvs, made by hand, has left its chains.
	others := appendNew([]string{iptablesMode}, slices.Concat(c.nodes.modes, []string{c.before.mode(), c.after.mode()})...)
	rules := oldRules(template.PodTemplateSpec, slices.DeleteFunc(others, func(other string) bool { return other == mode })...)
	rules.RemovedAtStart = mode == nftablesMode
	return rules
}

// allRules is oldRules for a kube-proxy that is gone. Its mode is not known, so a node may lack the programs or the
// kernel modules of the others.
func allRules(template *corev1.PodTemplateSpec) *step.OldRules {
	rules := oldRules(template, iptablesMode, nftablesMode, ipvsMode)
	for i := range rules.Signs[1:] {
		rules.Signs[i+1].Optional = true
	}
	return rules
}
