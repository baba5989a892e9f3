package engine

import (
	"context"
	"errors"

	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/planner"
	"github.com/kubetend/kubetend/internal/step"
)

const maxReplans = 3

// Options are what the caller supplies to a command that changes the cluster.
type Options struct {
	// Identity names the caller in the lock and in the journal.
	Identity string
	// Run goes into the revision of a command that changes several clusters.
	Run        string
	Allowed    []risk.Flag
	SkipNative bool
	// Show presents a plan. Confirm is called afterwards, and returns an error if the plan must not run.
	Show    func(*plan.Plan)
	Confirm func(context.Context) error
	Report  func(step.Event)

	// Unattended is set by the controller. It skips the check for an active controller, and leaves failed revisions in
	// the journal so that the controller can decide about them in its next round.
	Unattended bool
	// Review, if set, sees each plan before its refusals and permissions are checked. It returns an error to stop the
	// plan, or else the accepted risks, which replace Allowed.
	Review func(*plan.Plan) ([]risk.Flag, error)
}

// Command is one of the ways to change a cluster: a Request, Bare, Adopt or Rollback.
type Command interface {
	// propose observes the cluster and plans the command.
	propose(context.Context, *Engine, journal.History) (*planner.Proposal, error)
	// sameGoal reports whether an unfinished revision has the same goal as this command. If so, the revision is
	// resumed, unless its undo has already begun. A revision with another goal is undone.
	sameGoal(*journal.Revision, journal.History) (bool, error)
	// endsWith reports whether recovering an unfinished revision leaves this command with nothing more to do.
	endsWith(*recovery, Options) bool
}

// Apply runs a command. An error other than AfterRecovery means that nothing was changed.
func (e *Engine) Apply(ctx context.Context, command Command, options Options) (result *Result, err error) {
	w := newWriter(e, command, options)
	defer w.unlock()
	if err := w.mayWrite(ctx); err != nil {
		return nil, err
	}

	// A revision that a crash interrupted must be finished or undone before a new one is planned.
	recovered, err := w.recover(ctx)
	if err != nil {
		return nil, err
	}
	if recovered != nil {
		if recovered.result.Outcome == Stuck || command.endsWith(recovered, options) {
			return recovered.result, nil
		}
		defer func() { result, err = recovered.join(result, err) }()
	}

	proposal, err := w.propose(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { w.saveCopies(ctx, proposal) }()
	for replans := 0; ; replans++ {
		if err := w.admit(ctx, proposal); err != nil {
			return nil, err
		}
		if !proposal.WorthRunning() {
			return &Result{Outcome: Unchanged, Plan: proposal.Plan, Unproven: proposal.Plan.Unproven(), Skipped: proposal.Plan.UnmetNative()}, nil
		}
		if err := w.Confirm(ctx); err != nil {
			return nil, err
		}
		if err := w.takeLock(ctx); err != nil {
			return nil, err
		}

		// Plan again, because the cluster may have changed while the user read the plan or kubetend waited for the
		// lock.
		confirmed := proposal
		if proposal, err = w.proposeAgain(ctx, confirmed); err != nil {
			return nil, err
		}
		if proposal == confirmed || proposal.TakeConfirmation(confirmed) {
			return w.execute(ctx, proposal)
		}
		if replans == maxReplans {
			return nil, errors.New("the cluster keeps changing under the plan; run again when it has settled")
		}
		w.Report(step.Event{Mark: step.Warning, Detail: "the cluster has changed since that plan; this is the new one"})
	}
}
