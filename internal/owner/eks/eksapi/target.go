// Package eksapi talks to the EKS API about one cluster's managed add-ons. Every operation can run twice safely.
package eksapi

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Target says which cluster to ask AWS about, and as whom.
type Target struct {
	Cluster, Region string
	Identity
}

// Identity says where credentials come from. What is empty is left to the SDK.
type Identity struct {
	Profile, RoleARN            string
	ConfigFile, CredentialsFile string
	// Vault is the program aws-vault, where that holds the credentials of VaultProfile.
	Vault, VaultProfile string
}

// NoRole as a RoleARN of an override keeps the kubeconfig's role from being assumed.
const NoRole = "none"

var (
	clusterARN  = regexp.MustCompile(`^arn:[\w-]+:eks:([\w-]+):\d+:cluster/([\w-]+)$`)
	eksctlName  = regexp.MustCompile(`^([\w-]+)\.([\w-]+)\.eksctl\.io$`)
	endpointURL = regexp.MustCompile(`\.([a-z]+(?:-[a-z]+)+-\d+)\.(?:eks\.amazonaws\.com|api\.aws|(?:api\.)?amazonwebservices\.com)`)
)

// ErrUnnamed means that neither the kubeconfig nor a flag names the cluster.
var ErrUnnamed = errors.New("the kubeconfig does not say what this cluster is called in EKS; pass --eks-cluster, or rewrite the kubeconfig with aws eks update-kubeconfig")

// Locate reads the target from a kubeconfig: entry is the name of its cluster entry. What override sets wins.
func Locate(entry string, config *rest.Config, override Target) (Target, error) {
	var named Target
	if match := clusterARN.FindStringSubmatch(entry); match != nil {
		named = Target{Region: match[1], Cluster: match[2]}
	} else if match := eksctlName.FindStringSubmatch(entry); match != nil {
		named = Target{Cluster: match[1], Region: match[2]}
	}
	if match := endpointURL.FindStringSubmatch(strings.ToLower(config.Host)); match != nil {
		named.Region = match[1]
	}
	plugin := fromPlugin(cmp.Or(config.ExecProvider, &clientcmdapi.ExecConfig{}))
	target := Target{
		Cluster: cmp.Or(override.Cluster, named.Cluster, plugin.Cluster),
		// The plugin's region is only where it signs its token.
		Region:   cmp.Or(override.Region, named.Region, plugin.Region),
		Identity: plugin.Identity,
	}
	if override.Profile != "" {
		target.Profile, target.Vault = override.Profile, ""
	}
	if target.RoleARN = cmp.Or(override.RoleARN, plugin.RoleARN); target.RoleARN == NoRole {
		target.RoleARN = ""
	}
	if target.Cluster == "" {
		return target, ErrUnnamed
	}
	return target, nil
}

// fromPlugin reads the command line of `aws eks get-token` or `aws-iam-authenticator token`.
func fromPlugin(plugin *clientcmdapi.ExecConfig) Target {
	env := map[string]string{}
	for _, variable := range plugin.Env {
		env[variable.Name] = variable.Value
	}
	flag := func(names ...string) (value string) {
		for i, arg := range plugin.Args {
			switch name, inline, hasValue := strings.Cut(arg, "="); {
			case !slices.Contains(names, name):
			case hasValue:
				value = inline
			case i+1 < len(plugin.Args):
				value = plugin.Args[i+1]
			}
		}
		return value
	}
	target := Target{
		Cluster: flag("--cluster-name"),
		Region:  cmp.Or(flag("--region"), env["AWS_REGION"], env["AWS_DEFAULT_REGION"]),
		Identity: Identity{
			Profile: cmp.Or(flag("--profile"), env["AWS_PROFILE"], env["AWS_DEFAULT_PROFILE"]), RoleARN: flag("--role-arn", "--role", "-r"),
			ConfigFile: env["AWS_CONFIG_FILE"], CredentialsFile: env["AWS_SHARED_CREDENTIALS_FILE"],
		},
	}
	if strings.TrimSuffix(filepath.Base(plugin.Command), ".exe") == "aws-vault" {
		target.Vault, target.VaultProfile, target.Profile = plugin.Command, cmp.Or(vaultProfile(plugin.Args), target.Profile), ""
	}
	// For the AWS CLI, --cluster-id is an Outpost's ID and no name.
	if slices.Contains(plugin.Args, "token") {
		target.Cluster = flag("-i", "--cluster-id")
	}
	return target
}

// vaultProfile finds PROFILE in: exec [FLAGS] PROFILE [FLAGS] -- COMMAND.
func vaultProfile(args []string) string {
	takeValues := []string{"-d", "--duration", "--region", "-t", "--mfa-token", "--prompt", "--backend", "--keychain"}
	for i := slices.Index(args, "exec") + 1; i < len(args) && args[i] != "--"; i++ {
		if slices.Contains(takeValues, args[i]) {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i]
		}
	}
	return ""
}
