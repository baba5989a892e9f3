package rollout

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/kubetend/kubetend/internal/kube"
)

const byNode = "node"

// podWatch keeps the pods of one selector current, with a single watch however many wait on it.
type podWatch struct {
	store cache.Indexer

	mu      sync.Mutex
	changes map[string]chan struct{}
}

// watchPods returns once the first list is in. The watch ends with ctx.
func watchPods(ctx context.Context, client *kube.Client, namespace string, selector *metav1.LabelSelector, timeout time.Duration) (*podWatch, error) {
	pods, labels := client.CoreV1().Pods(namespace), metav1.FormatLabelSelector(selector)
	informer := cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector, options.ResourceVersion = labels, "" // never from a lagging cache
			return pods.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = labels
			return pods.Watch(ctx, options)
		},
	}, &corev1.Pod{}, 0, cache.Indexers{byNode: func(obj any) ([]string, error) { return []string{nodeOf(obj)}, nil }})

	var slim kube.Slimmer
	var slimming sync.Mutex
	if err := informer.SetTransform(func(obj any) (any, error) {
		if pod, ok := obj.(*corev1.Pod); ok {
			slimming.Lock()
			defer slimming.Unlock()
			slim.Pod(pod)
		}
		return obj, nil
	}); err != nil {
		return nil, err
	}
	w := &podWatch{store: informer.GetIndexer(), changes: map[string]chan struct{}{}}
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: w.announce, UpdateFunc: func(_, obj any) { w.announce(obj) }, DeleteFunc: w.announce,
	}); err != nil {
		return nil, err
	}
	go informer.RunWithContext(ctx)
	if err := poll(ctx, timeout, func() (bool, error) { return informer.HasSynced(), nil }); err != nil {
		return nil, fmt.Errorf("watch the pods %s: %w", labels, err)
	}
	return w, nil
}

func nodeOf(obj any) string {
	if pod, ok := obj.(*corev1.Pod); ok {
		return kube.NodeOf(pod)
	}
	return ""
}

// anyNode stands for all nodes.
const anyNode = "*"

func (w *podWatch) announce(obj any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, node := range []string{nodeOf(obj), anyNode} {
		if change, ok := w.changes[node]; ok {
			close(change)
			delete(w.changes, node)
		}
	}
}

// on returns a node's pods, and a channel that closes at their next change.
func (w *podWatch) on(node string) ([]*corev1.Pod, <-chan struct{}) {
	w.mu.Lock()
	if w.changes[node] == nil {
		w.changes[node] = make(chan struct{})
	}
	change := w.changes[node]
	w.mu.Unlock()

	var objects []any
	if node == anyNode {
		objects = w.store.List()
	} else {
		objects, _ = w.store.ByIndex(byNode, node) // the index exists
	}
	pods := make([]*corev1.Pod, 0, len(objects))
	for _, obj := range objects {
		if pod, ok := obj.(*corev1.Pod); ok {
			pods = append(pods, pod)
		}
	}
	return pods, change
}

// await returns at a change, after pause, or when ctx ends.
func await(ctx context.Context, change <-chan struct{}, pause time.Duration) error {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-change:
	case <-timer.C:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// poll waits for something that takes moments, such as a controller noticing a write.
func poll(ctx context.Context, timeout time.Duration, done func() (bool, error)) error {
	for start := time.Now(); ; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if time.Since(start) > timeout {
			return fmt.Errorf("no result within %s", timeout)
		}
		if err := kube.Sleep(ctx, min(10*time.Millisecond+time.Since(start)/8, time.Second)); err != nil {
			return err
		}
	}
}
