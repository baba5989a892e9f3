package eks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
	"github.com/kubetend/kubetend/internal/step"
)

// UpdateAddon is the step that changes a managed add-on's configuration values or its version.
//
// EKS ends an update only once the pods are healthy, and takes no other request until then. So no step that makes pods
// healthy may wait for an update to end: values are sent after the pods have been replaced, a version's pods are proven
// while EKS works, and an undo restores the pods before it asks EKS.
type UpdateAddon struct {
	Addon string        `json:"addon"`
	Edits []object.Edit `json:"edits,omitempty"`
	// Fields are kubetend's writes to what EKS renders from those values, which EKS may spell in its own way.
	Fields []*step.Write `json:"fields,omitempty"`

	// These are set only if the version changes. Image is the path of the container's image in Workload.
	FromVersion string      `json:"fromVersion,omitempty"`
	ToVersion   string      `json:"toVersion,omitempty"`
	Workload    object.Ref  `json:"workload,omitzero"`
	Image       object.Path `json:"image,omitempty"`
	// Before, if set, has the fields that the new version may overwrite: From as the stage finds them, and To as this
	// step does. The step then ends as soon as the workload has a new template, and an AwaitUpdate follows the proof.
	Before []*step.Write `json:"before,omitempty"`
	// ValuesDigest is that of the values which Before was planned from. With other values, an undo would restore the
	// wrong fields.
	ValuesDigest string `json:"valuesDigest,omitempty"`

	// UndoneLast puts the way back in EKS after the undo of all other steps. Reprove then proves the pods once more.
	UndoneLast bool       `json:"undoneLast,omitempty"`
	Reprove    *step.Roll `json:"reprove,omitempty"`
}

var _ = step.Register[UpdateAddon]()

// Key implements step.Step.
func (*UpdateAddon) Key() string { return "updateAddon" }

// Describe implements step.Step.
func (u *UpdateAddon) Describe(e *step.Effects) {
	e.Owners, e.OwnerPaced = append(e.Owners, Name), e.OwnerPaced || u.ToVersion != ""
	e.AffectClients()
	for _, write := range u.Before {
		e.Need(write.Object, "get", "update")
	}
}

// Undo implements step.Step.
func (u *UpdateAddon) Undo() step.List {
	switch {
	case !u.UndoneLast:
		return step.List{u.reversed()}
	case len(u.Before) > 0:
		return step.List{new(Rewrite(u.Before))}
	}
	return nil
}

// UndoLast implements step.LastUndoer.
func (u *UpdateAddon) UndoLast() step.List {
	switch {
	case !u.UndoneLast:
		return nil
	case u.Reprove == nil:
		return step.List{u.reversed()}
	}
	return step.List{u.reversed(), u.Reprove}
}

func (u *UpdateAddon) reversed() *UpdateAddon {
	back := &UpdateAddon{Addon: u.Addon, Edits: object.Reversed(u.Edits), FromVersion: u.ToVersion, ToVersion: u.FromVersion}
	for _, write := range slices.Backward(slices.Concat(u.Fields, u.Before)) {
		back.Fields = append(back.Fields, write.Reversed())
	}
	return back
}

func (u *UpdateAddon) change() eksapi.Change {
	return eksapi.Change{Addon: u.Addon, Edits: u.Edits, FromVersion: u.FromVersion, ToVersion: u.ToVersion, ValuesDigest: u.ValuesDigest, Resolve: eksapi.Preserve}
}

