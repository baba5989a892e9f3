package eksapi

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/kubetend/kubetend/internal/kube"
)

// Addon is a managed add-on. It is plain data, so a journal can keep it for Create.
type Addon struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Values is configurationValues as it was given, in JSON or YAML.
	Values    string            `json:"values,omitempty"`
	RoleARN   string            `json:"roleARN,omitempty"`
	Namespace string            `json:"namespace,omitempty"`
	Tags      map[string]string `json:"tags,omitempty"`
	// PodIdentities are the ARNs of associations. They outlive Delete, and Create does not link them again.
	PodIdentities []string `json:"podIdentities,omitempty"`

	Status types.AddonStatus `json:"-"`
	Issues []string          `json:"-"`
}

// FieldManager is EKS's name in an object's managedFields.
const FieldManager = "eks"

// Resolve says what EKS does about a field of its own that someone else has changed.
type Resolve = types.ResolveConflicts

// The ways to resolve a conflict.
const (
	None      = types.ResolveConflictsNone
	Overwrite = types.ResolveConflictsOverwrite
	Preserve  = types.ResolveConflictsPreserve
)

// Addon describes a managed add-on, or returns nil for one that is self-managed or missing.
func (c *Client) Addon(ctx context.Context, name string) (*Addon, error) {
	out, err := c.api.DescribeAddon(ctx, &api.DescribeAddonInput{ClusterName: &c.Cluster.Name, AddonName: &name})
	switch {
	case hasCode(err, notFound):
		return nil, nil
	case err != nil:
		return nil, explain("DescribeAddon", err)
	case out.Addon == nil:
		return nil, fmt.Errorf("the answer to DescribeAddon holds nothing of %s; check AWS_ENDPOINT_URL", name)
	}
	a := out.Addon
	addon := &Addon{
		Name: name, Version: aws.ToString(a.AddonVersion), Values: aws.ToString(a.ConfigurationValues), RoleARN: aws.ToString(a.ServiceAccountRoleArn),
		Tags: a.Tags, PodIdentities: a.PodIdentityAssociations, Status: a.Status,
	}
	if a.NamespaceConfig != nil {
		addon.Namespace = aws.ToString(a.NamespaceConfig.Namespace)
	}
	for _, issue := range cmp.Or(a.Health, &types.AddonHealth{}).Issues {
		addon.Issues = append(addon.Issues, string(issue.Code)+": "+aws.ToString(issue.Message))
	}
	return addon, nil
}

// Busy reports whether an operation is in progress.
func (a *Addon) Busy() bool {
	return a != nil && (a.Status == types.AddonStatusCreating || a.Status == types.AddonStatusUpdating || a.Status == types.AddonStatusDeleting)
}

func (a *Addon) failed() bool { return strings.HasSuffix(string(a.Status), "_FAILED") }

func (a *Addon) failure() error {
	return fmt.Errorf("%w: add-on %s is %s (%s); see aws eks describe-addon", ErrFailed, a.Name, a.Status, cmp.Or(strings.Join(a.Issues, "; "), "no reason given"))
}

// poll calls check until it reports done or fails. It returns false once the client has waited for the add-on's present
// operation for as long as patience, counting its earlier calls too.
func (c *Client) poll(ctx context.Context, name string, patience time.Duration, check func() (done bool, err error)) (bool, error) {
	for {
		start := time.Now()
		if done, err := check(); done || err != nil || c.waited[name] >= patience {
			return done, err
		}
		if err := kube.Sleep(ctx, c.options.Poll); err != nil {
			return false, err
		}
		c.waited[name] += time.Since(start)
	}
}

// whenIdle waits until no operation on the add-on is in progress, and calls act with the add-on, or with nil if there
// is none. It tries again if another operation started first. It stops early, without act, for an operation in progress
// that underWay accepts.
func (c *Client) whenIdle(ctx context.Context, name string, underWay func(*Addon) bool, act func(*Addon) error) error {
	done, err := c.poll(ctx, name, c.options.Timeout, func() (bool, error) {
		addon, err := c.Addon(ctx, name)
		if err != nil || addon.Busy() {
			return err == nil && underWay(addon), err
		}
		if err := act(addon); !hasCode(err, inUse) {
			c.waited[name] = 0
			return true, err
		}
		return false, nil
	})
	if !done && err == nil {
		return fmt.Errorf("%w: %s was still busy after %s; run again when aws eks describe-addon shows it settled", ErrBusy, name, c.options.Timeout)
	}
	return err
}

// Wait says how long to wait for an operation.
type Wait struct {
	// Briefly shortens the wait to a fifteenth of the timeout.
	Briefly bool
	// Until, if set, ends the wait early and without an error.
	Until func() (bool, error)
}

// settled waits for the end of an operation, and returns the add-on. That is still busy if wait.Until ended the wait.
// ended, if set, is asked first, and reports whether the operation has ended.
func (c *Client) settled(ctx context.Context, name string, wait Wait, ended func() (bool, error)) (addon *Addon, err error) {
	patience := c.options.Timeout
	if wait.Briefly {
		patience /= 15
	}
	done, err := c.poll(ctx, name, patience, func() (over bool, err error) {
		if over = ended == nil; !over {
			if over, err = ended(); err != nil {
				return false, err
			}
		}
		if addon, err = c.Addon(ctx, name); err != nil || over && !addon.Busy() {
			return true, err
		}
		// DescribeAddon may lag behind the request that began the operation.
		if addon != nil && !addon.Busy() {
			addon.Status = types.AddonStatusUpdating
		}
		if wait.Until == nil {
			return false, nil
		}
		return wait.Until()
	})
	if !done && err == nil {
		return nil, fmt.Errorf("%w: the operation on %s is still in progress after %s", ErrTimeout, name, patience)
	}
	return addon, err
}

// optional leaves an empty string out of a request.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
