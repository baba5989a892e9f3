package cli

import (
	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/engine"
)

func (a *app) history() *cobra.Command {
	var clusters fleetFlags
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List the revisions in the cluster's journal",
		Example: a.examples(
			"List them", "history",
			"With each one's declaration and, if it failed, the reason", "history -o yaml",
			"See which clusters each run on a fleet has changed", "history --all-contexts"),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return reading[[]engine.Entry]{
				read: revisionsOf(cmd),
				code: func(*[]engine.Entry) int { return exitDone },
				one:  func(p *report.Printer, entries *[]engine.Entry) { p.History(*entries) },
				many: (*report.Printer).Histories,
			}.run(a, cmd, "", clusters)
		},
	}
	clusters.add(a, cmd, parallelReads)
	return cmd
}

func revisionsOf(cmd *cobra.Command) func(string, *engine.Engine) (*[]engine.Entry, error) {
	return func(_ string, e *engine.Engine) (*[]engine.Entry, error) {
		entries, err := e.Revisions(cmd.Context())
		return &entries, err
	}
}
