package report

import (
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/kubetend/kubetend/internal/text/wording"
	"github.com/kubetend/kubetend/internal/traffic"
	"github.com/kubetend/kubetend/internal/traffic/doctor"
)

// Diagnosis prints a table of path by node, and then what is wrong.
func (p *Printer) Diagnosis(d *doctor.Diagnosis) {
	p.checks(d.Checks)
	if len(d.Checks) > 0 && len(d.Findings) > 0 {
		p.line("")
	}
	p.findings(d.Findings)
	for _, note := range d.Notes {
		p.line("note: %s", clean(note))
	}
	switch d.Verdict {
	case traffic.Passed:
		p.verdict(color.FgGreen, "Clients are served.")
	case traffic.Failed:
		p.verdict(color.FgRed, "Some clients are not served.")
	case traffic.Unknown:
		p.verdict(color.FgYellow, "Cannot tell.")
	}
}

// checks gives each node a row. Past maxRows, the nodes on which everything passes share one.
func (p *Printer) checks(checks []doctor.Check) {
	var nodes []string
	byNode := map[string][]doctor.Check{}
	for _, check := range checks {
		if byNode[check.Node] == nil {
			nodes = append(nodes, check.Node)
		}
		byNode[check.Node] = append(byNode[check.Node], check)
	}
	paths := slices.DeleteFunc(doctor.Paths(), func(path traffic.Path) bool {
		return !slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Path == path })
	})
	rows := [][]string{{"NODE"}}
	for _, path := range paths {
		rows[0] = append(rows[0], string(path))
	}
	var sound [][]string
	for _, node := range nodes {
		row := []string{node}
		for _, path := range paths {
			row = append(row, cell(byNode[node], path))
		}
		if len(nodes) > maxRows && !slices.ContainsFunc(row[1:], func(cell string) bool { return cell != "✓" }) {
			sound = append(sound, row)
		} else {
			rows = append(rows, row)
		}
	}
	if len(sound) > 0 {
		rows = append(rows, append([]string{wording.Plural(len(sound), "node")}, sound[0][1:]...))
	}
	if len(nodes) > 0 {
		p.table(rows)
	}
}

// cell shows a path's worst result, with the protocol where only one has it.
func cell(checks []doctor.Check, path traffic.Path) string {
	checks = slices.DeleteFunc(slices.Clone(checks), func(c doctor.Check) bool { return c.Path != path })
	for _, worst := range []struct {
		result traffic.Outcome
		mark   string
	}{{traffic.Failed, "✗"}, {traffic.Unknown, "?"}, {traffic.Passed, "✓"}} {
		var protocols []string
		for _, check := range checks {
			if check.Result == worst.result {
				protocols = append(protocols, string(check.Protocol))
			}
		}
		if len(protocols) == len(checks) && len(checks) > 0 {
			return worst.mark
		} else if len(protocols) > 0 {
			return worst.mark + " " + strings.Join(protocols, ", ")
		}
	}
	return "-"
}
