package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// Plan prints a plan; with diffs, also how each object changes.
func (p *Printer) Plan(shown *plan.Plan, diffs bool) {
	if shown.Recovery != "" {
		p.line("%s %s", p.paint(color.FgYellow, "!"), shown.Recovery)
	}
	for _, stage := range shown.Stages {
		p.stage(shown.Distribution, stage, diffs)
	}
	for _, note := range shown.Notes {
		p.line("note: %s", note)
	}
	if shown.CannotTell != "" {
		p.line("%s %s", p.paint(color.FgYellow, "Cannot tell:"), shown.CannotTell)
	}
}

// Review prints a plan that is not about to run.
func (p *Printer) Review(planned *plan.Plan) {
	p.Plan(planned, p.page == nil || !p.page.brief)
	switch {
	case p.page != nil:
		p.page.title = outcomeOf(planned)
	case planned.Empty() && planned.CannotTell == "":
		p.NothingToDo()
	}
}

func outcomeOf(planned *plan.Plan) string {
	switch {
	case planned.Refused():
		return "refused"
	case planned.Empty() && planned.CannotTell != "":
		return "cannot tell"
	case planned.Empty():
		return "nothing to do"
	}
	return "to change"
}

// NothingToDo closes a plan that is empty.
func (p *Printer) NothingToDo() { p.line("Nothing to do.") }

func (p *Printer) stage(distribution string, stage plan.Stage, diffs bool) {
	if distribution == "unknown" {
		distribution = "an unknown distribution"
	}
	p.line("%s", words(": ", p.paint(color.Bold, words(" ", stage.Addon, stage.Version))+" on "+distribution, stage.Location))
	for _, s := range stage.Settings {
		p.setting(s)
	}
	// If a whole workload is created or deleted, the settings above do not show what else is written, so every object
	// is listed.
	wholeWorkload := slices.ContainsFunc(stage.Objects, func(obj plan.Object) bool {
		return obj.Action != "update" && (obj.Kind == "DaemonSet" || obj.Kind == "Deployment")
	})
	for _, obj := range stage.Objects {
		if diffs {
			p.line("  %s %s", obj.Action, obj.Ref)
			p.diff(obj.Diff)
		} else if obj.Action != "update" || wholeWorkload {
			p.line("  %ss %s", obj.Action, obj.Ref)
		}
	}
	if stage.HasSteps() && !wholeWorkload {
		p.line("  %s", words("; ", p.restarts(stage.Restarts), p.lifetime(stage.Lasts)))
	} else if lasts := p.lifetime(stage.Lasts); lasts != "" && wholeWorkload {
		p.line("  %s", lasts)
	}
	if stage.Lasts != nil && stage.Lasts.MakeItLast != nil {
		p.line("  to make it last: %s", stage.Lasts.MakeItLast.Where)
		p.block("      ", stage.Lasts.MakeItLast.Text)
	}
	if stage.Native != nil {
		if stage.Native.Why != stage.Location {
			p.line("  %s", stage.Native.Why)
		}
		p.line("  set it %s", stage.Native.Where)
		p.block("      ", stage.Native.Text)
	}
	for _, note := range stage.Notes {
		p.line("  note: %s", note)
	}
	for _, warning := range stage.Warnings {
		p.line("  %s %s", p.paint(color.FgYellow, "warning:"), warning)
	}
	for _, need := range stage.Needs {
		p.line("  %s %s", p.paint(color.FgYellow, "needs "+string(need.Flag)+":"), need.Why)
	}
	for _, refusal := range stage.Refusals {
		p.line("  %s %s", p.paint(color.FgRed, "apply refuses:"), refusal)
	}
}

// shortName leaves out what the heading above a setting says already.
func shortName(path string) string {
	_, name, inAddon := strings.Cut(path, ".")
	if !inAddon {
		return path
	}
	return strings.TrimPrefix(name, "config.")
}

func (p *Printer) setting(s plan.Setting) {
	name, route := shortName(s.Path), ""
	if s.Route != plan.Direct {
		route = " (" + string(s.Route) + " route)"
	}
	before, after := setting.Show(s.Before), setting.Show(s.After)
	switch {
	case !s.Changes:
		p.line("  = %s: %s%s", name, after, route)
	case s.Route == plan.Native && (s.Unknown || before == after):
		p.line("  %s %s: %s, not seen to run%s", p.paint(color.FgRed, "!"), name, after, route)
	case s.Route == plan.Native:
		p.line("  %s %s: %s -> %s%s", p.paint(color.FgRed, "!"), name, before, after, route)
	case s.Before == nil:
		p.line("  %s %s: %s%s", p.paint(color.FgGreen, "+"), name, after, route)
	case s.After == nil:
		p.line("  %s %s: %s%s", p.paint(color.FgRed, "-"), name, before, route)
	default:
		p.line("  %s %s: %s -> %s%s", p.paint(color.FgYellow, "~"), name, before, after, route)
	}
}

func (p *Printer) diff(unified string) {
	indent := "      "
	if p.flush {
		indent = ""
	}
	for line := range strings.Lines(unified) {
		line = strings.TrimRight(line, "\r\n")
		switch {
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, `\ No newline`):
			continue
		case strings.HasPrefix(line, "+++ "):
			line = p.paint(color.Faint, strings.TrimPrefix(line, "+++ "))
		case strings.HasPrefix(line, "@@"):
			line = p.paint(color.Faint, line)
		case strings.HasPrefix(line, "+"):
			line = p.paint(color.FgGreen, line)
		case strings.HasPrefix(line, "-"):
			line = p.paint(color.FgRed, line)
		}
		p.line("%s%s", indent, line)
	}
}

func (p *Printer) restarts(r *plan.Restarts) string {
	if r == nil {
		return "restarts nothing"
	}
	if p.shared {
		return "restarts pods"
	}
	parts := []string{"restarts " + wording.Plural(r.Pods, "pod")}
	if r.Pods == 0 {
		parts[0] = "restarts every pod"
	}
	if r.Rehearsal {
		parts = append(parts, "after a rehearsal")
	}
	if r.Canary != "" {
		parts = append(parts, "canary "+r.Canary+" first")
	}
	if r.AtOnce > 1 {
		parts = append(parts, fmt.Sprintf("up to %d at once", r.AtOnce))
	}
	if r.Pods > 0 {
		parts = append(parts, "in about "+(time.Duration(r.ExpectedSeconds)*time.Second).String())
	}
	return strings.Join(parts, ", ")
}

func (p *Printer) lifetime(t *plan.Lifetime) string {
	switch {
	case t != nil && t.Fails != "":
		return p.paint(color.FgYellow, t.Summary)
	case t != nil && t.Summary != "":
		return t.Summary
	}
	var survives, ends string
	if t != nil && t.Survives != "" {
		survives = "survives " + t.Survives
	}
	if t != nil && t.EndedBy != "" {
		ends = "ended by " + t.EndedBy
	}
	return words("; ", survives, ends)
}
