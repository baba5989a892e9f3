// Package executor runs a revision's steps, records its progress in the journal, and undoes the steps if one fails. It
// knows nothing about specific add-ons or owners, because that knowledge is in the steps.
package executor

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/traffic"
)

// maxNotes limits a revision's Unproven and Findings lists, which could otherwise grow with the number of nodes.
const maxNotes = 20

// Journal stores a revision.
type Journal interface {
	// Save returns journal.ErrDeleted if someone has deleted the revision, and creates it again at the next call.
	Save(context.Context, *journal.Revision) error
}

// Executor runs one revision.
type Executor struct {
	Cluster step.Cluster
	Journal Journal
	Traffic Traffic
	// Locked is a context that ends only when the lock is lost. An undo uses it, so that Ctrl-C cannot interrupt the
	// undo.
	Locked   context.Context
	Report   func(step.Event)
	Revision *journal.Revision

	env *step.Env
	// checkers holds each add-on's traffic checker. It is nil during an undo.
	checkers map[string]Checker
	// mu guards Revision and the calls to Report, because nodes are rolled concurrently.
	mu sync.Mutex
	// journalDeleted is set once a save has found that someone deleted the revision from the journal.
	journalDeleted bool
}

func (e *Executor) prepare() {
	r := e.Revision
	e.env = &step.Env{Cluster: e.Cluster, Progress: progress{e}, Locked: e.Locked, Started: r.Started, AllowUnproven: r.AllowUnproven, AllowOutage: r.AllowOutage, BriefOutage: r.BriefOutage}
}

// Run runs the revision, and undoes it if a step fails. The revision's Status then gives the outcome. An error means
// that the revision is still unfinished, and that the next command must finish or undo it.
func (e *Executor) Run(ctx context.Context) error {
	r := e.Revision
	e.prepare()
	if r.Status == journal.Undoing {
		return e.undo()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(e.Locked, func() { cancel(context.Cause(e.Locked)) })()

	e.beginChecks(ctx)
	err := e.forward(ctx)
	if err == nil {
		return e.commit()
	}
	if lost := context.Cause(e.Locked); lost != nil {
		e.stopChecks()
		return lost
	}
	r.Unstarted = ctx.Err() == nil && errors.As(err, new(unstartedError))
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	} else {
		err = e.recordCause(ctx, err)
	}
	if !r.Unstarted {
		e.env.Report(step.Event{Mark: step.Failed, Detail: err.Error()})
	}
	return e.Undo(err.Error())
}

// forward runs the reversible steps and then confirms their result. After a crash, it starts at the step that was
// interrupted.
func (e *Executor) forward(ctx context.Context) error {
	r := e.Revision
	resumed := r.Begun - 1
	for i := max(resumed, 0); i < len(r.Steps); i++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		effects := step.EffectsOf(r.Steps[i])
		if !effects.Isolated {
			if err := e.env.AwaitFirstChecks(ctx); err != nil {
				return err
			}
		}
		if err := e.record(func() { r.Begun = i + 1 }); err != nil {
			return err
		}
		if effects.Irreversible {
			continue
		}
		e.env.Resumed = i == resumed
		if err := r.Steps[i].Run(ctx, e.env); err != nil {
			if step.WroteNothing(err) && i != resumed {
				// The step wrote nothing, so it is excluded from the undo, which could otherwise revert someone else's
				// work.
				e.update(func() { r.Begun = i })
			}
			return err
		}
	}
	if err := e.checkAtEnd(ctx); err != nil {
		return err
	}
	e.stopChecks()
	e.removeProbes()
	for _, s := range r.Steps {
		if concluder, ok := s.(step.Concluder); ok {
			if err := concluder.Conclude(ctx, e.env); err != nil {
				return err
			}
		}
	}
	return e.readBack(ctx, r.Steps)
}

// commit runs the irreversible steps and marks the revision applied. These steps cannot be undone, so a failure leaves
// the revision unfinished for the next command to complete.
func (e *Executor) commit() error {
	r := e.Revision
	for _, s := range r.Steps {
		if step.EffectsOf(s).Irreversible {
			if err := s.Run(e.Locked, e.env); err != nil {
				return err
			}
		}
	}
	return e.record(func() { r.Status = journal.Applied })
}

// recordCause records in the revision whether the failure was due to missing proof or to another writer. It returns the
// failure, with any further explanation added.
func (e *Executor) recordCause(ctx context.Context, failure error) error {
	r := e.Revision
	if r.Kind == journal.Rollback && errors.As(failure, new(*traffic.Loss)) {
		failure = fmt.Errorf("%w; to go back all the same, pass %s", failure, risk.Outage)
	}
	other, byOther := errors.AsType[*step.OtherWriterError](failure)
	// A pod may have failed its proof because another writer reverted its configuration. Reading the objects back
	// reveals that.
	if !byOther && r.Begun > 0 && len(step.EffectsOf(r.Steps[r.Begun-1]).Rolls) > 0 {
		other, byOther = errors.AsType[*step.OtherWriterError](e.readBack(ctx, r.Steps[:r.Begun]))
		if byOther {
			failure = fmt.Errorf("%w; %w", failure, other)
		}
	}
	e.update(func() {
		r.LackedProof = errors.As(failure, new(*step.UnprovenError))
		r.ByOtherWriter = byOther || errors.As(failure, new(*step.ConflictError))
		if byOther {
			r.OtherWriter = other.Writer
		}
	})
	return failure
}
