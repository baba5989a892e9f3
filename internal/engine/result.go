package engine

import (
	"fmt"
	"time"

	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/plan"
)

// Outcome is how a command that writes ended.
type Outcome string

// The outcomes.
const (
	Applied    Outcome = "applied"
	RolledBack Outcome = "rolled-back"
	Restarted  Outcome = "restarted"
	Unchanged  Outcome = "unchanged"
	// Undone means that the change failed and everything is as before.
	Undone Outcome = "undone"
	// Stuck means that the change failed and was not completely undone.
	Stuck Outcome = "stuck"
)

// Result is what a command that writes did.
type Result struct {
	Outcome Outcome `json:"outcome"`
	// Revision is 0 if the command added no revision to the history, as with a repair.
	Revision int     `json:"revision,omitempty"`
	Seconds  float64 `json:"seconds"`
	// Unproven lists what kubetend could not confirm.
	Unproven []string `json:"unproven,omitempty"`
	// Findings lists the problems that the traffic checks found, but that the change did not cause or that the user
	// accepted.
	Findings []string `json:"findings,omitempty"`
	// Skipped lists the native settings that were left out.
	Skipped []string `json:"skipped,omitempty"`
	Failure string   `json:"failure,omitempty"`
	// Left lists what was not restored, and Next is the command to run to deal with it.
	Left []string `json:"left,omitempty"`
	Next string   `json:"next,omitempty"`
	// WayBack is set if a restart failed. It says what is stored, and how to undo that.
	WayBack string     `json:"wayBack,omitempty"`
	Plan    *plan.Plan `json:"plan,omitempty"`
	// ByOtherWriter means that another writer caused the failure, not the change itself. OtherWriter names that writer,
	// if it is known.
	ByOtherWriter bool   `json:"-"`
	OtherWriter   string `json:"-"`
	// LackedProof means that the change failed only for lack of proof, so accepting risk.Unproven would avoid the
	// failure.
	LackedProof bool `json:"-"`
	// Unfinished means that the next command must finish or undo the revision.
	Unfinished bool `json:"-"`
	// Recovered means that an unfinished revision was dealt with first.
	Recovered bool `json:"-"`
}

// AfterRecovery is an error that occurred after an unfinished revision was finished or undone, so the cluster may have
// changed. Any other error from Apply means that nothing was changed.
type AfterRecovery struct {
	resumed bool
	cause   error
}

func (a *AfterRecovery) Error() string {
	if a.resumed {
		return "the unfinished revision was finished, and then: " + a.cause.Error()
	}
	return "the unfinished revision was undone, and then: " + a.cause.Error()
}

func (a *AfterRecovery) Unwrap() error { return a.cause }

// resultOf builds the Result of a revision that has run. err is the error that the executor returned.
func resultOf(revision *journal.Revision, err error, elapsed time.Duration) *Result {
	result := &Result{
		Revision: revision.Number, Seconds: elapsed.Round(100 * time.Millisecond).Seconds(),
		Unproven: revision.Unproven, Findings: revision.Findings, Failure: revision.Failure, Left: revision.Leftovers,
		LackedProof: revision.LackedProof, ByOtherWriter: revision.ByOtherWriter, OtherWriter: revision.OtherWriter,
	}
	if revision.Failure != "" {
		result.WayBack = revision.WayBack
	}
	switch {
	case err != nil:
		// The suggested rollback names its target revision. The last journal write may have succeeded although its
		// reply was lost, and a rollback without a target could then undo one revision too many.
		goal := revision.Before.Head
		if revision.Kind == journal.Rollback {
			goal = revision.After.Head
		}
		result.Outcome, result.Next, result.Unfinished = Stuck, fmt.Sprint("kubetend rollback ", goal), true
		result.Left = append(result.Left, fmt.Sprintf("revision %d is unfinished: %v", revision.Number, err))
		return result
	case revision.Status == journal.PartlyUndone:
		result.Outcome, result.Next = Stuck, "kubetend verify, then kubetend rollback"
	case len(revision.Leftovers) > 0 && revision.Kind == journal.Restart:
		result.Outcome = Stuck
	case len(revision.Leftovers) > 0:
		result.Outcome, result.Next = Stuck, "kubetend inspect; the stored configuration is back as it was"
	case revision.Status == journal.Undone:
		result.Outcome = Undone
	case revision.Kind == journal.Rollback:
		result.Outcome = RolledBack
	case revision.Kind == journal.Restart:
		result.Outcome = Restarted
	default:
		result.Outcome = Applied
	}
	if revision.Kind == journal.Repair && revision.Status != journal.PartlyUndone {
		result.Revision = 0
	}
	return result
}
