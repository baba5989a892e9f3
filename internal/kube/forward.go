package kube

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// Forward is a port-forward to a pod's loopback. It is for one goroutine, but any may close it.
type Forward interface {
	// Connect returns the one connection to a port that the forward was opened for. If that fails on the node, reading says why.
	Connect(port int) (io.ReadWriter, error)
	io.Closer
}

// forwards opens port-forwards. Each needs a connection of its own, so they
// resume the client's TLS session, which spares both ends a signature.
type forwards struct {
	setUp    func() (forwardSetUp, error)
	sessions tls.ClientSessionCache
	// These say which ways have worked so far.
	webSocket, spdy atomic.Bool
}

type forwardSetUp struct {
	transport *transport.Config
	tls       *tls.Config
	proxy     func(*http.Request) (*url.URL, error)
}

func newForwards(config *rest.Config) *forwards {
	sessions := tls.NewLRUClientSessionCache(1)
	return &forwards{sessions: sessions, setUp: sync.OnceValues(func() (s forwardSetUp, err error) {
		if s.proxy = config.Proxy; s.proxy == nil {
			s.proxy = utilnet.NewProxierWithNoProxyCIDR(http.ProxyFromEnvironment)
		}
		if s.transport, err = config.TransportConfig(); err != nil {
			return s, err
		}
		if s.tls, err = transport.TLSConfigFor(s.transport); s.tls != nil {
			s.tls.ClientSessionCache = sessions
		}
		return s, err
	})}
}

// borrowSessions has a new transport hand its TLS sessions to the port-forwards.
func (f *forwards) borrowSessions(base http.RoundTripper) http.RoundTripper {
	if config, _ := utilnet.TLSClientConfig(base); config != nil { // without TLS there is nothing to resume
		config.ClientSessionCache = lender{f.sessions}
	}
	return base
}

// lender resumes no session itself, so that a renewed client certificate takes effect.
type lender struct{ tls.ClientSessionCache }

func (lender) Get(string) (*tls.ClientSessionState, bool) { return nil, false }

// PortForward opens a port-forward to some ports of a pod.
func (c *Client) PortForward(namespace, pod string, ports []int) (Forward, error) {
	f := c.forwards
	setUp, err := f.setUp()
	if err != nil {
		return nil, err
	}
	target := c.CoreV1().RESTClient().Post().Namespace(namespace).Resource("pods").Name(pod).SubResource("portforward").URL()
	// WebSockets cost every party less. They need the right to get pods/portforward, and some proxies do not pass them.
	if f.webSocket.Load() || !f.spdy.Load() {
		if forward, err := setUp.overWebSocket(*target, ports); err == nil {
			f.webSocket.Store(true)
			return forward, nil
		}
	}
	forward, err := setUp.overSPDY(*target)
	f.spdy.Store(err == nil)
	return forward, err
}
