// Package eks is EKS as the owner of managed add-ons. An add-on plans its stage as on
// any cluster, and this package adds the steps that tell EKS. eksapi is the client.
package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
)

// Access says how to reach AWS. The zero value goes by the kubeconfig's credential plugin alone.
type Access struct {
	// Entry is the name of the kubeconfig's cluster entry.
	Entry    string
	Override eksapi.Target
	// Timeout is how long kubetend waits for one operation of EKS, or 0 for the default.
	Timeout time.Duration
	// Login, if set, keeps credentials from one connection to the next.
	Login *eksapi.Login
	// Off keeps kubetend from calling AWS at all.
	Off bool
}

var (
	errOff    = errors.New("--no-aws is set")
	errNotEKS = errors.New("the cluster is no longer recognised as EKS; see kubetend inspect")
)

// Connect returns a client for the cluster at config, once AWS has confirmed its endpoint.
func (a Access) Connect(ctx context.Context, config *rest.Config) (*eksapi.Client, error) {
	if a.Off {
		return nil, errOff
	}
	target, err := eksapi.Locate(a.Entry, config, a.Override)
	if err != nil {
		return nil, err
	}
	// Through a tunnel, the certificate's name is what proves which cluster answers.
	server := config.Host
	if !config.Insecure {
		server = cmp.Or(config.ServerName, server)
	}
	return eksapi.Connect(ctx, target, server, a.options())
}

// KubeConfig returns a connection to the cluster that Override names, with tokens that the AWS SDK signs.
func (a Access) KubeConfig(ctx context.Context) (*rest.Config, error) {
	return eksapi.KubeConfig(ctx, a.Override, a.options())
}

func (a Access) options() eksapi.Options {
	return eksapi.Options{Timeout: max(a.Timeout, 0), Poll: min(max(a.Timeout, 0)/100, 3*time.Second), Login: a.Login}
}

// onEKS reports whether c is a live EKS cluster, the only kind that AWS is asked about.
func onEKS(c addon.Cluster) bool { return c.Live && c.Distribution.IsEKS() }

// answered reports whether EKS has said what it manages.
func answered(c addon.Cluster) bool { return onEKS(c) && c.AWS.Unknown == nil }

// Unanswered returns an error if kubetend must not write anything, because AWS should have answered but did not
// confirm the cluster. The fault may be temporary, and continuing would bypass EKS. It returns nil for permanent
// causes, such as missing credentials.
func Unanswered(c addon.Cluster) error {
	err := c.AWS.Unknown
	for _, lasting := range []error{nil, errOff, eksapi.ErrUnnamed, eksapi.ErrNoCredentials, eksapi.ErrDenied} {
		if errors.Is(err, lasting) {
			return nil
		}
	}
	return fmt.Errorf("%w; or pass --no-aws to edit the objects without EKS", err)
}

// needsAWS words the refusal of something that cannot be done without an answer from EKS.
func needsAWS(c addon.Cluster, what string) string {
	return fmt.Sprintf("%s, and EKS could not be asked: %v", what, cmp.Or(c.AWS.Unknown, errNotEKS))
}
