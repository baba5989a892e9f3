package kube

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	gorilla "github.com/gorilla/websocket"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/transport/websocket"
)

const (
	channelProtocol = "v4.channel.k8s.io"
	// maxUnread bounds what a port may send while another is being read.
	maxUnread = 1 << 20
)

// channelForward speaks the kubelet's WebSocket protocol, which client-go has only for exec. A message starts
// with the number of its channel. Each port has one for data and the next for errors, and both first send the port.
type channelForward struct {
	*gorilla.Conn
	ports  []int
	unread []bytes.Buffer
}

func (s forwardSetUp) overWebSocket(target url.URL, ports []int) (Forward, error) {
	upgrader := &websocket.RoundTripper{TLSConfig: s.tls, Proxier: s.proxy}
	authenticated, err := transport.HTTPWrappersForConfig(s.transport, upgrader)
	if err != nil {
		return nil, err
	}
	var numbers []string
	for _, port := range ports {
		numbers = append(numbers, strconv.Itoa(port))
	}
	query := target.Query()
	query.Set("ports", strings.Join(numbers, ","))
	target.RawQuery = query.Encode()
	request, err := http.NewRequest(http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	conn, err := websocket.Negotiate(authenticated, upgrader, request, channelProtocol)
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxUnread)
	f := &channelForward{Conn: conn, ports: ports, unread: make([]bytes.Buffer, 2*len(ports))}
	if err := errors.Join(conn.SetReadDeadline(time.Now().Add(dialTimeout)), f.awaitGreetings(), conn.SetReadDeadline(time.Time{})); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return f, nil
}

func (f *channelForward) awaitGreetings() error {
	for channel := range f.unread {
		for f.unread[channel].Len() < 2 {
			if err := f.receive(); err != nil {
				return err
			}
		}
		if port := int(binary.LittleEndian.Uint16(f.unread[channel].Next(2))); port != f.ports[channel/2] {
			return fmt.Errorf("channel %d leads to port %d", channel, port)
		}
	}
	return nil
}

// receive files the next message under its channel.
func (f *channelForward) receive() error {
	_, message, err := f.NextReader()
	if err != nil {
		return err
	}
	var channel [1]byte
	if _, err := io.ReadFull(message, channel[:]); err != nil {
		return err
	}
	if int(channel[0]) >= len(f.unread) || f.unread[channel[0]].Len() > maxUnread {
		return fmt.Errorf("channel %d sends what nobody asked for", channel[0])
	}
	_, err = f.unread[channel[0]].ReadFrom(message)
	return err
}

func (f *channelForward) Connect(port int) (io.ReadWriter, error) {
	i := slices.Index(f.ports, port)
	if i < 0 {
		return nil, fmt.Errorf("port %d is not forwarded", port)
	}
	return channelConn{f, 2 * i}, nil
}

type channelConn struct {
	forward *channelForward
	channel int
}

func (c channelConn) Read(p []byte) (int, error) {
	data, failure := &c.forward.unread[c.channel], &c.forward.unread[c.channel+1]
	for data.Len() == 0 {
		if failure.Len() > 0 {
			return 0, errors.New(failure.String())
		}
		if err := c.forward.receive(); errors.As(err, new(*gorilla.CloseError)) {
			return 0, io.EOF
		} else if err != nil {
			return 0, err
		}
	}
	return data.Read(p)
}

// Write leaves a failure to the next Read, which has the node's reason for it.
func (c channelConn) Write(p []byte) (int, error) {
	_ = c.forward.WriteMessage(gorilla.BinaryMessage, append([]byte{byte(c.channel)}, p...))
	return len(p), nil
}
