//go:build e2e && linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
	"github.com/kubetend/kubetend/test/testenv"
)

// monitorCRD is a stand-in that takes any field.
const monitorCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: %[2]s, plural: %[1]ss}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func TestMonitoring(t *testing.T) {
	lab := borrowProxy(t)
	const monitors = "monitoring={prometheusOperator: true, labels: {release: prometheus}}"
	lab.untouched(func() { lab.apply(monitors).Exits(2).Says("render prometheus") })
	lab.serveMonitors()
	lab.apply(openMetrics, allAtOnce, monitors).Exits(0).Omits("closed to Prometheus")

	lab.step("the monitors select the pods", func(lab proxyLab) {
		for addon, pods := range map[string]int{"kube-proxy": len(lab.Nodes), "coredns": 2} {
			selector := lab.Kubectl("get", "podmonitors", "--selector=release=prometheus", "--field-selector=metadata.name=kubetend-"+addon,
				`-o=go-template={{range .items}}{{range $key, $value := .spec.selector.matchLabels}}{{$key}}={{$value}}{{end}}{{end}}`)
			selected := lab.Pods(selector)
			if len(selected) != pods || !strings.HasPrefix(selected[0].Name, addon) {
				lab.t.Errorf("the monitor of %s selects %d pods by %q", addon, len(selected), selector)
			}
		}
	})

	// The API server drops the fields that a CRD does not know, and the plan would then never be empty.
	lab.Kubetend("plan", "--exit-code").Exits(0)

	lab.step("a plain Prometheus has every target up", func(lab proxyLab) {
		config := lab.Kubetend("render", "prometheus", "--prometheus-kubeconfig", lab.Kubeconfig).Exits(0).Stdout
		lab.Start(testenv.Tool(lab.t, "prometheus"), "--config.file", harness.File(lab.t, "prometheus.yml", "global: {scrape_interval: 2s}\n"+config),
			"--storage.tsdb.path", lab.t.TempDir(), "--web.listen-address", "127.0.0.1:9090")
		harness.Eventually(lab.t, "five targets, all up", func() error {
			body, err := lab.Get("http://127.0.0.1:9090/api/v1/targets?state=active")
			if err == nil && (strings.Count(body, `"health":"up"`) != len(lab.Nodes)+2 || strings.Count(body, `"health":`) != len(lab.Nodes)+2) {
				return errors.New(body)
			}
			return err
		})
	})

	lab.step("an existing monitor is not duplicated", func(lab proxyLab) {
		lab.Apply(`
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: theirs, namespace: default}
spec:
  namespaceSelector: {matchNames: [kube-system]}
  selector: {matchLabels: {k8s-app: kube-dns}}
  endpoints: [{port: metrics}]`)
		lab.apply().Exits(0).Says("ServiceMonitor default/theirs scrapes coredns already")
		if names := lab.Kubectl("get", "podmonitors", "-o=jsonpath={.items[*].metadata.name}"); names != "kubetend-kube-proxy" {
			lab.t.Errorf("the PodMonitors are %q", names)
		}
	})
}

func (l proxyLab) serveMonitors() {
	for _, kind := range []string{"PodMonitor", "ServiceMonitor"} {
		if file := os.Getenv("KUBETEND_" + strings.ToUpper(kind) + "_CRD"); file != "" {
			l.Kubectl("create", "-f", file)
		} else {
			l.Apply(fmt.Sprintf(monitorCRD, strings.ToLower(kind), kind))
		}
		l.Kubectl("wait", "--for=condition=Established", "crd/"+strings.ToLower(kind)+"s.monitoring.coreos.com")
	}
}
