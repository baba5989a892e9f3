package report

import (
	"strings"

	"github.com/fatih/color"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/engine"
)

// Inspection prints the distribution and each add-on.
func (p *Printer) Inspection(i *engine.Inspection) {
	var kubernetes, nodes string
	if i.Kubernetes != "" {
		kubernetes = "Kubernetes " + i.Kubernetes
	}
	if i.Nodes > 0 || i.Kubernetes != "" {
		nodes = plural(i.Nodes, "node")
	}
	p.line("%s", words(", ", p.paint(color.Bold, "Distribution: "+i.Distribution.Name), kubernetes, nodes))
	if len(i.Distribution.Evidence) > 0 {
		p.line("  evidence  %s", strings.Join(i.Distribution.Evidence, "; "))
	}
	p.findings(i.Findings)
	for _, report := range i.Addons {
		p.line("\n%s", p.paint(color.Bold, words(" ", report.Name, report.Version)))
		p.line("  where     %s", report.Location)
		if report.Route != "" {
			p.line("  route     %s", report.Route)
		}
		for _, owned := range report.Objects {
			owner, reverts := owned.Owner.Name, "keeps edits"
			if owned.Owner.Evidence != "" {
				owner += " (" + owned.Owner.Evidence + ")"
			}
			if owned.Owner.Reverts != "" {
				reverts = "reverts edits: " + owned.Owner.Reverts
			}
			p.line("  owner     %s: %s; %s", owned.Ref, owner, reverts)
		}
		p.findings(report.Findings)
	}
	if len(i.Gaps) > 0 {
		p.line("")
	}
	for _, gap := range i.Gaps {
		p.line("note: %s", gap)
	}
}

func (p *Printer) findings(findings []addon.Finding) {
	colours := map[addon.Severity]color.Attribute{addon.Info: color.FgCyan, addon.Warning: color.FgYellow, addon.Error: color.FgRed}
	for _, f := range findings {
		severity := string(f.Severity)
		p.line("  %s%s%s [%s]", p.paint(colours[f.Severity], severity), strings.Repeat(" ", 10-len(severity)), clean(f.Message), f.ID)
		p.line("            fix: %s", f.Fix)
	}
}
