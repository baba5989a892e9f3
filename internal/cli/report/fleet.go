package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/cli/fleet"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// survey is how one command's results make a table with a row per cluster.
type survey[T any] struct {
	columns []string
	// row returns a word for the outcome, and then the columns. It gets only entries with a result.
	row func(fleet.Entry[T]) []string
	// details prints what does not fit in a row.
	details func(*Printer, *T)
}

// print writes the details first, numbered and with identical ones merged, and then the table, which refers to them
// by number.
func (s survey[T]) print(p *Printer, entries []fleet.Entry[T]) {
	var texts []string
	sharers := map[string][]string{}
	rows := [][]string{slices.Concat([]string{"CONTEXT", "RESULT"}, s.columns, []string{"SEE"})}
	for _, entry := range entries {
		var details strings.Builder
		into := &Printer{out: &details, terminal: -1, colour: p.colour, shared: true, flush: p.flush}
		row := []string{entry.Context, strings.ReplaceAll(cmp.Or(string(entry.Status), "error"), "-", " ")}
		if entry.Result != nil {
			row = append(row[:1], s.row(entry)...)
			s.details(into, entry.Result)
		}
		if entry.Error != "" {
			into.Error(errors.New(entry.Error))
		}
		row = append(row, make([]string, len(rows[0])-len(row))...)
		if text := details.String(); text != "" {
			sharers[text] = append(sharers[text], entry.Context)
			if len(sharers[text]) == 1 {
				texts = append(texts, text)
			}
			row[len(row)-1] = fmt.Sprintf("[%d]", slices.Index(texts, text)+1)
		}
		for i := range row {
			row[i] = cmp.Or(row[i], "-")
		}
		rows = append(rows, row)
	}
	if p.page != nil {
		p.page.title = tally(rows[1:])
		p.table(rows)
		for i, text := range texts {
			p.page.add(fmt.Sprintf("#### [%d] %s\n", i+1, span(wording.Some(sharers[text]))))
			p.write(text)
		}
		return
	}
	for i, text := range texts {
		p.line("%s", p.paint(color.Bold, fmt.Sprintf("[%d] %s", i+1, clean(wording.Some(sharers[text])))))
		p.block("  ", text)
		p.line("")
	}
	p.table(rows)
	p.line("%s.", tally(rows[1:]))
}

// tally counts the rows by their outcome.
func tally(rows [][]string) string {
	var outcomes []string
	counts := map[string]int{}
	for _, row := range rows {
		counts[row[1]]++
		if counts[row[1]] == 1 {
			outcomes = append(outcomes, row[1])
		}
	}
	for i, outcome := range outcomes {
		outcomes[i] = fmt.Sprintf("%s %d", outcome, counts[outcome])
	}
	return wording.Plural(len(rows), "context") + ": " + strings.Join(outcomes, ", ")
}

// Inspections prints a fleet's add-ons and findings.
func (p *Printer) Inspections(entries []fleet.Entry[engine.Inspection]) {
	survey[engine.Inspection]{
		columns: []string{"DISTRIBUTION", "KUBERNETES", "NODES", "ADD-ONS"},
		row: func(entry fleet.Entry[engine.Inspection]) []string {
			i, outcome := entry.Result, "no findings"
			var addons []string
			findings := len(i.Findings)
			for _, report := range i.Addons {
				findings += len(report.Findings)
				if report.Version != "" {
					addons = append(addons, report.Name+" "+report.Version)
				}
			}
			if findings > 0 {
				outcome = "findings"
			}
			if verdicts := i.Verdicts(); len(verdicts) > 0 {
				outcome = string(addon.Assess("", slices.Concat(verdicts[0].Risks, verdicts[len(verdicts)-1].Risks)).Verdict)
			}
			return []string{outcome, i.Distribution.Name, i.Kubernetes, fmt.Sprint(i.Nodes), strings.Join(addons, ", ")}
		},
		details: func(p *Printer, i *engine.Inspection) {
			p.findings(i.Findings)
			for _, report := range i.Addons {
				if len(report.Findings) > 0 {
					p.line("%s", report.Name)
					p.findings(report.Findings)
				}
			}
			for _, comparison := range i.Baselines {
				p.comparison(comparison)
			}
			for _, verdict := range i.Verdicts() {
				p.assessment(verdict)
			}
			for _, gap := range i.Gaps {
				p.line("note: %s", gap)
			}
		},
	}.print(p, entries)
}

