package coredns

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/setting"
)

// digestKey is the key of the logged Corefile digest in a reading's values. A setting whose query failed has its own
// key, with the error as the value.
const digestKey = "digest"

// noUpstreamKey is set in a reading's values if an outside name was queried and got no answer within upstreamTimeout.
const noUpstreamKey, upstreamTimeout = "noUpstream", 3 * time.Second

// cacheLag is how long after a write a kubelet may still give a new pod the old files from its cache.
const cacheLag = 5 * time.Second

// volumeLag is how long a container that restarts may still find the earlier files in its pod's volume.
const volumeLag = 90 * time.Second

func observe(ctx context.Context, client *kube.Client, c addon.Cluster, specs []v1alpha1.Spec) error {
	s := locate(c)
	if s.deployment == nil {
		// The DNS Service may exist without its Deployment, so read it anyway. A user who may not list Services just
		// gets no findings about it.
		if err := fetchServices(ctx, client, c); !apierrors.IsForbidden(err) {
			return err
		}
		return nil
	}
	names := slices.DeleteFunc(append(s.template.ConfigMaps(), s.autoscaler), func(name string) bool { return name == "" })
	if err := c.FetchConfigMaps(ctx, client, names...); err != nil {
		return err
	}
	askPods(ctx, client, c, specs[0].CoreDNS) // first, as that takes longest
	var group errgroup.Group
	group.Go(func() error { return fetchServices(ctx, client, c) })
	group.Go(func() error { return c.FetchRoles(ctx, client, s.account()) })
	return group.Wait()
}

func fetchServices(ctx context.Context, client *kube.Client, c addon.Cluster) error {
	var group errgroup.Group
	group.Go(func() error { return c.FetchServices(ctx, client) })
	group.Go(func() error { return c.FetchEndpoints(ctx, client) })
	return group.Wait()
}

func askPods(ctx context.Context, client *kube.Client, c addon.Cluster, spec *v1alpha1.CoreDNS) {
	d, err := open(c)
	if err != nil || d.before == nil {
		// Open reports the error. Without a readable Corefile there is nothing to query, but the file may be why the
		// pods crash, so stopped pods are still diagnosed.
		stopped := slices.DeleteFunc(slices.Clone(d.layout.pods), d.layout.runs)
		addon.ReadAll(c, Name, stopped, func(pod *corev1.Pod) snapshot.Reading { return d.layout.readStopped(ctx, client, pod) })
		return
	}
	expect := basics(d.before)
	_, metricsPort, _ := d.before.Metrics()
	declared, _ := d.settings(spec) // Declare reports a bad one
	for _, want := range declared {
		// Only stored settings are queried. One that is not stored cannot be running, and the query would just wait
		// for the upstreams.
		stored, _ := d.Read(want.Name)
		if isRootForward(want.Name) && want.Value == nil && stored.Value != nil {
			expect.Outside = outsideNames[0]
		}
		if q, ok := questionFor(want.Name, expect.Port); ok && want.Value != nil && object.Equal(stored.Value, want.Value) {
			_, q.Targets = config.Forwarding(want)
			q.Metrics = metricsPort
			expect.Questions = append(expect.Questions, q)
		}
	}
	// CoreDNS can reload without restarting. So an answer is cached only if the process has loaded the stored files,
	// and the cache key includes the ConfigMaps' resourceVersions.
	question := string(object.JSON(expect))
	for _, name := range d.layout.template.ConfigMaps() {
		if configMap := c.ConfigMap(name); configMap != nil {
			question += " " + configMap.ResourceVersion
		}
	}
	reloads := d.before.Has("reload")
	c.ReadReplicas(Name, d.layout.pods, d.fresh, func(pod *corev1.Pod) snapshot.Reading {
		if node := c.Node(pod.Spec.NodeName); node != nil && !object.NodeAlive(node) {
			return snapshot.Reading{Node: node.Name, Pod: pod.Name, Fault: "the node is down", Unreachable: true}
		}
		return c.Memory.Recall(pod, question, func() (snapshot.Reading, bool) {
			reading := d.read(ctx, client, pod, expect)
			settled := slices.Contains(expect.Digests, digestOf(reading)) || !reloads && string(reading.Values[digestKey]) == `""`
			return reading, settled && len(reading.Values) == 1
		})
	})
}

func (s *layout) account() string { return cmp.Or(s.template.Spec.ServiceAccountName, "default") }

