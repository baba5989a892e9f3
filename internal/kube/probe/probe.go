// Package probe reaches the processes in pods through the API server, and
// classifies what they answer.
package probe

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/text/redact"
)

const (
	requestTimeout = 10 * time.Second
	// A firewall between the control plane and the nodes drops packets silently.
	proxyTimeout = 3 * time.Second
	maxBody      = 16 << 20
)

// These errors say why a process gave no answer. A proof that fails with an error of no special kind is tried again.
var (
	// ErrUnreachable means that kubetend could not connect to the pod, so nothing is known about the process.
	ErrUnreachable = errors.New("cannot reach the process")
	// ErrRefused means that the pod was reached, but nothing listens on the port.
	ErrRefused = kube.ErrRefused
	// ErrNoAnswer means that something listens on the port, but did not answer in time.
	ErrNoAnswer = errors.New("gave no answer in time")
)

// Disproof is a wrong answer that waiting will not fix.
type Disproof struct{ Reason string }

func (d *Disproof) Error() string { return d.Reason }

// Disprove returns a Disproof.
func Disprove(format string, args ...any) error { return &Disproof{fmt.Sprintf(format, args...)} }

// Unsettled is a wrong answer that a process may give for a while after its start. Later it is a Disproof.
type Unsettled struct{ Reason string }

func (u *Unsettled) Error() string { return u.Reason }

// Evidence is what a proof saw.
type Evidence struct {
	Summary string
	// Gap names what the process could not be made to show, through no fault of its own.
	Gap string
	// Caveat is a gap that does not stop the change, since asking again cannot remove it.
	Caveat string
}

// Response is an HTTP answer.
type Response struct {
	Status int
	Body   []byte
}

// Getter fetches a path from a port.
type Getter func(ctx context.Context, port int, path string) (Response, error)

// Get fetches path from a port on the pod's loopback.
func (t *Tunnel) Get(ctx context.Context, port int, path string) (answer Response, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort("localhost", strconv.Itoa(port))+path, nil)
	if err != nil {
		return answer, err
	}
	err = t.exchange(ctx, port, func(conn net.Conn) error {
		if err := request.Write(conn); err != nil {
			return err
		}
		response, err := http.ReadResponse(bufio.NewReader(conn), request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.Close {
			defer t.Close()
		}
		answer.Status = response.StatusCode
		answer.Body, err = io.ReadAll(io.LimitReader(response.Body, maxBody))
		return err
	})
	return answer, err
}

// PodProxy fetches from the pod's own address, as a client off the node would.
func PodProxy(client *kube.Client, pod *corev1.Pod) Getter {
	return proxy(client, "/api/v1/namespaces/"+pod.Namespace+"/pods/"+pod.Name)
}

// NodeProxy fetches from a node's address.
func NodeProxy(client *kube.Client, node string) Getter { return proxy(client, "/api/v1/nodes/"+node) }

func proxy(client *kube.Client, target string) Getter {
	return func(ctx context.Context, port int, path string) (Response, error) {
		response, _, err := through(ctx, proxyRequest(client, target, port, path), port)
		return response, err
	}
}

func proxyRequest(client *kube.Client, target string, port int, path string) *rest.Request {
	return client.CoreV1().RESTClient().Get().AbsPath(fmt.Sprintf("%s:%d/proxy%s", target, port, path)).SetHeader("Accept", "*/*").MaxRetries(0)
}

// StatusOverTLS returns the status with which a pod's own address answers a request from off the node. token may be
// empty. The pod's certificate is not verified.
//
// The API server's proxy drops the Authorization header. So the token travels as Kubernetes' servers take it from
// browsers, in a request for a WebSocket. A server that has none answers that like any other request.
func StatusOverTLS(ctx context.Context, client *kube.Client, pod *corev1.Pod, port int, path, token string) (int, error) {
	request := proxyRequest(client, "/api/v1/namespaces/"+pod.Namespace+"/pods/https:"+pod.Name, port, path)
	if token != "" {
		request.SetHeader("Connection", "Upgrade").SetHeader("Upgrade", "websocket").
			SetHeader("Sec-WebSocket-Protocol", "base64url.bearer.authorization.k8s.io."+base64.RawURLEncoding.EncodeToString([]byte(token))+", base64.binary.k8s.io")
	}
	response, cause, err := through(ctx, request, port)
	// client-go turns a failure in plain text into an error, and keeps its status only there.
	if failure, ok := errors.AsType[*apierrors.StatusError](cause); ok && response.Status == 0 && apierrors.IsUnexpectedServerError(cause) {
		return int(failure.Status().Code), nil
	}
	if status, declined := kube.DeclinedUpgrade(string(response.Body)); declined {
		return status, nil
	}
	return response.Status, err
}

// through sends a request to the API server's proxy. cause is the client's own error, which err explains.
func through(ctx context.Context, request *rest.Request, port int) (response Response, cause, err error) {
	ctx, cancel := context.WithTimeout(ctx, proxyTimeout)
	defer cancel()
	result := request.Do(ctx).StatusCode(&response.Status)
	response.Body, cause = result.Raw()
	// The API server words its own failures as a Status; anything else came from the process.
	var status metav1.Status
	fromProxy := response.Status == 0 || json.Unmarshal(response.Body, &status) == nil && status.Kind == "Status"
	switch {
	case cause == nil || !fromProxy:
		return response, cause, nil
	case errors.Is(kube.DialError(status.Message), ErrRefused):
		return response, cause, fmt.Errorf("port %d from off the node: %w", port, ErrRefused)
	case apierrors.IsForbidden(cause):
		return response, cause, fmt.Errorf("%w: %w", ErrUnreachable, result.Error())
	}
	return response, cause, fmt.Errorf("%w: port %d does not answer the API server, perhaps for a firewall", ErrUnreachable, port)
}

// ReadLog returns a container's log, masked.
func ReadLog(ctx context.Context, client *kube.Client, pod *corev1.Pod, options corev1.PodLogOptions) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	options.LimitBytes = new(int64(4 << 20))
	body, err := client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &options).DoRaw(ctx)
	if text := strings.TrimSpace(string(body)); err == nil && text != "" {
		return strings.Split(redact.Text(text), "\n"), nil
	}
	return nil, err
}

// Log returns no lines where ReadLog fails.
func Log(ctx context.Context, client *kube.Client, pod *corev1.Pod, options corev1.PodLogOptions) []string {
	lines, _ := ReadLog(ctx, client, pod, options)
	return lines
}

var (
	klogError = regexp.MustCompile(`^[EF]\d{4} [^\]]*\] `)
	complaint = regexp.MustCompile(`(?i)^\[(ERROR|FATAL)\]|^error\b|^plugin/|error during parsing`)
)

// LastComplaint picks the last error from a log, or "".
func LastComplaint(lines []string) string {
	for _, line := range slices.Backward(lines) {
		if klogError.MatchString(line) || complaint.MatchString(line) {
			line = strings.TrimSpace(klogError.ReplaceAllString(line, ""))
			return strings.ToValidUTF8(line[:min(len(line), 400)], "")
		}
	}
	return ""
}
