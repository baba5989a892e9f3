package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/planner"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// Verification compares declared, stored and running values.
type Verification struct {
	Verdict addon.Verdict `json:"verdict"`
	Checks  []addon.Check `json:"settings"`
	// Findings lists outages and risks of one. An outage makes the verdict Differs.
	Findings []addon.Finding `json:"findings,omitempty"`
	Notes    []string        `json:"notes,omitempty"`
	// Traffic is always NoTraffic.
	Traffic string `json:"traffic"`
}

// NoTraffic says what a verification cannot show.
const NoTraffic = "verify sent no traffic through a Service; kubetend doctor does"

// Lost returns the findings which mean that clients are not served.
func (v *Verification) Lost() []addon.Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f addon.Finding) bool { return !f.Lost() })
}

// Verify checks that the cluster matches the declaration. If nothing is declared, it checks that each add-on runs its
// stored configuration.
func (e *Engine) Verify(ctx context.Context, request Request) (*Verification, error) {
	if e.Memory != nil {
		e.Memory.Forget()
	}
	return e.VerifyNew(ctx, request)
}

// VerifyNew is like Verify, but reuses the answers in Memory and asks only the processes that have not answered yet.
func (e *Engine) VerifyNew(ctx context.Context, request Request) (*Verification, error) {
	pending, history, notes, err := e.beginReading(ctx)
	if err != nil {
		return nil, err
	}
	spec, _, err := request.resolve(history)
	if err != nil {
		return nil, err
	}
	v := &Verification{Verdict: addon.Matches, Checks: []addon.Check{}, Notes: append(notes, request.Input.Ignored...), Traffic: NoTraffic}
	if len(notes) > 0 && !request.Input.Complete() && len(builtin.Addons().NamedIn(spec)) == 0 {
		v.Verdict = addon.Unknown // there may be a declaration that this user cannot see
	}
	wanted := builtin.Addons().NamedIn(spec)
	if len(wanted) == 0 {
		wanted = builtin.Addons()
		v.Notes = append(v.Notes, "nothing is declared, so only stored and running values are compared")
	}
	cluster, err := pending.Finish(ctx, wanted, spec, history)
	if err != nil {
		return nil, err
	}
	if err := e.addFindings(ctx, v, cluster, wanted, spec, history); err != nil {
		return nil, err
	}
	for _, a := range wanted {
		if a.LeftOut(cluster, spec) {
			continue
		}
		if state := a.Lifecycle(spec).State; state != "" {
			v.add(a, checkState(a, cluster, state))
			if state == v1alpha1.Absent || a.Missing(cluster) {
				continue
			}
		}
		draft, err := a.Open(cluster.For(a))
		if err != nil && len(v.Lost()) > 0 {
			// A configuration that cannot be read may be the cause of the outage. Returning the error would hide the
			// outage, so it becomes a note.
			v.Notes = append(v.Notes, a.Field+" is not compared: "+err.Error())
			continue
		}
		if err != nil {
			return nil, err
		}
		declared, err := draft.Declare(planner.SpecFor(owners(), cluster, a, spec))
		if err != nil {
			return nil, request.Place(err)
		}
		checks, err := draft.Verify(declared)
		if err != nil {
			return nil, err
		}
		if manager, managed := planner.VersionsBy(owners(), cluster, a, spec); managed {
			checks = append(checks, manager.CheckVersion(cluster.For(a), a, a.Lifecycle(spec).Version))
		}
		for _, check := range checks {
			v.add(a, check)
		}
	}
	if cluster.Empty() {
		v.Notes = append(v.Notes, addon.NoNodes)
	}
	if len(v.Checks) == 0 && len(builtin.Addons().NamedIn(spec)) == 0 {
		v.Verdict = v.Verdict.Worse(addon.Unknown)
	}
	if unfinished := history.Unfinished(); unfinished != nil {
		v.Verdict = v.Verdict.Worse(addon.Unknown)
		v.Notes = append(v.Notes, fmt.Sprintf("revision %d is unfinished; apply it again, or run kubetend rollback", unfinished.Number))
	} else if left, _ := builtin.Addons().Leftover(cluster.Snapshot); left != nil {
		v.Verdict, v.Notes = v.Verdict.Worse(addon.Unknown), append(v.Notes, left.Message+"; "+left.Fix)
	}
	return v, nil
}

func (v *Verification) add(a addon.Addon, check addon.Check) {
	check.Declared, check.Stored = redact.Value(check.Path, check.Declared), redact.Value(check.Path, check.Stored)
	for i := range check.Running {
		check.Running[i].Value = redact.Value(check.Path, check.Running[i].Value)
	}
	if check.Running == nil {
		check.Running = []addon.Running{}
	}
	check.Path = a.Field + "." + check.Path
	v.Checks, v.Verdict = append(v.Checks, check), v.Verdict.Worse(check.Verdict)
}

// checkState compares an add-on's declared state, such as Present, with its state in the cluster.
func checkState(a addon.Addon, cluster addon.Cluster, declared v1alpha1.State) addon.Check {
	stored := v1alpha1.Present
	if a.Missing(cluster) {
		stored = v1alpha1.Absent
	} else if a.Find(cluster).NeedsService != nil {
		stored = planner.WithoutService
	}
	return addon.Check{Path: "state", IsDeclared: true, Declared: object.JSON(declared), Stored: object.JSON(stored), Verdict: addon.VerdictOf(stored == declared)}
}
