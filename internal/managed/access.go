// Package managed weaves EKS's add-on API into plans. An add-on plans its usual
// direct stage, and this package adds what EKS must be told, as typed steps.
package managed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/eks"
)

// Access says how to reach AWS. The zero value goes by the kubeconfig's credential plugin alone.
type Access struct {
	// Entry is the name of the kubeconfig's cluster entry.
	Entry    string
	Override eks.Target
	// Timeout is how long one wait for EKS may take, or 0 for the default.
	Timeout time.Duration
	// Off keeps kubetend from calling AWS at all.
	Off bool
}

var (
	errOff    = errors.New("--no-aws is set")
	errNotEKS = errors.New("the cluster is no longer recognised as EKS; see kubetend inspect")
)

// Connect returns a client for the cluster at config, once AWS has confirmed its endpoint.
func (a Access) Connect(ctx context.Context, config *rest.Config) (*eks.Client, error) {
	if a.Off {
		return nil, errOff
	}
	target, err := eks.Locate(a.Entry, config, a.Override)
	if err != nil {
		return nil, err
	}
	// Through a tunnel, the certificate's name is what proves which cluster answers.
	server := config.Host
	if !config.Insecure {
		server = cmp.Or(config.ServerName, server)
	}
	return eks.Connect(ctx, target, server, eks.Options{Timeout: max(a.Timeout, 0), Poll: min(max(a.Timeout, 0)/100, 3*time.Second)})
}

// OnEKS reports whether c is a live EKS cluster, the only kind that AWS is asked about.
func OnEKS(c addon.Cluster) bool { return c.Live && c.Distribution.Name == "EKS" }

// answered reports whether EKS has said what it manages.
func answered(c addon.Cluster) bool { return OnEKS(c) && c.AWS.Unknown == nil }

// Doubt is a reason to write nothing at all: AWS is within this user's reach, and
// yet did not confirm the cluster. Going on would change routes on a passing fault.
func Doubt(c addon.Cluster) error {
	err := c.AWS.Unknown
	for _, lasting := range []error{nil, errOff, eks.ErrUnnamed, eks.ErrNoCredentials, eks.ErrDenied} {
		if errors.Is(err, lasting) {
			return nil
		}
	}
	return fmt.Errorf("%w; or pass --no-aws to edit the objects without EKS", err)
}

// needsAWS is the refusal of something that cannot be done blind.
func needsAWS(c addon.Cluster, what string) string {
	return fmt.Sprintf("%s, and EKS could not be asked: %v", what, cmp.Or(c.AWS.Unknown, errNotEKS))
}
