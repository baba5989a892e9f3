// Package cli is the command line: each command parses, calls the engine once and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/owner/eks"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// The exit codes.
const (
	exitDone = 0
	// exitNo means a difference, or a change that failed and was undone.
	exitNo = 1
	// exitRefused means that nothing was changed, or that verify cannot tell.
	exitRefused = 2
	// exitStuck means a change that failed and could not be undone.
	exitStuck = 3
)

// app is what all commands share.
type app struct {
	genericiooptions.IOStreams
	// name is how the user calls the program.
	name       string
	connection *genericclioptions.ConfigFlags
	aws        eks.Access
	output     string
	exitCode   int
}

// Run runs the command line args, whose first is the program's name, and returns the exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	a := &app{IOStreams: streams, name: "kubetend", connection: genericclioptions.NewConfigFlags(false)}
	switch strings.TrimSuffix(filepath.Base(args[0]), ".exe") {
	case "kubectl-tend":
		a.name = "kubectl tend"
	case "kubectl_complete-tend":
		args = slices.Insert(slices.Clone(args), 1, cobra.ShellCompRequestCmd)
	}
	root := a.root()
	root.SetArgs(args[1:])
	if err := root.ExecuteContext(ctx); err != nil {
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted; nothing was changed")
		}
		report.New(a.ErrOut).Error(err)
		return exitRefused
	}
	return a.exitCode
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:         "kubetend",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: a.name},
		Short:       "Change kube-proxy and CoreDNS safely, on any Kubernetes distribution",
		Long: `kubetend finds where a setting of a pre-installed add-on really lives, changes
only that, proves it with real traffic, and undoes it if that fails.

Exit codes:
  0  done, or nothing to do
  1  verify or doctor found a fault, or a change failed and was undone
  2  bad input, no access or a refusal, and nothing changed; or it cannot tell
  3  a change failed and could not be undone`,
		Example: a.examples(
			"See what runs, where it is configured and who owns it", "inspect",
			"Let Prometheus scrape kube-proxy", "apply --set kubeProxy.config.metricsBindAddress=0.0.0.0:10249",
			"Take that back", "rollback"),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case slices.Contains([]string{"", "json", "yaml"}, a.output), a.output == markdown && cmd.Annotations[markdown] != "":
				return nil
			case a.output == markdown:
				return errors.New("--output markdown is for plan, verify and doctor; this command takes json or yaml")
			}
			return fmt.Errorf("--output takes json, yaml or markdown, not %q", a.output)
		},
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})

	// Drop --namespace and --cache-dir: the add-ons' namespaces are fixed, and nothing is cached.
	a.connection.Namespace, a.connection.CacheDir = nil, nil
	a.connection.AddFlags(root.PersistentFlags())
	a.addAWSFlags(root)
	root.PersistentFlags().StringVarP(&a.output, "output", "o", "", "print the result as json or yaml, or for plan, verify and doctor as markdown")
	complete(root, "output", cobra.FixedCompletions([]string{"json", "yaml", markdown}, cobra.ShellCompDirectiveNoFileComp))
	complete(root, "context", a.completeContexts)
	root.AddCommand(a.inspect(), a.validate(), a.plan(), a.apply(), a.restart(), a.verify(), a.doctor(), a.history(), a.rollback(), a.bare(), a.adopt(), a.version())
	root.AddCommand(a.render(), a.export(), a.baseline(), a.install(), a.controller())
	return root
}

// examples takes pairs of a comment and a command line.
func (a *app) examples(pairs ...string) string {
	var blocks []string
	for pair := range slices.Chunk(pairs, 2) {
		blocks = append(blocks, fmt.Sprintf("  # %s\n  %s %s", pair[0], a.name, pair[1]))
	}
	return strings.Join(blocks, "\n\n")
}

const markdown = "markdown"

// printsMarkdown returns the annotations of a command that takes --output markdown.
func printsMarkdown() map[string]string { return map[string]string{markdown: "true"} }

// show prints a result in the chosen format.
func show[T any](a *app, result T, asText func(*report.Printer)) error {
	if a.output == markdown {
		return report.Markdown(a.Out, asText)
	}
	if a.output != "" {
		masked, err := redact.Data(result)
		if err != nil {
			return err
		}
		return report.Data(a.Out, a.output, masked)
	}
	asText(report.New(a.Out))
	return nil
}

// textOut is where text for people goes while stdout may be taken by data.
func (a *app) textOut() io.Writer {
	if a.output != "" {
		return a.ErrOut
	}
	return a.Out
}
