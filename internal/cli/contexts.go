package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubetend/kubetend/internal/cli/fleet"
	"github.com/kubetend/kubetend/internal/engine"
)

// The defaults of --parallel.
const (
	parallelReads   = 32
	parallelChanges = 4
)

// fleetFlags choose several clusters.
type fleetFlags struct {
	patterns []string
	all      bool
	parallel int
}

func (f *fleetFlags) add(a *app, cmd *cobra.Command, parallel int) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.patterns, "contexts", nil, "work on these kubeconfig `contexts`, in order: names or globs, comma-separated; !name leaves out")
	flags.BoolVar(&f.all, "all-contexts", false, "work on every context of the kubeconfig")
	flags.IntVar(&f.parallel, "parallel", parallel, "with several contexts, how many `clusters` to work on at once")
	complete(cmd, "contexts", func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		last := strings.LastIndex(typed, ",") + 1
		names, directive := a.completeContexts(cmd, args, typed[last:])
		for i := range names {
			names[i] = typed[:last] + names[i]
		}
		return names, directive
	})
}

// forOneCluster are the flags that name one cluster, or would send one credential to all.
var forOneCluster = []string{
	"from", "context", "cluster", "server", "eks-cluster", "tls-server-name", "certificate-authority", "insecure-skip-tls-verify",
	"user", "token", "client-certificate", "client-key",
}

// members returns the chosen contexts, or nil where the command is for one cluster.
func (a *app) members(cmd *cobra.Command, f fleetFlags) ([]fleet.Member, error) {
	// An empty --contexts, as from an unset variable, must not come to mean the current context.
	chooser, listed := "--contexts", cmd.Flags().Changed("contexts")
	switch {
	case listed && f.all:
		return nil, errors.New("--contexts and --all-contexts do not go together; to leave some out, use --contexts '*,!name'")
	case f.all:
		chooser, f.patterns = "--all-contexts", []string{"**"} // * could be a context's name
	case !listed && cmd.Flags().Changed("parallel"):
		return nil, errors.New("--parallel counts clusters, and needs --contexts or --all-contexts; for nodes, set rollout.maxUnavailable")
	case !listed:
		return nil, nil
	}
	return a.membersAmong(cmd, chooser, f.parallel, func(known []string) ([]string, error) { return fleet.Select(known, f.patterns) })
}

// membersAmong returns the contexts that choose picks from the kubeconfig's. chooser names it in errors.
func (a *app) membersAmong(cmd *cobra.Command, chooser string, parallel int, choose func(known []string) ([]string, error)) ([]fleet.Member, error) {
	if parallel < 1 {
		return nil, fmt.Errorf("--parallel takes 1 or more, not %d", parallel)
	}
	if i := slices.IndexFunc(forOneCluster, cmd.Flags().Changed); i >= 0 {
		return nil, fmt.Errorf("--%s is for one cluster, and %s takes each from the kubeconfig; drop one of the two", forOneCluster[i], chooser)
	}
	loader := a.connection.ToRawKubeConfigLoader()
	raw, err := loader.RawConfig() // once, where the loader would read it again for each context
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	names, err := choose(slices.Collect(maps.Keys(raw.Contexts)))
	if err != nil {
		return nil, err
	}
	members := make([]fleet.Member, len(names))
	for i, name := range names {
		members[i] = fleet.Member{Context: name, Connect: func() (*engine.Engine, error) {
			config, err := clientcmd.NewNonInteractiveClientConfig(raw, name, a.sharedOverrides(), loader.ConfigAccess()).ClientConfig()
			if clientcmd.IsEmptyConfig(err) {
				err = fmt.Errorf("it has no cluster %q with a server", raw.Contexts[name].Cluster)
			}
			if err != nil {
				return nil, fmt.Errorf("read the kubeconfig: %w", err)
			}
			if config.ExecProvider != nil {
				config.ExecProvider = config.ExecProvider.DeepCopy()
				config.ExecProvider.StdinUnavailable = true
				config.ExecProvider.StdinUnavailableMessage = "several contexts cannot share it; log in to each first"
			}
			return a.engineAt(config, raw.Contexts[name].Cluster)
		}}
	}
	return members, nil
}

// sharedOverrides are kubectl's flags that make sense for every cluster.
func (a *app) sharedOverrides() *clientcmd.ConfigOverrides {
	c, extras := a.connection, map[string][]string{}
	for _, extra := range *c.ImpersonateUserExtra {
		if key, value, ok := strings.Cut(extra, "="); ok {
			extras[key] = append(extras[key], value)
		}
	}
	return &clientcmd.ConfigOverrides{
		Timeout:     *c.Timeout,
		ClusterInfo: clientcmdapi.Cluster{DisableCompression: *c.DisableCompression, ProxyURL: *c.ProxyURL},
		AuthInfo: clientcmdapi.AuthInfo{
			Impersonate: *c.Impersonate, ImpersonateUID: *c.ImpersonateUID, ImpersonateGroups: *c.ImpersonateGroup, ImpersonateUserExtra: extras,
		},
	}
}