// Run implements step.Step.
func (u *UpdateAddon) Run(ctx context.Context, env *step.Env) error {
	c, err := connectionOf(env)
	if err != nil {
		return err
	}
	wait, err := u.waiting(ctx, env)
	if err != nil {
		return &step.NotSentError{Cause: err}
	}
	err = c.call(env, "UpdateAddon", u.Addon, func() error {
		change := u.change()
		change.Again = env.Resumed
		if err := c.API.Begin(ctx, change, wait); err != nil {
			return err
		}
		// This wait ends with the new template, which EKS writes whether or not there are nodes.
		wait.Briefly = wait.Briefly && len(u.Before) == 0
		return u.finish(ctx, env, c, wait, u.ToVersion == "" || env.Undoing)
	})
	if err != nil {
		return err
	}
	if err := new(Rewrite(u.Fields)).Run(ctx, env); err != nil {
		return afterCall(env, err)
	}
	if u.ToVersion == "" || env.Undoing {
		return nil
	}
	obj, err := env.Fetch(ctx, u.Workload)
	if err != nil {
		return err
	}
	if image := object.Field[string](obj, u.Image...); !u.hasImage(obj) {
		return fmt.Errorf("EKS records %s as %s, but %s has the image %s; PRESERVE keeps one that was set by hand, so give it back with aws eks update-addon --resolve-conflicts OVERWRITE", u.Addon, u.ToVersion, u.Workload, image)
	}
	return nil
}

// finish waits for the update. One that outlasts the wait is no failure if the objects are already as it would leave
// them: EKS could not be asked to go back, and the pods are proven apart from it.
func (u *UpdateAddon) finish(ctx context.Context, env *step.Env, c Connection, wait eksapi.Wait, inPlace bool) error {
	doubt, err := c.API.Finish(ctx, u.change(), wait)
	switch {
	case errors.Is(err, eksapi.ErrTimeout) && inPlace:
		report := env.Unproven
		if env.Undoing {
			report = env.Finding
		}
		report(fmt.Sprintf("%v; once aws eks describe-addon shows it settled, run kubetend verify", err))
		return nil
	case doubt != "":
		env.Finding(fmt.Sprintf("EKS stopped waiting for the pods of %s and kept the change (%s)", u.Addon, doubt))
	}
	return err
}

// waiting says how long to wait for the update, and what to do meanwhile.
func (u *UpdateAddon) waiting(ctx context.Context, env *step.Env) (eksapi.Wait, error) {
	wait, err := patienceFor(ctx, env)
	if err != nil {
		return wait, err
	}
	if len(u.Before) == 0 {
		// What EKS overwrites is put right at once, before a pod can load it or keep the update from ending.
		wait.Until = func() (bool, error) { return false, afterCall(env, new(Rewrite(u.Fields)).Run(ctx, env)) }
		return wait, nil
	}
	first, err := env.Fetch(ctx, u.Workload)
	wait.Until = func() (bool, error) {
		now, err := env.Fetch(ctx, u.Workload)
		if err != nil {
			return false, err
		}
		// After a crash, first may have the new template already.
		resumed := env.Resumed && u.hasImage(now) && eksapi.Upstream(u.FromVersion) != eksapi.Upstream(u.ToVersion)
		edits, err := withoutThirdWriters(object.Diff(first, now), now, env.Started)
		return resumed || slices.ContainsFunc(edits, func(edit object.Edit) bool { return strings.HasPrefix(edit.Path.String(), "spec.template") }), err
	}
	return wait, err
}

func (u *UpdateAddon) hasImage(obj *unstructured.Unstructured) bool {
	return eksapi.IsBuildOf(workload.Tag(object.Field[string](obj, u.Image...)), eksapi.Upstream(u.ToVersion))
}

// AwaitUpdate is the step that waits for the end of an update whose pods have been proven.
type AwaitUpdate UpdateAddon

var _ = step.Register[AwaitUpdate]()

// Key implements step.Step.
func (*AwaitUpdate) Key() string { return "awaitUpdate" }

// Describe implements step.Step.
func (a *AwaitUpdate) Describe(e *step.Effects) { (*UpdateAddon)(a).Describe(e) }

// Undo implements step.Step.
func (*AwaitUpdate) Undo() step.List { return nil }

// Run implements step.Step.
func (a *AwaitUpdate) Run(ctx context.Context, env *step.Env) error {
	c, err := connectionOf(env)
	if err != nil {
		return err
	}
	wait, err := patienceFor(ctx, env)
	if err != nil {
		return err
	}
	env.Report(step.Event{Mark: step.Working, Subject: "UpdateAddon", Detail: "waiting for EKS on " + a.Addon})
	return (*UpdateAddon)(a).finish(ctx, env, c, wait, true)
}
