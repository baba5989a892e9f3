package kube

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	protocols "k8s.io/apimachinery/pkg/util/portforward"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/client-go/transport/websocket"
	"k8s.io/klog/v2"
	"k8s.io/streaming/pkg/httpstream"
	streamspdy "k8s.io/streaming/pkg/httpstream/spdy"
)

// maxFailure limits how much of a node's error message about a failed connection is read.
const maxFailure = 1 << 20

// Forward is a port-forward to a pod's loopback that opens no local port. It is for one goroutine, but any may close it.
type Forward struct {
	connection httpstream.Connection
	requests   int
}

// PortForward opens a port-forward as kubectl does: over a WebSocket or, where that is not passed or allowed, over SPDY.
func (c *Client) PortForward(namespace, pod string) (*Forward, error) {
	target := c.CoreV1().RESTClient().Post().Namespace(namespace).Resource("pods").Name(pod).SubResource("portforward").URL()
	connection, err := c.dialWebSocket(target.String())
	// Any failure falls back, since some proxies just drop a WebSocket's handshake.
	if err != nil {
		connection, err = c.dialSPDY(target, pod)
	}
	if err != nil {
		return nil, err
	}
	return &Forward{connection: connection}, nil
}

// dialWebSocket differs from client-go's dialer in resuming TLS sessions. Each port-forward is a new connection, and
// a full handshake with a client certificate is its largest cost, here and in the API server.
func (c *Client) dialWebSocket(target string) (httpstream.Connection, error) {
	transport, holder, err := websocket.RoundTripperFor(c.Config)
	if err != nil {
		return nil, err
	}
	if dialer, ok := holder.(*websocket.RoundTripper); ok && dialer.TLSConfig != nil {
		dialer.TLSConfig.ClientSessionCache = c.sessions
	}
	request, err := http.NewRequest(http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	socket, err := websocket.Negotiate(transport, holder, request, protocols.WebsocketsSPDYTunnelingPortForwardV1)
	if err != nil {
		return nil, err
	}
	return streamspdy.NewClientConnectionWithPings(portforward.NewTunnelingConnectionWithLogger(klog.Background(), socket), portforward.PingPeriod)
}

func (c *Client) dialSPDY(target *url.URL, pod string) (httpstream.Connection, error) {
	transport, upgrader, err := spdy.RoundTripperFor(c.Config)
	if err != nil {
		return nil, err
	}
	answer := &statusRecorder{RoundTripper: transport}
	connection, _, err := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: answer}, http.MethodPost, target).Dial(portforward.PortForwardProtocolV1Name)
	if err != nil && answer.status == http.StatusForbidden && !DeniedByAdmission(err) {
		err = apierrors.NewForbidden(corev1.Resource("pods/portforward"), pod, err)
	}
	return connection, err
}

// statusRecorder keeps the status of a refused upgrade, which client-go's error leaves out.
type statusRecorder struct {
	http.RoundTripper
	status int
}

func (s *statusRecorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.RoundTripper.RoundTrip(request)
	if err == nil {
		s.status = response.StatusCode
	}
	return response, err
}

// Close ends the port-forward and all its connections.
func (f *Forward) Close() error { return f.connection.Close() }

// Connect opens a connection to a port. If that fails on the node, reading says why.
func (f *Forward) Connect(port int) (net.Conn, error) {
	f.requests++
	stream := func(kind string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(port))
		headers.Set(corev1.PortForwardRequestIDHeader, strconv.Itoa(f.requests))
		return f.connection.CreateStream(headers)
	}
	failures, err := stream(corev1.StreamTypeError)
	if err != nil {
		return nil, err
	}
	_ = failures.Close() // only the other side writes to it
	data, err := stream(corev1.StreamTypeData)
	if err != nil {
		return nil, err
	}
	failure := make(chan string, 1)
	go func() {
		defer close(failure)
		message, _ := io.ReadAll(io.LimitReader(failures, maxFailure))
		failure <- string(message)
	}()
	return forwardedConn{data, failure, port}, nil
}

// forwardedConn is one connection of a Forward. It has no deadlines: closing the Forward ends any wait.
type forwardedConn struct {
	data    httpstream.Stream
	failure <-chan string
	port    int
}

func (c forwardedConn) Read(p []byte) (int, error)     { return c.explain(c.data.Read(p)) }
func (c forwardedConn) Write(p []byte) (int, error)    { return c.explain(c.data.Write(p)) }
func (c forwardedConn) Close() error                   { return c.data.Reset() }
func (forwardedConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (c forwardedConn) RemoteAddr() net.Addr           { return &net.TCPAddr{Port: c.port} }
func (forwardedConn) SetDeadline(time.Time) error      { return errors.ErrUnsupported }
func (forwardedConn) SetReadDeadline(time.Time) error  { return errors.ErrUnsupported }
func (forwardedConn) SetWriteDeadline(time.Time) error { return errors.ErrUnsupported }

// explain replaces a stream's error by the node's reason for it, which comes on another stream.
func (c forwardedConn) explain(n int, err error) (int, error) {
	if err == nil {
		return n, nil
	}
	select {
	case message := <-c.failure:
		if message != "" {
			err = DialError(message)
		}
	case <-time.After(time.Second):
	}
	return n, err
}
