package traffic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// Inconclusive means that a check could not be made, so nothing is known of its path.
type Inconclusive struct{ Why error }

func (i *Inconclusive) Error() string { return i.Why.Error() }
func (i *Inconclusive) Unwrap() error { return i.Why }

func inconclusive(format string, args ...any) error {
	return &Inconclusive{fmt.Errorf(format, args...)}
}

// errNoNetwork marks a probe pod that the kubelet accepted but that got no IP address in time.
var errNoNetwork = errors.New("it got no address")

// launcher starts and ends probes.
type launcher struct {
	client *kube.Client
	// creating serialises the creation of objects. A ResourceQuota counts new objects one at a time, and rejects
	// concurrent requests with a conflict.
	creating sync.Mutex
}

// create creates an object. Its name is random, so if it already exists, an earlier attempt succeeded and only the
// reply was lost.
func create[T metav1.Object](ctx context.Context, l *launcher, obj T, post func(context.Context, T, metav1.CreateOptions) (T, error),
	get func(context.Context, string, metav1.GetOptions) (T, error),
) (created T, err error) {
	l.creating.Lock()
	defer l.creating.Unlock()
	if err := context.Cause(ctx); err != nil {
		return created, err
	}
	// The request is not cancelled with ctx: a cancelled request could still create the object after RemoveProbes has
	// run.
	return kube.Fetch(context.WithoutCancel(ctx), func(ctx context.Context) (T, error) {
		created, err := post(ctx, obj, metav1.CreateOptions{})
		// For a Service that exists, the API server may answer that its address is taken.
		if apierrors.IsAlreadyExists(err) || apierrors.IsInvalid(err) {
			if existing, getErr := get(ctx, obj.GetName(), metav1.GetOptions{}); getErr == nil {
				return existing, nil
			}
		}
		return created, err
	})
}

func (l *launcher) createService(ctx context.Context, spec corev1.ServiceSpec) (*corev1.Service, error) {
	services := l.client.CoreV1().Services(namespace)
	created, err := create(ctx, l, newService(spec), services.Create, services.Get)
	if err != nil {
		return nil, inconclusive("the probes' Service cannot be created: %w", err)
	}
	return created, nil
}

// start creates a probe and waits until it answers. After an error the pod may exist, so it is returned for the
// caller to stop.
func (l *launcher) start(ctx context.Context, p *Plan, r role) (*pod, error) {
	// The pod's lifetime is limited, so that it ends by itself if kubetend crashes.
	started := newPod(p.Probe, r, time.Hour+p.Soak)
	pods := l.client.CoreV1().Pods(namespace)
	created, err := create(ctx, l, started.object, pods.Create, pods.Get)
	if err != nil {
		return nil, inconclusive("a probe pod cannot be created: %w", err)
	}
	started.object = created
	limited, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	// Whoever raises the timeout has slow nodes, so the shorter waits grow with it.
	if err = l.awaitRunning(limited, started, max(reportPatience, p.Timeout/6)); err == nil {
		err = l.awaitListening(limited, started, max(listenPatience, p.Timeout/8))
	}
	if err != nil {
		return started, inconclusive("the probe pod on %s did not start: %w", cmp.Or(started.node, "no node"), err)
	}
	return started, nil
}

// reportPatience is how long a kubelet gets to report a status for a probe. It is needed because a node whose kubelet
// has stopped still counts as Ready for most of a minute.
const reportPatience = 20 * time.Second

