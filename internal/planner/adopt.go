package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/distro"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Adopt hands an add-on to a Helm release in place, and ends kubetend's holds on its settings.
type Adopt struct {
	Addon addon.Addon
	// Operation has the objects as they are and as the chart renders them.
	Operation plan.Operation
	// Location, Notes and Warnings come from rendering the chart, and are shown in the plan.
	Location        string
	Notes, Warnings []string
	// Claimed is set if the add-on's workload is already annotated as belonging to the target Helm release.
	Claimed bool
}

func (Adopt) kind() journal.Kind { return journal.Adopt }

func (ad Adopt) plan(p *planner) error {
	a, after := ad.Addon, &p.Revision.After
	if a.Serves() == traffic.Names {
		if err := p.requireProxies(); err != nil {
			return err
		}
	}
	after.Head = p.Revision.Number
	a.Carry(v1alpha1.Spec{}, &after.Declaration)
	maps.DeleteFunc(after.Holds, func(key string, _ []setting.Hold) bool { return isKeyOf(a, key) })

	c := p.newChange(Adopting, a)
	if err := c.requireCounterparts(ad.Operation.After); err != nil {
		return err
	}
	found := a.Find(c.Cluster)
	c.Operation, c.Objects = ad.Operation, ad.Operation.After
	c.Stage.Version, c.Stage.Location, c.Stage.Notes, c.Stage.Warnings = found.Version, ad.Location, slices.Clone(ad.Notes), slices.Clone(ad.Warnings)
	if !ad.Claimed {
		c.checkOwner(c.Cluster.Object(found.Roots[0]))
	}
	if err := c.replace(c.Objects); err != nil {
		return err
	}
	return p.finish(c)
}

// isKeyOf reports whether a key of the journal's Holds or Changes belongs to an add-on. That includes the keys under
// which owners record their settings for the add-on.
func isKeyOf(a addon.Addon, key string) bool {
	name, _ := journal.SplitKey(key)
	return name == a.Name
}

// unadopt reverses an adoption. It restores the objects that the chart changed, and deletes those that the chart added.
func (c *Change) unadopt() error {
	c.Stage.Version, c.Stage.Location, c.Objects = c.Addon.Find(c.Cluster).Version, "back from Helm", c.Reverses.Before
	var created, target []*unstructured.Unstructured
	for _, obj := range c.Reverses.After {
		ref := object.RefOf(obj)
		live := c.Cluster.Object(ref)
		if live == nil {
			return errors.New(ref.String() + " has since been deleted, so the adoption cannot be taken back")
		}
		before := object.Find(c.Reverses.Before, ref)
		if owner, ok := distro.GitOpsOwner(live); ok && !underGitOps(before) {
			return fmt.Errorf("%s has since taken over %s, and would install it again, so the adoption cannot be taken back; change %s instead", owner.Name, ref, owner.Source)
		}
		switch restored, err := object.Overwrite(obj, before, live); {
		case err != nil:
			return fmt.Errorf("%w, and a rollback would erase that; take it out first, or helm rollback to the first revision", err)
		case restored == nil:
			created = append(created, live)
		default:
			target = append(target, restored)
		}
	}
	if err := c.replace(target); err != nil {
		return err
	}
	c.delete(&c.Stage.Cleanup, object.Restorable(created), false)
	return nil
}

// underGitOps reports whether an object, which may be nil, has the marks of Flux or Argo CD.
func underGitOps(obj *unstructured.Unstructured) (marked bool) {
	if obj != nil {
		_, marked = distro.GitOpsOwner(obj)
	}
	return marked
}
