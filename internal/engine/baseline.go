package engine

import (
	"context"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/baseline"
)

// compareWithBaselines compares each add-on that has a baseline.
func (e *Engine) compareWithBaselines(ctx context.Context, cluster addon.Cluster) ([]baseline.Comparison, error) {
	if e.Client != nil {
		if err := cluster.FetchInventory(ctx, e.Client); err != nil {
			return nil, e.Client.Explain(err)
		}
	}
	params, err := baseline.Discover(ctx, e.Client, cluster)
	if err != nil {
		return nil, e.Client.Explain(err)
	}
	var comparisons []baseline.Comparison
	for _, a := range installedAddons() {
		if baseline.Has(a.Name()) {
			comparisons = append(comparisons, baseline.Compare(a, cluster, params))
		}
	}
	return comparisons, nil
}
