package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/report"
)

func (a *app) plan() *cobra.Command {
	var declared declarationFlags
	var from string
	var exitCode bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what apply would change, what restarts and how long it lasts",
		Example: a.examples(
			"Plan a file against the current cluster", "plan -f addons.yaml",
			"Plan without a cluster", "plan -f addons.yaml --from dump.yaml",
			"Fail a pipeline when the cluster has drifted from the last declaration", "plan --exit-code"),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if from == "-" && declared.fromStdin() {
				return errors.New("-f and --from cannot both read stdin; name a file for one")
			}
			request, err := a.request(declared)
			if err != nil {
				return err
			}
			e, err := a.engine(from)
			if err != nil {
				return err
			}
			planned, err := e.Plan(cmd.Context(), request)
			if err != nil {
				return err
			}
			if exitCode && !planned.Empty() {
				a.exitCode = exitNo
			}
			return show(a, planned, func(p *report.Printer) {
				if p.Plan(planned, true); planned.Empty() {
					p.NothingToDo()
				}
			})
		},
	}
	declared.add(cmd)
	addFrom(cmd, &from)
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit 1 if there is something to do")
	return cmd
}