func (d *draft) read(ctx context.Context, client *kube.Client, pod *corev1.Pod, expect expectation) snapshot.Reading {
	if !d.layout.runs(pod) {
		return d.layout.readStopped(ctx, client, pod)
	}
	reading := snapshot.Reading{Node: pod.Spec.NodeName, Pod: pod.Name}
	digest := make(chan string, 1)
	go func() { digest <- loggedDigest(ctx, client, pod, d.template.ContainerName) }()
	tunnel := probe.NewTunnel(client, pod)
	defer tunnel.Close()
	if err := resolvesServices(ctx, tunnel, expect); expect.offLoopback(err, pod, d.template.ContainerName) {
		expect.Questions, expect.Outside = nil, ""
	} else if err != nil {
		reading.Fault, reading.Unreachable = err.Error(), errors.Is(err, probe.ErrUnreachable)
		reading.Diagnosis = d.diagnose(ctx, client, pod, err)
		return reading
	}
	reading.Values = map[string]json.RawMessage{digestKey: object.JSON(<-digest)}
	if expect.Outside != "" {
		if reply, err := tunnel.Query(ctx, expect.Port, expect.Outside, dns.TypeA, upstreamTimeout); err != nil || reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError {
			reading.Values[noUpstreamKey] = object.JSON(true)
		}
	}
	for _, q := range expect.Questions {
		if err := q.ask(ctx, tunnel); err != nil {
			reading.Values[q.Setting] = object.JSON(err.Error())
		}
	}
	return reading
}

func digestOf(reading snapshot.Reading) string { return setting.Show(reading.Values[digestKey]) }

// shownToRunStored is a stricter runsStored. If no digest is logged, it accepts a pod only if the pod was created
// well after the last write, or if kubetend created it for exactly these files.
func (d *draft) shownToRunStored(reading snapshot.Reading) addon.Verdict {
	verdict, pod := d.runsStored(reading), snapshot.Named(d.cluster.Pods, reading.Pod)
	if verdict != addon.Matches || slices.Contains(d.before.Digests(), digestOf(reading)) {
		return verdict
	}
	_, dated := d.cluster.LastWritten(d.layout.template.ConfigMaps()) // not where one was deleted
	stamped := pod.Annotations[workload.HashAnnotation] == workload.Hash(string(object.JSON(d.layout.template.Files(d.cluster.ConfigMaps))))
	if d.fresh(pod) && stamped || dated && d.sinceLastWrite(pod.CreationTimestamp.Add(-cacheLag)) {
		return addon.Matches
	}
	return addon.Unknown
}

// runsStored reports whether a process runs the stored files. Without a digest, it assumes that a process started
// after the last write does. Otherwise every plan would replace such pods again.
func (d *draft) runsStored(reading snapshot.Reading) addon.Verdict {
	digests, pod := d.before.Digests(), snapshot.Named(d.cluster.Pods, reading.Pod)
	running := object.ContainerStatus(pod, d.template.ContainerName).State.Running
	switch {
	case slices.Contains(digests, digestOf(reading)):
		return addon.Matches
	case string(reading.Values[digestKey]) != `""` && len(digests) > 0:
		return addon.Differs
	case d.fresh(pod) || running != nil && d.sinceLastWrite(running.StartedAt.Add(-volumeLag)):
		return addon.Matches
	case !d.before.Has("reload"):
		return addon.Differs
	}
	return addon.Unknown
}

// fresh reports whether a pod was created in or after the second in which the files were last written.
func (d *draft) fresh(pod *corev1.Pod) bool { return d.sinceLastWrite(pod.CreationTimestamp.Time) }

func (d *draft) sinceLastWrite(at time.Time) bool {
	return !d.written.IsZero() && !at.Before(d.written)
}

// staleNodes are those with a pod that is not known to run the stored files.
func (d *draft) staleNodes() (nodes []string) {
	for _, reading := range d.cluster.Readings[Name] {
		if reading.Values != nil && d.runsStored(reading) != addon.Matches {
			nodes = append(nodes, reading.Node)
		}
	}
	return nodes
}

// failedBefore reports whether a setting that is stored and loaded gets no proper answer.
func (d *draft) failedBefore(name string) bool {
	return slices.ContainsFunc(d.cluster.Readings[Name], func(r snapshot.Reading) bool { return r.Values[name] != nil && d.runsStored(r) == addon.Matches })
}
