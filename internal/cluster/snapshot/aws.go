package snapshot

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// The API of the VPC CNI's custom networking.
const (
	ENIConfigAPIVersion = "crd.k8s.amazonaws.com/v1alpha1"
	ENIConfigKind       = "ENIConfig"
)

// AWS is what only the add-ons of EKS need.
type AWS struct {
	ENIConfigs []*unstructured.Unstructured
	// NoENIConfigAPI is set where the cluster does not serve ENIConfigs.
	NoENIConfigAPI bool
	// Caller is who the API server takes this user for; nil where it does not say.
	Caller *authenticationv1.UserInfo
	// Admins are the users and groups that are bound to cluster-admin.
	Admins []rbacv1.Subject
	// AuthenticationMode is the EKS cluster's, or "" where AWS was not asked.
	AuthenticationMode string
	// AccessEntries are the ARNs that have one, where aws-auth counts beside them. AccessEntriesUnknown says why they
	// could not be listed.
	AccessEntries        []string
	AccessEntriesUnknown error
	// AutoMode is set where AWS says that it may add nodes of EKS Auto Mode.
	AutoMode bool
	// Addons holds, by name, what EKS said of each add-on that it was asked about.
	Addons map[string]EKSAddon
	// Unknown says why EKS gave no answers. It is nil where it did, and off EKS.
	Unknown error
}

// EKSAddon is what EKS knows of an add-on.
type EKSAddon struct {
	// Managed is nil for one that is self-managed or missing.
	Managed *plan.ManagedAddon
	// Status is EKS's own word, such as ACTIVE. Busy is set while an operation is in progress.
	Status      string
	Busy        bool
	PodIdentity bool
	// Target is the version offered by EKS that matches the declaration. If there is none, it is "" and TargetFault
	// says why.
	Target      string
	TargetFault error
	// Offered lists the versions that suit the cluster, newest first, where a version is declared.
	Offered []string
	// Schemas are by version: the present one's and the target's.
	Schemas map[string]string
}

// Management says whether EKS manages an add-on, or "" where that is not known.
func (a AWS) Management(name string) string {
	switch addon, known := a.Addons[name]; {
	case !known:
		return ""
	case addon.Managed == nil:
		return "not managed by EKS"
	default:
		return "managed by EKS at " + addon.Managed.Version + " (" + addon.Status + ")"
	}
}

// FetchENIConfigs adds the ENIConfigs.
func (s *Snapshot) FetchENIConfigs(ctx context.Context, client *kube.Client) error {
	err := list(ctx, func(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
		return client.Objects.List(ctx, object.Ref{APIVersion: ENIConfigAPIVersion, Kind: ENIConfigKind}, options)
	}, &s.AWS.ENIConfigs)
	s.AWS.NoENIConfigAPI = apierrors.IsNotFound(err)
	if s.AWS.NoENIConfigAPI {
		return nil
	}
	return err
}

// FetchCaller adds who this user is. Kubernetes says so from 1.28.
func (s *Snapshot) FetchCaller(ctx context.Context, client *kube.Client) error {
	review, err := kube.Fetch(ctx, func(ctx context.Context) (*authenticationv1.SelfSubjectReview, error) {
		return client.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	})
	switch {
	case apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
		return nil
	case err != nil:
		return err
	}
	s.AWS.Caller = &review.Status.UserInfo
	return nil
}

// FetchAdmins adds the users and groups that are bound to cluster-admin. If the user may not list the bindings, it
// records a gap instead of failing.
func (s *Snapshot) FetchAdmins(ctx context.Context, client *kube.Client) error {
	var bindings []*rbacv1.ClusterRoleBinding
	err := list(ctx, client.RbacV1().ClusterRoleBindings().List, &bindings)
	if apierrors.IsForbidden(err) {
		s.Gaps = append(s.Gaps, "you may not read cluster role bindings, so only system:masters counts as admin")
		return nil
	}
	for _, binding := range bindings {
		for _, subject := range binding.Subjects {
			if binding.RoleRef.Name == "cluster-admin" && subject.Kind != rbacv1.ServiceAccountKind {
				s.AWS.Admins = append(s.AWS.Admins, subject)
			}
		}
	}
	return err
}

// AutoModeNodes names the nodes of EKS Auto Mode, or returns "" where there are none and none may come.
func (s *Snapshot) AutoModeNodes() string {
	var names []string
	for _, node := range s.Nodes {
		if object.InAutoMode(node) {
			names = append(names, node.Name)
		}
	}
	switch {
	case len(names) > 0:
		return wording.Some(names)
	case s.AWS.AutoMode:
		return "the nodes that EKS adds"
	}
	return ""
}
