package eks

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/cluster/observe"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
	"github.com/kubetend/kubetend/internal/step"
)

// Connection is what EKS's steps need.
type Connection struct {
	API *eksapi.Client
	// Observer reads the objects that EKS installs.
	Observer *observe.Observer
}

// Owner implements step.Connection.
func (Connection) Owner() string { return Name }

func connectionOf(env *step.Env) (Connection, error) {
	c, ok := step.ConnectionOf[Connection](env)
	if !ok {
		return c, errors.New("a step calls EKS, and AWS was not connected")
	}
	return c, nil
}

// call runs one EKS operation and reports its progress. A failure before any request was sent is returned as a
// NotSentError.
func (c Connection) call(env *step.Env, operation, name string, run func() error) error {
	start, sent := time.Now(), c.API.Sent()
	env.Report(step.Event{Mark: step.Working, Subject: operation, Detail: "waiting for EKS on " + name})
	switch err := run(); {
	case err == nil && c.API.Sent() > sent:
		env.Report(step.Event{Mark: step.Done, Subject: operation, Detail: name + " in EKS", Elapsed: time.Since(start)})
	case err == nil:
	case env.Undoing && errors.Is(err, eksapi.ErrChanged):
		return step.Conflict(object.Ref{Kind: "add-on", Name: name}, "stays as it is: "+err.Error())
	case c.API.Sent() == sent, errors.Is(err, eksapi.ErrOtherValues):
		return &step.NotSentError{Cause: err}
	default:
		return err
	}
	return nil
}

// patienceFor says how long to wait for an operation. Without nodes it may never end, because EKS waits for pods, and
// the nodes may in turn be waiting for this command. A short wait still catches an operation that fails outright.
func patienceFor(ctx context.Context, env *step.Env) (eksapi.Wait, error) {
	nodes, err := kube.Fetch(ctx, func(ctx context.Context) (*corev1.NodeList, error) {
		return env.Nodes.List(ctx, metav1.ListOptions{Limit: 1})
	})
	return eksapi.Wait{Briefly: err == nil && len(nodes.Items) == 0}, err
}

// afterCall adapts the error of a write that follows a call to EKS. Outside an undo it drops the error's type,
// because a conflict would tell the executor that the step has nothing to undo.
func afterCall(env *step.Env, err error) error {
	if err != nil && !env.Undoing {
		return errors.New(err.Error())
	}
	return err
}

// observe reads an add-on as EKS has installed it by now.
func (c Connection) observe(ctx context.Context, name string, spec v1alpha1.Spec) (addon.Addon, addon.Cluster, error) {
	a, err := c.Observer.Addons.Workload(name)
	if err != nil {
		return a, addon.Cluster{}, err
	}
	cluster, err := c.Observer.Observe(ctx, addon.List{a}, spec, nil)
	if err != nil {
		return a, cluster, err
	}
	return a, cluster.For(a), nil
}
