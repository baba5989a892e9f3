package report

import (
	"cmp"
	"strings"

	"github.com/fatih/color"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/manifest/baseline"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// Inspection prints the distribution and each add-on.
func (p *Printer) Inspection(i *engine.Inspection) {
	var kubernetes, nodes string
	if i.Kubernetes != "" {
		kubernetes = "Kubernetes " + i.Kubernetes
	}
	if i.Nodes > 0 || i.Kubernetes != "" {
		nodes = wording.Plural(i.Nodes, "node")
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
	for _, comparison := range i.Baselines {
		p.comparison(comparison)
	}
	for _, verdict := range i.Verdicts() {
		p.assessment(verdict)
	}
	if len(i.Gaps) > 0 {
		p.line("")
	}
	for _, gap := range i.Gaps {
		p.line("note: %s", gap)
	}
}

func (p *Printer) comparison(c baseline.Comparison) {
	if c.Skipped != "" {
		p.line("\n%s: %s", p.paint(color.Bold, c.Addon+" is not compared with a baseline"), clean(c.Skipped))
		return
	}
	p.line("\n%s (Kubernetes %s, %s layout; baseline -> live)", p.paint(color.Bold, c.Addon+" against its baseline"), c.Kubernetes, c.Layout)
	if len(c.Missing)+len(c.Extra)+len(c.Differences) == 0 {
		p.line("  no differences")
	}
	for _, ref := range c.Missing {
		p.line("  - %s is missing", ref)
	}
	for _, ref := range c.Extra {
		p.line("  + %s is not in the baseline", ref)
	}
	heading := ""
	for _, d := range c.Differences {
		if next := words(", key ", d.Object.String(), d.File); next != heading {
			heading = next
			p.line("  %s", heading)
		}
		if d.Diff != "" {
			p.block("    ", clean(d.Diff))
		} else {
			p.line("    ~ %s: %s -> %s", clean(d.Path), cmp.Or(string(d.Baseline), "(unset)"), cmp.Or(string(d.Live), "(unset)"))
		}
	}
	if len(c.Unseen) > 0 {
		p.line("  note: not in the dump, so not compared: %s", refList(c.Unseen))
	}
	for _, note := range c.Notes {
		p.line("  note: %s", note)
	}
}

func refList(refs []object.Ref) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.String()
	}
	return strings.Join(names, ", ")
}

func (p *Printer) findings(findings []addon.Finding) {
	colours := map[addon.Severity]color.Attribute{addon.Info: color.FgCyan, addon.Warning: color.FgYellow, addon.Error: color.FgRed}
	faults := 0
	for _, f := range findings {
		// Limit these findings, because a fault whose text names its pod produces one for every node.
		if f.ID == addon.NotWorking {
			faults++
			if faults > maxRows {
				continue
			}
		}
		severity := string(f.Severity)
		p.line("  %s%s%s [%s]", p.paint(colours[f.Severity], severity), strings.Repeat(" ", 10-len(severity)), clean(f.Message), f.ID)
		if f.Lost() {
			p.line("            layer: %s", f.Layer)
		}
		if f.Evidence != "" {
			p.line("            evidence: %s", clean(f.Evidence))
		}
		p.line("            fix: %s", f.Fix)
	}
	if more := faults - maxRows; more > 0 {
		p.line("            and %d more [%s]; -o json lists all", more, addon.NotWorking)
	}
}
