package distro

import (
	"regexp"
	"strings"

	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/manifest/render"
	"github.com/kubetend/kubetend/internal/plan"
)

var eksEndpoint = regexp.MustCompile(`\.(eks\.amazonaws\.com(\.cn)?|api\.aws|amazonwebservices\.com\.cn)(:443)?/?$`)

const eksName = "EKS"

func eks() profile {
	update := Lifetime{Survives: "control-plane upgrades", EndedBy: "an update of the managed add-on with OVERWRITE, or replacing the add-on's manifests"}
	return profile{
		name: eksName,
		marks: []mark{
			when("an EKS endpoint", func(s *snapshot.Snapshot) bool { return eksEndpoint.MatchString(s.Server) }),
			// EKS Anywhere has the same version suffix, but is kubeadm underneath.
			when("a Kubernetes version with -eks-", func(s *snapshot.Snapshot) bool {
				return strings.Contains(s.Version, "-eks-") && s.ConfigMap(kubeadmConfig) == nil
			}),
			nodeLabel("eks.amazonaws.com/nodegroup"),
			nodeLabel(object.ComputeType),
			workloadLabel("eks.amazonaws.com/component"),
		},
		proxy: update,
		dns:   update,
		proxySetting: func(s ProxySettings) plan.Hint {
			return plan.Hint{
				Where: "in the kube-proxy add-on's configurationValues; keep the rest by updating with --resolve-conflicts PRESERVE",
				Text:  rendered(render.EKSProxyValues, s.spec(), render.Options{}),
			}
		},
		dnsSetting: func(s DNSSettings) plan.Hint {
			return plan.Hint{Where: "in the coredns add-on's configurationValues", Text: render.EKSCorefileValues(s.Corefile)}
		},
		kubeletSetting: renderedKubelet(render.Eksctl, "in the nodes' user data, or with eksctl in each of nodeGroups; then replace the nodes"),
	}
}

// IsEKS reports whether the cluster is recognised as EKS.
func (d Distribution) IsEKS() bool { return d.Name == eksName }
