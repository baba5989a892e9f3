package awsauth

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
)

// Merge is the step that changes single entries of aws-auth, each only if it still is as the plan
// saw it. Node groups add entries at any time, so a write of the whole key would not do.
type Merge struct {
	Object  object.Ref  `json:"object"`
	Entries []EntryEdit `json:"entries"`
	// Admins are the subjects bound to cluster-admin. A merge does not take the last of them away.
	Admins []rbacv1.Subject `json:"admins,omitempty"`
	// OtherAdmin is set where an admin gets in without the ConfigMap, which then needs none of its own.
	OtherAdmin bool `json:"otherAdmin,omitempty"`
	// Undoes marks the undo of a merge, which restores what it can and is never refused.
	Undoes bool `json:"undoes,omitempty"`
}

// EntryEdit takes the entry that a setting names from one state to another.
type EntryEdit struct {
	Name string        `json:"name"`
	From setting.State `json:"from"`
	To   setting.State `json:"to"`
}

var _ = step.Register[Merge]()

// Key implements step.Step.
func (*Merge) Key() string { return "merge" }

// Describe implements step.Step. It lists only get and update. If create or delete is needed too, the dry run checks
// that.
func (m *Merge) Describe(e *step.Effects) { e.Need(m.Object, "get", "update") }

// Undo implements step.Step.
func (m *Merge) Undo() step.List {
	back := &Merge{Object: m.Object, Undoes: true}
	for _, edit := range slices.Backward(m.Entries) {
		back.Entries = append(back.Entries, EntryEdit{Name: edit.Name, From: edit.To, To: edit.From})
	}
	return step.List{back}
}

// Run implements step.Step. It starts from a fresh read at every attempt, so that what others add meanwhile stays.
func (m *Merge) Run(ctx context.Context, env *step.Env) error {
	saved := &backup{server: env.Server}
	return step.RetryWrite(ctx, func(ctx context.Context) error {
		live, err := m.read(ctx, env.Objects)
		if err != nil {
			return err
		}
		merged, conflicts, err := m.into(live)
		switch {
		case err != nil:
			return step.Conflict(m.Object, "was changed by someone else meanwhile: "+err.Error())
		case len(conflicts) > 0 && !m.Undoes:
			return step.ChangedByOthers(m.Object, conflicts)
		}
		if !equality.Semantic.DeepEqual(live, merged) {
			if live != nil && !m.Undoes {
				if err := backUp(env, saved, live); err != nil {
					return err
				}
			}
			if err := m.store(ctx, env.Objects, live, merged, nil); err != nil {
				return fmt.Errorf("write %s: %w", m.Object, err)
			}
		}
		if len(conflicts) > 0 {
			return step.ChangedByOthers(m.Object, conflicts)
		}
		return nil
	})
}

func backUp(env *step.Env, saved *backup, live *corev1.ConfigMap) error {
	first := saved.path == ""
	if err := saved.write(live); err != nil {
		return err
	}
	if first {
		env.Report(step.Event{Mark: step.Done, Subject: "backup", Detail: saved.path})
	}
	return nil
}

// Conclude implements step.Concluder. It reads the entries back, because a webhook or another writer may have dropped
// one.
func (m *Merge) Conclude(ctx context.Context, env *step.Env) error {
	live, err := kube.Fetch(ctx, func(ctx context.Context) (*corev1.ConfigMap, error) { return m.read(ctx, env.Objects) })
	if err != nil {
		return err
	}
	again, conflicts, err := m.into(live)
	if err != nil || len(conflicts) > 0 || !equality.Semantic.DeepEqual(live, again) {
		return fmt.Errorf("%s did not keep its new entries: an admission webhook or another writer changed them; kubetend inspect names the owner", m.Object)
	}
	env.Report(step.Event{Mark: step.Done, Subject: m.Object.Name, Detail: "stored and read back"})
	return nil
}

// DryRun implements step.DryRunner. It also makes sure that the backup can be written.
func (m *Merge) DryRun(ctx context.Context, objects step.Objects) error {
	if err := checkBackupFolder(); err != nil {
		return err
	}
	err := kube.Retry(ctx, func(ctx context.Context) error {
		live, err := m.read(ctx, objects)
		if err != nil {
			return err
		}
		merged, _, err := m.into(live)
		if err != nil {
			return err
		}
		// A conflict is ignored, so that another busy writer cannot make the dry run fail.
		if err := m.store(ctx, objects, live, merged, []string{metav1.DryRunAll}); !apierrors.IsConflict(err) {
			return err
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("the cluster would not accept the change to %s: %w", m.Object, err)
	}
	return nil
}

// read returns nil for a ConfigMap that does not exist.
func (m *Merge) read(ctx context.Context, objects step.Objects) (*corev1.ConfigMap, error) {
	live, err := objects.Get(ctx, m.Object)
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read %s: %w", m.Object, err)
	}
	return object.To[corev1.ConfigMap](live)
}

// store replaces live with merged. It returns a Conflict error whenever live is no longer what is stored.
func (m *Merge) store(ctx context.Context, objects step.Objects, live, merged *corev1.ConfigMap, dryRun []string) (err error) {
	switch {
	case live == nil && merged == nil:
	case live == nil:
		_, err = objects.Create(ctx, object.From(merged), metav1.CreateOptions{FieldManager: object.Manager, DryRun: dryRun})
	case merged == nil:
		err = objects.Delete(ctx, m.Object, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &live.ResourceVersion}, DryRun: dryRun})
	default:
		_, err = objects.Update(ctx, object.From(merged), metav1.UpdateOptions{FieldManager: object.Manager, DryRun: dryRun})
	}
	if apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		return apierrors.NewConflict(corev1.Resource("configmaps"), "", err)
	}
	return err
}
