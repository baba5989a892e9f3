package cli

import (
	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/cli/fleet"
	"github.com/kubetend/kubetend/internal/engine"
)

func (a *app) apply() *cobra.Command {
	var declared declarationFlags
	var flags writeFlags
	var clusters fleetFlags
	var planFile string
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Plan, confirm, change and prove; undo on failure",
		Long: `Apply shows the plan and asks. It tries the change on one node or in a rehearsal
pod, then rolls it out. It asks every new process what it runs, and probe pods
check that clients get what they got before. If that fails anywhere, or on
Ctrl-C, everything is undone.

A cluster that is already as declared gets no write and no restart. After a
crash, the same declaration finishes the change; any other undoes it first.

With several contexts, it shows every plan and asks once. It changes the first
cluster alone, and starts no other after a failure.`,
		Example: a.examples(
			"Apply a file kept in git", "apply -f addons.yaml",
			"Add one setting to what was last applied", "apply --set kubeProxy.config.ipvs.strictARP=true",
			"Switch to nftables, node by node", "apply --set kubeProxy.config.mode=nftables --allow-mode-change",
			"Try staging first, then change production", "apply -f addons.yaml --contexts 'staging,prod-*'",
			"Apply exactly what was reviewed", "apply --plan addons.plan",
			"Give every kube-proxy setting back", "apply --set 'kubeProxy={}'"),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("plan") {
				return a.applySaved(cmd, planFile, flags, clusters.parallel)
			}
			requestFor, err := a.requests(declared)
			if err != nil {
				return err
			}
			commandFor := func(context string) (engine.Command, error) { return requestFor(context) }
			members, err := a.members(cmd, clusters)
			if err != nil {
				return err
			}
			if members != nil {
				return a.writeFleet(cmd, members, fleet.Apply{Command: commandFor, AnyPlan: flags.yes, Run: fleet.NewRun()}, flags, "Apply to")
			}
			command, err := commandFor(a.currentContext(false))
			if err != nil {
				return err
			}
			return a.write(cmd.Context(), command, flags, "Apply?")
		},
	}
	declared.add(cmd)
	flags.add(cmd)
	clusters.add(a, cmd, parallelChanges)
	cmd.Flags().BoolVar(&flags.skipNative, "skip-native", false, "apply the rest where some settings can only be made by their owner")
	cmd.Flags().StringVar(&planFile, "plan", "", "apply the plan that plan --out saved in this `file`, unless the cluster has changed since")
	return cmd
}
