package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/declaration"
	"github.com/kubetend/kubetend/internal/render"
	"github.com/kubetend/kubetend/internal/report"
)

// renderTarget is one subcommand of render.
type renderTarget struct {
	name, short string
	examples    []string
	render      func(v1alpha1.Spec, render.Options) (render.Result, error)
	// flags adds those of this target alone.
	flags func(*cobra.Command, *render.Options)
}

func renderTargets() []renderTarget {
	return []renderTarget{{
		name: "prometheus", short: "Print a scrape configuration for kube-proxy and CoreDNS", render: render.Prometheus,
		examples: []string{
			"For a Prometheus in the cluster", "render prometheus",
			"For one outside it", "render prometheus --prometheus-kubeconfig /etc/prometheus/kubeconfig"},
		flags: func(cmd *cobra.Command, o *render.Options) {
			cmd.Flags().StringVar(&o.Kubeconfig, "prometheus-kubeconfig", "", "for a Prometheus outside the cluster: the kubeconfig `file` that it connects with, as a path on its own machine")
		},
	}}
}

func (a *app) render() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render TARGET",
		Short: "Print the declaration in another tool's own terms",
		Long: `Render needs no cluster, and checks the declaration as apply does. The result goes
to stdout. Whatever the target cannot express is listed on stderr.`,
		Example: a.examples("Scrape both add-ons", "render prometheus"),
		// A mistyped target should be named as the fault, and not the flags behind it.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
	}
	var names []string
	for _, target := range renderTargets() {
		names = append(names, target.name)
		cmd.AddCommand(a.renderFor(target))
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("render needs a target; give one of %s", strings.Join(names, ", "))
		}
		return fmt.Errorf("unknown target %q; give one of %s", args[0], strings.Join(names, ", "))
	}
	return cmd
}

func (a *app) renderFor(target renderTarget) *cobra.Command {
	var declared declarationFlags
	var options render.Options
	var kubernetes string
	cmd := &cobra.Command{
		Use:     target.name,
		Short:   target.short,
		Example: a.examples(target.examples...),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if kubernetes != "" {
				parsed, err := utilversion.ParseGeneric(kubernetes)
				if err != nil || parsed.Major() != 1 {
					return fmt.Errorf("--kubernetes takes a version such as 1.34, not %q", kubernetes)
				}
				options.Minor = int(parsed.Minor())
			}
			request, err := a.request(declared)
			if err != nil {
				return err
			}
			spec, err := request.Input.Resolve(v1alpha1.Spec{}, request.Sets)
			if err != nil {
				return err
			}
			result, err := target.render(spec, options)
			if err != nil {
				return placeInvalid(err, request.Input)
			}
			result.Notes = append(result.Notes, request.Input.Ignored...)
			return a.showRendered(result)
		},
	}
	declared.add(cmd)
	cmd.Flags().StringVar(&kubernetes, "kubernetes", "", "check the settings against this Kubernetes `version`")
	if target.flags != nil {
		target.flags(cmd, &options)
	}
	return cmd
}

func (a *app) showRendered(result render.Result) error {
	stderr := report.New(a.ErrOut)
	for _, note := range result.Notes {
		stderr.Text("note: " + note + "\n")
	}
	if a.output != "" {
		return report.Data(a.Out, a.output, result)
	}
	// Not through a printer, which ignores a failed write: half a file must not count as success.
	if _, err := a.Out.Write([]byte(result.Text)); err != nil {
		return fmt.Errorf("write the result: %w", err)
	}
	return nil
}

// placeInvalid puts the file and line in front of each mistake in the declaration.
func placeInvalid(err error, input *declaration.Input) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var placed []error
		for _, each := range joined.Unwrap() {
			placed = append(placed, placeInvalid(each, input))
		}
		return errors.Join(placed...)
	}
	var invalid *render.Invalid
	if errors.As(err, &invalid) && input.Where(invalid.Path) != "" {
		return fmt.Errorf("%s: %w", input.Where(invalid.Path), err)
	}
	return err
}
