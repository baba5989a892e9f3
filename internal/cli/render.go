package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/manifest/render"
	"github.com/kubetend/kubetend/internal/text/redact"
)

const maxIntoSize = 8 << 20

// renderTarget is one subcommand of render.
type renderTarget struct {
	name, short string
	examples    []string
	render      render.Target
	// into says what --into takes, for a target that has it.
	into string
	// standalone is set where there is something to render with nothing declared.
	standalone bool
	// flags adds those of this target alone.
	flags func(*cobra.Command, *render.Options)
}

func renderTargets() []renderTarget {
	return []renderTarget{{
		name: "capi", short: "Print the files, commands and annotations for Cluster API's kubeadm objects", render: render.CAPI,
		into:     "cluster template, or ClusterClass with its templates",
		examples: []string{"Merge into a cluster template", "render capi -f addons.yaml --into cluster-template.yaml > merged.yaml"},
	}, {
		name: "clusterresourceset", short: "Print a ClusterResourceSet that delivers the controller and the declaration", render: render.ClusterResourceSet,
		examples: []string{"For every Cluster labelled env=prod", "render clusterresourceset -f addons.yaml --image registry.example/kubetend:v1.0.0 --selector env=prod"},
		flags: func(cmd *cobra.Command, o *render.Options) {
			addInstallFlags(cmd, &o.ResourceSet.Controller)
			cmd.Flags().StringVarP(&o.ResourceSet.Selector, "selector", "l", "kubetend.dev/enabled=true", "the `labels` of the Clusters that get it")
			cmd.Flags().StringVar(&o.ResourceSet.Name, "name", "kubetend", "the ClusterResourceSet's `name`")
			cmd.Flags().StringVarP(&o.ResourceSet.Namespace, "namespace", "n", "", "the Clusters' `namespace`")
			cmd.Flags().BoolVar(&o.ResourceSet.V1Beta1, "v1beta1", false, "write the API version of Cluster API before 1.11")
		},
	}, {
		name: "kubeadm", short: "Print a file for kubeadm init --config", render: render.Kubeadm,
		into: "configuration for kubeadm init",
		examples: []string{
			"A new file", "render kubeadm -f addons.yaml --kubernetes 1.34",
			"Merge into yours", "render kubeadm -f addons.yaml --into kubeadm.yaml > merged.yaml"},
	}, {
		name: "talos", short: "Print a patch for a Talos machine configuration", render: render.Talos,
		into: "machine configuration or patch",
		examples: []string{
			"A patch for talosctl", "render talos -f addons.yaml > patch.yaml",
			"Merge into a configuration, in the form that it uses", "render talos -f addons.yaml --into controlplane.yaml > merged.yaml"},
		flags: func(cmd *cobra.Command, o *render.Options) {
			cmd.Flags().BoolVar(&o.TalosDocuments, "documents", false, "write the documents of Talos 1.14, such as KubeProxyConfig, where --into does not decide it")
		},
	}, {
		name: "aks-engine", short: "Print the kubernetesConfig of an aks-engine cluster definition", render: render.AKSEngine,
		examples: []string{"For a cluster definition", "render aks-engine -f addons.yaml --kubernetes 1.24"},
	}, {
		name: "eksctl", short: "Print the add-ons, identities and kubelet settings of an eksctl ClusterConfig", render: render.Eksctl,
		into:     "ClusterConfig",
		examples: []string{"Merge into a ClusterConfig", "render eksctl -f addons.yaml --into cluster.yaml > merged.yaml"},
	}, {
		name: "terraform", short: "Print aws_eks_addon resources and aws_eks_cluster arguments", render: render.Terraform,
		examples: []string{"For aws_eks_cluster.main", "render terraform -f addons.yaml --cluster-resource main > addons.tf"},
		flags: func(cmd *cobra.Command, o *render.Options) {
			cmd.Flags().StringVar(&o.ClusterResource, "cluster-resource", "this", "the `name` of your aws_eks_cluster resource")
		},
	}, {
		name: "prometheus", short: "Print a scrape configuration for kube-proxy and CoreDNS", render: render.Prometheus,
		standalone: true,
		examples: []string{
			"For a Prometheus in the cluster", "render prometheus",
			"For one outside it", "render prometheus --prometheus-kubeconfig /etc/prometheus/kubeconfig"},
		flags: func(cmd *cobra.Command, o *render.Options) {
			cmd.Flags().StringVar(&o.Kubeconfig, "prometheus-kubeconfig", "", "for a Prometheus outside the cluster: the kubeconfig `file` that it connects with, as a path on its own machine")
			cmd.Flags().StringVar(&o.TokenFile, "prometheus-token-file", "", "for authenticated metrics: the `file` with Prometheus's token, if not its pod's own")
			cmd.Flags().StringVar(&o.CAFile, "prometheus-ca-file", "", "with monitoring.proxyTLS: the `file` in which Prometheus has that Secret's ca.crt")
		},
	}}
}

