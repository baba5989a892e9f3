package kubeproxy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
)

const (
	syncPause    = 100 * time.Millisecond
	syncPatience = time.Second
	// failurePatience is how long to wait for a failing sync to succeed on a retry.
	failurePatience = 3 * time.Second
)

var (
	errOtherProcess = errors.New("another process holds the metrics port")
	errNoRules      = errors.New("it has not written its rules yet")
	errOverdue      = errors.New("its syncs are overdue")
)

// process is the kube-proxy in one pod.
type process struct {
	client    *kube.Client
	pod       *corev1.Pod
	container string
	tunnel    *probe.Tunnel
	// offNode is set if the port-forward failed and the process is reached through the API server's pod proxy
	// instead.
	offNode bool
	// build is the version that it has named in its metrics.
	build string
	// denied is set once its metrics have counted a request that the API server forbade.
	denied bool
	// gap says what could not be proven from its metrics.
	gap string
}

// errHealthCheck is wrapped by the faults that only the health port shows.
var errHealthCheck = errors.New("health check")

func newProcess(client *kube.Client, pod *corev1.Pod, container string) *process {
	return &process{client: client, pod: pod, container: container, tunnel: probe.NewTunnel(client, pod)}
}

// provePod succeeds if the process in this pod reports the expected values, has written its rules, is healthy, and
// answers at the configured address.
func provePod(ctx context.Context, client *kube.Client, pod *corev1.Pod, proof step.Proof) (probe.Evidence, error) {
	var expect configuration
	if err := json.Unmarshal(proof.Expect, &expect); err != nil {
		return probe.Evidence{}, probe.Disprove("the journal's expectation is damaged: %v", err)
	}
	want := expect.effective(pod)
	p := newProcess(client, pod, proof.Container)
	defer p.tunnel.Close()
	evidence, err := p.prove(ctx, expect, want)
	if err != nil && !errors.As(err, new(*probe.Disproof)) {
		if failure := p.bindFailure(ctx); failure != "" {
			return evidence, probe.Disprove("%v; its log says: %s", err, failure)
		}
	}
	return evidence, err
}

func (p *process) prove(ctx context.Context, expect configuration, want schema.Config) (probe.Evidence, error) {
	metrics := listenerOf(want.Text(metricsAddress))
	if metrics.port == 0 {
		return probe.Evidence{}, fmt.Errorf("%w: its metrics port is switched off", probe.ErrUnreachable)
	}
	running, err := configz(ctx, p.getter(metrics), metrics.port)
	if err != nil {
		return probe.Evidence{}, fmt.Errorf("metrics on %s: %w", metrics, err)
	}
	syncErr := p.awaitFirstSync(ctx, want)
	if errors.Is(syncErr, errOtherProcess) {
		return probe.Evidence{}, syncErr
	}
	version := sameBuild(expect.Version, p.build)
	if version == addon.Differs {
		return probe.Evidence{}, probe.Disprove("its image is tagged %s, but the process is %s", expect.Version, p.build)
	}
	if paths := expect.differences(p.pod, running); len(paths) > 0 {
		return probe.Evidence{}, probe.Disprove("it runs %s: %s, not %s", paths[0], setting.Show(running[paths[0]]), setting.Show(want[paths[0]]))
	}
	if syncErr != nil {
		return probe.Evidence{}, syncErr
	}
	if !expect.SkipHealth {
		if err := p.healthy(ctx, want); err != nil {
			return probe.Evidence{}, err
		}
	}
	if check := expect.HealthCheck; check != nil && slices.Contains(check.Nodes, p.pod.Spec.NodeName) && !answersHealthCheck(ctx, p.client, p.pod, check.Port) {
		return probe.Evidence{}, fmt.Errorf("a load balancer's health check at port %d no longer answers from off the node; a firewall?", check.Port)
	}
	evidence := probe.Evidence{Summary: "running the expected values, rules synced", Gap: p.gap}
	if version == addon.Matches {
		evidence.Summary = "version " + p.build + ", " + evidence.Summary
	}
	if metrics.loopback() || !p.pod.Spec.HostNetwork {
		return evidence, nil
	}
	// A failure here does not fail the proof. It may be a firewall rather than kube-proxy, and Prometheus may be on
	// the side of the firewall that can reach the port.
	switch _, err := probe.PodProxy(p.client, p.pod)(ctx, metrics.port, "/proxyMode"); {
	case err == nil:
		evidence.Summary += ", metrics answer from off the node"
	case errors.Is(err, probe.ErrRefused):
		evidence.Summary += ", but the metrics port refuses the API server: a firewall?"
	default:
		evidence.Summary += "; the API server cannot check the metrics port from off the node"
	}
	return evidence, nil
}

