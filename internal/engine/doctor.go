package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/planner"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/traffic"
	"github.com/kubetend/kubetend/internal/traffic/doctor"
)

// Doctor sends test traffic from probe pods and reports what is broken, without changing any add-on. It uses only
// Identity and Report from options.
func (e *Engine) Doctor(ctx context.Context, request planner.Examination, options Options) (*doctor.Diagnosis, error) {
	pending, history, notes, err := e.beginReading(ctx)
	if err != nil {
		return nil, err
	}
	spec := history.State().Declaration
	// The DNS add-on's settings are left out, so that observing does not query its pods for the declared names. The
	// probes query those names later.
	observed := builtin.Addons().Serving(traffic.Rules).Complete(v1alpha1.Spec{Rollout: spec.Rollout}, spec)
	cluster, err := pending.Finish(ctx, serviceAddons(), observed, history)
	if err == nil {
		err = e.Client.Explain(cluster.FetchNetwork(ctx, e.Client))
	}
	if err != nil {
		return nil, err
	}
	facts := doctor.Facts{
		Known: serviceFindings(cluster, spec), HasNetworkPolicy: cluster.HasNetworkPolicy,
		ProxyLog:  e.logOf(ctx, cluster, traffic.Rules, func(r snapshot.Reading) string { return r.Node }),
		ServerLog: e.logOf(ctx, cluster, traffic.Names, func(r snapshot.Reading) string { return r.Pod }),
	}
	checks, err := request.Plan(inputOf(cluster, history), facts.Known)
	if err != nil {
		return nil, err
	}
	facts.Servers = checks.Questions.Servers
	facts.Nodes, err = (&writer{Engine: e, Options: options}).examine(ctx, checks)
	if errors.As(err, new(*traffic.Inconclusive)) || apierrors.IsForbidden(err) {
		facts.NoProbes = err.Error()
	} else if err != nil {
		return nil, err
	}
	diagnosis := doctor.Diagnose(facts)
	if others := len(cluster.Nodes) - len(checks.Nodes); others > 0 && len(facts.Nodes) > 0 && len(request.Nodes) == 0 {
		hint := "--all-nodes checks every ready Linux node"
		if request.AllNodes {
			hint = "no probe runs on a node that is not ready, on Windows or on Fargate"
		}
		notes = append(notes, fmt.Sprintf("%d of %d nodes are not checked; %s", others, len(cluster.Nodes), hint))
	}
	diagnosis.Notes = append(diagnosis.Notes, notes...)
	return diagnosis, nil
}

// examine runs the probes while holding the lock. Any command that gets the lock therefore knows that the probes it
// finds are not in use, and may remove them.
func (w *writer) examine(ctx context.Context, checks *traffic.Plan) (nodes []*traffic.Examination, err error) {
	switch {
	case len(checks.Nodes) == 0:
		return nil, &traffic.Inconclusive{Why: errors.New(planner.NoProbeNode)}
	case checks.Probe.Image == "":
		return nil, &traffic.Inconclusive{Why: errors.New(planner.NoProbeImage)}
	}
	// Probes from an earlier run are removed first, because they may have used up a resource quota.
	defer w.unlock()
	if err := w.removeLeftovers(ctx); err != nil {
		return nil, err
	}
	if err := traffic.Admit(ctx, w.Client, checks); err != nil {
		return nil, err
	}
	if err := w.takeLock(ctx); err != nil {
		return nil, err
	}
	w.Report(step.Event{Mark: step.Working, Detail: "sending traffic from probe pods"})
	nodes, err = traffic.Examine(ctx, w.fenced, checks)
	if left := traffic.RemoveProbes(w.lock.Context(), w.fenced); left != nil {
		// A lost lock cancels the requests, and their errors would not say why.
		left = cmp.Or(w.lock.Check(), left)
		w.Report(step.Event{Mark: step.Warning, Detail: "some probes are left for the next command to remove: " + left.Error()})
	}
	return nodes, err
}

// logOf returns a function that finds a pod and returns the last error in its log. The pod belongs to an add-on that
// serves this kind of traffic. key says whether pods are looked up by node or by name.
func (e *Engine) logOf(ctx context.Context, cluster addon.Cluster, kind traffic.Kind, key func(snapshot.Reading) string) func(string) string {
	return func(wanted string) string {
		for _, a := range builtin.Addons().Serving(kind) {
			for _, reading := range cluster.Readings[a.Name] {
				if pod := snapshot.Named(cluster.For(a).Pods, reading.Pod); pod != nil && key(reading) == wanted {
					return addon.Complaint(ctx, e.Client, pod, a.Find(cluster).Container)
				}
			}
		}
		return ""
	}
}
