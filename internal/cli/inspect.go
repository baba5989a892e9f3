package cli

import (
	"errors"
	"fmt"
	"net"
	"regexp"

	"github.com/miekg/dns"
	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/engine"
)

func (a *app) inspect() *cobra.Command {
	var from, target, name string
	var exitCode bool
	var options engine.InspectOptions
	var clusters fleetFlags
	cmd := &cobra.Command{
		Use:   "inspect",
		Short: "Show each add-on's version, where it is configured, its owner and its faults",
		Long: `Inspect only reads. Findings do not change its exit code.

With a target, it ends with a verdict on each risk of that upgrade or change of mode:
safe, unsafe, or unknown where the cluster shows no evidence.`,
		Example: a.examples(
			"Look at the current cluster", "inspect",
			"Find what an upgrade would break", "inspect --target-version 1.35",
			"Find out whether nftables mode is safe here", "inspect --target-mode nftables",
			"See what was changed since the add-ons were installed", "inspect --diff-baseline",
			"See how CoreDNS routes a name", "inspect --name db.corp.example",
			"Look at every cluster in the kubeconfig", "inspect --all-contexts",
			"Look at a dump", "inspect --from dump.yaml"),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("name") {
				return a.inspectName(cmd, name, from, clusters)
			}
			var err error
			if options.TargetMinor, err = kubernetesMinor("target-version", target); err != nil {
				return err
			}
			if exitCode && options.TargetMinor == 0 && options.TargetMode == "" {
				return errors.New("--exit-code is for a verdict; give --target-version or --target-mode too")
			}
			return reading[engine.Inspection]{
				read: func(_ string, e *engine.Engine) (*engine.Inspection, error) {
					e.Sample = options.TargetMode == ""
					return e.Inspect(cmd.Context(), options)
				},
				code: func(i *engine.Inspection) int {
					if exitCode && i.Unsafe() {
						return exitNo
					}
					return exitDone
				},
				one: (*report.Printer).Inspection, many: (*report.Printer).Inspections,
			}.run(a, cmd, from, clusters)
		},
	}
	addFrom(cmd, &from)
	clusters.add(a, cmd, parallelReads)
	cmd.Flags().StringVar(&target, "target-version", "", "give a verdict on an upgrade to this Kubernetes `version`")
	cmd.Flags().StringVar(&options.TargetMode, "target-mode", "", "give a verdict on a change of kube-proxy to this `mode`")
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit 1 if a verdict is unsafe")
	cmd.Flags().BoolVar(&options.Baselines, "diff-baseline", false, "also show how kube-proxy and CoreDNS differ from the reference manifests")
	cmd.Flags().StringVar(&name, "name", "", "only show how the cluster's DNS routes this `name`, or the reverse name of this address")
	for _, other := range []string{"target-version", "target-mode", "exit-code", "diff-baseline"} {
		cmd.MarkFlagsMutuallyExclusive("name", other)
	}
	return cmd
}

var dnsName = regexp.MustCompile(`^[\w*-][\w.-]*$`)

func (a *app) inspectName(cmd *cobra.Command, name, from string, clusters fleetFlags) error {
	if _, valid := dns.IsDomainName(name); net.ParseIP(name) == nil && (!valid || !dnsName.MatchString(name)) {
		return fmt.Errorf("--name: %q is neither a DNS name nor an address; write it in full, as in db.corp.example", name)
	}
	return reading[addon.Resolution]{
		read: func(_ string, e *engine.Engine) (*addon.Resolution, error) {
			e.Sample = true
			return e.Resolve(cmd.Context(), name)
		},
		code: func(*addon.Resolution) int { return exitDone },
		one:  (*report.Printer).Resolution, many: (*report.Printer).Resolutions,
	}.run(a, cmd, from, clusters)
}
