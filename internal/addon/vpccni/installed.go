package vpccni

import (
	"errors"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/snapshot"
)

// Lifecycle implements addon.Installed.
func (Addon) Lifecycle(spec *v1alpha1.Spec, create bool) *v1alpha1.Lifecycle {
	if spec.VPCCNI == nil && !create {
		return &v1alpha1.Lifecycle{}
	}
	if spec.VPCCNI == nil {
		spec.VPCCNI = &v1alpha1.VPCCNI{}
	}
	return &spec.VPCCNI.Lifecycle
}

// Find implements addon.Installed. No pod refers to the CNI's ConfigMap and CRDs, so they go by name.
func (Addon) Find(c addon.Cluster) addon.Installation {
	set, template := Locate(c.Snapshot)
	if set == nil {
		return addon.Installation{}
	}
	crd := func(name string) object.Ref {
		return object.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: name}
	}
	return addon.Installation{
		Roots: []object.Ref{
			object.RefOf(set),
			{APIVersion: "v1", Kind: "ConfigMap", Namespace: snapshot.Namespace, Name: "amazon-vpc-cni"},
			crd("eniconfigs.crd.k8s.amazonaws.com"), crd("policyendpoints.networking.k8s.aws"),
		},
		Container: template.ContainerName, Version: workload.Tag(template.Container().Image),
	}
}

// Proof implements addon.Installed.
func (Addon) Proof(c addon.Cluster) (plan.Proof, error) {
	set, template := Locate(c.Snapshot)
	if set == nil {
		return plan.Proof{}, errors.New("no DaemonSet runs the VPC CNI")
	}
	return proofOf(template, addon.Intent{}), nil
}

// Vet implements addon.Installed. ipamd cannot be rehearsed, since it takes over a node's interfaces: the canary is its first trial.
func (Addon) Vet(_, _ addon.Cluster, _ addon.Intent, _ *plan.Stage) error { return nil }
