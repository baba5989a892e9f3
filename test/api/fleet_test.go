package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubetend/kubetend/internal/cli"
	"github.com/kubetend/kubetend/internal/cli/fleet"
	"github.com/kubetend/kubetend/internal/declaration"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/test/apiserver"
	"github.com/kubetend/kubetend/test/fakeeks"
)

func TestFleet(t *testing.T) {
	servers := []*apiserver.Server{apiserver.Start(t), apiserver.Start(t), apiserver.Start(t)}
	for _, tt := range []struct {
		name string
		test func(*testFleet)
	}{
		{"one file from stdin reaches every cluster", fleetFromStdin},
		{"a refusal anywhere changes nothing", fleetRefusals},
		{"the first failure stops the rest", fleetStopsAtFailure},
		{"clusters in flight finish", fleetInFlightFinishes},
		{"only the plan that was shown runs", fleetRunsWhatWasShown},
		{"a late refusal is not exit 2", fleetLateRefusal},
		{"an interruption starts no more", fleetInterrupted},
		{"a stuck cluster is named, and recovered by the next run", fleetStuck},
		{"each context names its own EKS cluster", fleetOnEKS},
		{"two contexts of one cluster make one revision", fleetTwins},
		{"silent clusters delay no other", fleetSilentClusters},
		{"each context has its own credentials", fleetCredentials},
		{"a saved plan runs only where nothing has changed", savedPlanOfOne},
		{"layered files go through a saved plan and a rollback", savedPlanOfFleet},
		{"a rollback takes one run back", fleetRollback},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := &testFleet{config: clientcmdapi.NewConfig(), kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
			t.Setenv("KUBECONFIG", f.kubeconfig)
			f.a, f.b, f.c = f.join("a", stock(t, servers[0])), f.join("b", stock(t, servers[1])), f.join("c", stock(t, servers[2]))
			f.cluster = f.a.cluster
			tt.test(f)
		})
	}
}

// testFleet is a kubeconfig with the contexts a, b and c. Its own methods are those of a.
type testFleet struct {
	*cluster
	a, b, c    *fleetMember
	config     *clientcmdapi.Config
	kubeconfig string
}

// fleetMember is a cluster behind a relay.
type fleetMember struct {
	*cluster
	// hook sees each request first, and refuses it by returning false.
	hook atomic.Pointer[func(*http.Request) bool]
}

func (f *testFleet) join(name string, c *cluster) *fleetMember {
	m := &fleetMember{cluster: c}
	relay := httputil.NewSingleHostReverseProxy(must(url.Parse(c.server.Config.Host))(c))
	relay.Transport, relay.ErrorLog = must(rest.TransportFor(c.server.Config))(c), log.New(io.Discard, "", 0)
	f.serve(c, name, func(w http.ResponseWriter, r *http.Request) {
		if hook := m.hook.Load(); hook != nil && !(*hook)(r) {
			http.Error(w, "the test says no", http.StatusBadRequest)
			return
		}
		relay.ServeHTTP(w, r)
	})
	return m
}

func (f *testFleet) serve(c *cluster, name string, handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	c.Cleanup(server.Close)
	f.add(c, name, &clientcmdapi.Cluster{Server: server.URL}, &clientcmdapi.AuthInfo{})
}

func (f *testFleet) add(c *cluster, name string, entry *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
	f.config.Clusters[name], f.config.AuthInfos[name] = entry, user
	f.config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	c.check(clientcmd.WriteToFile(*f.config, f.kubeconfig))
}

// atWrite calls do at each real write of kube-proxy's ConfigMap.
func (m *fleetMember) atWrite(do func() bool) {
	m.hook.Store(new(func(r *http.Request) bool {
		return r.Method != http.MethodPut || !strings.HasSuffix(r.URL.Path, "/configmaps/"+proxy) || r.URL.Query().Has("dryRun") || do()
	}))
}

// await is for a hook, which must not end the test from its goroutine.
func (f *testFleet) await(what string, event <-chan struct{}) {
	select {
	case <-event:
	case <-time.After(time.Minute):
		f.Errorf("waited in vain for %s", what)
	}
}

