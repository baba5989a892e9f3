package snapshot

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/object"
)

// MonitorAPIVersion is Prometheus Operator's API.
const MonitorAPIVersion = "monitoring.coreos.com/v1"

// Observe reads the nodes and the workloads of the add-ons' namespace.
func Observe(ctx context.Context, client *kube.Client) (*Snapshot, error) {
	s := &Snapshot{Live: true, Server: client.Config.Host, Readings: map[string][]Reading{}}
	core, apps := client.CoreV1(), client.AppsV1()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.Version, err = kube.Fetch(ctx, client.Version)
		return err
	})
	group.Go(func() error { return list(ctx, core.Nodes().List, &s.Nodes) })
	group.Go(func() error { return list(ctx, core.Pods(Namespace).List, &s.Pods) })
	group.Go(func() error { return list(ctx, apps.DaemonSets(Namespace).List, &s.DaemonSets) })
	group.Go(func() error { return list(ctx, apps.Deployments(Namespace).List, &s.Deployments) })
	return s, group.Wait()
}

// FetchConfigMaps adds those of the named ConfigMaps that exist.
func (s *Snapshot) FetchConfigMaps(ctx context.Context, client *kube.Client, names ...string) error {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.ConfigMap(name) != nil })
	return fetch(ctx, client.CoreV1().ConfigMaps(Namespace).Get, names, &s.ConfigMaps)
}

// FetchServices adds the Services and disruption budgets.
func (s *Snapshot) FetchServices(ctx context.Context, client *kube.Client) error {
	if err := list(ctx, client.CoreV1().Services(Namespace).List, &s.Services); err != nil {
		return err
	}
	// policy/v1 is served from Kubernetes 1.21.
	if err := list(ctx, client.PolicyV1().PodDisruptionBudgets(Namespace).List, &s.Budgets); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// FetchRoles adds the cluster roles bound to a ServiceAccount. Being forbidden to is only a gap.
func (s *Snapshot) FetchRoles(ctx context.Context, client *kube.Client, account string) error {
	err := list(ctx, client.RbacV1().ClusterRoleBindings().List, &s.ClusterRoleBindings)
	if err == nil {
		err = fetch(ctx, client.RbacV1().ClusterRoles().Get, s.RolesOf(account), &s.ClusterRoles)
	}
	if apierrors.IsForbidden(err) {
		s.ClusterRoleBindings = nil
		s.Gaps = append(s.Gaps, "you may not read cluster roles, so the rights of ServiceAccount "+account+" are not checked")
		return nil
	}
	return err
}

// RolesOf names the cluster roles that are bound to a ServiceAccount of the add-ons' namespace by name.
func (s *Snapshot) RolesOf(account string) []string {
	var roles []string
	for _, binding := range s.ClusterRoleBindings {
		if slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool {
			return subject.Kind == rbacv1.ServiceAccountKind && subject.Namespace == Namespace && subject.Name == account
		}) {
			roles = append(roles, binding.RoleRef.Name)
		}
	}
	return roles
}

// FetchMonitors adds Prometheus Operator's monitors.
func (s *Snapshot) FetchMonitors(ctx context.Context, client *kube.Client) error {
	for _, kind := range []string{"PodMonitor", "ServiceMonitor"} {
		monitors, err := client.For(object.Ref{APIVersion: MonitorAPIVersion, Kind: kind}).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			s.NoMonitorAPI = s.NoMonitorAPI || kind == "PodMonitor"
			continue
		}
		if err != nil {
			return err
		}
		for i := range monitors.Items {
			s.Monitors = append(s.Monitors, &monitors.Items[i])
		}
	}
	return nil
}

func list[L runtime.Object, T metav1.Object](ctx context.Context, page func(context.Context, metav1.ListOptions) (L, error), into *[]T) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return kube.Fetch(ctx, func(ctx context.Context) (L, error) { return page(ctx, options) })
	})
	pages.PageBufferSize = 1
	return pages.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(obj runtime.Object) error {
		slim(obj)
		if typed, ok := obj.(T); ok {
			insert(into, typed)
		}
		return nil
	})
}

// slim drops the bulk that no plan reads from the kinds that grow with the cluster.
func slim(obj runtime.Object) {
	switch obj := obj.(type) {
	case *corev1.Node:
		obj.ManagedFields, obj.Status.Images = nil, nil
	case *corev1.Pod:
		obj.ManagedFields = nil
	}
}

func fetch[T metav1.Object](ctx context.Context, get func(context.Context, string, metav1.GetOptions) (T, error), names []string, into *[]T) error {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range names {
		group.Go(func() error {
			obj, err := kube.Fetch(ctx, func(ctx context.Context) (T, error) { return get(ctx, name, metav1.GetOptions{}) })
			if apierrors.IsNotFound(err) {
				return nil
			}
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				insert(into, obj)
			}
			return err
		})
	}
	return group.Wait()
}
