package eksapi

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/eks"
)

// Options set a client's pace.
type Options struct {
	// Poll is the interval for polling an operation, and the longest backoff between retries. It defaults to 3s.
	Poll time.Duration
	// Timeout is how long the client waits for one operation of EKS, in all. It defaults to 15m.
	Timeout time.Duration
	// Login keeps credentials from one client to the next. It may be nil.
	Login *Login
}

// Cluster is what EKS says of a cluster.
type Cluster struct {
	Name, Endpoint string
	// Version is Kubernetes' minor version, such as 1.34.
	Version string
	// AuthenticationMode is CONFIG_MAP, API_AND_CONFIG_MAP or API.
	AuthenticationMode string
	AutoMode           bool
	// CA is the certificate authority of Endpoint, in PEM.
	CA []byte
}

// Client acts on one cluster. Only Connect creates one, after checking the endpoint, so that nothing is written to
// another cluster with the same name.
type Client struct {
	Cluster  Cluster
	options  Options
	settings aws.Config
	api      *api.Client
	sent     int
	// updates has, by add-on, the ID of the update that this client began and has not seen end.
	updates map[string]string
	// waited has, by add-on, how long the client has waited for the present operation.
	waited map[string]time.Duration
}

// Sent counts the requests so far that may have changed something.
func (c *Client) Sent() int { return c.sent }

// Write requests are not cancelled by Ctrl-C, because a cancelled request could still reach EKS after its own undo.

// wrote counts a write request as sent, unless AWS denied it, and explains its error.
func (c *Client) wrote(operation string, err error) error {
	if err = explain(operation, err); !errors.Is(err, ErrDenied) {
		c.sent++
	}
	return err
}

// Connect finds credentials, and confirms that target is the cluster whose API server is at server.
func Connect(ctx context.Context, target Target, server string, options Options) (*Client, error) {
	c, err := describe(ctx, target, options)
	if err != nil {
		return nil, err
	}
	if theirs, ours := address(c.Cluster.Endpoint), address(server); theirs == "" || theirs != ours {
		return nil, fmt.Errorf("%w: cluster %s in %s is at %q, and the kubeconfig points at %q; %s", ErrWrongCluster, target.Cluster, c.settings.Region, theirs, ours, checkTarget)
	}
	return c, nil
}

func describe(ctx context.Context, target Target, options Options) (_ *Client, err error) {
	options.Poll, options.Timeout = cmp.Or(options.Poll, 3*time.Second), cmp.Or(options.Timeout, 15*time.Minute)
	c := &Client{options: options, updates: map[string]string{}, waited: map[string]time.Duration{}}
	if c.settings, err = cmp.Or(options.Login, &Login{}).settingsFor(ctx, target, options.Poll); err != nil {
		return nil, err
	}
	c.api = api.NewFromConfig(c.settings)
	out, err := c.api.DescribeCluster(ctx, &api.DescribeClusterInput{Name: &target.Cluster})
	switch {
	case hasCode(err, notFound):
		return nil, fmt.Errorf("%w: this AWS account has no cluster %s in %s; %s", ErrWrongCluster, target.Cluster, c.settings.Region, checkTarget)
	case err != nil:
		return nil, explain("DescribeCluster", err)
	case out.Cluster == nil:
		return nil, errors.New("the answer to DescribeCluster holds no cluster; check AWS_ENDPOINT_URL")
	}
	c.Cluster = Cluster{Name: target.Cluster, Endpoint: aws.ToString(out.Cluster.Endpoint), Version: aws.ToString(out.Cluster.Version), AuthenticationMode: "CONFIG_MAP"}
	if access := out.Cluster.AccessConfig; access != nil && access.AuthenticationMode != "" {
		c.Cluster.AuthenticationMode = string(access.AuthenticationMode)
	}
	c.Cluster.AutoMode = out.Cluster.ComputeConfig != nil && aws.ToBool(out.Cluster.ComputeConfig.Enabled)
	if authority := out.Cluster.CertificateAuthority; authority != nil {
		if c.Cluster.CA, err = base64.StdEncoding.DecodeString(aws.ToString(authority.Data)); err != nil {
			return nil, fmt.Errorf("read the certificate authority in the answer to DescribeCluster: %w", err)
		}
	}
	return c, nil
}

// AccessEntries lists the ARNs that have an access entry.
func (c *Client) AccessEntries(ctx context.Context) (arns []string, _ error) {
	for pages := api.NewListAccessEntriesPaginator(c.api, &api.ListAccessEntriesInput{ClusterName: &c.Cluster.Name}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, explain("ListAccessEntries", err)
		}
		arns = append(arns, page.AccessEntries...)
	}
	return arns, nil
}

const checkTarget = "check --eks-cluster, --aws-region and --aws-profile"

// address is a server's host and port in one spelling, or "".
func address(server string) string {
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	parsed, err := url.Parse(server)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(parsed.Host), ":443")
}
