package kube

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// spdyForward has a stream for each port's data, and one for what went wrong.
type spdyForward struct{ httpstream.Connection }

func (s forwardSetUp) overSPDY(target url.URL) (Forward, error) {
	upgrader, err := spdy.NewRoundTripperWithConfig(spdy.RoundTripperConfig{TLS: s.tls, Proxier: s.proxy, PingPeriod: portforward.PingPeriod})
	if err != nil {
		return nil, err
	}
	authenticated, err := transport.HTTPWrappersForConfig(s.transport, upgrader)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(http.MethodPost, target.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set(httpstream.HeaderProtocolVersion, portforward.PortForwardProtocolV1Name)
	response, err := (&http.Client{Transport: authenticated}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	connection, err := upgrader.NewConnection(response)
	return spdyForward{connection}, err
}

func (f spdyForward) Connect(port int) (io.ReadWriter, error) {
	stream := func(kind string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(port))
		headers.Set(corev1.PortForwardRequestIDHeader, strconv.Itoa(port))
		return f.CreateStream(headers)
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
		message, _ := io.ReadAll(io.LimitReader(failures, maxUnread))
		failure <- string(message)
	}()
	return spdyConn{data, failure}, nil
}

type spdyConn struct {
	data    io.ReadWriter
	failure <-chan string
}

func (c spdyConn) Read(p []byte) (int, error)  { return c.explain(c.data.Read(p)) }
func (c spdyConn) Write(p []byte) (int, error) { return c.explain(c.data.Write(p)) }

func (c spdyConn) explain(n int, err error) (int, error) {
	if err == nil {
		return n, nil
	}
	select {
	case message := <-c.failure:
		if message != "" {
			err = errors.New(message)
		}
	case <-time.After(time.Second):
	}
	return n, err
}
