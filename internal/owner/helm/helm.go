// Package helm is all that kubetend knows of Helm: it renders a chart, and hands a running add-on to a release.
// kubetend's own executor brings the objects to what the chart renders, so that
// helm install finds nothing left to change and has nothing to fail on.
package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// Program runs the user's own helm, 3 or 4, on one chart.
type Program struct {
	// Env points helm at the cluster that kubetend works on.
	Env            []string
	Chart, Version string
}

// chartInfo is the part of Chart.yaml that kubetend reads.
type chartInfo struct {
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Annotations map[string]string `json:"annotations"`
}

func (h Program) run(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	if driver := os.Getenv("HELM_DRIVER"); driver != "" && !strings.HasPrefix(driver, "secret") {
		return nil, fmt.Errorf("HELM_DRIVER is %s, and kubetend can take back only a release that is recorded in Secrets; unset it", driver)
	}
	if h.Version != "" {
		args = append(args, "--version="+h.Version)
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "helm", args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), h.Env...), bytes.NewReader(input), &stdout, &stderr
	switch err := cmd.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("adopt needs helm, version 3.11 or later, on PATH")
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, fmt.Errorf("helm %s: %s", args[0], redact.Text(strings.TrimPrefix(strings.TrimSpace(stderr.String()), "Error: ")))
	}
	return pullReport.ReplaceAll(stdout.Bytes(), nil), nil
}

// pullReport is what Helm 4.2.1 to 4.2.4 print before their output for a chart from a registry.
var pullReport = regexp.MustCompile(`\A((Pulled|Digest): \S+\r?\n)+`)

func (h Program) describe(ctx context.Context) (info chartInfo, err error) {
	if strings.HasPrefix(h.Chart, "-") {
		return info, fmt.Errorf("%q is no chart", h.Chart)
	}
	text, err := h.run(ctx, nil, "show", "chart", h.Chart)
	if err == nil {
		err = yaml.Unmarshal(text, &info)
	}
	return info, err
}

func (h Program) defaults(ctx context.Context) ([]byte, error) {
	return h.run(ctx, nil, "show", "values", h.Chart)
}

// render runs helm template without hooks. They are not part of an adoption, and a failing hook would fail the
// release.
func (h Program) render(ctx context.Context, release plan.Release, values []byte, flags []string) ([]byte, error) {
	return h.run(ctx, values, append([]string{"template", release.Name, h.Chart, "--namespace", release.Namespace, "--values", "-", "--no-hooks"}, flags...)...)
}

// capabilities are what helm install learns from the cluster, and helm template must be told.
type capabilities struct {
	kubernetes string
	apis       []*metav1.APIResourceList
}

func capabilitiesOf(ctx context.Context, client *kube.Client) (c capabilities, err error) {
	if c.kubernetes, err = kube.Fetch(ctx, client.Version); err != nil {
		return c, err
	}
	c.apis, err = kube.Fetch(ctx, func(context.Context) ([]*metav1.APIResourceList, error) {
		_, lists, err := client.Discovery().ServerGroupsAndResources()
		if discovery.IsGroupDiscoveryFailedError(err) { // Helm too goes on without such a group
			err = nil
		}
		return lists, err
	})
	if err != nil {
		return c, fmt.Errorf("list the cluster's APIs: %w", err)
	}
	return c, nil
}

func (c capabilities) serves(group string) bool {
	return slices.ContainsFunc(c.apis, func(list *metav1.APIResourceList) bool { return strings.HasPrefix(list.GroupVersion, group+"/") })
}

func (c capabilities) flags() []string {
	flags := []string{"--kube-version", c.kubernetes}
	for _, list := range c.apis {
		apis := []string{list.GroupVersion}
		for _, resource := range list.APIResources {
			apis = append(apis, list.GroupVersion+"/"+resource.Kind)
		}
		flags = append(flags, "--api-versions="+strings.Join(apis, ","))
	}
	return flags
}

// install passes no flag that would make Helm uninstall on failure. It skips the chart's crds folder, because Helm 4
// applies that over existing CRDs and fails on the fields of their present manager.
func (h Program) install(ctx context.Context, release plan.Release, values []byte) error {
	_, err := h.run(ctx, values, "install", release.Name, h.Chart, "--namespace", release.Namespace, "--values", "-", "--no-hooks", "--skip-crds")
	return err
}
