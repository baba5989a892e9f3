package traffic

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/kube"
)

// Admit returns an Inconclusive if missing permissions, a quota or an admission rule would stop the plan's probes
// from running. It changes nothing.
func Admit(ctx context.Context, client *kube.Client, p *Plan) error {
	needsService := p.Kind == Rules || p.Kind == Addresses || slices.ContainsFunc(p.Nodes, p.needsFront)
	needed := []kube.Permission{{Verb: "create", Resource: "pods", Subresource: "portforward", Namespace: namespace}}
	for _, verb := range []string{"get", "list", "watch", "create", "delete"} {
		needed = append(needed, kube.Permission{Verb: verb, Resource: "pods", Namespace: namespace})
		if verb == "list" || needsService && verb != "watch" {
			needed = append(needed, kube.Permission{Verb: verb, Resource: "services", Namespace: namespace})
		}
	}
	lacking, err := client.Lacking(ctx, needed)
	if err != nil {
		return err
	}
	if len(lacking) > 0 {
		return inconclusive("you may not %s", strings.Join(lacking, ", "))
	}
	dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	err = kube.Retry(ctx, func(ctx context.Context) error {
		pod := newPod(p.Probe, role{node: p.Nodes[0].Name}, time.Hour).object
		if _, err := client.CoreV1().Pods(namespace).Create(ctx, pod, dryRun); err != nil || !needsService {
			return withoutName(err, pod.Name)
		}
		spec := backendService("admitted", 0)
		if p.Kind == Names {
			spec.Type = corev1.ServiceTypeClusterIP
		}
		service := newService(spec)
		_, err := client.CoreV1().Services(namespace).Create(ctx, service, dryRun)
		return withoutName(err, service.Name)
	})
	if err != nil && ctx.Err() == nil {
		return inconclusive("the cluster takes no probe: %w", err)
	}
	return err
}

// nameless replaces an object's random name in the text of an error, so that a plan that quotes the error is the same
// on every run.
type nameless struct {
	error
	name string
}

func (n nameless) Error() string {
	return strings.ReplaceAll(fmt.Sprint(n.error), n.name, "kubetend-probe")
}
func (n nameless) Unwrap() error { return n.error }

func withoutName(err error, name string) error {
	if err == nil {
		return nil
	}
	return nameless{err, name}
}
