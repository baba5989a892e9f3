package step

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Env is everything that a step can use. It needs no clock, because tests run steps on the fake time of
// testing/synctest.
type Env struct {
	Cluster
	Progress
	// Locked is a context that ends when the lock is lost. Ctrl-C does not end it.
	Locked context.Context

	// Started is when the revision was made, by the API server's clock.
	Started time.Time
	// Undoing is set during an undo. Resumed is set while the step that a crash interrupted runs again.
	Undoing, Resumed bool
	// Conflicted is set once an undo has had to leave another writer's value in place.
	Conflicted                 bool
	AllowUnproven, AllowOutage bool
	// BriefOutage is set if --allow-outage accepts only the restart of the DNS cache.
	BriefOutage bool

	// available holds the UIDs of the pods whose minReadySeconds has been dealt with, so that no pod is waited for
	// twice.
	available sync.Map
}

// Cluster is what steps act on.
type Cluster struct {
	// Server is the API server's address. It tells people which cluster is meant, and steps do not connect through it.
	Server    string
	Objects   Objects
	Pods      func(namespace string) kube.Pods
	Nodes     Nodes
	Processes Processes
	// Connections are those of the owners that the steps name in their Effects.
	Connections []Connection
}

// Objects reads and writes objects of any kind. See kube.Objects for details.
type Objects interface {
	Get(context.Context, object.Ref) (*unstructured.Unstructured, error)
	List(context.Context, object.Ref, metav1.ListOptions) (*unstructured.UnstructuredList, error)
	Watch(context.Context, object.Ref, metav1.ListOptions) (watch.Interface, error)
	Create(context.Context, *unstructured.Unstructured, metav1.CreateOptions) (*unstructured.Unstructured, error)
	Update(context.Context, *unstructured.Unstructured, metav1.UpdateOptions) (*unstructured.Unstructured, error)
	Delete(context.Context, object.Ref, metav1.DeleteOptions) error
}

// Nodes is the reading part of client-go's node client.
type Nodes interface {
	Get(context.Context, string, metav1.GetOptions) (*corev1.Node, error)
	List(context.Context, metav1.ListOptions) (*corev1.NodeList, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Processes queries the processes that run in the add-ons' pods.
type Processes interface {
	// Prove makes one attempt to check that a pod's process matches the Proof.
	Prove(context.Context, *corev1.Pod, Proof) (probe.Evidence, error)
	// Log returns a container's log.
	Log(context.Context, *corev1.Pod, corev1.PodLogOptions) ([]string, error)
	// AwaitRules waits until the nodes' Service rules match the current EndpointSlices, and returns the nodes that did
	// not catch up. lag is the longest that a working node may take. Unless everyNode is set, it checks only a sample
	// of the nodes.
	AwaitRules(ctx context.Context, lag time.Duration, everyNode bool) (behind []string)
}

// Progress lets a step report to its revision and use the revision's traffic checks.
type Progress interface {
	Report(Event)
	// Unproven records something that could not be confirmed.
	Unproven(what string)
	// Finding records a problem that does not stop the change.
	Finding(what string)
	// Checks returns an add-on's traffic checks. They do nothing where none are planned, or in an undo.
	Checks(addon string) Checks
	// AwaitFirstChecks waits until the traffic checks have recorded what works before the change.
	AwaitFirstChecks(context.Context) error
}

// Checks are the traffic checks that steps run as they go. traffic.Checker says what each does.
type Checks interface {
	Before(ctx context.Context, node string) error
	Stopped(ctx context.Context, node string)
	After(ctx context.Context, node string) ([]traffic.Path, error)
	AfterAll(context.Context) ([]traffic.Path, error)
	Rehearse(*corev1.Pod) func(context.Context) ([]traffic.Path, error)
	Rehearsed(context.Context) error
	Exclusive() bool
}

// Connection is what an owner's own steps need to run, such as the client of its API.
type Connection interface{ Owner() string }

// ConnectionOf returns the connection of a type, if there is one.
func ConnectionOf[T Connection](env *Env) (connection T, ok bool) {
	for _, each := range env.Connections {
		if connection, ok = each.(T); ok {
			break
		}
	}
	return connection, ok
}

// Fetch reads an object, with retries.
func (e *Env) Fetch(ctx context.Context, ref object.Ref) (*unstructured.Unstructured, error) {
	return kube.Fetch(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) { return e.Objects.Get(ctx, ref) })
}

// FetchAll lists the objects of a kind that a label selector matches, with retries.
func FetchAll[T any](ctx context.Context, objects Objects, kind object.Ref, selector string) ([]*T, error) {
	list, err := kube.Fetch(ctx, func(ctx context.Context) (*unstructured.UnstructuredList, error) {
		return objects.List(ctx, kind, metav1.ListOptions{LabelSelector: selector})
	})
	if err != nil {
		return nil, err
	}
	all := make([]*T, len(list.Items))
	for i := range all {
		if all[i], err = object.To[T](&list.Items[i]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Remove deletes an object if it exists. It does so even if ctx has been cancelled by Ctrl-C.
func (e *Env) Remove(ctx context.Context, ref object.Ref) error {
	err := kube.Retry(context.WithoutCancel(ctx), func(ctx context.Context) error { return e.Objects.Delete(ctx, ref, metav1.DeleteOptions{}) })
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("remove %s: %w", ref, err)
	}
	return nil
}