// opened wants exactly these clusters to store the setting, and the others to have no trace of it.
func (f *testFleet) opened(want string) {
	f.Helper()
	got := ""
	for i, m := range []*fleetMember{f.a, f.b, f.c} {
		if strings.Contains(m.file(), "0.0.0.0:10249") {
			got += "abc"[i : i+1]
		}
	}
	f.same(got, want)
}

// statuses runs apply, and returns the exit code and each context's status and code.
func (f *testFleet) statuses(ctx context.Context, args ...string) string {
	f.Helper()
	streams, _, stdout, stderr := genericiooptions.NewTestIOStreams()
	code := cli.Run(ctx, append([]string{"kubetend", "apply", "--yes", "-o", "json", "--set", openMetrics}, args...), streams)
	f.Log(stderr)
	var applied fleet.Applied
	f.check(json.Unmarshal(stdout.Bytes(), &applied))
	f.same(fmt.Sprint(applied.ExitCode), fmt.Sprint(code))
	got := fmt.Sprint("exit ", code)
	for _, entry := range applied.Clusters {
		got += fmt.Sprintf(", %s %s %d", entry.Context, entry.Status, entry.ExitCode)
	}
	return got
}

func fleetFromStdin(f *testFleet) {
	f.says(f.run(0, "inspect", "--all-contexts"), "[1] a, b, c\n", "3 contexts: findings 3.")
	planned := f.writesNothing(1, "plan", "--all-contexts", "--exit-code", "--set", openMetrics)
	f.says(planned, "[1] a, b, c\n", "3 contexts: to change 3.")
	f.same(fmt.Sprint(strings.Count(planned, "~ metricsBindAddress")), "1")

	streams, stdin, stdout, stderr := genericiooptions.NewTestIOStreams()
	stdin.WriteString("apiVersion: kubetend.dev/v1alpha1\nkind: CoreAddons\nspec: {kubeProxy: {config: {metricsBindAddress: '0.0.0.0:10249'}}}")
	code := cli.Run(f.Context(), []string{"kubetend", "apply", "--yes", "-f", "-", "--contexts", "c,?"}, streams)
	f.Log(stdout, stderr)
	f.same(fmt.Sprint(code), "0")
	f.says(stdout.String(), "[1] c, a, b\n", "3 contexts: applied unproven 3.")
	f.says(stderr.String(), "[b] Revision 1 applied", "Undo: kubetend --context b rollback")
	f.opened("abc")
	f.says(f.writesNothing(0, "apply", "--all-contexts"), "Nothing to do.")

	// Each cluster has its own last declaration, and the highest code wins.
	f.b.edit(fileKey, "0.0.0.0:10249", "127.0.0.1:10249")
	verified := f.run(1, "verify", "--all-contexts")
	f.Log(verified)
	f.says(verified, "127.0.0.1:10249", "matches 2, differs 1.")
	f.c.hook.Store(new(func(*http.Request) bool { return false }))
	f.says(f.run(2, "verify", "--all-contexts"), "matches 1, differs 1, error 1.")
	f.says(f.run(0, "apply", "--yes", "--contexts", "*,!c"), "unchanged 1, applied unproven 1.")
	f.opened("abc")
}

func fleetRefusals(f *testFleet) {
	f.says(f.writesNothing(2, "apply", "--all-contexts", "--set", openMetrics), "~ metricsBindAddress", "pass --yes")

	configMap := f.c.configMap()
	configMap.Annotations = map[string]string{"meta.helm.sh/release-name": "proxy", "meta.helm.sh/release-namespace": system}
	must(f.c.client.CoreV1().ConfigMaps(system).Update(f.Context(), configMap, metav1.UpdateOptions{}))(f.c.cluster)
	f.same(f.statuses(f.Context(), "--all-contexts"), "exit 2, a not-started 2, b not-started 2, c refused 2")

	f.b.hook.Store(new(func(*http.Request) bool { return false }))
	f.says(f.writesNothing(2, "apply", "--yes", "--contexts", "a,b", "--set", openMetrics), "to change 1, refused 1.", "Nothing was changed.")
	f.opened("")
}

