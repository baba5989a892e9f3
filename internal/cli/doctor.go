package cli

import (
	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/planner"
	"github.com/kubetend/kubetend/internal/traffic"
)

func (a *app) doctor() *cobra.Command {
	var request planner.Examination
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Send real traffic, and say what is broken, where and why",
		Long: `Doctor starts probe pods on a sample of nodes, and checks Services, NodePorts and
DNS as clients use them. It changes no setting, and removes its probes again.

It exits 0 if clients are served, 1 if traffic is lost, and 2 if it cannot tell.
A mere risk is a warning.`,
		Example: a.examples(
			"Check three nodes", "doctor",
			"Check the nodes on which users see trouble", "doctor --nodes worker-7,worker-9",
			"Check a cluster that has no resolver for outside names", "doctor --all-nodes --no-upstream"),
		Args: cobra.NoArgs, Annotations: printsMarkdown(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, err := a.engine("")
			if err != nil {
				return err
			}
			progress := report.NewProgress(report.New(a.ErrOut))
			diagnosis, err := e.Doctor(cmd.Context(), request, engine.Options{Identity: identity(), Report: progress.Report})
			progress.Close()
			if err != nil {
				return err
			}
			a.exitCode = map[traffic.Outcome]int{traffic.Passed: exitDone, traffic.Failed: exitNo, traffic.Unknown: exitRefused}[diagnosis.Verdict]
			return show(a, diagnosis, func(p *report.Printer) { p.Diagnosis(diagnosis) })
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&request.Nodes, "nodes", nil, "check these nodes, separated by commas")
	flags.BoolVar(&request.AllNodes, "all-nodes", false, "check every ready Linux node")
	flags.BoolVar(&request.NoUpstream, "no-upstream", false, "the cluster has no upstream resolver, so ask for no outside name")
	cmd.MarkFlagsMutuallyExclusive("nodes", "all-nodes")
	return cmd
}
