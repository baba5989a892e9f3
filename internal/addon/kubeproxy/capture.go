package kubeproxy

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
)

func capture(source addon.Source) (first addon.Captured) {
	stock, err := open(source.Stock)
	if err != nil {
		first.Leave("all of it: %v", err)
		return first
	}
	for i, pool := range poolsOf(source.Live) {
		own := capturePool(pool, stock, source)
		if i == 0 {
			first = own
		} else if !object.Equal(object.JSON(own.Spec), object.JSON(first.Spec)) {
			return addon.Captured{Left: []string{"all of it: its DaemonSets differ from each other, and a declaration sets them alike"}}
		}
	}
	return first
}

func capturePool(pool addon.Cluster, stock *draft, source addon.Source) (c addon.Captured) {
	d, err := open(pool)
	switch {
	case err != nil:
		c.Leave("all of it: %v", err)
	case !d.beforeKnown || d.layout.set == nil:
		c.Leave("all of it: %s", d.layout.why)
	default:
		want := d.captureConfig(stock, &c)
		want.Workload = d.template.Capture(stock.template, pool.Holds[Name], source.OwnImage, &c)
		c.Covered = append(c.Covered, d.layout.source.Key)
		if string(object.JSON(want)) != "{}" {
			c.Spec.KubeProxy = want
		}
	}
	return c
}

// captureConfig compares the values in effect, since tools spell defaults out and leave them out as they like.
func (d *draft) captureConfig(stock *draft, c *addon.Captured) *v1alpha1.KubeProxy {
	want, config := &v1alpha1.KubeProxy{}, &unstructured.Unstructured{Object: map[string]any{}}
	stored, held := d.before.Stored, setting.ByName(d.cluster.Holds[Name])
	live, usual := schema.Effective(stored, d.before.Minor), schema.Effective(stock.before.Stored, d.before.Minor)
	paths := maps.Clone(stock.before.Stored)
	maps.Copy(paths, stored)
	for name := range held {
		if path, isConfig := strings.CutPrefix(name, configPrefix); isConfig {
			paths[path] = nil
		}
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		_, isHeld := held[configPrefix+path]
		_, known := schema.Lookup(path)
		switch {
		case isHeld:
		case !known && !isZero(stored[path]):
			c.Leave("config.%s, which is no field of kube-proxy", path)
			continue
		case !known, sameValue(path, live[path], usual[path]), path == "mode" && d.before.mode() == stock.before.mode():
			continue
		// These belong to the installation, and would break another cluster.
		case path == "clientConnection.kubeconfig", path == hostname:
			if d.cluster.ConfigMap("kubeadm-config") != nil {
				c.Leave("config.%s, which belongs to this installation", path)
			}
			continue
		case path == clusterCIDR && d.cluster.ConfigMap("kubeadm-config") == nil:
			c.Leave("config.clusterCIDR, which is taken to be this cluster's own range")
			continue
		}
		switch err := d.checkConfig(schema.Config{path: stored[path]}, nil, d.before.Minor); {
		case stored[path] == nil:
			want.Unset = append(want.Unset, path)
		case err != nil:
			c.Leave("config.%s, which a declaration may not have: %v", path, err)
		case c.Takes(setting.Declared{Name: configPrefix + path, Value: stored[path]}):
			_ = object.Put(config, strings.Split(path, "."), stored[path]) // no field lies below another
		}
	}
	if len(config.Object) > 0 {
		want.Config = &runtime.RawExtension{Raw: object.JSON(config.Object)}
	}
	return want
}
