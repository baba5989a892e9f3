package planner

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Proposal is a plan and the revision that would carry it out.
type Proposal struct {
	Plan     *plan.Plan
	Revision *journal.Revision
	// Cluster is the observation that the plan was made from. Named lists the add-ons that the declaration names.
	Cluster addon.Cluster
	Named   addon.List

	addons addon.List
	// unproven lists what cannot be confirmed, but does not require --allow-unproven.
	unproven []string
}

// WorthRunning reports whether the cluster or the journal would change.
func (p *Proposal) WorthRunning() bool {
	return len(p.Revision.Steps) > 0 || p.Revision.Kind != journal.Repair
}

// Refusals returns an error with every reason why the plan must not run, including each risk that is not in accepted.
// It returns nil if the plan may run.
func (p *Proposal) Refusals(accepted []risk.Flag, skipNative bool) error {
	var refusals []error
	for _, stage := range p.Plan.Stages {
		for _, refusal := range stage.Refusals {
			refusals = append(refusals, errors.New(refusal))
		}
		for _, need := range stage.Needs {
			if !slices.Contains(accepted, need.Flag) {
				refusals = append(refusals, fmt.Errorf("%s; to accept that, pass %s", need.Why, need.Flag))
			}
		}
	}
	if !skipNative {
		refusals = append(refusals, p.unwritable()...)
	}
	return errors.Join(refusals...)
}

// unwritable returns errors for the declared settings that kubetend cannot write, with advice on what to do instead.
func (p *Proposal) unwritable() (refusals []error) {
	const skip = ", or pass --skip-native to apply the rest"
	native := p.Plan.UnmetNative()
	for _, a := range p.addons {
		own := func(path string) bool { return strings.HasPrefix(path, a.Field+".") }
		if p.removed(a) && slices.ContainsFunc(native, own) {
			refusals = append(refusals, fmt.Errorf("kubetend has removed %s, so it takes no settings: %s"+skip, a.Name, bringBack(a)))
			native = slices.DeleteFunc(native, own)
		}
	}
	if len(native) > 0 {
		refusals = append(refusals, fmt.Errorf("only the owner can set %s: use the setting that the plan shows"+skip, strings.Join(native, ", ")))
	}
	return refusals
}

// removed reports whether an add-on is missing because kubetend removed it.
func (p *Proposal) removed(a addon.Addon) bool {
	_, journalled := p.Revision.Before.Removed[a.Name]
	return journalled && a.Missing(p.Cluster)
}

func bringBack(a addon.Addon) string {
	return "run kubetend rollback, or declare " + a.Field + ".state: Present"
}

// TakeConfirmation reports whether p is the same plan that the user has confirmed, with no new refusal or risk. The
// traffic checks may use different nodes and pods. If the plans match, p also drops the checks that were dropped from
// the confirmed plan because the cluster would not admit their probes.
func (p *Proposal) TakeConfirmation(confirmed *Proposal) bool {
	now, then := *p.Revision, *confirmed.Revision
	now.Traffic, then.Traffic = nil, nil
	if !object.Equal(journal.Encode(&now), journal.Encode(&then)) || len(p.Plan.Stages) > len(confirmed.Plan.Stages) {
		return false
	}
	for i, stage := range p.Plan.Stages {
		if len(stage.Refusals) > 0 || slices.ContainsFunc(stage.Needs, func(need plan.Need) bool { return !confirmed.Plan.Stages[i].HasNeed(need.Flag) }) {
			return false
		}
	}
	for i := range p.Plan.Stages {
		p.Plan.Stages[i].Needs = confirmed.Plan.Stages[i].Needs
	}
	p.unproven = confirmed.unproven
	p.Revision.Traffic = slices.DeleteFunc(p.Revision.Traffic, func(checks *traffic.Plan) bool {
		return !slices.ContainsFunc(confirmed.Revision.Traffic, func(admitted *traffic.Plan) bool { return admitted.Addon == checks.Addon })
	})
	return true
}

// Accept records in the revision who runs it, and which risks they have accepted.
func (p *Proposal) Accept(by string, accepted []risk.Flag) {
	r := p.Revision
	r.By, r.Unproven = by, append(p.Plan.Unproven(), p.unproven...)
	r.BriefOutage = p.onlyBriefOutages()
	r.AllowUnproven, r.AllowOutage = slices.Contains(accepted, risk.Unproven), slices.Contains(accepted, risk.Outage) && !r.BriefOutage
	for _, checks := range r.Traffic {
		checks.BriefOutage = r.BriefOutage
		if r.AllowOutage {
			checks.AllowsOutage, checks.Outage = true, p.acceptedOutage()
		}
	}
}

// onlyBriefOutages reports whether the plan names an outage, and each that it names is brief.
func (p *Proposal) onlyBriefOutages() (brief bool) {
	for _, stage := range p.Plan.Stages {
		for _, need := range stage.Needs {
			if need.Flag == risk.Outage && !need.Brief {
				return false
			}
			brief = brief || need.Brief
		}
	}
	return brief
}

// waiveBriefOutages turns the plan's brief outages into warnings.
func (p *Proposal) waiveBriefOutages() {
	for i := range p.Plan.Stages {
		stage := &p.Plan.Stages[i]
		for _, need := range stage.Needs {
			if need.Brief {
				stage.Warn("%s", need.Why)
			}
		}
		stage.Needs = slices.DeleteFunc(stage.Needs, func(need plan.Need) bool { return need.Brief })
	}
}

// acceptedOutage returns how much lost traffic the checks tolerate under --allow-outage. A rollback or a removal may
// lose any traffic. If the plan itself warns of an outage, the flag accepts only that warning, and the checks tolerate
// no loss.
func (p *Proposal) acceptedOutage() traffic.Outage {
	switch {
	case p.Revision.Kind == journal.Rollback || step.EffectsOf(p.Revision.Steps...).RemovesWorkload:
		return traffic.AnyOutage
	case slices.ContainsFunc(p.Plan.Stages, func(stage plan.Stage) bool { return stage.HasNeed(risk.Outage) }):
		return traffic.NoOutage
	}
	return traffic.SomeOutage
}
