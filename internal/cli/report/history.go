package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubetend/kubetend/internal/cli/fleet"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// History prints the journal.
func (p *Printer) History(entries []engine.Entry) {
	if len(entries) == 0 {
		p.line("No revisions yet.")
		return
	}
	rows := [][]string{{"REVISION", "TIME", "KIND", "STATUS", "BY", "CHANGES"}}
	for _, entry := range entries {
		rows = append(rows, []string{fmt.Sprint(entry.Revision), entry.Time.Format(time.RFC3339), string(entry.Kind), statusOf(entry), entry.By, changesOf(entry)})
	}
	p.table(rows)
}

// Histories prints a fleet's journals as one list, by time.
func (p *Printer) Histories(clusters []fleet.Entry[[]engine.Entry]) {
	var rows [][]string
	for _, cluster := range clusters {
		if cluster.Result == nil {
			p.Error(errors.New(cluster.Context + ": " + cluster.Error))
			continue
		}
		for _, entry := range *cluster.Result {
			rows = append(rows, []string{
				entry.Time.Format(time.RFC3339), cmp.Or(entry.Run, "-"), cluster.Context, fmt.Sprint(entry.Revision), string(entry.Kind), statusOf(entry), entry.By, changesOf(entry),
			})
		}
	}
	if len(rows) == 0 {
		p.line("No revisions yet.")
		return
	}
	slices.SortStableFunc(rows, func(a, b []string) int { return cmp.Compare(a[0], b[0]) })
	p.table(slices.Insert(rows, 0, []string{"TIME", "RUN", "CONTEXT", "REVISION", "KIND", "STATUS", "BY", "CHANGES"}))
}

func statusOf(entry engine.Entry) string {
	status := string(entry.Status)
	if entry.Kind != journal.Rollback && entry.Kind != journal.Restart && entry.Status == journal.Applied && !entry.InEffect {
		status = "rolled back"
	}
	if len(entry.Unproven) > 0 {
		status += ", unproven"
	}
	return status
}

func changesOf(entry engine.Entry) string {
	var changes []string
	for _, change := range entry.Changes {
		changes = append(changes, shortName(change.Path)+"="+setting.Show(change.After))
	}
	return cmp.Or(wording.Some(changes), "declaration only")
}
