package kube_test

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/testenv"
)

// serve is an API server with one kind, whose plural no rule would guess. It returns a client, and counts the writes.
func serve(t *testing.T) (*kube.Client, *atomic.Int32) {
	const mouse = `{"apiVersion":"zoo.example/v1","kind":"Mouse","metadata":{"name":"a"}}`
	answers := map[string]string{
		"/api":                        `{"kind":"APIVersions","versions":[]}`,
		"/apis":                       `{"kind":"APIGroupList","groups":[{"name":"zoo.example","versions":[{"groupVersion":"zoo.example/v1","version":"v1"}]}]}`,
		"/apis/zoo.example/v1":        `{"kind":"APIResourceList","groupVersion":"zoo.example/v1","resources":[{"name":"mice","kind":"Mouse"}]}`,
		"/apis/zoo.example/v1/mice/a": mouse,
	}
	writes := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			writes.Add(1)
		}
		if answers[r.URL.Path] == "" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answers[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	return testenv.Must(kube.Connect(&rest.Config{Host: server.URL})), writes
}

var mouse = object.Ref{APIVersion: "zoo.example/v1", Kind: "Mouse", Name: "a"}

func TestAKindsResourceComesFromTheServer(t *testing.T) {
	client, _ := serve(t)
	if got := object.RefOf(testenv.Must(client.Objects.Get(t.Context(), mouse))); got != mouse {
		t.Errorf("got %v", got)
	}
	for _, unserved := range []object.Ref{{APIVersion: "zoo.example/v1", Kind: "Goose"}, {APIVersion: "zoo.example/v2", Kind: "Mouse"}, {APIVersion: "farm.example/v1", Kind: "Ox"}} {
		if _, err := client.Objects.List(t.Context(), unserved, metav1.ListOptions{}); !apierrors.IsNotFound(err) {
			t.Errorf("%v: got %v", unserved, err)
		}
	}
}

func TestAFencedWriteIsNeitherSentNorRetried(t *testing.T) {
	client, writes := serve(t)
	fenced, attempts := testenv.Must(client.Fenced(func() error { return kube.ErrFenced })), 0
	obj := testenv.Must(fenced.Objects.Get(t.Context(), mouse))
	err := kube.Retry(t.Context(), func(ctx context.Context) error {
		attempts++
		_, err := fenced.Objects.Update(ctx, obj, metav1.UpdateOptions{})
		return err
	})
	if !errors.Is(err, kube.ErrFenced) || attempts != 1 || writes.Load() != 0 {
		t.Errorf("got %v after %d attempts and %d writes", err, attempts, writes.Load())
	}
}

func TestPortForwardsResumeTheirTLSSession(t *testing.T) {
	resumed := make(chan bool, 2)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			resumed <- r.TLS.DidResume
		}
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	client, err := kube.Connect(&rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{CAData: authority}})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []bool{false, true} {
		if _, err := client.PortForward("a", "b"); err == nil || <-resumed != want {
			t.Errorf("want a refusal, in a session that is resumed: %t; got %v", want, err)
		}
	}
}
