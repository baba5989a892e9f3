package cli

import (
	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/engine"
)

func (a *app) bare() *cobra.Command {
	var flags writeFlags
	var cleanUp bool
	cmd := &cobra.Command{
		Use:   "bare [ADDON...]",
		Short: "Remove the pre-installed add-ons; rollback brings them back",
		Long: `Bare removes kube-proxy, coredns and vpc-cni, or those that are named, with the
accounts, roles, ConfigMaps, Services and budgets that only they use. It journals
every object first. eks-defaults, the gp2 StorageClass and the eks.privileged
policy, goes only when named.

On a cluster with nodes it needs --allow-outage, unless a replacement is ready.`,
		Example: a.examples(
			"Prepare a new cluster, before it has nodes", "bare",
			"Remove kube-proxy once Cilium has replaced it", "bare kube-proxy",
			"Remove its rules from the nodes too, then or later", "bare kube-proxy --cleanup",
			"Bring it back", "rollback"),
		ValidArgs: engine.Removable(),
		RunE: func(cmd *cobra.Command, names []string) error {
			return a.write(cmd.Context(), engine.Bare{Names: names, CleanUp: cleanUp}, flags, "Remove?")
		},
	}
	flags.add(cmd)
	cmd.Flags().BoolVar(&cleanUp, "cleanup", false, "also remove kube-proxy's rules from every node, with its own --cleanup")
	cmd.Flags().BoolVar(&flags.skipNative, "skip-native", false, "remove the rest where an add-on can only be removed by its owner")
	return cmd
}
