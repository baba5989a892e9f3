//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/kubetend/kubetend/test/harness"
	"github.com/kubetend/kubetend/test/testenv"
)

const (
	authenticated = "monitoring.authenticated=true"
	metricsProxy  = "kubetend-metrics-proxy"
	metricsPods   = "app.kubernetes.io/name=" + metricsProxy
	closeMetrics  = "kubeProxy.config.metricsBindAddress=127.0.0.1:10249"
)

// scraped is a lab with the real kube-rbac-proxy's image, and with tokens that may and may not get /metrics.
type scraped struct {
	proxyLab
	allowed, denied string
}

func withRBACProxy(lab proxyLab) scraped {
	lab.Script("image", "kube-rbac-proxy")
	token := func(account string) string {
		lab.Kubectl("-n", "default", "create", "serviceaccount", account)
		return strings.TrimSpace(lab.Kubectl("-n", "default", "create", "token", account))
	}
	lab.Kubectl("create", "clusterrole", "prometheus", "--verb=get", "--non-resource-url=/metrics")
	lab.Kubectl("create", "clusterrolebinding", "prometheus", "--clusterrole=prometheus", "--serviceaccount=default:prometheus")
	return scraped{lab, token("prometheus"), token("nobody")}
}

func (l scraped) step(name string, run func(scraped)) {
	l.proxyLab.step(name, func(lab proxyLab) { run(scraped{lab, l.allowed, l.denied}) })
}

// wantAuthenticated asks every node from the control plane, and does not wait.
func (l scraped) wantAuthenticated(port string, addressOf func(node string) string) {
	l.t.Helper()
	for _, node := range l.Nodes {
		for _, ask := range []struct{ token, path, want string }{
			{"", "/metrics", "Unauthorized\n401"}, {l.denied, "/metrics", "403"}, {l.allowed, "/metrics", "kubeproxy_sync_proxy_rules"}, {l.allowed, "/configz", "404"},
		} {
			got := l.Run("curl", "-sk", "--noproxy", "*", "--max-time", "20", "-w", "%{http_code}", "-H", "Authorization: Bearer "+ask.token,
				"https://"+net.JoinHostPort(addressOf(node), port)+ask.path).Stdout
			if !strings.Contains(got, ask.want) || ask.token == l.allowed && ask.path == "/metrics" && !strings.HasSuffix(got, "200") {
				l.t.Errorf("%s of %s: no %q in %.200q", ask.path, node, ask.want, got)
			}
		}
	}
}

// wantTargetsUp runs a real Prometheus on what render prometheus prints for some arguments.
func (l scraped) wantTargetsUp(args ...string) {
	l.t.Helper()
	config := l.Kubetend(append([]string{"render", "prometheus", "--set", authenticated, "--prometheus-kubeconfig", l.Kubeconfig,
		"--prometheus-token-file", harness.File(l.t, "token", l.allowed)}, args...)...).Exits(0).Stdout
	prometheus := l.Start(testenv.Tool(l.t, "prometheus"), "--config.file", harness.File(l.t, "prometheus.yml", "global: {scrape_interval: 2s}\n"+config),
		"--storage.tsdb.path", l.t.TempDir(), "--web.listen-address", "127.0.0.1:9090")
	harness.Eventually(l.t, "every target to be up", func() error {
		body, err := l.Get("http://127.0.0.1:9090/api/v1/targets?state=active")
		var answer struct {
			Data struct {
				ActiveTargets []struct {
					Health string
					Labels struct{ Job, Instance string }
				}
			}
		}
		if err != nil || json.Unmarshal([]byte(body), &answer) != nil {
			return fmt.Errorf("%s: %w", body, err)
		}
		var up []string
		for _, target := range answer.Data.ActiveTargets {
			if target.Health != "up" {
				return errors.New(body)
			}
			if target.Labels.Job == "kube-proxy" {
				up = append(up, target.Labels.Instance)
			}
		}
		if slices.Sort(up); !slices.Equal(up, l.Nodes) {
			return errors.New(body)
		}
		return nil
	})
	prometheus.Signal(os.Kill)
	prometheus.Wait()
}

func (l scraped) wantNoProxyPods() {
	l.t.Helper()
	if pods := l.Pods(metricsPods); len(pods) > 0 {
		l.t.Errorf("%d pods of the proxy are left", len(pods))
	}
}

