package report

import (
	"github.com/fatih/color"

	"github.com/kubetend/kubetend/internal/cli/fleet"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/manifest/capture"
)

// Validation prints what validate says of a declaration without a fault.
func (p *Printer) Validation(v *engine.Validation) {
	p.remarks(v)
	p.verdict(color.FgGreen, "Valid for Kubernetes "+v.Kubernetes+".")
}

func (p *Printer) remarks(v *engine.Validation) {
	for _, warning := range v.Warnings {
		p.line("%s %s", p.paint(color.FgYellow, "warning:"), warning)
	}
	for _, note := range v.Notes {
		p.line("note: %s", note)
	}
}

// Validations prints what validate says of each context's files.
func (p *Printer) Validations(entries []fleet.Entry[engine.Validation]) {
	survey[engine.Validation]{
		columns: []string{"KUBERNETES"},
		row:     func(entry fleet.Entry[engine.Validation]) []string { return []string{"valid", entry.Result.Kubernetes} },
		details: (*Printer).remarks,
	}.print(p, entries)
}

// Captured prints what a captured declaration leaves out.
func (p *Printer) Captured(result *capture.Result) {
	for _, left := range result.Left {
		p.line("%s not captured from %s", p.paint(color.FgYellow, "warning:"), clean(left))
	}
	for _, note := range result.Notes {
		p.line("note: %s", clean(note))
	}
}
