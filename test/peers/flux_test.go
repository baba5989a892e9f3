//go:build peers && linux

package peers_test

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
	"github.com/kubetend/kubetend/test/testenv"
)

const (
	fluxSystem = "flux-system"
	readiness  = `{.status.conditions[?(@.type=="Ready")]['status','reason','message']}`
)

// flux is a lab with Flux's controllers, and the git repository that they follow.
type flux struct {
	*harness.Lab

	t          *testing.T
	repository string
}

func startFlux(t *testing.T) flux {
	t.Helper()
	f := flux{harness.Fresh(t, 2, ""), t, t.TempDir()}
	f.Kubectl("create", "namespace", fluxSystem)
	controllers := map[string][]string{
		"source-controller":    {"--storage-path=" + t.TempDir(), "--storage-addr=127.0.0.1:9090", "--storage-adv-addr=127.0.0.1:9090"},
		"kustomize-controller": {"--requeue-dependency=2s"},
		"helm-controller":      nil,
	}
	for name := range controllers {
		f.Kubectl("apply", "--server-side", "-f", filepath.Join(sourceOf(t, "flux", "github.com/fluxcd/"+name), "config", "crd", "bases"))
	}
	f.Kubectl("wait", "--for=condition=Established", "crds", "--all")
	for name, flags := range controllers {
		startController(t, f.Lab, name, append(flags, "--metrics-addr=0", "--health-addr=0")...)
	}

	f.git("init", "--initial-branch=main")
	listener := f.Listen("127.0.0.1:0")
	backend := &cgi.Handler{Path: testenv.Must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + f.repository, "GIT_HTTP_EXPORT_ALL=1"}}
	go func() { _ = http.Serve(listener, backend) }() // it ends with the listener
	f.Apply(fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: flux-system, namespace: flux-system},
  spec: {url: "http://%s/.git", ref: {branch: main}, interval: 2s}}`, listener.Addr()))
	return f
}

func (f flux) git(args ...string) string {
	f.t.Helper()
	return mustRun(f.t, nil, "git", append([]string{"-C", f.repository, "-c", "user.name=test", "-c", "user.email=test@lab.test"}, args...)...)
}

// commit returns the id of a commit that writes a file.
func (f flux) commit(path, content string) string {
	f.t.Helper()
	file := filepath.Join(f.repository, path)
	f.Must(os.MkdirAll(filepath.Dir(file), 0o700))
	f.Must(os.WriteFile(file, []byte(content), 0o600))
	f.git("add", "--all")
	f.git("commit", "--message", "Write "+path)
	return strings.TrimSpace(f.git("rev-parse", "HEAD"))
}

func TestFluxDeliversTheControllerAndWaitsForTheProof(t *testing.T) {
	const addons, file = "kustomization/kubetend-addons", "kubetend/addons/addons.yaml"
	f := startFlux(t)
	f.commit("kubetend/controller/controller.yaml", f.Kubetend("install", "--image", f.ImportKubetend()).Exits(0).Stdout)
	good := f.commit(file, declaration(openMetrics))
	f.Run("kubectl", "apply", "-f", harness.Root("examples", "flux", "kubetend.yaml")).Exits(0)
	awaitField(t, f.Lab, fluxSystem, addons, readiness, "True", good)
	// With no wait of the test's own, this shows that Flux is ready only once the change is made.
	wantOpenMetrics(t, f.Lab)

	corefile := f.ConfigMap("coredns").Data["Corefile"]
	f.WithoutDNSOutage(t, func() {
		f.commit(file, declaration(strings.Replace(openMetrics, "{", "{coreDNS: {plugins: [{name: bind, args: 127.0.0.1}]}, ", 1)))
		awaitField(t, f.Lab, fluxSystem, addons, readiness, "False", "HealthCheckFailed", "CoreAddons/default status: 'Failed'")
	})
	awaitField(t, f.Lab, "", "coreaddons/default", readiness, "False", "Failed", "cluster DNS")
	if now := f.ConfigMap("coredns").Data["Corefile"]; now != corefile {
		t.Errorf("the harmful change stays:\n%s", now)
	}
	awaitField(t, f.Lab, fluxSystem, addons, readiness, "True", f.commit(file, declaration(openMetrics)))

	// Flux prunes what a deleted Kustomization has applied.
	f.Kubectl("-n", fluxSystem, "delete", "kustomization/kubetend-controller", patience)
	f.Kubectl("-n", "kubetend-system", "wait", "--for=delete", "pods", "--all", patience)
	f.Kubectl("get", "coreaddons/default")
	f.Kubetend("history").Exits(0).Says("metricsBindAddress")
	wantOpenMetrics(t, f.Lab)
}

func TestFluxTakesOverARelease(t *testing.T) {
	for name, flags := range map[string][]string{"adopted": {"--field-manager=helm-controller"}, "prepared": {"--prepare-only"}} {
		t.Run(name, func(t *testing.T) {
			f := startFlux(t)
			chart, valuesFile := filepath.Join(f.repository, "charts", "coredns"), filepath.Join(t.TempDir(), "values.yaml")
			f.Must(os.CopyFS(chart, os.DirFS(harness.Root("test", "e2e", "testdata", "charts", "coredns"))))
			f.commit("README", "")
			f.AwaitDNS(t)
			uids := func() string {
				return f.Kubectl("get", "service/kube-dns", "deployment/coredns", "-o=jsonpath={.items[*].metadata.uid}")
			}
			before := uids()
			f.Kubetend(append([]string{"adopt", "coredns", "--yes", "--chart", chart, "--values-out", valuesFile}, flags...)...).Exits(0)

			f.Kubectl("create", "configmap", "coredns-values", "--from-file", valuesFile)
			release := string(testenv.Must(os.ReadFile(harness.Root("examples", "flux", "coredns.yaml"))))
			f.WithoutDNSOutage(t, func() {
				f.Apply(release)
				awaitField(t, f.Lab, harness.Namespace, "helmrelease/coredns", readiness, "True")
			})
			f.Kubetend("rollback", "--yes").Exits(2).Says("Flux has since taken over", "spec.values of HelmRelease kube-system/coredns")
			f.Kubetend("apply", "--yes", "--set", "coreDNS.plugins=[{name: log}]").Exits(2).Says("HelmRelease kube-system/coredns")

			f.Kubectl("patch", "helmrelease/coredns", "--type=merge", "-p", `{"spec":{"values":{"priorityClassName":""}}}`)
			awaitField(t, f.Lab, harness.Namespace, "helmrelease/coredns", "{.status.observedGeneration} "+readiness, "2 True")
			if class := f.Deployment("coredns").Spec.Template.Spec.PriorityClassName; class != "" {
				t.Errorf("Flux could not remove priorityClassName %s; the fields are managed so:\n%s", class, f.Kubectl("get", "deployment/coredns", "--show-managed-fields", "-o=jsonpath={.metadata.managedFields[*]['manager','operation']}"))
			}
			if now := uids(); now != before {
				t.Errorf("the Service or the Deployment was recreated: %s, then %s", before, now)
			}
			f.Kubetend("doctor", "--no-upstream").Exits(0)
		})
	}
}
