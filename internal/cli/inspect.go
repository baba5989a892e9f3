package cli

import (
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
	var diffBaseline bool
	var clusters fleetFlags
	cmd := &cobra.Command{
		Use:   "inspect",
		Short: "Show each add-on's version, where it is configured, its owner and its faults",
		Long:  "Inspect only reads. Findings do not change its exit code.",
		Example: a.examples(
			"Look at the current cluster", "inspect",
			"Find what an upgrade would break", "inspect --target-version 1.35",
			"See what was changed since the add-ons were installed", "inspect --diff-baseline",
			"See how CoreDNS routes a name", "inspect --name db.corp.example",
			"Look at every cluster in the kubeconfig", "inspect --all-contexts",
			"Look at a dump", "inspect --from dump.yaml"),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("name") {
				return a.inspectName(cmd, name, from, clusters)
			}
			minor, err := kubernetesMinor("target-version", target)
			if err != nil {
				return err
			}
			return reading[engine.Inspection]{
				read: func(_ string, e *engine.Engine) (*engine.Inspection, error) {
					e.Sample = true
					if diffBaseline {
						return e.InspectAgainstBaselines(cmd.Context(), minor)
					}
					return e.Inspect(cmd.Context(), minor)
				},
				code: func(*engine.Inspection) int { return exitDone },
				one:  (*report.Printer).Inspection, many: (*report.Printer).Inspections,
			}.run(a, cmd, from, clusters)
		},
	}
	addFrom(cmd, &from)
	clusters.add(a, cmd, parallelReads)
	cmd.Flags().StringVar(&target, "target-version", "", "also say what will break at this Kubernetes `version`")
	cmd.Flags().BoolVar(&diffBaseline, "diff-baseline", false, "also show how kube-proxy and CoreDNS differ from the reference manifests")
	cmd.Flags().StringVar(&name, "name", "", "only show how the cluster's DNS routes this `name`, or the reverse name of this address")
	cmd.MarkFlagsMutuallyExclusive("name", "target-version")
	cmd.MarkFlagsMutuallyExclusive("name", "diff-baseline")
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
