//go:build linux

package simulated

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/cri-streaming/pkg/streaming/portforward"
)

// serve answers the API server at every node's address, with the kind of key that a kubelet has when the cluster signs its certificate.
func (k *kubelets) serve() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "kubelet"}, key)
	if err != nil {
		return err
	}
	pair := tls.Certificate{Certificate: [][]byte{certificate.Raw}, PrivateKey: key}
	routes := http.NewServeMux()
	route := func(pattern string, handle func(*pod, http.ResponseWriter, *http.Request)) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if p := k.pod(r.PathValue("namespace"), r.PathValue("pod")); p != nil {
				handle(p, w, r)
			} else {
				http.Error(w, "pod does not exist", http.StatusNotFound)
			}
		})
	}
	route("/portForward/{namespace}/{pod}", (*pod).portForward)
	route("/containerLogs/{namespace}/{pod}/{container}", func(p *pod, w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, p.logged()) })
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	listener, err := k.lab.OpenPort(fmt.Sprint(":", kubeletPort))
	if err != nil {
		return err
	}
	context.AfterFunc(k.ctx, func() { _ = server.Close() })
	k.busy.Go(func() {
		_ = server.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert}))
	})
	return nil
}

// portForward is served by the library that container runtimes use.
func (p *pod) portForward(w http.ResponseWriter, r *http.Request) {
	options, err := portforward.NewV4Options(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	portforward.ServePortForward(w, r, p, p.object.Name, string(p.object.UID), options, time.Hour, time.Minute, portforward.SupportedProtocols)
}

// PortForward connects a stream to the pod's loopback.
func (p *pod) PortForward(_ context.Context, _, _ string, port int32, stream io.ReadWriteCloser) error {
	if program := p.listening(); program != nil {
		if bound := program.ports()[int(port)]; bound.IsLoopback() || bound.IsUnspecified() {
			program.serve(int(port), stream)
			return nil
		}
	}
	return fmt.Errorf("dial tcp4 127.0.0.1:%d: connect: connection refused", port)
}