// awaitFirstSync retries synced for a short time, because asking again over this port-forward is much cheaper than
// opening a new one. If syncs keep failing, it returns a Disproof.
func (p *process) awaitFirstSync(ctx context.Context, values schema.Config) error {
	var first *syncFailure
	for start := time.Now(); ; {
		err := p.synced(ctx, values)
		failure, fails := errors.AsType[*syncFailure](err)
		first = cmp.Or(first, failure)
		switch waited := time.Since(start); {
		case fails && waited >= failurePatience:
			if failure.persistsSince(first) {
				return probe.Disprove("%s", p.explain(ctx, failure))
			}
			return errors.New(p.explain(ctx, failure))
		case !fails && (!errors.Is(err, errNoRules) || waited >= syncPatience):
			return err
		}
		pause := syncPause
		if fails {
			pause = failurePatience / 6
		}
		if err := kube.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (p *process) getter(at listener) probe.Getter {
	if at.specific() || p.offNode {
		return probe.PodProxy(p.client, p.pod)
	}
	return p.tunnel.Get
}

func configz(ctx context.Context, get probe.Getter, port int) (schema.Config, error) {
	response, err := get(ctx, port, "/configz")
	if err != nil {
		return nil, err
	}
	values, err := schema.ParseConfigz(response.Body)
	if err != nil || response.Status != http.StatusOK {
		return nil, fmt.Errorf("what answers on port %d is not kube-proxy", port)
	}
	// Before 1.26, a mode that cannot run falls back to iptables, and /configz still shows the one asked for.
	if values.Text("mode") == "ipvs" {
		if response, err = get(ctx, port, "/proxyMode"); err != nil {
			return nil, err
		}
		if response.Status == http.StatusOK {
			values["mode"] = object.JSON(string(bytes.TrimSpace(response.Body)))
		}
	}
	return values, nil
}

// synced checks that the answers come from this container's process, and that it has written rules.
func (p *process) synced(ctx context.Context, values schema.Config) error {
	metrics := listenerOf(values.Text(metricsAddress))
	families, err := readMetrics(ctx, p.getter(metrics), metrics.port,
		processStart, buildInfo, lastSync, oldSyncLatency, iptablesFailures, nftablesFailures, apiRequests)
	if err != nil {
		return fmt.Errorf("metrics on %s: %w", metrics, err)
	}
	if born := families.highest(processStart); born > 0 && time.Unix(int64(born), 0).Before(p.earliestBirth()) {
		return errOtherProcess
	}
	for _, metric := range families[buildInfo].GetMetric() {
		for _, label := range metric.GetLabel() {
			if label.GetName() == "git_version" || label.GetName() == "gitVersion" {
				p.build = label.GetValue()
			}
		}
	}
	p.denied = families.count(apiRequests, "code", "403") > 0
	return p.wroteRules(ctx, families, values)
}

// earliestBirth returns the earliest start time that this container's process can have. A busy node may fork the
// process long before the container's reported start, but not before the pod started or the previous container ended.
func (p *process) earliestBirth() time.Time {
	status := object.ContainerStatus(p.pod, p.container)
	started := status.State.Running.StartedAt.Time
	earliest, possible := started.Add(-time.Second), p.pod.Status.StartTime
	if status.RestartCount > 0 {
		possible = nil
		if last := status.LastTerminationState.Terminated; last != nil && !last.FinishedAt.IsZero() {
			possible = &last.FinishedAt
		}
	}
	if possible != nil && possible.Time.Before(earliest) {
		earliest = possible.Time
	}
	// Both times come from the node's clock, but the process's start time is computed from the boot time, so the two
	// drift apart. Allow a second, plus 1% of the container's age.
	return earliest.Add(-time.Second - time.Since(started).Abs()/100)
}

func (p *process) healthy(ctx context.Context, values schema.Config) error {
	health := listenerOf(values.Text(healthAddress))
	if health.port == 0 {
		return nil
	}
	// /healthz also fails on a node that is being deleted; /livez is newer and does not.
	get := p.getter(health)
	response, err := get(ctx, health.port, "/livez")
	if err == nil && response.Status == http.StatusNotFound {
		response, err = get(ctx, health.port, "/healthz")
	}
	switch {
	case errors.Is(err, probe.ErrUnreachable) && p.offNode:
		return nil // the metrics port did answer, and said enough
	case err != nil:
		return fmt.Errorf("%w: %s: %w", errHealthCheck, health, err)
	case !bytes.Contains(response.Body, []byte("lastUpdated")):
		return fmt.Errorf("%w: what answers on %s is not kube-proxy", errHealthCheck, health)
	case response.Status == http.StatusOK || healthyFor(response.Body, p.ipFamilies(values)):
		return nil
	}
	return fmt.Errorf("%w: %s answers %d: %w", errHealthCheck, health, response.Status, errOverdue)
}

// healthyFor reports whether a health response with a status for each IP family is healthy for all the given
// families.
func healthyFor(body []byte, families []corev1.IPFamily) bool {
	var page struct {
		Status map[corev1.IPFamily]struct{ Healthy bool }
	}
	if json.Unmarshal(body, &page) != nil {
		return false
	}
	return !slices.ContainsFunc(families, func(family corev1.IPFamily) bool { return !page.Status[family].Healthy })
}

var bindError = regexp.MustCompile(`listen tcp[46]? \S+ bind: [a-z ]+`)

// bindFailure returns a bind error that appears twice in the log, or "". kube-proxy retries every 5 s, and a single
// error may only mean that the previous pod had not yet closed the port.
func (p *process) bindFailure(ctx context.Context) string {
	if time.Since(object.ContainerStatus(p.pod, p.container).State.Running.StartedAt.Time).Abs() < 4*time.Second {
		return ""
	}
	seen := map[string]bool{}
	for _, line := range probe.Log(ctx, p.client, p.pod, corev1.PodLogOptions{Container: p.container, TailLines: new(int64(500))}) {
		if failure := bindError.FindString(line); failure != "" {
			if seen[failure] {
				return failure
			}
			seen[failure] = true
		}
	}
	return ""
}
