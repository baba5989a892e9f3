package monitoring

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/monitoring/names"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
)

// tokenSeconds is the shortest life that the API server gives a token.
const tokenSeconds = 600

func proofOf(p proxy) step.Proof {
	return step.Proof{
		Addon: name, Container: container, Expect: object.JSON(p), ByProxy: true, TokenOf: names.Reader,
		Advice: map[string]string{"address already in use": "another program has that port on the node, so " + pickAnotherPort},
	}
}

// provePod has the API server ask the node's address, first with no token and then with one that may read the metrics.
func provePod(ctx context.Context, client *kube.Client, pod *corev1.Pod, proof step.Proof) (none probe.Evidence, _ error) {
	var want proxy
	if err := json.Unmarshal(proof.Expect, &want); err != nil {
		return none, probe.Disprove("the journal's proof cannot be read: %v", err)
	}
	switch status, err := probe.StatusOverTLS(ctx, client, pod, want.Port, "/metrics", ""); {
	case err != nil:
		return none, err
	case status != http.StatusUnauthorized:
		return none, &probe.Unsettled{Reason: fmt.Sprintf("port %d answers %d, not 401, to a request without a token", want.Port, status)}
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenSeconds))}}
	token, err := client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, names.Reader, request, metav1.CreateOptions{})
	if apierrors.IsForbidden(err) {
		return none, fmt.Errorf("%w: %w", probe.ErrUnreachable, err)
	} else if err != nil {
		return none, fmt.Errorf("get a token of ServiceAccount %s: %w", names.Reader, err)
	}
	switch status, err := probe.StatusOverTLS(ctx, client, pod, want.Port, "/metrics", token.Status.Token); {
	case err != nil:
		return none, err
	case status == http.StatusBadGateway:
		return none, &probe.Unsettled{Reason: "the proxy gets no answer from kube-proxy at " + want.Upstream + "; kubetend inspect says where that listens"}
	case status != http.StatusOK:
		return none, fmt.Errorf("port %d answers %d to a token that may get /metrics", want.Port, status)
	}
	return probe.Evidence{Summary: fmt.Sprintf("from off the node, port %d refuses a request without a token and serves one with the right", want.Port)}, nil
}

// checkProxy compares the declared proxy with its objects and with each node's pod.
func (d *draft) checkProxy(check *addon.Check, want setting.Declared) {
	var p proxy
	if d.liveSet == nil || json.Unmarshal(want.Value, &p) != nil {
		return
	}
	var repairs plan.Stage
	_, at := d.nodeMetrics()
	d.stageRights(&repairs)
	if repairs.Show(d.liveSet, p.shape(d.liveSet, at)); len(repairs.Objects) > 0 && check.Verdict == addon.Matches {
		check.See("control plane", nil, repairs.Objects[0].String()+" is missing or changed", addon.Differs)
	}
	pods := d.podsByNode()
	for _, node := range templateOf(d.liveSet).Fits(d.cluster.Nodes) {
		switch pod := pods[node]; {
		case !d.cluster.Live:
		case !object.NodeAlive(d.cluster.Node(node)):
			check.See(node, nil, "the node is down", addon.Unknown)
		case pod == nil || !object.PodReady(pod):
			check.See(node, nil, "it has no ready pod", addon.Differs)
		default:
			check.See(node, object.JSON(proxyOf(&pod.Spec)), "", addon.VerdictOf(proxyOf(&pod.Spec) == p))
		}
	}
}