func (a *app) render() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render TARGET",
		Short: "Print the declaration in another tool's own terms",
		Long: `Render needs no cluster, and checks the declaration as apply does. The result goes
to stdout. Whatever the target cannot express is listed on stderr.`,
		Example: a.examples(
			"Give a Cluster API template the settings", "render capi -f addons.yaml --into cluster-template.yaml > merged.yaml",
			"Start a Talos cluster without kube-proxy", "render talos --set kubeProxy.state=Absent",
			"Scrape both add-ons", "render prometheus"),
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

// renderFlags are the flags that targets share.
type renderFlags struct {
	declarationFlags
	kubernetes, into string
}

func (a *app) renderFor(target renderTarget) *cobra.Command {
	var flags renderFlags
	var options render.Options
	cmd := &cobra.Command{
		Use:     target.name,
		Short:   target.short,
		Example: a.examples(target.examples...),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case !target.standalone && len(flags.files)+len(flags.sets) == 0:
				return errors.New("nothing is declared: give -f FILE or --set; render does not ask a cluster for its last declaration")
			case cmd.Flags().Changed("into") && flags.into == "":
				return errors.New("--into is empty; name a file")
			}
			return a.runRender(target.render, flags, options)
		},
	}
	flags.add(cmd)
	cmd.Flags().Lookup("set").Usage = "set `path=value` below spec, over -f; path=null drops it"
	cmd.Flags().StringVar(&flags.kubernetes, "kubernetes", "", "check the settings against this Kubernetes `version`")
	if target.into != "" {
		cmd.Flags().StringVar(&flags.into, "into", "", "print this `file`, a "+target.into+", with the settings merged in; - is stdin")
	}
	if target.flags != nil {
		target.flags(cmd, &options)
	}
	return cmd
}

func (a *app) runRender(target render.Target, flags renderFlags, options render.Options) (err error) {
	if options.Minor, err = kubernetesMinor("kubernetes", flags.kubernetes); err != nil {
		return err
	}
	if options.Into, err = a.readInto(flags); err != nil {
		return err
	}
	requestFor, err := a.requests(flags.declarationFlags)
	if err != nil {
		return err
	}
	request, err := requestFor(a.currentContext(true))
	if err != nil {
		return err
	}
	spec, err := request.Input.Resolve(v1alpha1.Spec{}, request.Sets)
	if err != nil {
		return err
	}
	result, err := target(spec, options)
	if err != nil {
		return request.Place(err)
	}
	if options.ResourceSet.Name != "" {
		result.Notes = append(result.Notes, imageNotes(options.ResourceSet.Controller)...)
	}
	result.Notes = append(append(result.Notes, request.Input.Ignored...), secretNotes(spec, result.Text)...)
	for i, note := range result.Notes {
		result.Notes[i] = redact.Message(note)
	}
	for i, omitted := range result.Omitted {
		result.Omitted[i].Why = redact.Message(omitted.Why)
	}
	return a.showRendered(result)
}

// secretNotes warns about each declared secret that appears in text. Secrets cannot be masked in the output, because
// the other tool would install the masked text.
func secretNotes(spec v1alpha1.Spec, text string) (notes []string) {
	declared := &unstructured.Unstructured{}
	_ = json.Unmarshal(object.JSON(spec), &declared.Object) // a spec is a mapping
	redact.Rewrite(declared, func(pointer, value string, secrets []redact.Secret) string {
		// Search word by word, because the target may have wrapped a secret across lines.
		carried := func(word string) bool { return strings.Contains(text, word) }
		if slices.ContainsFunc(secrets, func(s redact.Secret) bool { return slices.ContainsFunc(strings.Fields(value[s.Start:s.End]), carried) }) {
			notes = append(notes, "the result holds what is declared at "+pointer+", which may be a secret; keep it as you keep the declaration")
		}
		return value
	})
	slices.Sort(notes)
	return notes
}

func (a *app) readInto(flags renderFlags) (*render.File, error) {
	name, in := flags.into, a.In
	switch {
	case name == "":
		return nil, nil
	case name == "-" && flags.fromStdin():
		return nil, errors.New("-f and --into cannot both read stdin; name a file for one")
	case name == "-":
		name = "stdin"
	default:
		file, err := os.Open(name)
		if err != nil {
			return nil, fmt.Errorf("--into: %w", err)
		}
		defer file.Close()
		in = file
	}
	text, err := io.ReadAll(io.LimitReader(in, maxIntoSize+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("--into: %w", err)
	case len(text) > maxIntoSize:
		return nil, fmt.Errorf("%s: larger than %d MiB; check that it is the right file", name, maxIntoSize>>20)
	case len(text) == 0:
		return nil, fmt.Errorf("%s: the file is empty; if the output is redirected to it, the shell has emptied it, so restore it and write to another file", name)
	}
	return &render.File{Name: name, Text: string(text)}, nil
}

func (a *app) showRendered(result render.Result) error {
	stderr := report.New(a.ErrOut)
	for _, omitted := range result.Omitted {
		stderr.Text("not rendered: " + strings.Join(omitted.Paths, ", ") + "\n  " + omitted.Why + "\n")
	}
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
