package terraform

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/kubetend/kubetend/internal/text/redact"
)

// inAttributes rewords the engine's advice, which names the flags of the command line.
var inAttributes = strings.NewReplacer(
	"pass --allow-mode-change", "set allow_mode_change = true", "--allow-mode-change", "allow_mode_change",
	"pass --allow-outage", "set allow_outage = true", "--allow-outage", "allow_outage",
	"pass --allow-unproven", "set allow_unproven = true", "--allow-unproven", "allow_unproven",
	"pass --skip-native", "set skip_native = true",
	"--eks-cluster", "eks.cluster_name", "--aws-region", "eks.region", "--aws-profile", "eks.profile",
	"; or pass --no-aws to edit the objects without EKS", "",
	"; inspect and plan also work without a cluster, with --from", "",
	"--kubeconfig and --context", "the provider's configuration", "--server and --context", "the provider's configuration",
	"another --context", "other credentials",
)

// fail adds an error, if there is one, and reports whether there was.
func fail(diagnostics *diag.Diagnostics, summary string, err error) bool {
	if err != nil {
		diagnostics.AddError(summary, inAttributes.Replace(redact.Message(err.Error())))
	}
	return err != nil
}

func warn(diagnostics *diag.Diagnostics, summary string, lines []string) {
	if len(lines) > 0 {
		diagnostics.AddWarning(summary, inAttributes.Replace(redact.Message(strings.Join(lines, "\n"))))
	}
}
