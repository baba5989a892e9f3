package planner

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/traffic"
)

const (
	// namesSample is the number of nodes from which cluster DNS is queried.
	namesSample = 3
	// upFrontSample limits the number of checked nodes when all of their probes must start before the first write.
	upFrontSample = 5
	// peersTried is how many nodes are candidates to run the backend pod for one node's checks. There is more than one
	// in case the first has just gone down.
	peersTried = 2
)

// takesProbes reports whether a probe pod can run on a node. Fargate nodes are excluded, because each runs only the pod
// that it was created for.
func takesProbes(node *corev1.Node) bool {
	return node != nil && object.NodeReady(node) && !object.OnFargate(node) && cmp.Or(node.Labels[corev1.LabelOSStable], "linux") == "linux"
}

// probeNodes returns the nodes that can run a probe pod. Those that match the declared canary selector come first.
func probeNodes(c addon.Cluster) (nodes []*corev1.Node) {
	for _, canaries := range []bool{true, false} {
		for _, node := range c.Nodes {
			if takesProbes(node) && c.IsCanary(node) == canaries {
				nodes = append(nodes, node)
			}
		}
	}
	return nodes
}

// sampled describes a node for the traffic checks. Its peers are the first few other nodes in peers, or the node itself
// if there are no others.
func sampled(c addon.Cluster, node *corev1.Node, peers []*corev1.Node) traffic.Node {
	n := traffic.Node{Name: node.Name, Unasked: slices.Contains(c.Proxies.Unasked, node.Name)}
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			n.Addresses = append(n.Addresses, address.Address)
		}
	}
	for i := 0; i < len(peers) && len(n.Peers) < peersTried; i++ {
		if peers[i] != node {
			n.Peers = append(n.Peers, peers[i].Name)
		}
	}
	if len(n.Peers) == 0 {
		n.Peers = []string{node.Name}
	}
	return n
}

// evenly picks up to limit evenly spaced items, starting with the first.
func evenly[T any](items []T, limit int) (picked []T) {
	count := min(limit, len(items))
	for i := range count {
		picked = append(picked, items[i*len(items)/count])
	}
	return picked
}

// sampleForNames picks the nodes from which cluster DNS is queried. If some nodes have no kube-proxy to ask, it
// includes one of them, because only real traffic shows whether DNS works there.
func sampleForNames(c addon.Cluster) (sample []traffic.Node) {
	all := probeNodes(c)
	// A node of EKS Auto Mode answers its own pods, so it shows nothing about the cluster's DNS server.
	if others := slices.DeleteFunc(slices.Clone(all), object.InAutoMode); len(others) > 0 {
		all = others
	}
	if len(all) == 0 && slices.ContainsFunc(c.Nodes, object.OnFargate) {
		return []traffic.Node{{}}
	}
	all = slices.DeleteFunc(all, func(node *corev1.Node) bool { return len(all) > len(c.Proxies.Down) && c.Proxies.Down[node.Name] != "" })
	picked := evenly(all, namesSample)
	unasked := func(node *corev1.Node) bool {
		_, found := slices.BinarySearch(c.Proxies.Unasked, node.Name)
		return found
	}
	if i := slices.IndexFunc(all, unasked); i >= 0 && !slices.ContainsFunc(picked, unasked) {
		picked[len(picked)-1] = all[i]
	}
	for _, node := range picked {
		sample = append(sample, sampled(c, node, nil))
	}
	return sample
}

// sampleOfWaves returns each DaemonSet's canary, and one node of each wave that follows it.
func sampleOfWaves(c addon.Cluster, all []*step.Roll, checks *traffic.Plan) (sample []traffic.Node) {
	var rolls []*step.Roll
	var broken []string
	for _, roll := range all {
		if !slices.ContainsFunc(rolls, func(other *step.Roll) bool { return other.Workload == roll.Workload }) {
			rolls, broken = append(rolls, roll), append(broken, roll.Broken...)
		}
	}
	if len(rolls) == 0 {
		rolls = []*step.Roll{{}}
	}
	works := func(node *corev1.Node) bool { return takesProbes(node) && !slices.Contains(broken, node.Name) }
	var picked []*corev1.Node
	for _, roll := range rolls {
		order := nodesInOrder(c, roll)
		for done := 0; done < len(order); done += step.Window(done, max(roll.AtOnce, 1)) {
			wave := order[done:min(len(order), done+step.Window(done, max(roll.AtOnce, 1)))]
			if i := slices.IndexFunc(wave, works); i >= 0 {
				picked = append(picked, wave[i])
			} else if done == 0 && takesProbes(wave[0]) {
				picked = append(picked, wave[0])
			}
		}
	}
	switch {
	case checks.Kind == traffic.Addresses || checks.Fresh:
		picked = evenly(picked, 1)
	case checks.UpFront:
		picked = evenly(picked, upFrontSample)
	}
	peers := slices.DeleteFunc(probeNodes(c), func(node *corev1.Node) bool { return !works(node) })
	for _, node := range picked {
		sample = append(sample, sampled(c, node, peers))
	}
	return sample
}

// nodesInOrder returns a DaemonSet's nodes in rollout order: the canary first, and then the others by name.
func nodesInOrder(c addon.Cluster, roll *step.Roll) (order []*corev1.Node) {
	if canary := c.Node(roll.Canary); canary != nil {
		order = append(order, canary)
	}
	// A DaemonSet that is not installed yet is assumed to fit every node.
	template := workload.Template{PodTemplateSpec: &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}}}}
	if set := snapshot.Named(c.DaemonSets, roll.Workload.Name); set != nil {
		template.PodTemplateSpec = &set.Spec.Template
	}
	for _, name := range template.Fits(c.Nodes) {
		if name != roll.Canary {
			order = append(order, c.Node(name))
		}
	}
	return order
}
