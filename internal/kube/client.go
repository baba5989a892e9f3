// Package kube connects to a cluster and explains why it could not.
package kube

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/kubetend/kubetend/internal/kube/object"
)

const dialTimeout = 10 * time.Second

// Client is a connection to one cluster.
type Client struct {
	kubernetes.Interface
	Dynamic dynamic.Interface
	Config  *rest.Config
	Objects Objects

	// sessions are those that port-forwards resume.
	sessions tls.ClientSessionCache
}

// Connect returns a client. It makes no request.
func Connect(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = object.Manager
	config.QPS = -1 // concurrency is bounded where requests are made
	config.WarningHandler = rest.NoWarnings{}
	if config.Dial == nil {
		config.Dial = (&net.Dialer{Timeout: dialTimeout, KeepAlive: 15 * time.Second}).DialContext
	}
	client := &Client{Config: config, sessions: tls.NewLRUClientSessionCache(1)}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("use the kubeconfig: %w", err)
	}
	compact := rest.CopyConfig(config)
	compact.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	if client.Interface, err = kubernetes.NewForConfigAndClient(compact, httpClient); err != nil {
		return nil, fmt.Errorf("use the kubeconfig: %w", err)
	}
	if client.Dynamic, err = dynamic.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, fmt.Errorf("use the kubeconfig: %w", err)
	}
	// The mapper takes no context, so its requests need a time limit of their own.
	limited := *httpClient
	limited.Timeout = attemptTimeout
	mapper, err := apiutil.NewDynamicRESTMapper(config, &limited)
	if err != nil {
		return nil, fmt.Errorf("use the kubeconfig: %w", err)
	}
	client.Objects = Objects{client.Dynamic, mapper}
	return client, nil
}

// Fenced returns a client that asks allowed just before each write leaves the process.
func (c *Client) Fenced(allowed func() error) (*Client, error) {
	config := rest.CopyConfig(c.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return fence{next, allowed} })
	fenced, err := Connect(config)
	if err != nil {
		return nil, err
	}
	fenced.Config = c.Config // for port-forwards, which are POSTs but write nothing
	fenced.Objects.mapper = c.Objects.mapper
	return fenced, nil
}

type fence struct {
	next    http.RoundTripper
	allowed func() error
}

func (f fence) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		if err := f.allowed(); err != nil {
			return nil, err
		}
	}
	return f.next.RoundTrip(request)
}

// Version returns the API server's gitVersion.
func (c *Client) Version(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	body, err := c.Discovery().RESTClient().Get().AbsPath("/version").SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx).Raw()
	if err != nil && !apierrors.IsNotFound(err) {
		return "", err
	}
	var info version.Info
	if json.Unmarshal(body, &info) != nil || info.GitVersion == "" {
		return "", fmt.Errorf("%s does not answer like a Kubernetes API server: check --server and --context", c.Server())
	}
	return info.GitVersion, nil
}

// ErrUnauthorized is what Explain makes of the API server's 401.
var ErrUnauthorized = errors.New("does not accept your credentials")

// Explain adds the next step to an error of the API.
func (c *Client) Explain(err error) error {
	var transport *url.Error
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s %w: log in again, or pick another --context", c.Server(), ErrUnauthorized)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w\nAsk for that permission, or pick another --context", err)
	case errors.As(err, &transport):
		return fmt.Errorf("cannot reach the cluster at %s: %w\nCheck --kubeconfig and --context; inspect and plan also work without a cluster, with --from", c.Server(), transport.Err)
	}
	return err
}

// Server is the API server's address without any credentials in it.
func (c *Client) Server() string {
	if parsed, err := url.Parse(c.Config.Host); err == nil && strings.Contains(c.Config.Host, "://") {
		return parsed.Redacted()
	}
	return c.Config.Host
}
