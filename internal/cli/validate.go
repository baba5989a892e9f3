package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/cli/fleet"
	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/engine"
)

func (a *app) validate() *cobra.Command {
	var declared declarationFlags
	var kubernetes string
	cmd := &cobra.Command{
		Use:   "validate -f FILE",
		Short: "Check a declaration, with no cluster and no network",
		Long: `Validate plans the declaration against stock add-ons, and exits 2 where that plan
would be refused. A real cluster's plan may find more.

With {context} in a path, it checks the files of every context that has one, or of
the one that --context names.`,
		Example: a.examples(
			"Check a file", "validate -f addons.yaml",
			"Check it against one version of Kubernetes", "validate -f addons.yaml --kubernetes 1.35"),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			minor, err := kubernetesMinor("kubernetes", kubernetes)
			if err != nil {
				return err
			}
			if len(declared.files)+len(declared.sets) == 0 {
				return errors.New("nothing to validate: give -f FILE")
			}
			requestFor, err := a.requests(declared)
			if err != nil {
				return err
			}
			check := func(context string) (*engine.Validation, error) {
				request, err := requestFor(context)
				if err != nil {
					return nil, err
				}
				return engine.Validate(cmd.Context(), request, minor)
			}
			if i := declared.perContext(); i >= 0 && a.currentContext(true) == "" {
				return a.validateEach(declared.files[i], check)
			}
			validation, err := check(a.currentContext(true))
			if err != nil {
				return err
			}
			return show(a, validation, func(p *report.Printer) { p.Validation(validation) })
		},
	}
	declared.add(cmd)
	cmd.Flags().Lookup("set").Usage = "set `path=value` below spec, over -f; path=null drops it"
	cmd.Flags().StringVar(&kubernetes, "kubernetes", "", "check against this Kubernetes `version`; without it, any that kubetend knows will do")
	return cmd
}

func (a *app) validateEach(pattern string, check func(context string) (*engine.Validation, error)) error {
	contexts, err := contextsWithFiles(pattern)
	if err != nil {
		return err
	}
	summary := &fleet.Summary[engine.Validation]{}
	for _, context := range contexts {
		entry := fleet.Entry[engine.Validation]{Context: context}
		if entry.Result, err = check(context); err != nil {
			entry.Error, entry.ExitCode = err.Error(), exitRefused
		}
		summary.Clusters, summary.ExitCode = append(summary.Clusters, entry), max(summary.ExitCode, entry.ExitCode)
	}
	a.exitCode = summary.ExitCode
	return show(a, summary, func(p *report.Printer) { p.Validations(summary.Clusters) })
}
