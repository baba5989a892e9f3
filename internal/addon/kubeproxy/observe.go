package kubeproxy

import (
	"context"
	"errors"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/kube/probe"
)

const (
	defaultMetricsPort = 10249
	defaultHealthPort  = 10256
	nodeDown           = "the node is down"
	hostname           = "hostnameOverride"
)

func observe(ctx context.Context, client *kube.Client, c addon.Cluster, specs []v1alpha1.Spec) error {
	for _, pool := range poolsOf(c) {
		if s := locate(pool); s.set != nil {
			if err := c.FetchConfigMaps(ctx, client, append(s.template.ConfigMaps(), migratedConfigMap)...); err != nil {
				return err
			}
		}
	}
	if touchesNodePorts(specs[0], c.Holds[Name]) {
		if err := c.FetchNodePortServices(ctx, client); err != nil {
			return err
		}
	}
	d, _ := open(c) // a file that cannot be read is reported later; its processes can still be asked
	var ports []int
	storedFor := map[string]schema.Config{}
	for _, pool := range poolsOf(c) {
		own, _ := open(pool)
		stored := own.before.effective(nil)
		ports = appendNew(ports, metricsPorts(stored, specs)...)
		for _, pod := range own.layout.pods {
			storedFor[pod.Name] = stored
		}
	}
	if d.layout.shape == embedded {
		addon.ReadAll(c, Name, c.Nodes, func(node *corev1.Node) snapshot.Reading {
			values, err := readValues(ctx, probe.NodeProxy(client, node.Name), ports)
			if err != nil {
				return snapshot.Reading{Node: node.Name, Fault: "its metrics port, which alone shows what runs, does not answer from off the node", Unreachable: true}
			}
			return snapshot.Reading{Node: node.Name, Values: values}
		})
		return nil
	}
	// The host name is dropped from a reading unless the declaration mentions it. Without it most nodes have
	// identical values, which are then stored only once.
	withHostname := slices.ContainsFunc(specs, func(spec v1alpha1.Spec) bool {
		config, _ := configOf(spec.KubeProxy)
		return config[hostname] != nil || spec.KubeProxy != nil && slices.Contains(spec.KubeProxy.Unset, hostname)
	})
	ask := func(pod *corev1.Pod) snapshot.Reading {
		reading := snapshot.Reading{Node: object.NodeOf(pod), Pod: pod.Name}
		if node := c.Node(reading.Node); node == nil || !object.NodeAlive(node) {
			reading.Fault, reading.Unreachable = nodeDown, true
			return reading
		}
		return c.Memory.Recall(pod, Name+strconv.FormatBool(withHostname), func() (snapshot.Reading, bool) {
			template, _ := templateOf(&corev1.PodTemplateSpec{Spec: pod.Spec})
			stored := storedFor[pod.Name]
			p := newProcess(client, pod, template.ContainerName)
			defer p.tunnel.Close()
			if err := p.read(ctx, ports, &reading); err != nil {
				reading.Fault, reading.Unreachable = err.Error(), errors.Is(err, probe.ErrUnreachable)
				reading.Unhealthy = errors.Is(err, errHealthCheck)
				reading.Diagnosis = p.diagnose(ctx, err, reading.Values == nil, stored)
			}
			if !withHostname {
				delete(reading.Values, hostname)
			}
			return reading, true
		})
	}
	if d.layout.shape == configFile || d.layout.shape == flagsOnly {
		c.ReadDaemons(Name, d.layout.pods, d.layout.template.ConfigMaps(), ask)
	} else {
		addon.ReadAll(c, Name, d.layout.pods, ask)
	}
	return nil
}

// metricsPorts lists the ports on which a process may serve metrics. There are several, because the process may have
// started before the stored file last changed.
func metricsPorts(stored schema.Config, specs []v1alpha1.Spec) []int {
	ports := []int{listenerOf(stored.Text(metricsAddress)).port, defaultMetricsPort}
	for _, spec := range specs {
		config, _ := configOf(spec.KubeProxy) // Declare reports a malformed one
		ports = append(ports, listenerOf(config.Text(metricsAddress)).port)
	}
	var distinct []int
	for _, port := range ports {
		if port > 0 && !slices.Contains(distinct, port) {
			distinct = append(distinct, port)
		}
	}
	return distinct
}

func (p *process) read(ctx context.Context, ports []int, reading *snapshot.Reading) error {
	if state := object.ContainerStatus(p.pod, p.container).State; state.Running == nil {
		return addon.ErrNotRunning
	}
	values, err := readValues(ctx, p.tunnel.Get, ports)
	if err != nil {
		// It may listen on the node's address alone, or the port-forward may be closed to this user.
		var proxyErr error
		values, proxyErr = readValues(ctx, probe.PodProxy(p.client, p.pod), ports)
		if proxyErr != nil {
			return err
		}
		p.offNode = true
	}
	err = p.synced(ctx, values)
	if p.build != "" {
		values[buildInfo] = object.JSON(p.build)
	}
	if err != nil {
		if !errors.Is(err, errOtherProcess) {
			reading.Values = values
		}
		return err
	}
	reading.Values = values
	if p.denied && p.denial(ctx) != "" {
		return errDenied
	}
	return p.healthy(ctx, values)
}

// readValues returns the values from the first port at which a kube-proxy answers, or the first port's error.
func readValues(ctx context.Context, get probe.Getter, ports []int) (values schema.Config, first error) {
	for _, port := range ports {
		values, err := configz(ctx, get, port)
		if err == nil {
			return values, nil
		}
		if first == nil {
			first = err
		}
		if errors.Is(err, probe.ErrUnreachable) {
			break
		}
	}
	return nil, first
}
