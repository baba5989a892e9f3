package monitoring

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/monitoring/names"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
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
	advice := map[string]string{"address already in use": "another program has that port on the node, so " + pickAnotherPort}
	if p.Certificate != "" {
		advice["ContainerCreating"] = "check that Secret " + p.Certificate + " is in " + namespace
	}
	return step.Proof{Addon: name, Container: container, Expect: object.JSON(p), ByProxy: true, TokenOf: names.Reader, Advice: advice}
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
	token, err := readerToken(ctx, client)
	if err == nil {
		err = readMetrics(ctx, client, pod, want, token)
	}
	if err != nil {
		return none, err
	}
	return probe.Evidence{Summary: fmt.Sprintf("from off the node, port %d refuses a request without a token and serves one with the right", want.Port)}, nil
}

func readerToken(ctx context.Context, client *kube.Client) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenSeconds))}}
	token, err := client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, names.Reader, request, metav1.CreateOptions{})
	if apierrors.IsForbidden(err) {
		return "", fmt.Errorf("%w: %w", probe.ErrUnreachable, err)
	} else if err != nil {
		return "", fmt.Errorf("get a token of ServiceAccount %s: %w", names.Reader, err)
	}
	return token.Status.Token, nil
}

func readMetrics(ctx context.Context, client *kube.Client, pod *corev1.Pod, p proxy, token string) error {
	switch status, err := probe.StatusOverTLS(ctx, client, pod, p.Port, "/metrics", token); {
	case err != nil:
		return err
	case status == http.StatusBadGateway:
		return &probe.Unsettled{Reason: "the proxy gets no answer from kube-proxy at " + p.Upstream + "; kubetend inspect says where that listens"}
	case status != http.StatusOK:
		return fmt.Errorf("port %d answers %d to a token that may get /metrics", p.Port, status)
	}
	return nil
}

// askProxies reads the metrics through the proxies' pods, as Prometheus would.
func askProxies(ctx context.Context, client *kube.Client, c addon.Cluster) {
	token := sync.OnceValues(func() (string, error) { return readerToken(ctx, client) })
	c.ReadDaemons(name, c.PodsOf(podSelector()), nil, func(pod *corev1.Pod) snapshot.Reading {
		reading := c.Unasked(pod)
		if reading.Fault != "" {
			return reading
		}
		return c.Memory.Recall(pod, name, func() (snapshot.Reading, bool) {
			bearer, err := token()
			if err == nil {
				err = readMetrics(ctx, client, pod, proxyOf(&pod.Spec), bearer)
			}
			if err != nil {
				reading.Fault, reading.Unreachable = err.Error(), errors.Is(err, probe.ErrUnreachable)
			} else {
				reading.Values = map[string]json.RawMessage{proxySetting: object.JSON(proxyOf(&pod.Spec))}
			}
			return reading, true
		})
	})
}

// faults returns what each pod that was asked in vain has answered.
func (d *draft) faults() map[string]snapshot.Reading {
	byPod := map[string]snapshot.Reading{}
	for _, reading := range d.cluster.Readings[name] {
		if reading.Fault != "" {
			byPod[reading.Pod] = reading
		}
	}
	return byPod
}

// hasLostItsAccount reports whether a pod's token is of a ServiceAccount that has since been deleted. It then refuses
// every request until it is replaced.
func (d *draft) hasLostItsAccount(pod *corev1.Pod) bool {
	account := object.Find(d.cluster.OwnObjects, object.Ref{APIVersion: "v1", Kind: "ServiceAccount", Namespace: namespace, Name: names.Proxy})
	return d.cluster.Live && (account == nil || account.GetCreationTimestamp().After(pod.CreationTimestamp.Time))
}

// checkProxy compares the declared proxy with its objects and with each node's pod.
func (d *draft) checkProxy(check *addon.Check, want setting.Declared) {
	var p proxy
	if d.liveSet == nil || json.Unmarshal(want.Value, &p) != nil {
		return
	}
	var repairs plan.Stage
	d.stageRights(&repairs)
	if repairs.Show(d.liveSet, d.daemonSetFor(p)); len(repairs.Objects) > 0 && check.Verdict == addon.Matches {
		check.See("control plane", nil, repairs.Objects[0].String()+" is missing or changed", addon.Differs)
	}
	pods, faults := d.podsByNode(), d.faults()
	for _, node := range templateOf(d.liveSet).Fits(d.cluster.Nodes) {
		switch pod := pods[node]; {
		case !d.cluster.Live:
		case !object.NodeAlive(d.cluster.Node(node)):
			check.See(node, nil, "the node is down", addon.Unknown)
		case pod == nil || !object.PodReady(pod):
			check.See(node, nil, "it has no ready pod", addon.Differs)
		case d.hasLostItsAccount(pod):
			check.See(node, nil, "its pod has the token of a deleted ServiceAccount", addon.Differs)
		case faults[pod.Name].Unreachable:
			check.See(node, nil, faults[pod.Name].Fault, addon.Unknown)
		case faults[pod.Name].Fault != "":
			check.See(node, nil, faults[pod.Name].Fault, addon.Differs)
		default:
			check.See(node, object.JSON(proxyOf(&pod.Spec)), "", addon.VerdictOf(proxyOf(&pod.Spec) == p))
		}
	}
}
