package vpccni

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/vpccni/schema"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
)

const unreadableGap = "you may not list ENIConfigs, so custom networking is not checked"

// expectation holds variables by setting name.
type expectation map[string]setting.State

func observe(ctx context.Context, client *kube.Client, c addon.Cluster, specs []v1alpha1.Spec) error {
	set, _ := locate(c.Snapshot)
	declared := slices.ContainsFunc(specs, func(spec v1alpha1.Spec) bool { return spec.VPCCNI != nil })
	if set == nil && !declared {
		return nil
	}
	if err := c.FetchENIConfigs(ctx, client); apierrors.IsForbidden(err) && !declared {
		c.Gaps = append(c.Gaps, unreadableGap)
	} else if err != nil || set == nil {
		return err
	}
	if spec := &set.Spec.Template.Spec; isOn(spec, schema.AnnotatePodIP) || specs[0].VPCCNI != nil && specs[0].VPCCNI.Env[schema.AnnotatePodIP] != "" {
		if err := c.FetchRoles(ctx, client, accountOf(spec)); err != nil {
			return err
		}
	}
	c.ReadDaemons(Name, c.PodsOf(set.Spec.Selector), envSources(&set.Spec.Template.Spec), func(pod *corev1.Pod) snapshot.Reading {
		reading := c.Unasked(pod)
		if reading.Fault != "" {
			return reading
		}
		return c.Memory.Recall(pod, Name, func() (snapshot.Reading, bool) {
			tunnel := probe.NewTunnel(client, pod)
			defer tunnel.Close()
			var err error
			if reading.Values, err = askIPAMD(ctx, tunnel.Get, &pod.Spec); err != nil && !errors.Is(err, probe.ErrRefused) {
				reading.Fault, reading.Unreachable = err.Error(), true
			}
			return reading, true
		})
	})
	return nil
}

func provePod(ctx context.Context, client *kube.Client, pod *corev1.Pod, proof step.Proof) (probe.Evidence, error) {
	tunnel := probe.NewTunnel(client, pod)
	defer tunnel.Close()
	return prove(ctx, tunnel.Get, pod, proof)
}

// prove checks the pod's variables and its readiness, which reflects ipamd's health check. If the introspection
// endpoint answers, it also compares the values that ipamd reports.
func prove(ctx context.Context, get probe.Getter, pod *corev1.Pod, proof step.Proof) (probe.Evidence, error) {
	var expect expectation
	if err := json.Unmarshal(proof.Expect, &expect); err != nil {
		return probe.Evidence{}, probe.Disprove("the journal's proof cannot be read: %v", err)
	}
	names := slices.Sorted(maps.Keys(expect))
	for _, name := range names {
		if have := readEnv(&pod.Spec, name); !object.Equal(have, expect[name].Value) {
			return probe.Evidence{}, probe.Disprove("the pod has %s = %s, not %s; an admission webhook may change it", name, setting.Masked(name, have), setting.Masked(name, expect[name].Value))
		}
	}
	if !object.PodReady(pod) {
		return probe.Evidence{}, errors.New("the pod is not ready")
	}
	running, err := askIPAMD(ctx, get, &pod.Spec)
	if err != nil && !errors.Is(err, probe.ErrRefused) {
		return probe.Evidence{}, err
	}
	for _, name := range names {
		if other := running.contradicts(name, expect[name].Value); other != nil {
			return probe.Evidence{}, probe.Disprove("ipamd runs with %s = %s, not %s", name, setting.Show(other), setting.Show(expect[name].Value))
		}
	}
	switch container := object.Container(&pod.Spec, proof.Container); {
	case running != nil:
		return probe.Evidence{Summary: "ready with the values, ipamd answers"}, nil
	case container != nil && container.ReadinessProbe != nil:
		return probe.Evidence{Summary: "ready with the values by its own probe; introspection is off"}, nil
	}
	return probe.Evidence{Summary: "running with the values", Gap: "the VPC CNI has no readiness probe and its introspection does not answer, so nothing shows that ipamd works"}, nil
}

// envSources names the ConfigMaps that a pod's variables come from.
func envSources(spec *corev1.PodSpec) (names []string) {
	for _, container := range spec.Containers {
		for _, source := range container.EnvFrom {
			if source.ConfigMapRef != nil {
				names = append(names, source.ConfigMapRef.Name)
			}
		}
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
				names = append(names, from.ConfigMapKeyRef.Name)
			}
		}
	}
	return names
}
