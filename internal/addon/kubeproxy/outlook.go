package kubeproxy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
)

const (
	ipvsDeprecated, ipvsOff = 35, 40
	nftablesByDefault       = 40

	ipvsDeadlines = "ipvs mode is deprecated from 1.35, off by default in 1.40 and removed in 1.43"
	assessTheMove = "kubetend inspect --target-mode nftables says whether the move is safe"
)

// outlook implements addon.Addon's Upgrade.
func outlook(c addon.Cluster, minor int) (o addon.Outlook) {
	for i, pool := range poolsOf(c) {
		d, err := open(pool)
		if err != nil || !d.beforeKnown {
			if d.layout.shape != absent && d.layout.shape != dormant || !c.Live {
				o.Risks = append(o.Risks, addon.Risk{ID: "config-unreadable", Verdict: addon.SafetyUnknown, Subject: "kube-proxy's settings", Evidence: "they cannot be read"})
			}
			continue
		}
		for _, risk := range slices.Concat(d.whatGoes(minor), d.newDefaults(minor), d.modeAt(minor)) {
			if !slices.ContainsFunc(o.Risks, func(r addon.Risk) bool { return r.Subject == risk.Subject && r.Evidence == risk.Evidence }) {
				o.Risks = append(o.Risks, risk)
			}
		}
		if i == 0 && d.route != plan.Native {
			o.ErasedBy, o.ObjectsErasedBy = d.erasedBy, d.erasedBy(setting.Declared{Name: "workload.priorityClassName"})
		}
	}
	return o
}

func (d *draft) erasedBy(edit setting.Declared) string {
	c := &change{draft: d, Intent: addon.Intent{Holds: []setting.Hold{{Name: edit.Name, Applied: edit.Value}}}}
	return c.lifetime().EndedBy
}

// newViolations returns what is wrong with the configuration only at a later version.
func (d *draft) newViolations(minor int) []schema.Violation {
	now := violationsOf(d.before, d.template, d.minor())
	return slices.DeleteFunc(violationsOf(d.before, d.template, minor), func(later schema.Violation) bool {
		return slices.ContainsFunc(now, func(v schema.Violation) bool { return v.Path == later.Path && v.Fatal == later.Fatal })
	})
}

func (d *draft) whatGoes(minor int) (risks []addon.Risk) {
	for _, violation := range d.newViolations(minor) {
		risk := addon.Risk{ID: string(violation.Kind), Verdict: addon.SafetyUnknown, Subject: "kube-proxy will ignore a setting", Evidence: violation.Message, Fix: violation.Fix}
		if violation.Fatal {
			risk.Verdict, risk.Subject = addon.Unsafe, "kube-proxy will not start"
		}
		risks = append(risks, risk)
	}
	return risks
}

func (d *draft) newDefaults(minor int) (risks []addon.Risk) {
	if d.minor() == 0 {
		return []addon.Risk{{ID: "version-unknown", Verdict: addon.SafetyUnknown, Subject: "kube-proxy's defaults", Evidence: "its image's tag names no version"}}
	}
	later := d.before
	later.Minor = minor
	was, will := d.before.effective(nil), later.effective(nil)
	for _, path := range slices.Sorted(maps.Keys(was)) {
		if _, inactive := schema.Inactive(path, will, minor); will[path] != nil && !inactive && !object.Equal(was[path], will[path]) {
			risks = append(risks, addon.Risk{
				ID: "default-changes", Verdict: addon.SafetyUnknown, Subject: "kube-proxy's " + path,
				Evidence: fmt.Sprintf("its default changes from %s to %s", setting.Show(was[path]), setting.Show(will[path])),
				Fix:      "to keep the present value, declare it under kubeProxy.config",
			})
		}
	}
	return risks
}

func (d *draft) modeAt(minor int) []addon.Risk {
	risk := addon.Risk{ID: "mode-deprecated", Verdict: addon.Unsafe, Subject: "kube-proxy's mode", Evidence: ipvsDeadlines, Fix: "move to nftables; " + assessTheMove}
	switch mode := d.before.Stored.Text("mode"); {
	case mode == "" && minor >= nftablesByDefault && cmp.Or(d.minor(), 1) < nftablesByDefault:
		risk.ID, risk.Evidence = "default-changes", "it is empty, which means iptables now and nftables from 1.40"
		risk.Fix = "kubetend apply --set kubeProxy.config.mode=iptables keeps it, and " + assessTheMove
	case mode == ipvsMode && minor >= ipvsOff:
	case mode == ipvsMode && minor >= ipvsDeprecated:
		risk.Verdict, risk.Evidence = addon.Safe, "it still runs, but "+ipvsDeadlines
	default:
		return nil
	}
	return []addon.Risk{risk}
}
