//go:build e2e && linux

package bench

import (
	"fmt"
	"testing"

	"github.com/kubetend/kubetend/test/simulated"
)

const (
	closedMetrics = "127.0.0.1:10249"
	openedMetrics = "0.0.0.0:10249"
	metricsPath   = "kubeProxy.config.metricsBindAddress="
)

// BenchmarkRollout opens and closes kube-proxy's metrics on 1,000 simulated nodes at maxUnavailable 10%, proven on every
// node, in turns with kubectl's unproven restart. It fails if a node is missed or too many are in flight.
func BenchmarkRollout(b *testing.B) {
	nodes := scaled(b, 1000)
	b.Run("stock", func(b *testing.B) { rollInTurns(b, simulated.StartStock(b, nodes)) })
	// With the control plane's request limits lifted, the machine's cores set the pace.
	b.Run("unthrottled", func(b *testing.B) { rollInTurns(b, simulated.Start(b, nodes)) })
}

func rollInTurns(b *testing.B, cluster *simulated.Cluster) {
	nodes := len(cluster.Nodes)
	limit := (nodes + 9) / 10
	cluster.Kubectl("patch", "daemonset", "kube-proxy", "-p", `{"spec":{"updateStrategy":{"rollingUpdate":{"maxUnavailable":"10%"}}}}`)
	var ours, theirs costs
	most := 0
	for b.Loop() {
		for range rounds(b) {
			address := []string{openedMetrics, closedMetrics}[len(ours)%2]
			cluster.Settle()
			theirs = append(theirs, measured(b, cluster.Lab, cluster.Audit,
				[]string{"kubectl", "-n", "kube-system", "rollout", "restart", "daemonset/kube-proxy"},
				[]string{"kubectl", "-n", "kube-system", "rollout", "status", "daemonset/kube-proxy"}))
			cluster.Settle()
			theirMost := cluster.MostInFlight()

			spent := measured(b, cluster.Lab, cluster.Audit, []string{"kubetend", "apply", "--yes", "--set", metricsPath + address})
			if running := cluster.Running(); running[address] != nodes {
				b.Fatalf("as apply returns, the processes listen on %v:\n%s", running, spent.output)
			}
			spent.says(b, fmt.Sprintf("%d/%[1]d nodes", nodes))
			ours = append(ours, spent)
			ourMost := cluster.MostInFlight()
			most = max(most, ourMost)
			b.Logf("kubetend %v, %d in flight; kubectl %v, %d in flight", spent, ourMost, theirs[len(theirs)-1], theirMost)
		}
	}
	if most > limit {
		b.Errorf("%d nodes were in flight, with a limit of %d", most, limit)
	}
	b.Logf("the last apply:\n%s", ours[len(ours)-1].output)
	b.ReportMetric(float64(most), "most-in-flight")
	compare(b, "apply", ours, "kubectl", theirs)
}

// BenchmarkGrowth runs inspect and a plan with nothing to do on 500 simulated nodes, and then on 5,000.
// Ten times the nodes should take at most ten times the seconds and the memory.
func BenchmarkGrowth(b *testing.B) {
	sizes := []int{scaled(b, 500), scaled(b, 5000)}
	cluster := simulated.Start(b, sizes[0])
	cluster.Kubetend(append([]string{"apply", "--yes"}, declared("--set", "rollout.maxUnavailable=100%")...)...).Exits(0)
	var all []reading
	for b.Loop() {
		for _, nodes := range sizes {
			cluster.Grow(nodes)
			cluster.Settle()
			r := readInTurns(b, rounds(b), func(command ...string) cost { return measured(b, cluster.Lab, cluster.Audit, command) })
			compare(b, fmt.Sprint("inspect-", nodes), r.inspect, fmt.Sprint("kubectl-", nodes), r.kubectl)
			compare(b, fmt.Sprint("plan-", nodes), r.plan, fmt.Sprint("kubectl-", nodes), r.kubectl)
			b.Logf("%d nodes: inspect %v; plan %v; kubectl %v", nodes, r.inspect.median(), r.plan.median(), r.kubectl.median())
			all = append(all, r)
		}
	}
	growth := func(name string, small, large costs) {
		b.ReportMetric(large.median().seconds/small.median().seconds, name+"-time-growth")
		b.ReportMetric(large.median().mebibytes/small.median().mebibytes, name+"-memory-growth")
	}
	growth("inspect", all[0].inspect, all[1].inspect)
	growth("plan", all[0].plan, all[1].plan)
}
