package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/executor"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/eks"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/planner"
	"github.com/kubetend/kubetend/internal/program/task"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/traffic"
)

// writer holds the state of one command that changes the cluster, including its lock.
type writer struct {
	*Engine
	Options
	command Command

	lock *journal.Lock
	// fenced is a client that writes only while the lock is held.
	fenced *kube.Client
	// proposed is when the latest plan was made.
	proposed time.Time
}

func newWriter(e *Engine, command Command, options Options) *writer {
	// A rollback always accepts missing proof, so that a check that cannot run never blocks it.
	if _, isRollback := command.(Rollback); isRollback {
		options.Allowed = append(slices.Clone(options.Allowed), risk.Unproven)
	}
	return &writer{Engine: e, Options: options, command: command}
}

func (w *writer) allowsUnproven() bool { return slices.Contains(w.Allowed, risk.Unproven) }

// mayWrite checks that the cluster answers, and that no controller would revert the change.
func (w *writer) mayWrite(ctx context.Context) error {
	if err := w.connect(ctx); err != nil || w.Unattended {
		return err
	}
	switch command := w.command.(type) {
	case Restart: // it leaves nothing for the controller to revert
		return nil
	case SavedPlan:
		if err := command.checkCluster(ctx, w.Engine); err != nil {
			return err
		}
	}
	return w.giveWayToController(ctx)
}

func (w *writer) takeLock(ctx context.Context) (err error) {
	if w.lock != nil {
		return nil
	}
	w.lock, err = journal.Acquire(ctx, w.Client, w.Identity, func(holder string) {
		w.Report(step.Event{Mark: step.Warning, Detail: holder + " holds the lock; waiting up to 15s to see if it is still at work"})
	})
	if err != nil {
		return w.Client.Explain(err)
	}
	w.fenced, err = w.Client.Fenced(w.lock.Check)
	return err
}

func (w *writer) unlock() {
	if w.lock != nil {
		w.lock.Unlock()
	}
}

// finishedHistory returns the journal's revisions. It fails if one is unfinished, which means that someone else has
// begun it since the recovery.
func (w *writer) finishedHistory(ctx context.Context) (journal.History, error) {
	history, err := w.History(ctx)
	if unfinished := history.Unfinished(); unfinished != nil {
		return nil, fmt.Errorf("%s has begun revision %d meanwhile; run again", unfinished.By, unfinished.Number)
	}
	return history, err
}

func (w *writer) propose(ctx context.Context) (*planner.Proposal, error) {
	return w.proposeAgain(ctx, nil)
}

// proposeAgain plans the command from a fresh observation. As a shortcut, it returns confirmed unchanged if that is a
// repair that the controller planned less than a second ago. This is safe because little time has passed, and each
// write still checks that its fields have the values that the plan saw.
func (w *writer) proposeAgain(ctx context.Context, confirmed *planner.Proposal) (*planner.Proposal, error) {
	history, err := w.finishedHistory(ctx)
	if err != nil {
		return nil, err
	}
	if confirmed != nil && w.Unattended && time.Since(w.proposed) < time.Second && confirmed.Revision.Kind == journal.Repair && confirmed.Revision.Number == history.Next() {
		return confirmed, nil
	}
	proposal, err := w.command.propose(ctx, w.Engine, history)
	w.proposed = time.Now()
	return proposal, err
}

// admit shows a plan, and returns an error for any obstacle that can be found before the first write: a refusal, a risk
// that was not accepted, a missing permission or a failed dry run.
func (w *writer) admit(ctx context.Context, p *planner.Proposal) (err error) {
	for _, checks := range p.Revision.Traffic {
		if err := traffic.Admit(ctx, w.Client, checks); errors.As(err, new(*traffic.Inconclusive)) {
			p.DropChecks(checks, err.Error())
		} else if err != nil {
			return w.Client.Explain(err)
		}
	}
	w.Show(p.Plan)
	if err := eks.Unanswered(p.Cluster); err != nil {
		return err
	}
	if w.Review != nil {
		if w.Allowed, err = w.Review(p.Plan); err != nil {
			return err
		}
	}
	if err := p.Refusals(w.Allowed, w.SkipNative); err != nil || !p.WorthRunning() {
		return err
	}
	dryRun := task.Go(func() (none struct{}, err error) {
		return none, executor.DryRun(ctx, w.Client.Objects, p.Revision.Steps)
	})
	access := w.Client.Explain(executor.CheckAccess(ctx, w.Client, p.Revision.Steps, w.allowsUnproven()))
	_, err = dryRun.Wait()
	// A missing permission also fails the dry run. The permission error explains the problem better, so it comes first.
	return cmp.Or(access, err)
}

// execute saves a revision in the journal and then runs it.
func (w *writer) execute(ctx context.Context, p *planner.Proposal) (*Result, error) {
	revision := p.Revision
	p.Accept(w.Identity, w.Allowed)
	revision.Run = w.Run
	run, err := w.newExecutor(ctx, revision)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := journal.Save(w.lock.Context(), w.fenced, revision); err != nil {
		return nil, err
	}
	start := time.Now()
	result := w.conclude(revision, run.Run(ctx), start)
	// A revision that failed before it touched live traffic is reported as a refusal and dropped from the journal. The
	// controller keeps such a revision, so that it can be approved and is not retried in every round.
	if revision.Unstarted && result.Outcome == Undone && !w.Unattended {
		reasons := append(slices.Clone(revision.Findings), revision.Failure)
		return nil, errors.Join(errors.New(strings.Join(reasons, "\n")), journal.Drop(w.lock.Context(), w.fenced, revision))
	}
	result.Plan, result.Skipped = p.Plan, p.Plan.UnmetNative()
	return result, nil
}

// conclude builds the result of a revision and, if the revision has finished, prunes the journal.
func (w *writer) conclude(revision *journal.Revision, err error, start time.Time) *Result {
	result := resultOf(revision, err, time.Since(start))
	if result.Unfinished {
		return result
	}
	if err := journal.Prune(w.lock.Context(), w.fenced); err != nil {
		w.Report(step.Event{Mark: step.Warning, Detail: "the journal was not pruned: " + err.Error()})
	}
	return result
}

// saveCopies saves the add-ons' objects, so that the controller can restore them if they are deleted later. If some of
// an add-on's objects are already missing, its earlier copy is kept.
func (w *writer) saveCopies(ctx context.Context, p *planner.Proposal) {
	if w.Copies == nil || p == nil {
		return
	}
	for _, a := range p.Named {
		parts := workload.PartsOf(p.Cluster, a)
		if parts.Workload == nil || len(parts.Lacking) > 0 || a.Find(p.Cluster).NeedsService != nil {
			continue
		}
		objects := []*unstructured.Unstructured{object.From(parts.Workload)}
		for _, obj := range parts.Others {
			if obj.GetLabels()[object.Temporary] == "" {
				objects = append(objects, object.From(obj))
			}
		}
		if err := w.Copies.Save(ctx, w.Client, a.Name, object.Restorable(objects)); err != nil {
			w.Report(step.Event{Mark: step.Warning, Detail: "the copy of " + a.Name + " is out of date: " + err.Error()})
		}
	}
}
