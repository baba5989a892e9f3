package terraform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/owner/eks"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
)

// settings is the provider's configuration.
type settings struct {
	ConfigPath    types.String  `tfsdk:"config_path"`
	ConfigContext types.String  `tfsdk:"config_context"`
	Host          types.String  `tfsdk:"host"`
	CA            types.String  `tfsdk:"cluster_ca_certificate"`
	Token         types.String  `tfsdk:"token"`
	Exec          *execSettings `tfsdk:"exec"`
	EKS           *eksSettings  `tfsdk:"eks"`
}

type execSettings struct {
	APIVersion types.String      `tfsdk:"api_version"`
	Command    types.String      `tfsdk:"command"`
	Args       []string          `tfsdk:"args"`
	Env        map[string]string `tfsdk:"env"`
}

type eksSettings struct {
	ClusterName types.String `tfsdk:"cluster_name"`
	Region      types.String `tfsdk:"region"`
	Profile     types.String `tfsdk:"profile"`
	RoleARN     types.String `tfsdk:"role_arn"`
	Timeout     types.String `tfsdk:"timeout"`
}

// connection says how to reach the cluster.
type connection struct {
	settings
	// unknown is set while a part of the configuration depends on something that has yet to be applied.
	unknown bool
	login   *eksapi.Login
}

// check refuses a configuration that names no cluster, or one in two ways. An empty string counts as not set.
func (s settings) check() error {
	given := func(values ...types.String) bool {
		return slices.ContainsFunc(values, func(value types.String) bool { return value.ValueString() != "" })
	}
	switch {
	case given(s.ConfigPath) && given(s.Host):
		return errors.New("config_path and host each name a cluster; keep one")
	case given(s.ConfigContext) && !given(s.ConfigPath):
		return errors.New("config_context needs config_path, since no kubeconfig is read by default")
	case (given(s.CA, s.Token) || s.Exec != nil) && !given(s.Host):
		return errors.New("cluster_ca_certificate, token and exec need host")
	case given(s.Host) && given(s.Token) == (s.Exec != nil):
		return errors.New("host needs either token or exec; to have the AWS SDK sign tokens, give the eks block without host")
	case s.Exec != nil && !given(s.Exec.Command):
		return errors.New("exec needs command")
	case s.EKS != nil && !given(s.ConfigPath, s.Host, s.EKS.ClusterName):
		return errors.New("eks needs cluster_name")
	case !given(s.ConfigPath, s.Host) && s.EKS == nil:
		return errors.New("it names no cluster, and KUBECONFIG is never read; give config_path, host or an eks block")
	}
	_, err := s.access()
	return err
}

func (s settings) access() (access eks.Access, err error) {
	if s.EKS == nil {
		return access, nil
	}
	access.Override = eksapi.Target{
		Cluster: s.EKS.ClusterName.ValueString(), Region: s.EKS.Region.ValueString(),
		Identity: eksapi.Identity{Profile: s.EKS.Profile.ValueString(), RoleARN: s.EKS.RoleARN.ValueString()},
	}
	access.Timeout, err = duration("timeout of eks", s.EKS.Timeout, 0)
	return access, err
}

func duration(name string, value types.String, usual time.Duration) (time.Duration, error) {
	if value.ValueString() == "" {
		return usual, nil
	}
	parsed, err := time.ParseDuration(value.ValueString())
	if err != nil || parsed < 0 {
		return 0, fmt.Errorf("%s takes a duration such as 10m, not %s", name, value)
	}
	return parsed, nil
}

// open returns an engine for the cluster, and the cluster's identity.
func (c *connection) open(ctx context.Context) (e *engine.Engine, id string, err error) {
	if c == nil || c.unknown {
		return nil, "", errors.New("the provider's configuration is not known yet; first apply what it depends on")
	}
	e = &engine.Engine{}
	if e.AWS, err = c.access(); err != nil {
		return nil, "", err
	}
	e.AWS.Login = c.login
	var config *rest.Config
	switch {
	case c.ConfigPath.ValueString() != "":
		config, e.AWS.Entry, err = c.fromFile()
	case c.Host.ValueString() != "":
		config = c.fromHost()
	default:
		config, err = e.AWS.KubeConfig(ctx)
	}
	if err != nil {
		return nil, "", err
	}
	if config.ExecProvider != nil {
		config.ExecProvider.StdinUnavailable, config.ExecProvider.StdinUnavailableMessage = true, "a provider has no terminal; log in first"
	}
	if e.Client, err = kube.Connect(config); err != nil {
		return nil, "", err
	}
	id, err = e.ClusterID(ctx)
	return e, id, err
}

// fromFile also returns the name of the kubeconfig's cluster entry. It uses none of client-go's loaders that fall back on
// a pod's own cluster or on localhost.
func (s settings) fromFile() (*rest.Config, string, error) {
	path := s.ConfigPath.ValueString()
	if below, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, "", fmt.Errorf("config_path: %w", err)
		}
		path = filepath.Join(home, below)
	}
	raw, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		return nil, "", fmt.Errorf("config_path: %w", err)
	}
	name := cmp.Or(s.ConfigContext.ValueString(), raw.CurrentContext)
	if raw.Contexts[name] == nil {
		return nil, "", fmt.Errorf("%s has no context %q; set config_context to one of: %s", path, name, strings.Join(slices.Sorted(maps.Keys(raw.Contexts)), ", "))
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*raw, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, "", fmt.Errorf("config_path: %w", err)
	}
	return config, raw.Contexts[name].Cluster, nil
}

func (s settings) fromHost() *rest.Config {
	config := &rest.Config{Host: s.Host.ValueString(), BearerToken: s.Token.ValueString(), TLSClientConfig: rest.TLSClientConfig{CAData: []byte(s.CA.ValueString())}}
	// Without a CA, client-go would take a bare host name for plain HTTP.
	if !strings.Contains(config.Host, "://") {
		config.Host = "https://" + config.Host
	}
	if s.Exec == nil {
		return config
	}
	config.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion: cmp.Or(s.Exec.APIVersion.ValueString(), "client.authentication.k8s.io/v1beta1"),
		Command:    s.Exec.Command.ValueString(), Args: s.Exec.Args, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}
	for _, name := range slices.Sorted(maps.Keys(s.Exec.Env)) {
		config.ExecProvider.Env = append(config.ExecProvider.Env, clientcmdapi.ExecEnvVar{Name: name, Value: s.Exec.Env[name]})
	}
	return config
}
