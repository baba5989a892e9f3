package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
)

func addFrom(cmd *cobra.Command, from *string) {
	cmd.Flags().StringVar(from, "from", "", "work without a cluster, on a `file or folder` of manifests or of kubectl get -o yaml|json; - is stdin")
}

// engine connects to the cluster or, if from names one, loads a dump.
func (a *app) engine(from string) (*engine.Engine, error) {
	if from != "" {
		dump, err := snapshot.Load(from, a.In, builtin.Addons().Namespaces()...)
		return &engine.Engine{Dump: dump}, err
	}
	// Without any configuration the loader would fall back on a port of this machine.
	raw, err := a.connection.ToRawKubeConfigLoader().RawConfig()
	if err == nil && clientcmdapi.IsConfigEmpty(&raw) && *a.connection.APIServer == "" && os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return nil, errors.New("no cluster is configured: set KUBECONFIG or pass --kubeconfig; inspect and plan also work without a cluster, with --from")
	}
	config, err := a.connection.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	current := cmp.Or(raw.Contexts[cmp.Or(*a.connection.Context, raw.CurrentContext)], &clientcmdapi.Context{})
	return a.engineAt(config, cmp.Or(*a.connection.ClusterName, current.Cluster))
}

// engineAt connects to one cluster. entry is its name in the kubeconfig.
func (a *app) engineAt(config *rest.Config, entry string) (*engine.Engine, error) {
	client, err := kube.Connect(config)
	access := a.aws
	access.Entry = entry
	return &engine.Engine{Client: client, AWS: access}, err
}

func (a *app) addAWSFlags(root *cobra.Command) {
	flags, target := root.PersistentFlags(), &a.aws.Override
	a.aws.Login = &eksapi.Login{}
	if a.hasTerminal() {
		a.aws.Login.AskForCode = func(device string) (string, error) {
			return a.ask(root.Context(), "Code of the MFA device "+device+": ")
		}
	}
	flags.StringVar(&target.Cluster, "eks-cluster", "", "the cluster's `name` in EKS, if not the kubeconfig's")
	flags.StringVar(&target.Region, "aws-region", "", "the cluster's AWS `region`, if not the kubeconfig's")
	flags.StringVar(&target.Profile, "aws-profile", "", "the AWS `profile` to use, if not the kubeconfig's")
	flags.StringVar(&target.RoleARN, "aws-role", "", "the `ARN` of a role to assume, if not the kubeconfig's; none assumes no role")
	flags.DurationVar(&a.aws.Timeout, "aws-timeout", 15*time.Minute, "how long to wait for one operation of EKS")
	flags.BoolVar(&a.aws.Off, "no-aws", false, "on EKS, make no call to AWS and edit the objects directly")
}

func complete(cmd *cobra.Command, flag string, with cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, with) // fails only for a flag that does not exist
}

func (a *app) completeContexts(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	raw, _ := a.connection.ToRawKubeConfigLoader().RawConfig() // no kubeconfig, no contexts
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(raw.Contexts)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	return names, cobra.ShellCompDirectiveNoFileComp
}

// kubernetesMinor reads a flag that names a version of Kubernetes. It is 0 where that is not given.
func kubernetesMinor(flag, value string) (int, error) {
	if value == "" {
		return 0, nil
	}
	parsed, err := version.ParseGeneric(value)
	if err != nil || parsed.Major() != 1 {
		return 0, fmt.Errorf("--%s takes a Kubernetes version such as 1.35, not %q", flag, value)
	}
	return int(parsed.Minor()), nil
}
