package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/object"
)

const (
	// LeaderLease is the Lease, beside the journal, of the controller that leads.
	LeaderLease = "kubetend-controller"
	// LeaderRenewal is how often that controller renews it.
	LeaderRenewal = 3 * time.Second
)

// Declaration names the object that the controller reads.
func Declaration() object.Ref {
	return object.Ref{APIVersion: v1alpha1.APIVersion, Kind: v1alpha1.Kind, Name: v1alpha1.Name}
}

var errControlled = errors.New(`the controller keeps this cluster at CoreAddons default, and would revert the change
Change that object instead: kubectl edit coreaddons default, or the file that it is applied from
To use this command, pause the controller first: kubectl patch coreaddons default --type=merge -p '{"spec":{"suspend":true}}'`)

// giveWayToController refuses where a live controller has a declaration to keep.
func (e *Engine) giveWayToController(ctx context.Context) error {
	first, err := e.leader(ctx)
	if err != nil || first == nil {
		return err
	}
	declared, err := kube.Fetch(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return e.Client.For(Declaration()).Get(ctx, v1alpha1.Name, metav1.GetOptions{})
	})
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case apierrors.IsForbidden(err):
	case err != nil:
		return fmt.Errorf("ask whether the controller is active: %w", err)
	default:
		var control v1alpha1.Control
		if json.Unmarshal(object.JSON(declared.Object["spec"]), &control) == nil && holdsBack(control) {
			return nil
		}
	}
	// Only a renewal shows that it lives: its clock may be off, and a dead one's Lease stays.
	for deadline := time.Now().Add(3 * LeaderRenewal); time.Now().Before(deadline); {
		if err := kube.Sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
		switch now, err := e.leader(ctx); {
		case err != nil || now == nil:
			return err
		case now.ResourceVersion != first.ResourceVersion:
			return errControlled
		}
	}
	return nil
}

// holdsBack reports whether the controller is told not to write.
func holdsBack(control v1alpha1.Control) bool {
	return control.Suspend || control.Mode == v1alpha1.Observe
}

// leader returns the controller's Lease while somebody holds it. One who may not read it cannot take the lock either.
func (e *Engine) leader(ctx context.Context) (*coordinationv1.Lease, error) {
	lease, err := kube.Fetch(ctx, func(ctx context.Context) (*coordinationv1.Lease, error) {
		return e.Client.CoordinationV1().Leases(journal.Namespace).Get(ctx, LeaderLease, metav1.GetOptions{})
	})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || err == nil && ptr.Deref(lease.Spec.HolderIdentity, "") == "" {
		return nil, nil
	}
	return lease, e.Client.Explain(err)
}
