package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	templates "github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/eks"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/plan"
)

// Expander turns an Await or Clear step into those that it stands for, from the cluster as it is now.
type Expander func(context.Context, plan.Step) ([]plan.Step, error)

// unsentError means that EKS took no request, so the step has nothing to undo.
type unsentError struct{ error }

func (u unsentError) Unwrap() error { return u.error }

// NeedsEKS reports whether steps, and so their undo, call the EKS API.
func NeedsEKS(steps []plan.Step) bool {
	return slices.ContainsFunc(steps, func(s plan.Step) bool { return s.UpdateAddon != nil || s.CreateAddon != nil || s.ReleaseAddon != nil })
}

// callEKS reports on a call, and tells the failures that changed nothing from the others.
func (e *Executor) callEKS(operation, name string, call func() error) error {
	start, sent := time.Now(), e.EKS.Sent()
	e.report(Event{Mark: Working, Subject: operation, Detail: "waiting for EKS on " + name})
	switch err := call(); {
	case err == nil && e.EKS.Sent() > sent:
		e.report(Event{Mark: Done, Subject: operation, Detail: name + " in EKS", Elapsed: time.Since(start)})
	case err == nil:
	case e.undoing() && errors.Is(err, eks.ErrChanged):
		return &conflictError{object.Ref{Kind: "add-on", Name: name}, "stays as it is: " + err.Error()}
	case e.EKS.Sent() == sent:
		return unsentError{err}
	default:
		return err
	}
	return nil
}

func (e *Executor) updateAddon(ctx context.Context, u *plan.AddonUpdate) error {
	err := e.callEKS("UpdateAddon", u.Addon, func() error {
		return e.EKS.Update(ctx, eks.Change{Addon: u.Addon, Edits: u.Edits, FromVersion: u.FromVersion, ToVersion: u.ToVersion, Resolve: eks.Preserve})
	})
	if err != nil {
		return err
	}
	for _, write := range u.Fields {
		if err := e.overrule(ctx, write); err != nil {
			return e.afterEKS(err)
		}
	}
	if u.ToVersion == "" || e.undoing() {
		return nil
	}
	obj, err := e.fetch(ctx, u.Workload)
	if err != nil {
		return err
	}
	if image := strings.Trim(string(object.Get(obj, u.Image)), `"`); !eks.IsBuildOf(templates.Tag(image), eks.Upstream(u.ToVersion)) {
		return fmt.Errorf("EKS records %s as %s, but %s has the image %s; PRESERVE keeps one that was set by hand, so give it back with aws eks update-addon --resolve-conflicts OVERWRITE", u.Addon, u.ToVersion, u.Workload, image)
	}
	return nil
}

// afterEKS keeps a conflict on the way forward from passing for a step that wrote nothing.
func (e *Executor) afterEKS(err error) error {
	if !e.undoing() {
		return errors.New(err.Error())
	}
	return err
}

// overrule makes the edits whose field EKS has given a rendering of its own. What another writer put there stays.
func (e *Executor) overrule(ctx context.Context, w *plan.Write) error {
	obj, err := e.fetch(ctx, w.Object)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != eks.FieldManager && entry.Manager != object.Manager && entry.Subresource == "" && entry.Time != nil && entry.Time.After(e.Revision.Started)
	}) {
		return nil
	}
	missing := &plan.Write{Object: w.Object}
	for _, edit := range w.Edits {
		if now := object.Get(obj, edit.Path); !object.Equal(now, edit.From) && !object.Equal(now, edit.To) {
			missing.Edits = append(missing.Edits, object.Edit{Path: edit.Path, From: now, To: edit.To})
		}
	}
	return e.write(ctx, missing)
}

// createAddon overwrites objects that exist and then puts their content back, since creation has no PRESERVE.
func (e *Executor) createAddon(ctx context.Context, c *plan.Custody) error {
	a, resolve, sent := c.Addon, eks.None, e.EKS.Sent()
	if len(c.Keep) > 0 {
		resolve = eks.Overwrite
	}
	failure := e.callEKS("CreateAddon", a.Name, func() error {
		return e.EKS.Create(ctx, eks.Addon{Name: a.Name, Version: a.Version, Values: a.Values, RoleARN: a.RoleARN, Namespace: a.Namespace, Tags: a.Tags}, resolve)
	})
	// An add-on that someone else has made is theirs. One that failed may have overwritten a part.
	if errors.As(failure, new(unsentError)) || errors.As(failure, new(*conflictError)) {
		return failure
	}
	for _, kept := range c.Keep {
		live, err := e.fetch(e.Held, object.RefOf(kept))
		if apierrors.IsNotFound(err) {
			continue
		}
		if err == nil && failure == nil && e.EKS.Sent() > sent {
			err = e.leaveToEKS(object.RefOf(kept))
		}
		if err == nil {
			edits := slices.DeleteFunc(object.Diff(live, kept), func(edit object.Edit) bool { return edit.Path[0] == "metadata" })
			err = e.write(e.Held, &plan.Write{Object: object.RefOf(kept), Edits: edits})
		}
		if err != nil {
			return errors.Join(failure, e.afterEKS(err))
		}
	}
	return failure
}

// leaveToEKS drops the other writers' share in an object that EKS has just taken over.
// Fields that they went on sharing would pass for hand edits, and hold up every later version.
func (e *Executor) leaveToEKS(ref object.Ref) error {
	return kube.Retry(e.Held, func(ctx context.Context) error {
		obj, err := e.Client.For(ref).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		entries := obj.GetManagedFields()
		if !slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == eks.FieldManager }) {
			return nil
		}
		obj.SetManagedFields(slices.DeleteFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager != eks.FieldManager && entry.Subresource == ""
		}))
		_, err = e.Client.For(ref).Update(ctx, obj, metav1.UpdateOptions{FieldManager: object.Manager})
		return err
	})
}

func (e *Executor) releaseAddon(ctx context.Context, c *plan.Custody) error {
	return e.callEKS("DeleteAddon", c.Addon.Name, func() error { return e.EKS.Release(ctx, c.Addon.Name) })
}

func (e *Executor) expand(ctx context.Context, step plan.Step) error {
	steps, err := e.Expand(ctx, step)
	for i := 0; err == nil && i < len(steps); i++ {
		err = e.run(ctx, steps[i])
	}
	return err
}

func (e *Executor) fetch(ctx context.Context, ref object.Ref) (*unstructured.Unstructured, error) {
	return kube.Fetch(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return e.Client.For(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	})
}
