// Package fakeeks stands in for the EKS API on loopback. It follows the API's model and AWS's documents, and applies
// add-ons to a real API server by server-side apply as field manager eks. Where AWS's behaviour is not known, Behaviour
// chooses. It is no evidence of what AWS does.
package fakeeks

import (
	"cmp"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// Where the stand-in's cluster is.
const (
	ClusterName = "lab"
	Region      = "eu-west-1"
)

// Options describe the cluster.
type Options struct {
	// Kube is where add-ons are applied. It may be nil if none has objects.
	Kube *rest.Config
	// Endpoint defaults to Kube's host, Version to 1.34 and AuthenticationMode to API_AND_CONFIG_MAP.
	Endpoint, Version, AuthenticationMode string
	// CA is the certificate authority of Endpoint, in PEM.
	CA []byte
	// AccessEntries are the ARNs that have an access entry.
	AccessEntries []string
	AutoMode      bool
	// Listener is a port on loopback, for a client in another network namespace.
	Listener net.Listener
}

// Software is an add-on that EKS offers.
type Software struct {
	// Versions are served in this order, two to a page. The first is the default.
	Versions []string
	// Objects are what EKS applies when there are no values.
	Objects []*unstructured.Unstructured
	// Images holds the main container's image for the versions that have one of their own.
	Images map[string]string
}

// Addon is a managed add-on, in the API's terms.
type Addon struct {
	Name          string            `json:"addonName"`
	Version       string            `json:"addonVersion"`
	Status        string            `json:"status"`
	Values        string            `json:"configurationValues,omitempty"`
	RoleARN       string            `json:"serviceAccountRoleArn,omitempty"`
	PodIdentities []string          `json:"podIdentityAssociations,omitempty"`
	Tags          map[string]string `json:"tags,omitempty"`
	Health        health            `json:"health"`
}

// Server is a running stand-in.
type Server struct {
	URL     string
	options Options
	kube    dynamic.Interface
	nowhere string

	mu       sync.Mutex
	software map[string]Software
	addons   map[string]*Addon
	pending  map[string]*operation
	// updates are by the request's token, which is also their ID.
	updates map[string]*update
	// applied has each add-on's objects as they were last rendered.
	applied   map[string][]*unstructured.Unstructured
	behaviour Behaviour
	faults    map[string][]Fault
	stalled   bool
	churning  bool
	doomed    string
	hooks     sync.Map
	calls     []Call
	requests  int
}

// Call is a request that arrived, the access key that signed it, and for AssumeRole the code of an MFA device.
type Call struct{ Operation, AccessKey, MFACode string }

// Start returns a stand-in that ends with the test.
func Start(tb testing.TB, options Options) *Server {
	tb.Helper()
	options.Version, options.AuthenticationMode = cmp.Or(options.Version, "1.34"), cmp.Or(options.AuthenticationMode, "API_AND_CONFIG_MAP")
	s := &Server{
		options: options, nowhere: filepath.Join(tb.TempDir(), "none"), software: map[string]Software{}, addons: map[string]*Addon{},
		pending: map[string]*operation{}, updates: map[string]*update{}, faults: map[string][]Fault{}, applied: map[string][]*unstructured.Unstructured{},
	}
	if options.Kube != nil {
		s.options.Endpoint = cmp.Or(options.Endpoint, options.Kube.Host)
		config := rest.CopyConfig(options.Kube)
		config.QPS = -1
		var err error
		if s.kube, err = dynamic.NewForConfig(config); err != nil {
			tb.Fatal(err)
		}
	}
	server := httptest.NewUnstartedServer(s.routes())
	if options.Listener != nil {
		_ = server.Listener.Close() // nothing has used it
		server.Listener = options.Listener
	}
	server.Start()
	tb.Cleanup(server.Close)
	s.URL = server.URL
	var worker sync.WaitGroup
	worker.Go(func() { s.work(tb.Context()) })
	tb.Cleanup(worker.Wait)
	return s
}

// Env returns NAME=value pairs that, put after the process's own, leave an AWS client no other address to try.
func (s *Server) Env() []string {
	var env []string
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			env = append(env, name+"=")
		}
	}
	return append(env,
		"AWS_ENDPOINT_URL="+s.URL, "AWS_ENDPOINT_URL_EKS="+s.URL, "AWS_ENDPOINT_URL_STS="+s.URL, "AWS_REGION="+Region,
		"AWS_ACCESS_KEY_ID="+StaticKey, "AWS_SECRET_ACCESS_KEY=stand-in",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_EC2_METADATA_SERVICE_ENDPOINT="+s.URL,
		"AWS_CONFIG_FILE="+s.nowhere, "AWS_SHARED_CREDENTIALS_FILE="+s.nowhere)
}

// The access keys of the test itself, and of a role that it has assumed.
const (
	StaticKey  = "STATIC"
	AssumedKey = "ASSUMED"
)

// Setenv puts Env into this process for the rest of the test.
func (s *Server) Setenv(tb testing.TB) {
	tb.Helper()
	for _, pair := range s.Env() {
		name, value, _ := strings.Cut(pair, "=")
		tb.Setenv(name, value)
	}
}

// Offer makes kube-proxy, coredns or vpc-cni available.
func (s *Server) Offer(name string, software Software) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.software[name] = software
}

// Install makes an offered add-on managed at once, taking over whatever objects are there.
func (s *Server) Install(tb testing.TB, addon Addon) {
	tb.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.apply(addon, overwrite); err != nil {
		tb.Fatal(err)
	}
	addon.Status = cmp.Or(addon.Status, "ACTIVE")
	s.addons[addon.Name] = &addon
}

// Addon returns a managed add-on as it stands.
func (s *Server) Addon(name string) (Addon, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *cmp.Or(s.addons[name], &Addon{}), s.addons[name] != nil
}

// Calls returns the requests so far for an operation, such as UpdateAddon, or for "" all of them.
func (s *Server) Calls(operation string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(call Call) bool { return operation != "" && call.Operation != operation })
}
