package lifecycle

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/bundle"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/snapshot"
)

// EKSDefaults names the StorageClass and the pod security policy that EKS creates. They are removed only when named.
const EKSDefaults = "eks-defaults"

var (
	gp2        = object.Ref{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass", Name: "gp2"}
	privileged = object.Ref{APIVersion: "policy/v1beta1", Kind: "PodSecurityPolicy", Name: "eks.privileged"}
)

// ObserveClaims finds out whether anything uses the gp2 StorageClass.
func (p *Planner) ObserveClaims(ctx context.Context, client *kube.Client) error {
	claims, err := snapshot.ListAll(ctx, client, object.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim"})
	for _, claim := range claims {
		if bundle.Field[string](claim, "spec", "storageClassName") == gp2.Name {
			p.inUse[gp2] = "claim " + claim.GetNamespace() + "/" + claim.GetName() + " uses it"
		}
	}
	return err
}

// RemoveEKSDefaults plans their removal. The move is nil if nothing changes.
func (p *Planner) RemoveEKSDefaults() (plan.Stage, *plan.Move) {
	stage := plan.Stage{Addon: EKSDefaults, Settings: []plan.Setting{}}
	if p.Cluster.Object(privileged) != nil && !p.otherPolicyAdmits() {
		p.inUse[privileged] = "no other policy admits every ServiceAccount's pods, so none could start without it"
	}
	move := &plan.Move{Kind: plan.Removed, Before: p.collect(&stage, []object.Ref{gp2, privileged})}
	if p.delete(&stage, nil, move.Before); len(move.Before) == 0 {
		return stage, nil
	}
	return stage, move
}

func (p *Planner) otherPolicyAdmits() bool {
	return slices.ContainsFunc(p.Cluster.Inventory, func(binding *unstructured.Unstructured) bool {
		everyone := slices.ContainsFunc(bundle.Field[[]rbacv1.Subject](binding, "subjects"), func(s rbacv1.Subject) bool {
			return s.Kind == rbacv1.GroupKind && (s.Name == "system:authenticated" || s.Name == "system:serviceaccounts")
		})
		role := p.Cluster.Object(object.Ref{Kind: "ClusterRole", Name: bundle.Field[string](binding, "roleRef", "name")})
		if binding.GetKind() != "ClusterRoleBinding" || !everyone || role == nil {
			return false
		}
		return slices.ContainsFunc(bundle.Field[[]rbacv1.PolicyRule](role, "rules"), func(rule rbacv1.PolicyRule) bool {
			return slices.Contains(rule.Verbs, "use") && slices.ContainsFunc(rule.ResourceNames, func(name string) bool {
				return name != privileged.Name && p.Cluster.Object(object.Ref{Kind: privileged.Kind, Name: name}) != nil
			})
		})
	})
}