func TestAuthenticatedMetrics(t *testing.T) {
	lab := withRBACProxy(borrowProxy(t))
	before := lab.State()

	lab.step("an image that cannot be pulled reaches one node", func(lab scraped) {
		seen := lab.Watching(func() {
			lab.apply(authenticated, "monitoring.proxyImage=registry.example.test/none:v1").Exits(1).Says("canary", "ErrImagePull", "was undone")
		})
		nodes := map[string]bool{}
		for _, pod := range seen.Created {
			nodes[pod.Spec.NodeName] = true
		}
		if len(nodes) != 1 {
			lab.t.Errorf("pods were created on %v", nodes)
		}
		lab.wantNoProxyPods()
		lab.SameAs(before)
	})

	lab.step("one setting, and no kube-proxy restarts", func(lab scraped) {
		runs := lab.Runs(proxyPods)
		lab.apply(authenticated).Exits(0).Says("canary", "refuses a request without a token").Omits("unproven")
		lab.wantAuthenticated("10249", harness.NodeIP)
		lab.wantTargetsUp()
		if restarted := lab.restartedSince(runs); len(restarted) > 0 {
			lab.t.Errorf("kube-proxy restarted on %v", restarted)
		}
		lab.untouched(func() {
			lab.apply().Exits(0).Says("Nothing to do")
			lab.Kubetend("verify").Exits(0).Omits("REDACTED")
			lab.Kubetend("inspect").Exits(0).Omits("metrics-closed", "metrics-open")
			lab.Kubetend("export", "--format", "declaration").Exits(0).Says("authenticated: true")
		})
	})

	lab.step("lost rights are drift", func(lab scraped) {
		lab.Kubectl("delete", "clusterrolebinding", metricsProxy)
		lab.Kubetend("verify").Exits(1).Says("ClusterRoleBinding")
		lab.apply().Exits(0).Says("serves one with the right")
		lab.Kubetend("verify").Exits(0)

		lab.Kubectl("delete", "serviceaccount", metricsProxy)
		lab.Kubetend("verify").Exits(1).Says("deleted ServiceAccount")
		lab.apply().Exits(0).Says("serves one with the right")
		lab.wantAuthenticated("10249", harness.NodeIP)
		lab.Kubetend("verify").Exits(0)
	})

	lab.step("a bad image for a running proxy is undone", func(lab scraped) {
		running, runs := lab.State(), lab.Runs(metricsPods)
		lab.apply("monitoring.proxyImage=registry.example.test/none:v1").Exits(1).Says("canary")
		lab.SameAs(running)
		now := lab.Runs(metricsPods)
		if maps.DeleteFunc(runs, func(pod, run string) bool { return now[pod] == run }); len(runs) != 1 {
			lab.t.Errorf("these pods were replaced: %v", runs)
		}
		lab.wantAuthenticated("10249", harness.NodeIP)
	})

	lab.step("a certificate of one's own", func(lab scraped) {
		certificate, key, err := cert.GenerateSelfSignedCertKey("metrics.example.test", nil, nil)
		lab.Must(err)
		chain := harness.File(lab.t, "tls.crt", string(certificate))
		const own = "monitoring.proxyTLS={secretName: metrics, serverName: metrics.example.test}"
		lab.apply(own, "rollout.timeout=15s").Exits(1).Says("check that Secret metrics is in kube-system")
		lab.Kubectl("create", "secret", "generic", "metrics", "--from-file=tls.crt="+chain, "--from-file=ca.crt="+chain, "--from-file=tls.key="+harness.File(lab.t, "tls.key", string(key)))
		lab.apply(own).Exits(0)
		lab.wantTargetsUp("--set", own, "--prometheus-ca-file", chain)
		lab.rollback().Exits(0)
		lab.Kubectl("delete", "secret", "metrics")
	})

	lab.step("rollback removes every object", func(lab scraped) {
		lab.rollback().Exits(0)
		lab.wantNoProxyPods()
		lab.SameAs(before)
	})

	lab.step("it survives an upgrade, and dropping it removes every object", func(lab scraped) {
		lab.apply(authenticated).Exits(0)
		lab.Script("upgrade")
		lab.awaitProxies()
		lab.wantAuthenticated("10249", harness.NodeIP)
		lab.Kubetend("plan", "--exit-code").Exits(0)
		lab.apply("monitoring={}").Exits(0)
		lab.wantNoProxyPods()
		for name := range lab.State() {
			if strings.Contains(name, "kubetend") {
				lab.t.Errorf("%s is left", name)
			}
		}
	})
}

