package snapshot

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
)

// MonitorAPIVersion is Prometheus Operator's API.
const MonitorAPIVersion = "monitoring.coreos.com/v1"

// pageSize keeps a page of nodes, which come with their lists of images, to a few MiB.
const pageSize = 100

// Options say how to observe.
type Options struct {
	// ConfigMaps are read along with the workloads.
	ConfigMaps []string
	Memory     *Memory
	// Readers is how many of an add-on's processes are asked at once; 0 means 32.
	Readers int
	// Sample lets some processes answer for others; see ReadDaemons.
	Sample bool
}

// Observe reads the nodes and the workloads of kube-system, which show the distribution.
func Observe(ctx context.Context, client *kube.Client, options Options) (*Snapshot, error) {
	s := &Snapshot{
		Live: true, Namespace: metav1.NamespaceSystem, Server: client.Config.Host, Readings: map[string][]Reading{},
		Memory: cmp.Or(options.Memory, &Memory{}), readers: &readers{atOnce: options.Readers, sample: options.Sample},
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.Version, err = kube.Fetch(ctx, client.Version)
		return err
	})
	group.Go(func() error {
		if err := list(ctx, client.CoreV1().Nodes().List, &s.Nodes); err != nil {
			return err
		}
		return s.fetchOpenShift(ctx, client)
	})
	s.fetchWorkloads(ctx, client, group)
	// These ConfigMaps only help to recognise the distribution. An error from the lists above takes precedence,
	// because it is more useful to a user who has no permissions at all.
	extras := s.FetchConfigMaps(ctx, client, options.ConfigMaps...)
	if err := cmp.Or(group.Wait(), extras); err != nil {
		return s, err
	}
	s.Memory.keepOnly(s.Pods)
	return s, nil
}

func (s *Snapshot) fetchWorkloads(ctx context.Context, client *kube.Client, group *errgroup.Group) {
	group.Go(func() error { return list(ctx, client.CoreV1().Pods(s.Namespace).List, &s.Pods) })
	group.Go(func() error { return list(ctx, client.AppsV1().DaemonSets(s.Namespace).List, &s.DaemonSets) })
	group.Go(func() error { return list(ctx, client.AppsV1().Deployments(s.Namespace).List, &s.Deployments) })
}

// FetchConfigMaps adds those of the named ConfigMaps that exist.
func (s *Snapshot) FetchConfigMaps(ctx context.Context, client *kube.Client, names ...string) error {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.ConfigMap(name) != nil })
	return fetch(ctx, client.CoreV1().ConfigMaps(s.Namespace).Get, names, &s.ConfigMaps)
}

// FetchServices adds the Services and disruption budgets.
func (s *Snapshot) FetchServices(ctx context.Context, client *kube.Client) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return list(ctx, client.CoreV1().Services(s.Namespace).List, &s.Services) })
	group.Go(func() error {
		// policy/v1 is served from Kubernetes 1.21.
		if err := list(ctx, client.PolicyV1().PodDisruptionBudgets(s.Namespace).List, &s.Budgets); !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
	return group.Wait()
}

// FetchRoles adds the cluster roles bound to a ServiceAccount. If the user may not read them, it records a gap
// instead of failing.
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
			return subject.Kind == rbacv1.ServiceAccountKind && subject.Namespace == s.Namespace && subject.Name == account
		}) {
			roles = append(roles, binding.RoleRef.Name)
		}
	}
	return roles
}

// FetchOwn adds an object to OwnObjects, if it exists.
func (s *Snapshot) FetchOwn(ctx context.Context, client *kube.Client, ref object.Ref) error {
	obj, err := kube.Fetch(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) { return client.Objects.Get(ctx, ref) })
	if err == nil {
		s.OwnObjects = append(s.OwnObjects, obj)
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// FetchMonitors adds Prometheus Operator's monitors.
func (s *Snapshot) FetchMonitors(ctx context.Context, client *kube.Client) error {
	for _, kind := range []string{"PodMonitor", "ServiceMonitor"} {
		monitors, err := client.Objects.List(ctx, object.Ref{APIVersion: MonitorAPIVersion, Kind: kind}, metav1.ListOptions{})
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
	pages.PageSize, pages.PageBufferSize = pageSize, 0
	return pages.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(obj runtime.Object) error {
		object.Trim(obj)
		if typed, ok := obj.(T); ok {
			insert(into, typed)
		}
		return nil
	})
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
