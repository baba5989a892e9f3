package cli

import (
	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/engine"
)

func (a *app) verify() *cobra.Command {
	var declared declarationFlags
	var clusters fleetFlags
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Show declared, stored and running values side by side, per node",
		Long: `Verify asks the running processes. It exits 0 if everything matches, 1 if a value
differs or the API shows that clients are not served, and 2 if it cannot tell. It
also lists undeclared values that are stored but do not run. It sends no traffic
through a Service; doctor does.`,
		Example: a.examples(
			"Check the last applied declaration", "verify",
			"See which of a Talos configuration's settings never arrived", "verify -f controlplane.yaml"),
		Args: cobra.NoArgs, Annotations: printsMarkdown(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			requestFor, err := a.requests(declared)
			if err != nil {
				return err
			}
			return reading[engine.Verification]{
				read: func(context string, e *engine.Engine) (*engine.Verification, error) {
					request, err := requestFor(context)
					if err != nil {
						return nil, err
					}
					return e.Verify(cmd.Context(), request)
				},
				code: func(v *engine.Verification) int {
					return map[addon.Verdict]int{addon.Matches: exitDone, addon.Differs: exitNo, addon.Unknown: exitRefused}[v.Verdict]
				},
				one: (*report.Printer).Verification, many: (*report.Printer).Verifications,
			}.run(a, cmd, "", clusters)
		},
	}
	declared.add(cmd)
	clusters.add(a, cmd, parallelReads)
	return cmd
}
