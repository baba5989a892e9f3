package managed

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/eks"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/snapshot"
)

// Observe adds what EKS knows of the wanted add-ons to the snapshot. Where it does not answer, that is a gap.
func (a Access) Observe(ctx context.Context, config *rest.Config, c addon.Cluster, wanted []addon.Addon, spec v1alpha1.Spec) error {
	if !OnEKS(c) {
		return nil
	}
	if c.AWS.Unknown = a.observe(ctx, config, c, wanted, spec); c.AWS.Unknown != nil {
		c.AWS.Addons = nil
		c.Gaps = append(c.Gaps, fmt.Sprintf("it is not known which add-ons EKS manages: %v", c.AWS.Unknown))
	}
	return ctx.Err()
}

func (a Access) observe(ctx context.Context, config *rest.Config, c addon.Cluster, wanted []addon.Addon, spec v1alpha1.Spec) error {
	client, err := a.Connect(ctx, config)
	if err != nil {
		return err
	}
	c.AWS.AuthenticationMode, c.AWS.Addons = client.Cluster.AuthenticationMode, map[string]snapshot.EKSAddon{}
	for _, each := range wanted {
		if installed, ok := each.(addon.Installed); ok {
			if c.AWS.Addons[each.Name()], err = describe(ctx, client, each.Name(), *installed.Lifecycle(&spec, false)); err != nil {
				return err
			}
		}
	}
	return nil
}

func describe(ctx context.Context, client *eks.Client, name string, want v1alpha1.Lifecycle) (snapshot.EKSAddon, error) {
	known, present := snapshot.EKSAddon{Schemas: map[string]string{}}, ""
	found, err := client.Addon(ctx, name)
	if err != nil {
		return known, err
	}
	if found != nil {
		known.Managed = &plan.ManagedAddon{Name: name, Version: found.Version, Values: found.Values, RoleARN: found.RoleARN, Namespace: found.Namespace, Tags: found.Tags}
		known.Status, known.Busy, known.PodIdentity, present = string(found.Status), found.Busy(), len(found.PodIdentities) > 0, found.Version
	}
	if want.Version != "" || want.State == v1alpha1.Present && found == nil {
		offered, err := client.Versions(ctx, name)
		if err != nil {
			return known, err
		}
		known.Target, known.TargetFault = target(offered, want.Version, present)
	}
	for _, version := range slices.Compact([]string{present, known.Target}) {
		if found != nil && version != "" {
			if known.Schemas[version], err = client.SchemaText(ctx, name, version); err != nil {
				return known, err
			}
		}
	}
	return known, nil
}