func fleetStopsAtFailure(f *testFleet) {
	_, b := f.b.state()
	_, c := f.c.state()
	f.a.atWrite(func() bool { return false })
	f.same(f.statuses(f.Context(), "--all-contexts"), "exit 1, a undone 1, b not-started 1, c not-started 1")
	_, now := f.b.state()
	f.same(now, b)

	f.a.hook.Store(nil)
	f.b.atWrite(func() bool { return false })
	f.same(f.statuses(f.Context(), "--all-contexts", "--parallel", "1"), "exit 1, a applied 0, b undone 1, c not-started 1")
	_, now = f.c.state()
	f.same(now, c)

	// A cluster with nothing to do is no trial, so b still goes alone.
	f.same(f.statuses(f.Context(), "--all-contexts"), "exit 1, a unchanged 0, b undone 1, c not-started 1")
	f.opened("a")
}

func fleetInFlightFinishes(f *testFleet) {
	writing, refused := make(chan struct{}), make(chan struct{})
	write, refuse := sync.OnceFunc(func() { close(writing) }), sync.OnceFunc(func() { close(refused) })
	f.b.atWrite(func() bool {
		f.await("c to run beside b", writing)
		refuse()
		return false
	})
	f.c.atWrite(func() bool {
		write()
		f.await("b to fail", refused)
		return true
	})
	f.same(f.statuses(f.Context(), "--all-contexts"), "exit 1, a applied 0, b undone 1, c applied 0")
	f.opened("ac")
}

func fleetRunsWhatWasShown(f *testFleet) {
	var members []fleet.Member
	for i, m := range []*fleetMember{f.a, f.b, f.c} {
		members = append(members, fleet.Member{Context: "abc"[i : i+1], Connect: func() (*engine.Engine, error) { return &engine.Engine{Client: m.client}, nil }})
	}
	asked := 0
	applied := must(fleet.Apply{
		Command: func(string) (engine.Command, error) {
			return engine.Request{Input: &declaration.Input{}, Sets: []string{openMetrics}}, nil
		},
		Planning: 3, Changing: 1,
		Options: func(string) engine.Options {
			return engine.Options{Identity: "test", Show: func(*plan.Plan) {}, Report: func(step.Event) {}}
		},
		Show: func([]fleet.Entry[plan.Plan]) {}, Ended: func(fleet.Entry[engine.Result]) {},
		Confirm: func(context.Context, int) error {
			asked++
			f.b.edit(fileKey, `metricsBindAddress: ""`, "metricsBindAddress: 127.0.0.1:9")
			return nil
		},
	}.On(f.Context(), members))(f.cluster)
	f.same(fmt.Sprint(asked, " ", applied.Clusters[1].Status, " ", applied.Clusters[2].Status), "1 refused not-started")
	f.says(applied.Clusters[1].Error, "no longer the one that was confirmed")
	f.opened("a")

	// With --yes, the new plan is shown and runs.
	f.b.atWrite(sync.OnceValue(func() bool {
		f.c.edit(fileKey, `metricsBindAddress: ""`, "metricsBindAddress: 127.0.0.1:8")
		return true
	}))
	f.says(f.run(0, "apply", "--yes", "--all-contexts", "--set", openMetrics), "[c] ! the plan is now", "127.0.0.1:8 -> 0.0.0.0:10249")
	f.opened("abc")
}

func fleetLateRefusal(f *testFleet) {
	f.a.atWrite(func() bool {
		f.b.hook.Store(new(func(*http.Request) bool { return false }))
		return true
	})
	f.same(f.statuses(f.Context(), "--contexts", "a,b"), "exit 1, a applied 0, b refused 1")
	f.opened("a")
}

func fleetInterrupted(f *testFleet) {
	ctx, interrupt := context.WithCancel(f.Context())
	defer interrupt()
	f.a.hook.Store(new(func(r *http.Request) bool {
		if r.Method == http.MethodDelete && strings.Contains(r.URL.Path, "/leases/") { // a is done
			interrupt()
		}
		return true
	}))
	f.same(f.statuses(ctx, "--all-contexts"), "exit 1, a applied 0, b not-started 1, c not-started 1")
	f.opened("a")
}

func fleetStuck(f *testFleet) {
	var broken atomic.Bool
	f.b.hook.Store(new(func(r *http.Request) bool {
		write := r.Method == http.MethodPut && !r.URL.Query().Has("dryRun") && !strings.Contains(r.URL.Path, "/leases/")
		if write && strings.Contains(r.URL.Path, "/configmaps/") {
			return !broken.Swap(true)
		}
		return !write || !broken.Load()
	}))
	f.says(f.run(3, "apply", "--yes", "--all-contexts", "--parallel", "1", "--set", openMetrics),
		"run: kubetend --context b rollback", "applied unproven 1, stuck 1, not started 1.")

	f.b.hook.Store(nil)
	f.says(f.run(0, "apply", "--yes", "--contexts", "b,c", "--set", "kubeProxy.config.ipvs.scheduler=lc"),
		"it will be undone first", "[b] ! the plan is now", "applied unproven 2.")
	f.opened("a")
}