func TestAuthenticatedAndThePort(t *testing.T) {
	lab := withRBACProxy(borrowProxy(t))
	lab.apply(openMetrics, allAtOnce).Exits(0)
	open := lab.State()
	lab.Kubetend("inspect").Exits(0).Says("metrics-open")

	lab.step("a failed move opens the port again", func(lab scraped) {
		lab.apply(closeMetrics, authenticated, "monitoring.proxyImage=registry.example.test/none:v1").Exits(1)
		lab.wantOpen(lab.Nodes...)
		lab.SameAs(open)
	})

	lab.step("the move and its rollback are one revision each", func(lab scraped) {
		lab.apply("kubeProxy={}", authenticated).Exits(0).Omits("stays open")
		lab.wantAuthenticated("10249", harness.NodeIP)
		lab.rollback().Exits(0)
		lab.wantOpen(lab.Nodes...)
		lab.SameAs(open)
	})

	lab.step("beside an open port it takes another, and follows kube-proxy", func(lab scraped) {
		lab.apply(authenticated).Exits(0).Says("port 10249 stays open")
		lab.wantAuthenticated("18249", harness.NodeIP)
		lab.apply(closeMetrics).Exits(0)
		lab.wantAuthenticated("10249", harness.NodeIP)
		// The file does not mention monitoring, and kube-proxy needs the proxy's port.
		lab.apply("-f=" + harness.Root("examples", "kube-proxy-metrics.yaml")).Exits(0).Says("port 10249 stays open")
		lab.wantOpen(lab.Nodes...)
		lab.wantAuthenticated("18249", harness.NodeIP)
		lab.apply("monitoring={}").Exits(0)
	})

	lab.step("a taken port", func(lab scraped) {
		lab.takePort("node3", 18249)
		lab.apply(authenticated).Exits(1).Says("node3", "address already in use", "monitoring.proxyPort")
		lab.wantNoProxyPods()
		lab.apply(authenticated, "monitoring.proxyPort=18250").Exits(0)
		lab.wantAuthenticated("18250", harness.NodeIP)
	})
}

func TestAuthenticatedWithOthers(t *testing.T) {
	runScenarios(t,
		scenario{name: "kube-proxy as static pods", run: func(p proxyLab) {
			lab := withRBACProxy(p)
			image := lab.removeProxy()
			for _, node := range lab.Nodes {
				lab.StaticPod(node, "kube-proxy", fmt.Sprintf(staticProxy, image, "--v=1", lab.Kubeconfig))
			}
			lab.awaitStatic("--v=1", lab.Nodes)
			lab.apply(openMetrics).Exits(2).Says(authenticated)
			lab.apply(authenticated).Exits(0).Omits("unproven")
			lab.wantAuthenticated("10249", harness.NodeIP)
			lab.wantTargetsUp()

			// The proxy's pod stays ready without a kube-proxy behind it.
			lab.Must(os.Remove(filepath.Join(lab.Dir, "node2", "manifests", "kube-proxy.yaml")))
			harness.Eventually(lab.t, "verify to notice", func() error {
				if said := lab.Kubetend("verify").Stdout; !strings.Contains(said, "gets no answer from kube-proxy") {
					return errors.New(said)
				}
				return nil
			})
		}},
		scenario{name: "the controller, and Prometheus Operator's API", run: func(p proxyLab) {
			lab := withRBACProxy(p)
			lab.serveMonitors()
			lab.installController()
			before := lab.State()
			lab.declare("{monitoring: {authenticated: true, prometheusOperator: true}}")
			if status := lab.awaitReason("InForce"); strings.Contains(fmt.Sprint(status), "unproven") {
				lab.t.Errorf("the status is %+v", status)
			}
			lab.wantAuthenticated("10249", harness.NodeIP)
			// The monitor names a Service and a port, and these lead to every node.
			monitor := strings.Fields(lab.Kubectl("get", "servicemonitor", metricsProxy, "-o=jsonpath={.spec.endpoints[0]['port','scheme','bearerTokenFile']}"))
			targets := lab.Kubectl("get", "endpointslices", "-l", metricsPods,
				`-o=jsonpath={.items[*].ports[?(@.name=="`+monitor[0]+`")].port} {.items[*].endpoints[*].nodeName}`)
			if got := slices.Sorted(strings.FieldsSeq(targets)); !slices.Equal(got, append([]string{"10249"}, lab.Nodes...)) || monitor[1] != "https" || filepath.Base(monitor[2]) != "token" {
				lab.t.Errorf("the monitor %v leads to %v", monitor, got)
			}

			lab.awaitChange(func() { lab.Kubectl("delete", "daemonset", metricsProxy) })
			lab.wantAuthenticated("10249", harness.NodeIP)
			lab.declare("{monitoring: {}}")
			lab.awaitReason("InForce")
			lab.SameAs(before)
			if left := lab.Kubectl("get", "servicemonitors,podmonitors", "-o=name"); left != "" {
				lab.t.Errorf("left: %s", left)
			}
		}},
	)
}

func TestAuthenticatedOnIPv6(t *testing.T) {
	t.Setenv("LAB_IPV6", "1")
	lab := withRBACProxy(proxyLab{harness.Fresh(t, 1, ""), t})
	lab.apply(authenticated).Exits(0).Omits("unproven")
	lab.wantAuthenticated("10249", func(string) string { return "2001:db8::11" })
	lab.wantTargetsUp()
}
