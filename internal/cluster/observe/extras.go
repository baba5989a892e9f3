package observe

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Until calls of, a pure function of the cluster. Whenever that returns an addon.UnreadError, Until fetches what the
// error asks for and calls it again.
func Until[T any](ctx context.Context, o *Observer, cluster addon.Cluster, of func(addon.Cluster) (T, error)) (T, error) {
	for {
		result, err := of(cluster)
		unread, ok := errors.AsType[*addon.UnreadError](err)
		if !ok {
			return result, err
		}
		for _, extra := range unread.Extras {
			if err := o.fetch(ctx, &cluster, extra); err != nil {
				return result, o.Client.Explain(err)
			}
			cluster.Fetched[extra] = true
		}
	}
}

// Fetch reads what an error of addon.Cluster.Require asks for. The extras must be of kinds that go into the snapshot.
func (o *Observer) Fetch(ctx context.Context, cluster addon.Cluster, require func(addon.Cluster) error) error {
	_, err := Until(ctx, o, cluster, func(cluster addon.Cluster) (none struct{}, err error) { return none, require(cluster) })
	return err
}

func (o *Observer) fetch(ctx context.Context, cluster *addon.Cluster, extra addon.Extra) (err error) {
	s := cluster.In(extra.Namespace)
	switch extra.Kind {
	case addon.Inventory:
		return s.FetchInventory(ctx, o.Client)
	case addon.OneObject:
		obj, err := s.FetchObject(ctx, o.Client, extra.Object)
		if obj != nil && obj.GetKind() == "CustomResourceDefinition" && err == nil {
			return s.FetchInstances(ctx, o.Client, obj)
		}
		return err
	case addon.Claims:
		return s.FetchClaims(ctx, o.Client)
	case addon.Addresses:
		if err := s.FetchAddresses(ctx, o.Client); err != nil {
			return fmt.Errorf("find the cluster's addresses: %w", err)
		}
	case addon.Network:
		return s.FetchNetwork(ctx, o.Client)
	case addon.ProxyState:
		cluster.Proxies, err = o.askProxies(ctx, *cluster)
	case addon.ProxyUse:
		for _, a := range o.Addons.Serving(traffic.Rules) {
			err = errors.Join(err, a.Workload.Traffic.ObserveUse(ctx, o.Client, cluster.For(a)))
		}
	case addon.Copy:
		if o.Copies != nil {
			cluster.Copies[extra.Addon], err = o.Copies.Load(ctx, o.Client, extra.Addon)
		}
	}
	return err
}

// askProxies queries the proxies without the cache, because a cached answer would not show that a proxy has since
// stopped.
func (o *Observer) askProxies(ctx context.Context, cluster addon.Cluster) (proxies addon.Proxies, err error) {
	for _, a := range o.Addons.Serving(traffic.Rules) {
		fresh := cluster.For(a)
		fresh.Snapshot = fresh.Unread()
		// A user who may read only the DNS server's objects cannot query the proxies. That is not an error.
		if err := a.Observe(ctx, o.Client, fresh, []v1alpha1.Spec{{}}); err != nil && !apierrors.IsForbidden(err) {
			return proxies, fmt.Errorf("%s: %w", a.Name, err)
		}
		fresh.Wait()
		proxies = a.Workload.Traffic.Proxies(fresh)
	}
	return proxies, ctx.Err() // readings that were cut short would look like faults
}
