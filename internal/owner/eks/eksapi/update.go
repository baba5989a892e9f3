package eksapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/kubetend/kubetend/internal/kube/object"
)

// Change is an update of a managed add-on, as plain data.
type Change struct {
	Addon string `json:"addon"`
	// Edits change single configuration values, each only if it still is as the caller saw it.
	Edits []object.Edit `json:"edits,omitempty"`
	// FromVersion and ToVersion are empty where the version stays.
	FromVersion string `json:"fromVersion,omitempty"`
	ToVersion   string `json:"toVersion,omitempty"`
	// ValuesDigest, if set, is the Digest that the values must have after the edits.
	ValuesDigest string `json:"valuesDigest,omitempty"`
	// Resolve defaults to Preserve.
	Resolve Resolve `json:"resolve,omitempty"`
	// Again is set where a command that crashed may have sent the change already.
	Again bool `json:"-"`
}

// ErrOtherValues means that a change of version has not been made, because another update came first.
var ErrOtherValues = errors.New("someone has changed the configurationValues since the plan")

// applied returns the add-on's version and values as they stand after the change.
func (ch Change) applied(addon *Addon) (version, values string, err error) {
	if addon == nil {
		return "", "", fmt.Errorf("%w: %s is no longer managed by EKS; plan again", ErrChanged, ch.Addon)
	}
	if ch.ToVersion != "" && addon.Version != ch.FromVersion && addon.Version != ch.ToVersion {
		return "", "", fmt.Errorf("%w: %s is now at %s; plan again", ErrChanged, ch.Addon, addon.Version)
	}
	values, err = Merge(addon.Values, ch.Edits)
	if err == nil && ch.ValuesDigest != "" && addon.Version != ch.ToVersion && Digest(values) != ch.ValuesDigest {
		err = fmt.Errorf("%s: %w; plan again", ch.Addon, ErrOtherValues)
	}
	return cmp.Or(ch.ToVersion, addon.Version), values, err
}

// keptBy reports whether the add-on has the change's version and values.
func (ch Change) keptBy(addon *Addon) bool {
	version, values, err := ch.applied(addon)
	return err == nil && version == addon.Version && values == addon.Values
}

// Begin sends a change once the add-on is idle, unless the add-on is already as wanted. wait is for an earlier update
// of this client's. The API has no optimistic concurrency, so a write by someone else between the read and the update
// goes unnoticed.
func (c *Client) Begin(ctx context.Context, change Change, wait Wait) error {
	// An update that this client has sent may not show yet, so the way back from it must wait for its end.
	if c.updates[change.Addon] != "" {
		if _, _, err := c.awaitUpdate(ctx, change.Addon, wait); errors.Is(err, ErrTimeout) {
			return fmt.Errorf("%w; run again when aws eks describe-addon shows it settled", err)
		}
		delete(c.updates, change.Addon)
	}
	// While someone else's update is in progress, values that match may be about to be replaced.
	underWay := func(addon *Addon) bool { return change.Again && change.keptBy(addon) }
	return c.whenIdle(ctx, change.Addon, underWay, func(addon *Addon) (err error) {
		c.updates[change.Addon], err = c.startUpdate(ctx, addon, change)
		return err
	})
}

// startUpdate returns the update's ID, or "" if none is needed.
func (c *Client) startUpdate(ctx context.Context, addon *Addon, change Change) (string, error) {
	version, values, err := change.applied(addon)
	// A failed add-on is updated even if its stored values already match, because they may never have reached the
	// cluster.
	if err != nil || change.keptBy(addon) && !addon.failed() {
		return "", err
	}
	if err := c.validate(ctx, addon.Name, version, values); err != nil {
		return "", err
	}
	// Pod identity associations are left out, which keeps them; an empty list would delete them.
	out, err := c.api.UpdateAddon(context.WithoutCancel(ctx), &api.UpdateAddonInput{
		ClusterName: &c.Cluster.Name, AddonName: &addon.Name, AddonVersion: &version, ConfigurationValues: optional(values),
		ServiceAccountRoleArn: optional(addon.RoleARN), ResolveConflicts: cmp.Or(change.Resolve, Preserve),
	})
	if err := c.wrote("UpdateAddon", err); err != nil {
		return "", err
	}
	if out.Update == nil || aws.ToString(out.Update.Id) == "" {
		return "", fmt.Errorf("%w: the answer to UpdateAddon names no update; see aws eks list-updates", ErrFailed)
	}
	return *out.Update.Id, nil
}

// Finish waits for the update that Begin has sent, and reads the result back. EKS also marks an update as failed when it
// has only waited too long for healthy pods, and then keeps the change. That is no error, and doubt says what EKS saw.
func (c *Client) Finish(ctx context.Context, change Change, wait Wait) (doubt string, err error) {
	addon, failure, err := c.awaitUpdate(ctx, change.Addon, wait)
	switch {
	case err != nil || addon.Busy():
		return "", err
	case failure != nil && (failure.Status != types.UpdateStatusFailed || !change.keptBy(addon) || !onlyPods(failure) || addon.failed() && len(failure.Errors) == 0):
		return "", fmt.Errorf("%w: update %s of %s: %s; mend that and run again", ErrFailed, aws.ToString(failure.Id), change.Addon, reasons(failure))
	case !change.keptBy(addon):
		return "", fmt.Errorf("%w: %s did not keep what its update wrote; see aws eks list-updates", ErrFailed, change.Addon)
	case failure != nil:
		return reasons(failure), nil
	case addon.failed():
		return "", addon.failure()
	}
	return "", nil
}

// awaitUpdate returns the add-on, and the update if that has ended without success.
func (c *Client) awaitUpdate(ctx context.Context, name string, wait Wait) (addon *Addon, failure *types.Update, err error) {
	addon, err = c.settled(ctx, name, wait, func() (bool, error) {
		id := c.updates[name]
		if id == "" {
			return true, nil
		}
		out, err := c.api.DescribeUpdate(ctx, &api.DescribeUpdateInput{Name: &c.Cluster.Name, AddonName: &name, UpdateId: &id})
		if err != nil {
			return false, fmt.Errorf("update %s of %s has begun, but cannot be followed: %w", id, name, explain("DescribeUpdate", err))
		}
		if out.Update == nil || out.Update.Status == types.UpdateStatusInProgress {
			return false, nil
		}
		if out.Update.Status != types.UpdateStatusSuccessful {
			failure = out.Update
		}
		return true, nil
	})
	if err == nil && !addon.Busy() {
		delete(c.updates, name)
	}
	return addon, failure, err
}

// onlyPods reports whether an update names no other fault than too few healthy pods.
func onlyPods(update *types.Update) bool {
	return !slices.ContainsFunc(update.Errors, func(detail types.ErrorDetail) bool {
		return detail.ErrorCode != types.ErrorCodeInsufficientNumberOfReplicas
	})
}

func reasons(update *types.Update) string {
	all := []string{"status " + string(update.Status)}
	for _, detail := range update.Errors {
		all = append(all, string(detail.ErrorCode)+": "+aws.ToString(detail.ErrorMessage))
	}
	return strings.Join(all, ", ")
}
