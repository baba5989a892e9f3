package eks

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/step"
)

// CreateAddon is the step that makes an add-on managed.
type CreateAddon plan.Management

var _ = step.Register[CreateAddon]()

// Key implements step.Step.
func (*CreateAddon) Key() string { return "createAddon" }

// Describe implements step.Step.
func (a *CreateAddon) Describe(e *step.Effects) {
	(*DeleteAddon)(a).Describe(e)
	e.AffectClients()
}

// Undo implements step.Step.
func (a *CreateAddon) Undo() step.List {
	if len(a.Keep) == 0 {
		return step.List{(*DeleteAddon)(a), &RemoveInstalled{Addon: a.Addon.Name, Spare: a.Spare}}
	}
	return step.List{(*DeleteAddon)(a)}
}

// Run implements step.Step.
func (a *CreateAddon) Run(ctx context.Context, env *step.Env) error {
	c, err := connectionOf(env)
	if err != nil {
		return err
	}
	err = a.create(ctx, env, c)
	// If EKS refuses to manage the add-on again, it still runs. Reporting a conflict lets the undo continue with the
	// other steps.
	if err != nil && env.Undoing && !errors.Is(err, eksapi.ErrTimeout) {
		return &step.ConflictError{Cause: err}
	}
	return err
}

// create lets EKS overwrite the existing objects, and then writes their content back. CreateAddon does not support
// PRESERVE.
func (a *CreateAddon) create(ctx context.Context, env *step.Env, c Connection) error {
	want, resolve, sent := a.Addon, eksapi.None, c.API.Sent()
	if len(a.Keep) > 0 {
		resolve = eksapi.Overwrite
	}
	failure := c.call(env, "CreateAddon", want.Name, func() error {
		wait, err := patienceFor(ctx, env)
		if err != nil {
			return err
		}
		// Objects that EKS is going to overwrite can only be put back after it has finished.
		wait.Briefly = wait.Briefly && len(a.Keep) == 0
		err = c.API.Create(ctx, eksapi.Addon{Name: want.Name, Version: want.Version, Values: want.Values, RoleARN: want.RoleARN, Namespace: want.Namespace, Tags: want.Tags}, resolve, wait)
		if errors.Is(err, eksapi.ErrTimeout) && wait.Briefly {
			env.Unproven(err.Error() + ", as the cluster has no nodes")
			return nil // the next step fails unless EKS has made the workload
		}
		return err
	})
	// If nothing was written, as when someone else has already created the add-on, there is nothing to put back.
	// After any other failure, EKS may have overwritten some objects.
	if step.WroteNothing(failure) {
		return failure
	}
	for _, kept := range a.Keep {
		ref := object.RefOf(kept)
		live, err := env.Fetch(env.Locked, ref)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err == nil && failure == nil && c.API.Sent() > sent {
			err = dropOtherManagers(env, ref)
		}
		if err == nil {
			edits := slices.DeleteFunc(object.Diff(live, kept), func(edit object.Edit) bool { return edit.Path[0] == "metadata" })
			err = (&step.Write{Object: ref, Edits: edits}).Run(env.Locked, env)
		}
		if err != nil {
			return errors.Join(failure, afterCall(env, err))
		}
	}
	return failure
}

// dropOtherManagers leaves EKS as the only field manager of an object that it has just taken over. EKS treats a field
// that it shares with another manager as a manual edit, and would not update it in later versions.
func dropOtherManagers(env *step.Env, ref object.Ref) error {
	return kube.Retry(env.Locked, func(ctx context.Context) error {
		obj, err := env.Objects.Get(ctx, ref)
		if err != nil {
			return err
		}
		entries := obj.GetManagedFields()
		if !slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == eksapi.FieldManager }) {
			return nil
		}
		obj.SetManagedFields(slices.DeleteFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager != eksapi.FieldManager && entry.Subresource == ""
		}))
		_, err = env.Objects.Update(ctx, obj, metav1.UpdateOptions{FieldManager: object.Manager})
		return err
	})
}
