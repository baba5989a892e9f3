// Package awsauth edits the aws-auth ConfigMap entry by entry, reading it as
// aws-iam-authenticator does, and refuses what would lock somebody out.
package awsauth

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/probe"
)

// Name is the add-on's name in commands, and the one name by which the authenticator finds the ConfigMap.
const Name = "aws-auth"

const (
	field    = "awsAuth"
	location = "ConfigMap " + Name
	eks      = "EKS"
)

// Addon is the aws-auth ConfigMap.
type Addon struct{}

// Name implements addon.Addon.
func (Addon) Name() string { return Name }

// Field implements addon.Addon.
func (Addon) Field() string { return field }

// Named implements addon.Addon.
func (Addon) Named(spec v1alpha1.Spec) bool { return spec.AWSAuth != nil }

// Carry implements addon.Addon.
func (Addon) Carry(from v1alpha1.Spec, to *v1alpha1.Spec) { to.AWSAuth = from.AWSAuth }

// Observe implements addon.Addon.
func (a Addon) Observe(ctx context.Context, client *kube.Client, c addon.Cluster, specs []v1alpha1.Spec) error {
	err := c.FetchConfigMaps(ctx, client, Name)
	tended := slices.ContainsFunc(specs, a.Named)
	if !tended && apierrors.IsForbidden(err) {
		if c.Distribution.Name == eks {
			c.Gaps = append(c.Gaps, unreadableGap)
		}
		return nil
	}
	if err != nil || !tended {
		return err
	}
	if err := c.FetchCaller(ctx, client); err != nil {
		return err
	}
	return c.FetchAdmins(ctx, client)
}

const unreadableGap = "you may not read " + location

// Prove implements addon.Addon. The authenticator runs in the control plane, so no plan asks for this.
func (Addon) Prove(context.Context, *kube.Client, *corev1.Pod, plan.Proof) (probe.Evidence, error) {
	return probe.Evidence{}, probe.Disprove("%s has no pods to prove", Name)
}
