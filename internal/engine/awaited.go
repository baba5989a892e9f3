package engine

import (
	"context"

	"github.com/kubetend/kubetend/internal/addon/builtin"
)

// Awaited names an add-on that a request has settings for, and that is still being installed, or returns "". It is for
// a caller that has just created the cluster.
func (e *Engine) Awaited(ctx context.Context, request Request) (string, error) {
	history, err := e.History(ctx)
	if err != nil {
		return "", err
	}
	spec, _, err := request.resolve(history)
	if err != nil {
		return "", err
	}
	named := builtin.Addons().Workloads().NamedIn(spec)
	cluster, err := e.observer().Observe(ctx, named, spec, history)
	if err != nil {
		return "", err
	}
	for _, a := range named {
		_, removed := history.State().Removed[a.Name]
		if cluster.AWS.Addons[a.Name].Busy || a.Lifecycle(spec).State == "" && !removed && a.Missing(cluster) {
			return a.Name, nil
		}
	}
	return "", nil
}
