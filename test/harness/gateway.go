//go:build linux

package harness

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

// Gateway stands between a command and the API server. It lists the command's writes, and can keep
// back the reply to one, which pins the command to a known point with no help from the product.
type Gateway struct {
	// Kubeconfig leads through the gateway, as the administrator.
	Kubeconfig string

	lab     *Lab
	holdAt  func(writes []string) bool
	held    chan struct{}
	release chan struct{}
	// Release lets the reply that is held go on.
	Release func()

	mu     sync.Mutex
	writes []string
}

// Gateway starts one. It holds the first write for which holdAt is true, once the API server has made it.
// holdAt gets the writes so far, each as "PUT /api/v1/...". Dry runs, access reviews and the lock do not count.
func (l *Lab) Gateway(holdAt func(writes []string) bool) *Gateway {
	l.tb.Helper()
	config := rest.CopyConfig(l.Config)
	config.NextProtos = []string{"http/1.1"} // port-forward upgrades its connection
	transport, err := rest.TransportFor(config)
	l.Must(err)
	target, err := url.Parse(config.Host)
	l.Must(err)

	g := &Gateway{lab: l, holdAt: holdAt, held: make(chan struct{}), release: make(chan struct{})}
	g.Release = sync.OnceFunc(func() { close(g.release) })
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport, FlushInterval: -1, ModifyResponse: g.see, ErrorLog: log.New(io.Discard, "", 0),
	}}
	listener := l.Listen("127.0.0.1:0")
	go func() { _ = server.Serve(listener) }()
	l.tb.Cleanup(func() {
		g.Release()
		_ = server.Close()
	})
	g.Kubeconfig = File(l.tb, "kubeconfig", fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: gateway
contexts: [{name: gateway, context: {cluster: gateway}}]
clusters: [{name: gateway, cluster: {server: "http://%s"}}]
`, listener.Addr()))
	return g
}

// Nth holds the nth write that starts with prefix.
func Nth(n int, prefix string) func([]string) bool {
	return func(writes []string) bool {
		return len(slices.DeleteFunc(slices.Clone(writes), func(write string) bool { return !strings.HasPrefix(write, prefix) })) == n
	}
}

func (g *Gateway) see(response *http.Response) error {
	r := response.Request
	harmless := func(part string) bool { return strings.Contains(r.URL.RequestURI(), part) }
	if r.Method == http.MethodGet || slices.ContainsFunc([]string{"dryRun=", "/portforward", "/selfsubject", "/leases"}, harmless) {
		return nil
	}
	g.mu.Lock()
	g.writes = append(g.writes, r.Method+" "+r.URL.Path)
	hold := g.holdAt != nil && g.holdAt(g.writes)
	if hold {
		g.holdAt = nil
	}
	g.mu.Unlock()
	if hold {
		close(g.held)
		<-g.release
	}
	return nil
}

// Holds waits until a write is held, and returns false if the command ends first.
func (g *Gateway) Holds(p *Process) bool {
	g.lab.tb.Helper()
	select {
	case <-g.held:
		return true
	case <-p.Done():
	case <-time.After(Patience):
		g.lab.tb.Fatalf("%s neither ends nor gets to the write; so far: %q", p.name, g.Writes())
	}
	return false
}

// Writes lists the writes so far.
func (g *Gateway) Writes() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.writes)
}
