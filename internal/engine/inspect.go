package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/manifest/baseline"
	"github.com/kubetend/kubetend/internal/owner/distro"
)

// Inspection describes a cluster's add-ons.
type Inspection struct {
	Distribution distro.Distribution `json:"distribution"`
	Kubernetes   string              `json:"kubernetes,omitempty"`
	Nodes        int                 `json:"nodes"`
	Addons       []addon.Report      `json:"addons"`
	// Findings are the problems that do not belong to a single add-on.
	Findings []addon.Finding `json:"findings,omitempty"`
	// Baselines says how the add-ons differ from the reference manifests.
	Baselines []baseline.Comparison `json:"baselines,omitempty"`
	// Upgrade and Mode are the verdicts on the targets.
	Upgrade *addon.Assessment `json:"upgrade,omitempty"`
	Mode    *addon.Assessment `json:"mode,omitempty"`
	// Gaps says what could not be seen.
	Gaps []string `json:"gaps,omitempty"`
}

// Unsafe reports whether a verdict is that.
func (i *Inspection) Unsafe() bool {
	return slices.ContainsFunc(i.Verdicts(), func(a *addon.Assessment) bool { return a.Verdict == addon.Unsafe })
}

// Verdicts returns those that were asked for.
func (i *Inspection) Verdicts() []*addon.Assessment {
	return slices.DeleteFunc([]*addon.Assessment{i.Upgrade, i.Mode}, func(a *addon.Assessment) bool { return a == nil })
}

// InspectOptions ask for more than the add-ons as they are.
type InspectOptions struct {
	// TargetMinor is a Kubernetes minor version, and TargetMode a mode of the proxy, to give a verdict on.
	TargetMinor int
	TargetMode  string
	// Baselines compares the add-ons with their baselines. That reads all RBAC objects.
	Baselines bool
}

// Inspect describes the cluster.
func (e *Engine) Inspect(ctx context.Context, options InspectOptions) (*Inspection, error) {
	pending, history, notes, err := e.beginReading(ctx)
	if err != nil {
		return nil, err
	}
	cluster, err := pending.Finish(ctx, builtin.Addons(), v1alpha1.Spec{}, history)
	if err != nil {
		return nil, err
	}
	inspection := &Inspection{Distribution: cluster.Distribution, Kubernetes: cluster.Version, Nodes: len(cluster.Nodes), Gaps: append(notes, cluster.Gaps...)}
	for _, a := range builtin.Addons() {
		if report, ok := a.Report(cluster, options.TargetMinor); ok {
			if management := cluster.AWS.Management(report.Name); management != "" {
				report.Location += "; " + management
			}
			inspection.Addons = append(inspection.Addons, report)
		}
	}
	if unfinished := history.Unfinished(); unfinished != nil {
		inspection.Findings = append(inspection.Findings, addon.Finding{
			ID: "revision-unfinished", Severity: addon.Error,
			Message: fmt.Sprintf("revision %d by %s is unfinished", unfinished.Number, unfinished.By),
			Fix:     "unless it is still running, apply the same declaration to finish it, or kubetend rollback to undo it",
		})
	} else if left, _ := builtin.Addons().Leftover(cluster.Snapshot); left != nil {
		inspection.Findings = append(inspection.Findings, *left)
	}
	if options.TargetMode != "" {
		if inspection.Mode, err = e.assessMode(ctx, cluster, options.TargetMode); err != nil {
			return nil, err
		}
	}
	if options.TargetMinor != 0 {
		if inspection.Upgrade, err = e.assessUpgrade(ctx, cluster, history, options.TargetMinor); err != nil {
			return nil, err
		}
	}
	if options.Baselines {
		if inspection.Baselines, err = e.compareWithBaselines(ctx, cluster); err != nil {
			return nil, err
		}
	}
	return inspection, nil
}
