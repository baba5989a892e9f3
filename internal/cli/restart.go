package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/engine"
)

func (a *app) restart() *cobra.Command {
	var flags writeFlags
	names := builtin.Addons().Workloads().Names()
	cmd := &cobra.Command{
		Use:   "restart ADDON",
		Short: "Replace an add-on's pods, with canary and proof",
		Long: `Restart makes a hand edit take effect. It tries what is stored in a rehearsal pod or
on one node, checks that clients are still served, and then replaces the other pods.

If that fails, it leaves the other pods alone, and says what is stored and how to go
back. It cannot undo the edit itself.

Add-ons: ` + strings.Join(names, ", "),
		Example:   a.examples("After kubectl -n kube-system edit configmap kube-proxy", "restart kube-proxy"),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("restart takes one add-on: %s", strings.Join(names, ", "))
			}
			if _, err := builtin.Addons().Workload(args[0]); err != nil {
				return err
			}
			return a.write(cmd.Context(), engine.Restart{Addon: args[0]}, flags, "Restart?")
		},
	}
	flags.add(cmd)
	return cmd
}
