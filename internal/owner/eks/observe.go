package eks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
	"github.com/kubetend/kubetend/internal/plan"
)

// Observe implements observe.Owner. Where EKS does not answer, the snapshot notes a gap.
func (a Access) Observe(ctx context.Context, config *rest.Config, c addon.Cluster, wanted addon.List, spec v1alpha1.Spec) error {
	if !onEKS(c) {
		return nil
	}
	c.AWS.Unknown = a.observe(ctx, config, c, wanted, spec)
	if c.AWS.Unknown != nil {
		c.AWS.Addons = nil
		c.Gaps = append(c.Gaps, fmt.Sprintf("it is not known which add-ons EKS manages: %v", c.AWS.Unknown))
	}
	return ctx.Err()
}

func (a Access) observe(ctx context.Context, config *rest.Config, c addon.Cluster, wanted addon.List, spec v1alpha1.Spec) error {
	client, err := a.Connect(ctx, config)
	if err != nil {
		return err
	}
	c.AWS.AuthenticationMode, c.AWS.Addons = client.Cluster.AuthenticationMode, map[string]snapshot.EKSAddon{}
	c.AWS.AutoMode = client.Cluster.AutoMode
	if c.AWS.AuthenticationMode == "API_AND_CONFIG_MAP" && slices.ContainsFunc(wanted, func(a addon.Addon) bool { return a.MapsIdentities }) {
		if c.AWS.AccessEntries, err = client.AccessEntries(ctx); errors.Is(err, eksapi.ErrDenied) {
			c.AWS.AccessEntriesUnknown = err
		} else if err != nil {
			return err
		}
	}
	for _, each := range wanted.Workloads() {
		if c.AWS.Addons[each.Name], err = describe(ctx, client, each.Name, each.Lifecycle(spec)); err != nil {
			return err
		}
	}
	return nil
}

func describe(ctx context.Context, client *eksapi.Client, name string, want v1alpha1.Lifecycle) (snapshot.EKSAddon, error) {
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
		for _, version := range offered {
			known.Offered = append(known.Offered, version.Name)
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
