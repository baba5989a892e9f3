package kubeproxy

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/program/task"
)

const (
	// The kernel keeps these counters, so they last from the node's boot. Only iptables mode reports them.
	loopbackPackets = "kubeproxy_iptables_localhost_nodeports_accepted_packets_total"
	invalidPackets  = "kubeproxy_iptables_ct_state_invalid_dropped_packets_total"

	// oldEnough is how long a node must have been up for a count of 0 to mean something.
	oldEnough = 24 * time.Hour
)

// observeUse asks every node's process, because one node is enough to depend on a behaviour.
func observeUse(ctx context.Context, client *kube.Client, c addon.Cluster) error {
	if c.NodePortServices == nil {
		if err := c.FetchNodePortServices(ctx, client); err != nil {
			return err
		}
	}
	pods := map[string]*corev1.Pod{}
	for _, pod := range c.Pods {
		pods[pod.Name] = pod
	}
	type answer struct {
		packets map[string]float64
		healthy bool
	}
	// Each try waits for a timeout where a firewall keeps the API server from the port, so the tries stop after a few.
	var answered, silent atomic.Int64
	readings := slices.DeleteFunc(slices.Clone(c.Readings[Name]), func(r snapshot.Reading) bool { return r.Values == nil })
	answers := task.Map(readings, askedAtOnce, func(reading snapshot.Reading) (a answer) {
		values, pod := schema.Config(reading.Values), pods[reading.Pod]
		getters := []probe.Getter{probe.NodeProxy(client, reading.Node)}
		if pod != nil {
			tunnel := probe.NewTunnel(client, pod)
			defer tunnel.Close()
			getters = []probe.Getter{tunnel.Get, probe.PodProxy(client, pod)}
		}
		if values.Text("mode") == iptablesMode {
			a.packets = readPackets(ctx, getters, listenerOf(values.Text(metricsAddress)).port)
		}
		if pod != nil && c.HealthCheckPort != 0 && (answered.Load() > 0 || silent.Load() < askedAtOnce) {
			if a.healthy = answersHealthCheck(ctx, client, pod, c.HealthCheckPort); a.healthy {
				answered.Add(1)
			} else {
				silent.Add(1)
			}
		}
		return a
	})
	use := snapshot.ProxyUse{Packets: map[string]map[string]float64{}, Young: map[string]bool{}}
	for _, node := range c.Nodes {
		// The API has no time of boot, but a node becomes ready anew after one.
		use.Young[node.Name] = !slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
			return condition.Type == corev1.NodeReady && time.Since(condition.LastTransitionTime.Time) > oldEnough
		})
	}
	for i, a := range answers {
		if use.Packets[readings[i].Node] = a.packets; a.healthy {
			use.HealthCheckNodes = append(use.HealthCheckNodes, readings[i].Node)
		}
	}
	c.ProxyUse = use
	return ctx.Err()
}

// readPackets returns the counters that a process has, by the first way that reaches it.
func readPackets(ctx context.Context, getters []probe.Getter, port int) map[string]float64 {
	packets := map[string]float64{}
	for _, get := range getters {
		if page, err := readMetrics(ctx, get, port, loopbackPackets, invalidPackets); err == nil {
			for name := range page {
				packets[name] = page.count(name, familyLabel, "")
			}
			break
		}
	}
	return packets
}

// answersHealthCheck asks a load balancer's health-check port from off the node. The status does not matter, since it
// only says whether the node has a backend.
func answersHealthCheck(ctx context.Context, client *kube.Client, pod *corev1.Pod, port int) bool {
	response, err := probe.PodProxy(client, pod)(ctx, port, "/healthz")
	return err == nil && bytes.Contains(response.Body, []byte("localEndpoints"))
}