// Reviews prints a fleet's plans that are not about to run.
func (p *Printer) Reviews(entries []fleet.Entry[plan.Plan]) {
	p.Plans(entries, p.page == nil || !p.page.brief)
}

// Plans prints a fleet's plans; with diffs, also how each object changes.
func (p *Printer) Plans(entries []fleet.Entry[plan.Plan], diffs bool) {
	survey[plan.Plan]{
		columns: []string{"RESTARTS"},
		row: func(entry fleet.Entry[plan.Plan]) []string {
			outcome := outcomeOf(entry.Result)
			switch {
			case entry.Error != "":
				outcome = string(entry.Status)
			case entry.Result.Empty() && entry.Status == fleet.Pending:
				outcome = "to record"
			case entry.Status == fleet.Status(engine.Unchanged):
				outcome = "nothing to do"
			}
			var restarts []string
			for _, stage := range entry.Result.Stages {
				if stage.Restarts != nil {
					restarts = append(restarts, stage.Addon+": "+strings.TrimPrefix(p.restarts(stage.Restarts), "restarts "))
				}
			}
			return []string{outcome, strings.Join(restarts, "; ")}
		},
		details: func(p *Printer, shown *plan.Plan) { p.Plan(shown, diffs) },
	}.print(p, entries)
}

// Verifications prints a fleet's verdicts, and the values that do not match.
func (p *Printer) Verifications(entries []fleet.Entry[engine.Verification]) {
	unmatched := func(v *engine.Verification) []addon.Check {
		return slices.DeleteFunc(slices.Clone(v.Checks), func(check addon.Check) bool { return check.Verdict == addon.Matches })
	}
	survey[engine.Verification]{
		columns: []string{"MATCHING"},
		row: func(entry fleet.Entry[engine.Verification]) []string {
			v := entry.Result
			outcomes := map[addon.Verdict]string{addon.Matches: "matches", addon.Differs: "differs", addon.Unknown: "cannot tell"}
			return []string{outcomes[v.Verdict], fmt.Sprintf("%d/%d", len(v.Checks)-len(unmatched(v)), len(v.Checks))}
		},
		details: func(p *Printer, v *engine.Verification) {
			if v.Verdict != addon.Matches || len(v.Notes)+len(v.Findings) > 0 {
				p.Verification(&engine.Verification{Verdict: v.Verdict, Checks: unmatched(v), Findings: v.Findings, Notes: v.Notes})
			}
		},
	}.print(p, entries)
	p.line("note: %s", engine.NoTraffic)
}

// Applied prints how a change ended on a fleet. undo is the command that takes it back, or "".
func (p *Printer) Applied(applied *fleet.Applied, undo string) {
	switch {
	case !applied.Confirmed && applied.ExitCode == 0:
		for _, entry := range applied.Clusters {
			if r := entry.Result; r != nil && len(r.Unproven)+len(r.Skipped) > 0 {
				p.line("%s", p.paint(color.Bold, clean(entry.Context)))
				p.caveats(r)
			}
		}
		p.NothingToDo()
		return
	case !applied.Confirmed:
		p.line("Nothing was changed. Mend what was refused, or leave that context out, as in --contexts '*,!name'.")
		return
	}
	p.line("")
	survey[engine.Result]{
		columns: []string{"REVISION", "TIME"},
		row: func(entry fleet.Entry[engine.Result]) []string {
			r := entry.Result
			row := []string{strings.ReplaceAll(string(r.Outcome), "-", " "), "", ""}
			if len(r.Unproven) > 0 && r.Outcome != engine.Stuck {
				row[0] += " unproven"
			}
			if r.Revision > 0 {
				row[1] = fmt.Sprint(r.Revision)
			}
			if r.Outcome != engine.Unchanged {
				row[2] = fmt.Sprintf("%.1fs", r.Seconds)
			}
			return row
		},
		details: func(p *Printer, r *engine.Result) {
			p.caveats(r)
			if r.Failure != "" {
				p.line("failed: %s", clean(r.Failure))
			}
			p.leftovers(r)
		},
	}.print(p, applied.Clusters)
	if undo != "" {
		p.line("Undo: %s", undo)
	}
}
