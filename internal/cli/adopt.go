package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/owner/helm"
	"github.com/kubetend/kubetend/internal/text/yamlfile"
)

const valuesLimit = 8 << 20

var notForHelm = []string{"cluster", "user", "client-certificate", "client-key", "proxy-url", "as-uid", "as-user-extra"}

func (a *app) adopt() *cobra.Command {
	var request helm.Request
	var valuesIn, valuesOut string
	flags := writeFlags{diffs: true}
	cmd := &cobra.Command{
		Use:   "adopt ADDON --chart CHART",
		Short: "Hand an add-on to a Helm release in place, with no outage",
		Long: `Adopt renders the chart with your helm, lists all that would change or be lost,
and brings the live objects there itself, behind a rehearsal or a canary. Only
then does it run helm install. Nothing is deleted and recreated, and a failure is
undone without helm uninstall.

For the official coredns and aws-vpc-cni charts and for charts/kube-proxy it makes
the values from the live objects. Keep them with --values-out for later upgrades.`,
		Example: a.examples(
			"Move CoreDNS into the official chart", "adopt coredns --chart coredns/coredns --values-out coredns.yaml",
			"Leave the install to Flux, Argo CD or Terraform", "adopt vpc-cni --chart eks/aws-vpc-cni --prepare-only --values-out cni.yaml"),
		Args:      cobra.ExactArgs(1),
		ValidArgs: builtin.Addons().Workloads().Names(),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Values, err = readValues(valuesIn); err != nil {
				return err
			}
			if i := slices.IndexFunc(notForHelm, cmd.Flags().Changed); i >= 0 {
				return fmt.Errorf("helm has no --%s, and would not reach the cluster as kubetend does; put it in a context, and pass --context", notForHelm[i])
			}
			if faults := validation.ValidateFieldManager(request.FieldManager, field.NewPath("--field-manager")); len(faults) > 0 {
				return faults.ToAggregate()
			}
			request.Helm.Env, request.KeepValues = a.helmEnv(), valuesKeeper(valuesOut)
			return a.write(cmd.Context(), engine.Adopt{Addon: args[0], Request: request}, flags, "Adopt?")
		},
	}
	cmd.Flags().StringVar(&request.Helm.Chart, "chart", "", "the `chart`, as helm takes it: repo/name, a folder, an archive or a URL")
	cmd.Flags().StringVar(&request.Helm.Version, "version", "", "the chart's `version` (default: the latest)")
	cmd.Flags().StringVar(&request.Release, "release", "", "the release's `name` (default: kube-proxy, coredns or aws-vpc-cni)")
	cmd.Flags().StringVar(&valuesIn, "values", "", "a `file` of values to lay over the generated ones")
	cmd.Flags().StringVar(&valuesOut, "values-out", "", "write the release's values to this `file`")
	cmd.Flags().BoolVar(&request.PrepareOnly, "prepare-only", false, "make the objects ready for the release, and leave the install to another tool")
	cmd.Flags().StringVar(&request.FieldManager, "field-manager", "",
		"the field `manager` that will upgrade the release (default: helm, or Flux's helm-controller with --prepare-only where Flux is installed)")
	_ = cmd.MarkFlagRequired("chart") // the flag exists
	flags.add(cmd)
	return cmd
}

func readValues(path string) (json.RawMessage, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--values: %w", err)
	}
	defer file.Close()
	documents, err := yamlfile.Read(path, file, valuesLimit)
	switch {
	case err != nil || len(documents) == 0:
		return nil, err
	case len(documents) > 1:
		return nil, fmt.Errorf("%s: values are one document; merge this one into the first", documents[1].Where())
	}
	return documents[0].JSON, nil
}

// valuesKeeper returns a function that writes the values to path. It runs before the user has confirmed anything, so
// it refuses to overwrite a file with different content that it did not write itself.
func valuesKeeper(path string) func([]byte) error {
	if path == "" {
		return nil
	}
	written := false
	return func(values []byte) error {
		if info, err := os.Stat(path); !written && err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			if old, _ := os.ReadFile(path); !bytes.Equal(old, values) { // what cannot be read differs
				return fmt.Errorf("--values-out: %s holds other values; move it away, or name another file", path)
			}
		}
		written = true
		return os.WriteFile(path, values, 0o600)
	}
}

// helmEnv passes the connection flags to helm as environment variables, because other users could read a token on a
// command line.
func (a *app) helmEnv() (env []string) {
	c := a.connection
	// The context is named, as the current one may change before helm runs. A kubeconfig that cannot be read is reported later.
	raw, _ := c.ToRawKubeConfigLoader().RawConfig()
	for name, value := range map[string]string{
		"KUBECONFIG": *c.KubeConfig, "HELM_KUBECONTEXT": cmp.Or(*c.Context, raw.CurrentContext), "HELM_KUBEAPISERVER": *c.APIServer, "HELM_KUBETOKEN": *c.BearerToken,
		"HELM_KUBECAFILE": *c.CAFile, "HELM_KUBETLS_SERVER_NAME": *c.TLSServerName, "HELM_KUBEASUSER": *c.Impersonate,
		"HELM_KUBEASGROUPS": strings.Join(*c.ImpersonateGroup, ","), "HELM_KUBEINSECURE_SKIP_TLS_VERIFY": strconv.FormatBool(*c.Insecure),
	} {
		// Helm's own variables are always set, so that none from the shell points it at another cluster.
		if value != "" || name != "KUBECONFIG" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
