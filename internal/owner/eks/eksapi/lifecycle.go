package eksapi

import (
	"context"
	"fmt"
	"maps"
	"strings"

	api "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// Create makes an add-on managed, and installs its missing objects. It succeeds if the add-on already exists with
// this version and these values. It also accepts the status DEGRADED, which CoreDNS has until the cluster has nodes.
func (c *Client) Create(ctx context.Context, want Addon, resolve Resolve, wait Wait) error {
	creating := func(existing *Addon) bool { return existing.Status == types.AddonStatusCreating }
	err := c.whenIdle(ctx, want.Name, creating, func(existing *Addon) error {
		if existing != nil {
			return nil
		}
		if err := c.validate(ctx, want.Name, want.Version, want.Values); err != nil {
			return err
		}
		input := &api.CreateAddonInput{
			ClusterName: &c.Cluster.Name, AddonName: &want.Name, AddonVersion: &want.Version, ConfigurationValues: optional(want.Values),
			ServiceAccountRoleArn: optional(want.RoleARN), ResolveConflicts: resolve, Tags: maps.Clone(want.Tags),
		}
		// Only AWS may set its own tags, such as CloudFormation's.
		maps.DeleteFunc(input.Tags, func(key, _ string) bool { return strings.HasPrefix(key, "aws:") })
		if want.Namespace != "" && want.Namespace != "kube-system" {
			input.NamespaceConfig = &types.AddonNamespaceConfigRequest{Namespace: &want.Namespace}
		}
		_, err := c.api.CreateAddon(context.WithoutCancel(ctx), input)
		return c.wrote("CreateAddon", err)
	})
	if err != nil {
		return err
	}
	switch addon, err := c.settled(ctx, want.Name, wait, nil); {
	case err != nil:
		return err
	case addon == nil:
		return fmt.Errorf("%w: %s was deleted as soon as it was made; plan again", ErrChanged, want.Name)
	case addon.Version != want.Version || addon.RoleARN != want.RoleARN || Digest(addon.Values) != Digest(want.Values):
		return fmt.Errorf("%w: %s is managed already, with another version, role or configuration; plan again", ErrChanged, want.Name)
	case addon.failed():
		return addon.failure()
	}
	return nil
}

// Delete ends EKS's management of an add-on and leaves its objects running. It always sets preserve, because deleting
// the objects would take down DNS or the pod network.
func (c *Client) Delete(ctx context.Context, name string) error {
	deleting := func(addon *Addon) bool { return addon.Status == types.AddonStatusDeleting }
	err := c.whenIdle(ctx, name, deleting, func(addon *Addon) error {
		if addon == nil {
			return nil
		}
		_, err := c.api.DeleteAddon(context.WithoutCancel(ctx), &api.DeleteAddonInput{ClusterName: &c.Cluster.Name, AddonName: &name, Preserve: true})
		if hasCode(err, notFound) {
			return nil
		}
		return c.wrote("DeleteAddon", err)
	})
	if err != nil {
		return err
	}
	addon, err := c.settled(ctx, name, Wait{}, nil)
	if err == nil && addon != nil {
		return addon.failure()
	}
	return err
}
