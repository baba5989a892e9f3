package snapshot

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
)

// ProxyUse is what clients use of the proxy as it runs now.
type ProxyUse struct {
	// Packets has, by node and then by metric, the packet counters that the node's proxy reports.
	Packets map[string]map[string]float64
	// Young is set for the nodes that have not been up long enough for their counters to show rare use.
	Young map[string]bool
	// HealthCheckNodes are those whose HealthCheckPort answers the API server.
	HealthCheckNodes []string
}

// FetchNodePortServices lists the Services with a node port in all namespaces. If the user may not list them,
// NodePortServices stays nil.
func (s *Snapshot) FetchNodePortServices(ctx context.Context, client *kube.Client) error {
	var balancers, local []string
	names, healthPort := []string{}, 0
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return kube.Fetch(ctx, func(ctx context.Context) (*corev1.ServiceList, error) {
			return client.CoreV1().Services(metav1.NamespaceAll).List(ctx, options)
		})
	})
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(obj runtime.Object) error {
		service, ok := obj.(*corev1.Service)
		// kubetend's own Services last only as long as a check.
		if ok && !object.IsOwn(service) &&
			slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.NodePort != 0 }) {
			names = append(names, service.Namespace+"/"+service.Name)
		}
		if ok && service.Spec.HealthCheckNodePort != 0 {
			local, healthPort = append(local, service.Namespace+"/"+service.Name), int(service.Spec.HealthCheckNodePort)
		} else if ok && service.Spec.Type == corev1.ServiceTypeLoadBalancer {
			balancers = append(balancers, service.Namespace+"/"+service.Name)
		}
		return nil
	})
	if apierrors.IsForbidden(err) {
		return nil
	}
	if err == nil {
		s.NodePortServices, s.Balancers, s.LocalBalancers, s.HealthCheckPort = names, balancers, local, healthPort
	}
	return err
}