func fleetOnEKS(f *testFleet) {
	// stock's objects are there already, and managedStock brings its own.
	f.check(f.client.AppsV1().DaemonSets(system).Delete(f.Context(), proxy, metav1.DeleteOptions{}))
	f.check(f.client.CoreV1().ConfigMaps(system).Delete(f.Context(), proxy, metav1.DeleteOptions{}))
	managed, config := managedStock(f.T, f.server), f.server.Config
	for _, name := range []string{fakeeks.ClusterName, "other"} {
		f.add(f.cluster, "arn:aws:eks:"+fakeeks.Region+":111122223333:cluster/"+name,
			&clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}, &clientcmdapi.AuthInfo{Token: config.BearerToken})
	}
	f.says(f.writesNothing(2, "apply", "--yes", "--contexts", "arn:*", "--set", scheduler), "no cluster other", "to change 1, refused 1.")
	f.says(f.run(0, "apply", "--yes", "--aws-timeout=5s", "--contexts", "b,*/"+fakeeks.ClusterName, "--set", scheduler), "(hook route)", "applied unproven 2.")
	f.says(managed.addon().Values, "lc")
}

func fleetTwins(f *testFleet) {
	f.join("b-again", f.b.cluster) // at another address
	f.same(f.statuses(f.Context(), "--contexts", "a,b*"), "exit 0, a applied 0, b applied 0, b-again unchanged 0")
	f.same(fmt.Sprint(len(f.b.revisions())), "1")
}

// With one turn for all, a is read while two clusters still owe their first answer.
func fleetSilentClusters(f *testFleet) {
	read := make(chan struct{})
	var asked [2]chan struct{}
	for i := range asked {
		asked[i] = make(chan struct{})
		f.serve(f.cluster, fmt.Sprint("silent", i), func(w http.ResponseWriter, r *http.Request) {
			close(asked[i])
			select {
			case <-read:
				http.Error(w, "too late", http.StatusBadGateway)
			case <-r.Context().Done():
				f.Error("a was read only after a silent cluster was given up")
			}
		})
	}
	release := sync.OnceFunc(func() { close(read) })
	f.a.hook.Store(new(func(r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/daemonsets") {
			f.await("the first silent cluster", asked[0])
			f.await("the second silent cluster", asked[1])
			release()
		}
		return true
	}))
	f.says(f.run(2, "plan", "--contexts", "silent*,a", "--parallel", "1", "--set", openMetrics), "error 2, to change 1.")
}

func fleetCredentials(f *testFleet) {
	for name, as := range map[string]struct {
		at    *fleetMember
		token string
		mode  clientcmdapi.ExecInteractiveMode
	}{
		"plugin-a":     {f.a, f.a.server.Config.BearerToken, clientcmdapi.IfAvailableExecInteractiveMode},
		"plugin-b":     {f.b, f.b.server.Config.BearerToken, clientcmdapi.NeverExecInteractiveMode},
		"plugin-wrong": {f.c, f.a.server.Config.BearerToken, clientcmdapi.NeverExecInteractiveMode},
	} {
		const version = "client.authentication.k8s.io/v1"
		config := as.at.server.Config
		f.add(f.cluster, name, &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}, &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
			APIVersion: version, InteractiveMode: as.mode, Command: "echo",
			Args: []string{fmt.Sprintf(`{"apiVersion":%q,"kind":"ExecCredential","status":{"token":%q}}`, version, as.token)},
		}})
	}
	output := f.run(2, "inspect", "--contexts", "plugin-*")
	f.Log(output)
	f.says(output, "findings 2, error 1.", "does not accept your credentials")
	if strings.Contains(output, f.a.server.Config.BearerToken) {
		f.Error("a token was printed")
	}
	f.says(f.run(2, "inspect", "--contexts", "plugin-?", "--as", "nobody"), `"nobody" cannot list`, "error 2.")
}
