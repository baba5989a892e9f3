package inmemory

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/step"
)

type podWatcher struct {
	*watch.RaceFreeFakeWatcher
	options metav1.ListOptions
	// seen holds the pods that have matched, so that one that no longer does is reported as deleted.
	seen map[types.UID]bool
}

// publish stores a pod's change, and tells the watchers.
func (c *Cluster) publish(change watch.EventType, pod *corev1.Pod) {
	c.stamp(pod)
	c.pods[pod.Name] = pod
	if change == watch.Deleted {
		delete(c.pods, pod.Name)
	}
	for _, w := range c.watchers {
		switch {
		case matches(pod, w.options):
			w.seen[pod.UID] = true
			w.Action(change, pod.DeepCopy())
		case w.seen[pod.UID]:
			w.seen[pod.UID] = false
			w.Delete(pod.DeepCopy())
		}
	}
}

// pods implements kube.Pods.
type pods struct{ c *Cluster }

func (p pods) List(_ context.Context, options metav1.ListOptions) (*corev1.PodList, error) {
	p.c.mu.Lock()
	defer p.c.mu.Unlock()
	list := &corev1.PodList{}
	for _, pod := range p.c.podsWhere(func(pod *corev1.Pod) bool { return matches(pod, options) }) {
		list.Items = append(list.Items, *pod.DeepCopy())
	}
	return list, nil
}

// Watch begins with the pods that there are, as a server does for an informer.
func (p pods) Watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	p.c.mu.Lock()
	defer p.c.mu.Unlock()
	w := &podWatcher{watch.NewRaceFreeFake(), options, map[types.UID]bool{}}
	for _, pod := range p.c.podsWhere(func(pod *corev1.Pod) bool { return matches(pod, options) }) {
		w.seen[pod.UID] = true
		w.Add(pod.DeepCopy())
	}
	w.Action(watch.Bookmark, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{ResourceVersion: strconv.Itoa(p.c.serial), Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}})
	p.c.watchers = append(p.c.watchers, w)
	return w, nil
}

func (p pods) Create(_ context.Context, pod *corev1.Pod, _ metav1.CreateOptions) (*corev1.Pod, error) {
	p.c.mu.Lock()
	defer p.c.mu.Unlock()
	pod = pod.DeepCopy()
	pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, p.c.nodes[0].Name)
	p.c.start(pod)
	return pod.DeepCopy(), nil
}

// Patch takes a merge patch of labels and annotations.
func (p pods) Patch(_ context.Context, name string, _ types.PatchType, patch []byte, _ metav1.PatchOptions, _ ...string) (*corev1.Pod, error) {
	p.c.mu.Lock()
	defer p.c.mu.Unlock()
	pod := p.c.pods[name]
	if pod == nil {
		return nil, notFound("Pod", name)
	}
	if err := json.Unmarshal(patch, pod); err != nil {
		return nil, err
	}
	for _, entries := range []map[string]string{pod.Labels, pod.Annotations} {
		maps.DeleteFunc(entries, func(_, value string) bool { return value == "" }) // as null was decoded
	}
	p.c.publish(watch.Modified, pod)
	p.c.after(controllerLag, func() {})
	return pod.DeepCopy(), nil
}

func (p pods) Delete(_ context.Context, name string, options metav1.DeleteOptions) error {
	p.c.mu.Lock()
	defer p.c.mu.Unlock()
	switch pod := p.c.pods[name]; {
	case pod == nil:
		return notFound("Pod", name)
	case ptr.Deref(options.GracePeriodSeconds, 1) == 0:
		p.c.publish(watch.Deleted, pod)
	default:
		p.c.end(pod)
	}
	return nil
}

// nodes implements step.Nodes for a user who may only get them.
type nodes struct{ c *Cluster }

func (n nodes) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Node, error) {
	n.c.mu.Lock()
	defer n.c.mu.Unlock()
	if n.c.node(name) == nil {
		return nil, notFound("Node", name)
	}
	return n.c.node(name).DeepCopy(), nil
}

func (nodes) List(context.Context, metav1.ListOptions) (*corev1.NodeList, error) {
	return nil, errors.ErrUnsupported
}

func (nodes) Watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	return nil, errors.ErrUnsupported
}

// processes implements step.Processes. A proof expects the text that is to be loaded.
type processes struct{ c *Cluster }

func (p processes) Prove(_ context.Context, pod *corev1.Pod, proof step.Proof) (probe.Evidence, error) {
	p.c.mu.Lock()
	defer p.c.mu.Unlock()
	if loaded := p.c.loaded[pod.UID]; !object.Equal(object.JSON(loaded), proof.Expect) {
		return probe.Evidence{}, probe.Disprove("it runs %q, not %s", loaded, proof.Expect)
	}
	return probe.Evidence{Summary: "it runs " + string(proof.Expect)}, nil
}

func (processes) Log(context.Context, *corev1.Pod, corev1.PodLogOptions) ([]string, error) {
	return nil, nil
}

func (processes) AwaitRules(context.Context, time.Duration, bool) []string { return nil }
