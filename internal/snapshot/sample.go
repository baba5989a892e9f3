package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/kube"
)

const (
	// daemonWitnesses is many, since each pod of a DaemonSet depends on its own node.
	daemonWitnesses = 32
	// worthMentioning is from how many pods it is said that they were not asked.
	worthMentioning = 10
)

// ReadDaemons is Read for the pods of a DaemonSet whose whole configuration is its template and these ConfigMaps.
// Under Options.Sample, some answer for all that must have loaded the same, unless they differ or have a fault.
func (s *Snapshot) ReadDaemons(addon string, pods []*corev1.Pod, configMaps []string, read func(*corev1.Pod) Reading) {
	written, known := s.LastWritten(configMaps)
	s.readPeers(addon, pods, daemonWitnesses, func(pod *corev1.Pod) bool { return known && pod.CreationTimestamp.After(written) }, read)
}

// ReadReplicas is ReadDaemons for a Deployment, where one answers for all that are fresh.
func (s *Snapshot) ReadReplicas(addon string, pods []*corev1.Pod, fresh func(*corev1.Pod) bool, read func(*corev1.Pod) Reading) {
	s.readPeers(addon, pods, 1, fresh, read)
}

func (s *Snapshot) readPeers(addon string, pods []*corev1.Pod, witnesses int, fresh func(*corev1.Pod) bool, read func(*corev1.Pod) Reading) {
	var first []int
	peers := map[string][]int{}
	for i, pod := range pods {
		template := cmp.Or(pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey], pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		if s.readers != nil && s.readers.sample && template != "" && s.uneventful(pod) && fresh(pod) {
			peers[template] = append(peers[template], i)
		} else {
			first = append(first, i)
		}
	}
	for _, group := range peers {
		sample, _ := spread(group, witnesses)
		first = append(first, sample...)
	}
	readOne := func(i int) Reading { return read(pods[i]) }
	s.startReading(addon, len(pods), func(readings []Reading) {
		r, unasked := s.readers, 0
		r.ask(readings, first, readOne)
		for _, group := range peers {
			sample, rest := spread(group, witnesses)
			common := readings[sample[0]]
			if slices.ContainsFunc(sample, func(i int) bool { return readings[i].Fault != "" || readings[i].Likeness != common.Likeness }) {
				r.ask(readings, rest, readOne)
				continue
			}
			for _, i := range rest {
				readings[i] = Reading{Node: pods[i].Spec.NodeName, Pod: pods[i].Name, Values: common.Values, Likeness: common.Likeness}
			}
			unasked += len(rest)
		}
		if unasked >= worthMentioning {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.gaps = append(r.gaps, fmt.Sprintf("%d of %d %s pods were not asked, as they are ready and started like others that were; kubetend verify asks all", unasked, len(pods), addon))
		}
	})
}

// uneventful reports whether the API knows of no trouble with a pod or its node.
func (s *Snapshot) uneventful(pod *corev1.Pod) bool {
	node := s.Node(pod.Spec.NodeName)
	restarted := slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 })
	return node != nil && kube.NodeReady(node) && kube.PodReady(pod) && !restarted
}

// spread takes a sample from all over a group.
func spread(group []int, size int) (sample, rest []int) {
	for place, i := range group {
		if place*size/len(group) >= len(sample) {
			sample = append(sample, i)
		} else {
			rest = append(rest, i)
		}
	}
	return sample, rest
}

// LastWritten returns when any of these ConfigMaps was last written, by the API server's clock. known is false if one does not say.
func (s *Snapshot) LastWritten(names []string) (last time.Time, known bool) {
	known = true
	for _, name := range names {
		configMap := s.ConfigMap(name)
		if known = known && configMap != nil && len(configMap.ManagedFields) > 0; configMap == nil {
			continue
		}
		for _, entry := range configMap.ManagedFields {
			if entry.Time != nil && entry.Time.After(last) {
				last = entry.Time.Time
			}
		}
	}
	return last, known
}
