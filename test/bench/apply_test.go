//go:build e2e && linux

// Package bench times kubetend against the commands that it replaces, on a real cluster.
package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubetend/kubetend/test/harness"
)

const runs = 5

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// BenchmarkApply opens kube-proxy's metrics on 2 nodes, with kubetend and with kubectl in turns,
// each from a fresh installation. It reports the medians and their ratio.
func BenchmarkApply(b *testing.B) {
	lab := harness.Fresh(b, 2, "")
	var withKubetend, withKubectl []float64
	for b.Loop() {
		for range runs {
			withKubetend = append(withKubetend, timed(b, lab, func() {
				lab.Kubetend("apply", "--yes", "--set", "kubeProxy.config.metricsBindAddress=0.0.0.0:10249").Exits(0)
			}))
			withKubectl = append(withKubectl, timed(b, lab, func() { byHand(lab) }))
		}
	}
	b.Logf("seconds: kubetend %.1f, kubectl %.1f", withKubetend, withKubectl)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(withKubetend), "kubetend-s")
	b.ReportMetric(median(withKubectl), "kubectl-s")
	b.ReportMetric(median(withKubetend)/median(withKubectl), "ratio")
}

func byHand(lab *harness.Lab) {
	file := lab.Kubectl("get", "configmap", "kube-proxy", `-o=jsonpath={.data.config\.conf}`)
	file = strings.Replace(file, `metricsBindAddress: ""`, "metricsBindAddress: 0.0.0.0:10249", 1)
	patch, err := json.Marshal(map[string]any{"data": map[string]string{"config.conf": file}})
	lab.Must(err)
	lab.Kubectl("patch", "configmap", "kube-proxy", "--type=merge", "-p", string(patch))
	lab.Kubectl("rollout", "restart", "daemonset/kube-proxy")
	lab.Kubectl("rollout", "status", "daemonset/kube-proxy")
}

// timed checks afterwards, off the clock, that the way really opened the port.
func timed(b *testing.B, lab *harness.Lab, open func()) float64 {
	lab.Script("reset")
	start := time.Now()
	open()
	seconds := time.Since(start).Seconds()
	for _, node := range lab.Nodes {
		harness.Eventually(b, "the metrics of "+node, func() error {
			_, err := lab.Get(fmt.Sprintf("http://%s:10249/metrics", harness.NodeIP(node)))
			return err
		})
	}
	return seconds
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
