package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/plan"
)

func (a *app) plan() *cobra.Command {
	var declared declarationFlags
	var clusters fleetFlags
	var from string
	var out planFile
	var exitCode bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what apply would change, what restarts and how long it lasts",
		Example: a.examples(
			"Plan a file against the current cluster", "plan -f addons.yaml",
			"Plan without a cluster", "plan -f addons.yaml --from dump.yaml",
			"Plan for several clusters", "plan -f addons.yaml --contexts 'prod-*'",
			"Save the plan for apply --plan, and print it for a pull request", "plan -f addons.yaml --out addons.plan -o markdown",
			"Fail a pipeline when the cluster has drifted from the last declaration", "plan --exit-code"),
		Args: cobra.NoArgs, Annotations: printsMarkdown(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if from == "-" && declared.fromStdin() {
				return errors.New("-f and --from cannot both read stdin; name a file for one")
			}
			if err := out.prepare(cmd); err != nil {
				return err
			}
			requestFor, err := a.requests(declared)
			if err != nil {
				return err
			}
			err = reading[plan.Plan]{
				read: func(context string, e *engine.Engine) (*plan.Plan, error) {
					request, err := requestFor(context)
					switch {
					case err != nil:
						return nil, err
					case out.path != "":
						return out.plan(cmd.Context(), context, e, request)
					}
					e.Sample = true
					return e.Plan(cmd.Context(), request)
				},
				code: func(planned *plan.Plan) int { return exitCodeOfPlan(planned, exitCode) },
				one:  (*report.Printer).Review,
				many: (*report.Printer).Reviews,
			}.run(a, cmd, from, clusters)
			if err != nil || out.path == "" {
				return err
			}
			return a.savePlans(cmd, &out, clusters)
		},
	}
	declared.add(cmd)
	addFrom(cmd, &from)
	clusters.add(a, cmd, parallelReads)
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit 1 if there is something to do, and 2 if that cannot be told")
	cmd.Flags().StringVar(&out.path, "out", "", "save the plan in this `file`, for apply --plan")
	return cmd
}

func exitCodeOfPlan(planned *plan.Plan, detailed bool) int {
	switch {
	case planned.Refused():
		return exitRefused
	case detailed && !planned.Empty():
		return exitNo
	case detailed && planned.CannotTell != "":
		return exitRefused
	}
	return exitDone
}
