package api_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"

	"github.com/kubetend/kubetend/internal/cli"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/test/apiserver"
	"github.com/kubetend/kubetend/test/fakeeks"
)

// awsCluster is an API server that kubetend reaches through a relay, where a test can act between two requests.
type awsCluster struct {
	*kube.Client
	relay, kubeconfig, state string
	eks                      *fakeeks.Server
	before                   atomic.Pointer[func(*http.Request)]
}

func TestAWS(t *testing.T) {
	server := apiserver.Start(t)
	c := &awsCluster{state: t.TempDir(), eks: fakeeks.Start(t, fakeeks.Options{Kube: server.Config})}
	c.eks.Setenv(t)
	t.Setenv("XDG_STATE_HOME", c.state)
	var err error
	c.Client, err = kube.Connect(server.Config)
	awsMust(t, err)
	target, err := url.Parse(server.Config.Host)
	awsMust(t, err)
	transport, err := rest.TransportFor(server.Config)
	awsMust(t, err)
	relay := httptest.NewServer(&httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		if before := c.before.Load(); before != nil {
			(*before)(r.Out)
		}
	}})
	defer relay.Close()
	c.relay, c.kubeconfig = relay.URL, filepath.Join(c.state, "kubeconfig")
	awsMust(t, os.WriteFile(c.kubeconfig, nil, 0o600))

	t.Run("aws-auth corpus", c.authCorpus)
	t.Run("aws-auth other writers", c.authOtherWriters)
	t.Run("aws-auth lock-outs", c.authLockOuts)
	t.Run("aws-auth first admin", c.authFirstAdmin)
	t.Run("aws-auth is read as declared", c.authIsReadAsDeclared)
	t.Run("aws-auth findings are true", c.authFindingsAreTrue)
	t.Run("vpc-cni corpus", c.cniCorpus)
	t.Run("managed conflicts", c.managedConflicts)
}

func awsMust(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run runs kubetend with spec on its standard input, and wants an exit code and a text.
func (c *awsCluster) run(t *testing.T, command, spec string, code int, says string) string {
	t.Helper()
	var out strings.Builder
	in := strings.NewReader("apiVersion: kubetend.dev/v1alpha1\nkind: CoreAddons\nspec: " + spec)
	args := append([]string{"kubetend", "--kubeconfig", c.kubeconfig, "--server", c.relay}, strings.Fields(command)...)
	got := cli.Run(t.Context(), args, genericiooptions.IOStreams{In: in, Out: &out, ErrOut: &out})
	t.Logf("$ kubetend %s\n%s", command, &out)
	if got != code || !strings.Contains(out.String(), says) {
		t.Fatalf("exit %d; want %d and %q", got, code, says)
	}
	return out.String()
}

// forget empties the journal and takes the relay's hook away.
func (c *awsCluster) forget(t *testing.T) {
	c.before.Store(nil)
	awsMust(t, c.CoreV1().Secrets("kubetend-system").DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
}

func awsJSON[T any](t *testing.T, raw json.RawMessage) (value T) {
	t.Helper()
	awsMust(t, json.Unmarshal(raw, &value))
	return value
}
