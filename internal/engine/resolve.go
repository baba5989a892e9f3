package engine

import (
	"context"
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Resolve says how the cluster's DNS routes a name. It sends no query for it.
func (e *Engine) Resolve(ctx context.Context, name string) (*addon.Resolution, error) {
	if err := e.connect(ctx); err != nil {
		return nil, err
	}
	servers := slices.DeleteFunc(builtin.Addons(), func(a addon.Addon) bool { return a.Serves() != traffic.Names && a.Serves() != traffic.Cache })
	cluster, err := e.observer().Observe(ctx, servers, v1alpha1.Spec{}, nil)
	if err != nil {
		return nil, err
	}
	resolution, err := servers[0].Workload.Traffic.Resolve(cluster.For(servers[0]), name)
	if err != nil {
		return nil, err
	}
	return &resolution, nil
}
