package nodecache

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/distro"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
)

const corefileSyntax = "corefile"

// draft is the cache's Corefile, being edited.
type draft struct {
	*Cache
	cluster addon.Cluster
	served  Served
	editor  *config.Editor
	owner   distro.Owner
	// obstacle says why kubetend can write no setting, and unwritable why it cannot write single ones.
	obstacle   string
	unwritable map[string]string
}

func open(c addon.Cluster, served Served) (*draft, error) {
	d := &draft{Cache: Find(c), cluster: c, served: served, unwritable: map[string]string{}}
	if d.Cache == nil {
		return nil, fmt.Errorf("no %s is seen", Title)
	}
	d.editor, d.owner = config.NewEditor(d.text()), d.ownerOf(d.set)
	configMap := c.ConfigMap(d.source.ConfigMap)
	if configMap != nil && d.ownerOf(configMap).Outranks(d.owner, c.Distribution) {
		d.owner = d.ownerOf(configMap)
	}
	switch {
	case d.Unread != "" && len(c.Holds[Name]) > 0:
		return d, fmt.Errorf("kubetend has changed %s, and now %s; mend that first", Title, d.Unread)
	case d.Unread != "":
		d.obstacle = d.Unread
	case d.owner.Route != plan.Direct:
		d.obstacle = d.owner.Name + " owns it, and reverts an edit " + cmp.Or(d.owner.Reverts, "or takes none")
	case ptr.Deref(configMap.Immutable, false):
		d.obstacle = "its ConfigMap is immutable"
	case !d.knowsCoreDNS():
		d.obstacle = "none of its blocks is seen to forward to CoreDNS, so it is not known how it reaches that"
	}
	return d, nil
}

func (d *draft) knowsCoreDNS() bool {
	if d.Unread != "" {
		return false
	}
	_, targets := d.clusterBlock()
	return len(targets) > 0
}

func (d *draft) ownerOf(obj object.Object) distro.Owner {
	endedBy := "applying its manifest again"
	if _, installs := d.cluster.Distribution.CacheSetting(distro.CacheSettings{}); installs {
		endedBy = d.cluster.Distribution.DNSLifetime().EndedBy
	}
	return d.cluster.Distribution.OwnerOf(d.cluster.Snapshot, obj, endedBy)
}

// inFile returns a setting's name as the Corefile's editor knows it.
func inFile(name string) string { return strings.TrimPrefix(name, prefix) }

func zoneOf(name string) string { return config.ParseName(inFile(name)).Zone() }

// Declare implements addon.Draft.
func (d *draft) Declare(spec v1alpha1.Spec) (declared []setting.Declared, err error) {
	served, err := d.served(d.cluster, spec)
	if err != nil {
		return nil, err
	}
	if d.knowsCoreDNS() {
		return d.derive(served)
	}
	for _, to := range served {
		if d.Unread != "" || !d.passes(d.stored.Routes(), to) {
			declared = append(declared, setting.Declared{Name: blockName(to.Name), Value: object.JSON("{ forward . " + toCoreDNS + " }")})
		}
	}
	slices.SortFunc(declared, func(a, b setting.Declared) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(declared, func(a, b setting.Declared) bool { return a.Name == b.Name }), nil
}

// Route implements addon.Draft.
func (d *draft) Route(want setting.Declared) plan.Route {
	if d.obstacle != "" || d.unwritable[want.Name] != "" {
		return plan.Native
	}
	return plan.Direct
}

// Read implements setting.Store.
func (d *draft) Read(name string) (state setting.State, err error) {
	if d.Unread == "" {
		state.Source.Syntax = corefileSyntax
		state.Value, state.Source.Text, err = d.editor.Get(inFile(name))
	}
	return state, err
}

// Write implements setting.Store.
func (d *draft) Write(name string, state setting.State) error {
	if state.Source.Syntax == corefileSyntax {
		return d.editor.Restore(inFile(name), state.Source.Text)
	}
	return d.editor.Set(inFile(name), state.Value)
}

// Same implements setting.Store.
func (*draft) Same(_ string, a, b json.RawMessage) bool { return object.Equal(a, b) }

// Verify implements addon.Draft.
func (d *draft) Verify(declared []setting.Declared) (checks []addon.Check, err error) {
	pods, runs := d.cluster.PodsOf(d.set.Spec.Selector), d.startedWith(d.cluster.Holds[Name])
	for _, want := range declared {
		stored, err := d.Read(want.Name)
		if err != nil {
			return nil, err
		}
		check := addon.Check{Path: want.Name, IsDeclared: true, Declared: want.Value, Stored: stored.Value, Verdict: addon.VerdictOf(object.Equal(stored.Value, want.Value))}
		if d.Unread != "" {
			check.StoredUnknown, check.Verdict = true, addon.Unknown
		}
		for _, pod := range pods {
			switch {
			case !object.PodReady(pod):
				check.See(object.NodeOf(pod), nil, "its pod is not ready", addon.Differs)
			case !runs(pod):
				check.See(object.NodeOf(pod), nil, "perhaps an older Corefile", addon.Unknown)
			default:
				check.See(object.NodeOf(pod), stored.Value, "", addon.Matches)
			}
		}
		checks = append(checks, check)
	}
	return checks, nil
}
