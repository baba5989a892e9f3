package terraform

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
)

const waitInterval = 2 * time.Second

// awaitCluster connects. A cluster that is new to the resource may have been created a moment ago, so it gets time for
// its endpoint to answer, for the caller's access to arrive and for its add-ons to appear.
func (a *addons) awaitCluster(ctx context.Context, m model, declared engine.Request) (*engine.Engine, string, error) {
	timeout, err := m.readyTimeout()
	if err != nil {
		return nil, "", err
	}
	if !m.ID.IsUnknown() {
		return a.connection.open(ctx)
	}
	for deadline := time.Now().Add(timeout); ; {
		var awaited string
		e, id, err := a.connection.open(ctx)
		if err == nil {
			awaited, err = e.Awaited(ctx, declared)
		}
		switch late := time.Now().After(deadline); {
		case err == nil && (awaited == "" || late): // the plan then says what a missing add-on means
			return e, id, nil
		case err != nil && !mayPass(err):
			return nil, "", err
		case late:
			return nil, "", fmt.Errorf("the cluster is not ready after %s: %w", timeout, err)
		case err != nil:
			awaited = "the cluster"
		}
		tflog.Info(ctx, "waiting for "+awaited)
		if err := kube.Sleep(ctx, waitInterval); err != nil {
			return nil, "", err
		}
	}
}

// mayPass reports whether an error is one that a cluster gives while it is being set up.
func mayPass(err error) bool {
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return false
	}
	return errors.As(err, new(*net.OpError)) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, kube.ErrUnauthorized) ||
		errors.Is(err, eksapi.ErrBusy) || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err)
}
