package report

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/fatih/color"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// Result prints how a command that writes ended. command is how the user calls kubetend.
func (p *Printer) Result(r *engine.Result, command string) {
	p.caveats(r)
	subject, unproven := fmt.Sprintf("Revision %d", r.Revision), ""
	if r.Revision == 0 {
		subject = "The repair"
	}
	if len(r.Unproven) > 0 {
		unproven = ", with parts unproven"
	}
	switch r.Outcome {
	case engine.Unchanged:
		p.NothingToDo()
	case engine.Applied:
		if r.Revision == 0 {
			p.line("Back in line with the declaration in %.1fs%s.", r.Seconds, unproven)
		} else {
			p.line("%s applied in %.1fs%s. Undo: %s rollback", subject, r.Seconds, unproven, command)
		}
	case engine.RolledBack:
		p.line("Rolled back in %.1fs%s.", r.Seconds, unproven)
	case engine.Restarted:
		p.line("Restarted in %.1fs%s.", r.Seconds, unproven)
	case engine.Undone:
		p.line("%s failed and was undone%s: %s", subject, unproven, clean(r.Failure))
		p.wayBack(r)
	case engine.Stuck:
		p.line("%s", p.paint(color.FgRed, words(": ", subject+" failed and could not be undone", clean(r.Failure))))
		p.leftovers(r)
		p.wayBack(r)
	}
}

func (p *Printer) wayBack(r *engine.Result) {
	if r.WayBack != "" {
		p.line("The other pods were left alone, but %s", clean(r.WayBack))
	}
}

func (p *Printer) caveats(r *engine.Result) {
	for _, finding := range r.Findings {
		p.line("%s %s", p.paint(color.FgYellow, "finding:"), clean(finding))
	}
	for _, reason := range r.Unproven {
		p.line("%s %s", p.paint(color.FgYellow, "unproven:"), clean(reason))
	}
	if len(r.Skipped) > 0 {
		p.line("%s %s", p.paint(color.FgYellow, "not applied, as only the owner can:"), strings.Join(r.Skipped, ", "))
	}
}

func (p *Printer) leftovers(r *engine.Result) {
	for _, left := range r.Left {
		p.line("  left: %s", clean(left))
	}
	if r.Next != "" {
		p.line("  run: %s", r.Next)
	}
}

func (p *Printer) table(rows [][]string) {
	if p.page != nil {
		p.page.table(rows)
		return
	}
	table := tabwriter.NewWriter(p.out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(table, clean(strings.Join(row, "\t")))
	}
	_ = table.Flush() // as in write
}

// Verification prints declared, stored and running values side by side.
func (p *Printer) Verification(v *engine.Verification) {
	marks := map[addon.Verdict]string{addon.Matches: "✓", addon.Differs: "✗", addon.Unknown: "?"}
	rows := [][]string{{" ", "SETTING", "DECLARED", "STORED", "RUNNING", "NODES"}}
	for _, check := range v.Checks {
		declared, stored := "-", "?"
		if check.IsDeclared {
			declared = setting.Show(check.Declared)
		}
		if !check.StoredUnknown {
			stored = setting.Show(check.Stored)
		}
		head := []string{marks[check.Verdict], check.Path, declared, stored}
		if len(check.Running) == 0 {
			rows = append(rows, append(head, "-", "-"))
		}
		for _, running := range runningRows(check.Running) {
			rows = append(rows, append(head, running...))
			head = []string{" ", "", "", ""}
		}
	}
	if len(v.Checks) > 0 {
		p.table(rows)
	}
	p.findings(v.Findings)
	for _, note := range v.Notes {
		p.line("note: %s", note)
	}
	if v.Traffic != "" {
		p.line("note: %s", v.Traffic)
	}
	if len(v.Lost()) > 0 {
		p.verdict(color.FgRed, "Some clients are not served.")
		return
	}
	switch v.Verdict {
	case addon.Matches:
		p.verdict(color.FgGreen, "Everything matches.")
	case addon.Differs:
		p.verdict(color.FgRed, "Some values differ.")
	case addon.Unknown:
		p.verdict(color.FgYellow, "Cannot tell.")
	}
}

// runningRows gives each value and its nodes. Where the nodes are many, it counts those that match and names those that do not.
func runningRows(groups []addon.Running) (rows [][]string) {
	var matching, values int
	for _, group := range groups {
		if group.Verdict == addon.Matches {
			matching += len(group.Nodes)
			values++
		}
	}
	for _, group := range groups {
		running, nodes := group.Note, wording.Some(group.Nodes)
		if group.Value != nil || running == "" {
			running = setting.Show(group.Value)
		}
		if group.Verdict == addon.Matches && matching >= manyNodes {
			nodes = wording.Plural(len(group.Nodes), "node")
			if values > maxRows {
				continue
			}
		}
		rows = append(rows, []string{running, nodes})
	}
	if len(rows) > maxRows {
		rows = append(rows[:maxRows], []string{fmt.Sprintf("%d more", len(rows)-maxRows), "-o json lists all"})
	}
	if values > maxRows {
		rows = slices.Insert(rows, 0, []string{"each its own, as expected", wording.Plural(matching, "node")})
	}
	return rows
}
