package addon

import (
	"fmt"

	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
)

// Extra is data that is read only for the plans that need it, because reading it is slow or needs more permissions.
type Extra struct {
	Kind ExtraKind
	// Namespace is that of the snapshot that it goes into.
	Namespace string
	// Object is set for OneObject, and Addon for Copy.
	Object object.Ref
	Addon  string
}

// ExtraKind says what an Extra is.
type ExtraKind int

// The kinds.
const (
	// Inventory is every object of the kinds that add-ons are made of.
	Inventory ExtraKind = iota
	// OneObject is an object for the inventory and, for a CRD, whether it has instances.
	OneObject
	// Claims are the PersistentVolumeClaims.
	Claims
	// Addresses are those that a baseline is filled in with.
	Addresses
	// Network is what decides the labels of probe pods.
	Network
	// ProxyState is how each node follows changes of Services.
	ProxyState
	// ProxyUse is what clients use of the proxy as it runs now.
	ProxyUse
	// Copy is an add-on as the controller last saw it.
	Copy
)

// UnreadError is returned by a planner that needs Extras. The caller reads them, and plans again.
type UnreadError struct{ Extras []Extra }

func (u *UnreadError) Error() string {
	return fmt.Sprintf("the plan needs more of the cluster: %v", u.Extras)
}

// Require returns an UnreadError unless the extras have been read. For a dump it returns nil, since there is nothing
// more to read.
func (c Cluster) Require(extras ...Extra) error {
	var unread []Extra
	for _, extra := range extras {
		extra.Namespace = c.Namespace
		if c.Live && !c.Fetched[extra] {
			unread = append(unread, extra)
		}
	}
	if len(unread) > 0 {
		return &UnreadError{unread}
	}
	return nil
}

// RequireInventory is Require for the inventory, and for those of refs whose kind or namespace the inventory does not
// include.
func (c Cluster) RequireInventory(refs ...object.Ref) error {
	extras := []Extra{{Kind: Inventory}}
	for _, ref := range refs {
		if !snapshot.Inventoried(ref.Kind) || ref.Namespace != c.Namespace {
			extras = append(extras, Extra{Kind: OneObject, Object: ref})
		}
	}
	return c.Require(extras...)
}