func (l *launcher) awaitRunning(ctx context.Context, p *pod, patience time.Duration) error {
	events := &cache.ListWatch{WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		options.FieldSelector = "metadata.name=" + p.object.Name
		return l.client.CoreV1().Pods(namespace).Watch(ctx, options)
	}}
	if running, err := runs(p.object); running || err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	unreported := time.AfterFunc(patience, cancel)
	defer unreported.Stop()
	if p.node == "" {
		unreported.Stop() // a node may have to be made for it
	}
	_, err := watchtools.Until(ctx, p.object.ResourceVersion, events, func(event watch.Event) (bool, error) {
		now, isPod := event.Object.(*corev1.Pod)
		if !isPod || event.Type == watch.Deleted {
			return false, errors.New("it was deleted")
		}
		p.object, p.node = now, now.Spec.NodeName
		if len(now.Status.ContainerStatuses) > 0 {
			unreported.Stop()
		}
		return runs(now)
	})
	if err == nil || ctx.Err() == nil {
		return err
	}
	switch waiting := object.ContainerStatus(p.object, container).State.Waiting; {
	case p.node == "":
		return errors.New("no node took it in time")
	case waiting == nil:
		return errors.New("its kubelet did not report it in time")
	case p.object.Status.PodIP == "":
		return fmt.Errorf("%w in time (%s)", errNoNetwork, waiting.Reason)
	default:
		return fmt.Errorf("it was still %s", waiting.Reason)
	}
}

// runs reports whether a probe's container runs, and fails if it never will.
func runs(pod *corev1.Pod) (bool, error) {
	state := object.ContainerStatus(pod, container).State
	switch {
	case state.Terminated != nil:
		return false, fmt.Errorf("it exited with code %d: %s; is %s an image of CoreDNS?",
			state.Terminated.ExitCode, redact.Text(strings.TrimSpace(state.Terminated.Message)), pod.Spec.Containers[0].Image)
	case pod.Status.Phase == corev1.PodFailed:
		return false, fmt.Errorf("%s: %s", pod.Status.Reason, pod.Status.Message)
	case state.Waiting != nil && object.NeverStarts(state.Waiting.Reason):
		return false, fmt.Errorf("%s: %s", state.Waiting.Reason, state.Waiting.Message)
	}
	return state.Running != nil && pod.Status.PodIP != "", nil
}

// listenPatience is how long a running probe gets to open its ports and become reachable through a port-forward.
const listenPatience = 15 * time.Second

func (l *launcher) awaitListening(ctx context.Context, p *pod, patience time.Duration) error {
	tunnel := probe.NewTunnel(l.client, p.object)
	defer tunnel.Close()
	for start := time.Now(); ; {
		var err error
		if p.domain, err = clusterDomain(ctx, tunnel, p); err == nil || time.Since(start) > patience {
			return err
		}
		if kube.Sleep(ctx, 50*time.Millisecond+time.Since(start)/4) != nil {
			return err
		}
	}
}

// anyGone reports whether one of the probes has ended since its start, as by an eviction.
func (l *launcher) anyGone(ctx context.Context, pods ...*pod) bool {
	now, err := kube.ListPods(ctx, l.client.CoreV1().Pods(namespace), temporary)
	return err == nil && slices.ContainsFunc(pods, func(p *pod) bool {
		return p != nil && !slices.ContainsFunc(now, func(live corev1.Pod) bool {
			return live.UID == p.object.UID && live.DeletionTimestamp == nil && live.Status.Phase == corev1.PodRunning
		})
	})
}

// stop deletes probes without waiting. It ignores errors, because RemoveProbes later deletes whatever is left.
func (l *launcher) stop(ctx context.Context, pods ...*pod) {
	for _, p := range slices.DeleteFunc(slices.Clone(pods), func(p *pod) bool { return p == nil }) {
		_ = kube.EndPod(ctx, l.client.CoreV1().Pods(namespace), p.object.Name)
	}
}

// end is stop, and returns once the probes are gone.
func (l *launcher) end(ctx context.Context, pods ...*pod) (err error) {
	l.stop(ctx, pods...)
	for _, p := range pods {
		if p != nil {
			err = errors.Join(err, kube.EndPods(ctx, l.client.CoreV1().Pods(namespace), metav1.ListOptions{FieldSelector: "metadata.name=" + p.object.Name}))
		}
	}
	return err
}

func (l *launcher) deleteService(ctx context.Context, service *corev1.Service) error {
	if service == nil {
		return nil
	}
	return kube.Remove(ctx, l.client.CoreV1().Services(namespace).Delete, service.Name, 0)
}
