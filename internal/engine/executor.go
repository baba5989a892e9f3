package engine

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/cluster/observe"
	"github.com/kubetend/kubetend/internal/executor"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/owner/eks"
	"github.com/kubetend/kubetend/internal/owner/helm"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/traffic"
)

// newExecutor connects an executor to the cluster, and to the owners that a revision's steps call. The lock must be held.
func (w *writer) newExecutor(ctx context.Context, revision *journal.Revision) (*executor.Executor, error) {
	client := w.fenced
	cluster := step.Cluster{
		Server: client.Config.Host, Objects: client.Objects, Nodes: client.CoreV1().Nodes(), Processes: processes{client},
		Pods: func(namespace string) kube.Pods { return client.CoreV1().Pods(namespace) },
	}
	if slices.Contains(step.EffectsOf(revision.Steps...).Owners, eks.Name) {
		api, err := w.AWS.Connect(ctx, w.Client.Config)
		if err != nil {
			return nil, err
		}
		cluster.Connections = append(cluster.Connections, eks.Connection{API: api, Observer: &observe.Observer{Client: w.Client, Addons: builtin.Addons()}})
	}
	if adopt, ok := w.command.(Adopt); ok {
		cluster.Connections = append(cluster.Connections, helm.Connection{Helm: adopt.Helm, Client: w.Client, Adoption: revision.Operations[adopt.Addon]})
	}
	return &executor.Executor{Cluster: cluster, Journal: store{client}, Traffic: probes{client}, Locked: w.lock.Context(), Report: w.Report, Revision: revision}, nil
}

// processes implements step.Processes by delegating to the add-ons, which know how to query their own processes.
type processes struct{ client *kube.Client }

func (p processes) Prove(ctx context.Context, pod *corev1.Pod, proof step.Proof) (probe.Evidence, error) {
	a, known := builtin.Addons().Get(proof.Addon)
	switch {
	case known && a.Workload != nil:
		return a.Workload.Prove(ctx, p.client, pod, proof)
	case known && a.Prove != nil:
		return a.Prove(ctx, p.client, pod, proof)
	}
	return probe.Evidence{}, probe.Disprove("this kubetend does not know the add-on %s; upgrade kubetend", proof.Addon)
}

func (p processes) Log(ctx context.Context, pod *corev1.Pod, options corev1.PodLogOptions) ([]string, error) {
	return probe.ReadLog(ctx, p.client, pod, options)
}

func (p processes) AwaitRules(ctx context.Context, lag time.Duration, everyNode bool) (behind []string) {
	for _, a := range builtin.Addons().Serving(traffic.Rules) {
		behind = append(behind, a.Workload.Traffic.AwaitRules(ctx, p.client, lag, everyNode)...)
	}
	return behind
}

// store implements executor.Journal.
type store struct{ client *kube.Client }

func (s store) Save(ctx context.Context, revision *journal.Revision) error {
	return journal.Save(ctx, s.client, revision)
}

// probes implements executor.Traffic.
type probes struct{ client *kube.Client }

func (p probes) Begin(ctx context.Context, checks *traffic.Plan, j traffic.Journal) executor.Checker {
	return traffic.Begin(ctx, p.client, checks, j)
}

func (p probes) Resume(ctx context.Context, checks *traffic.Plan, j traffic.Journal) executor.Checker {
	return traffic.Resume(ctx, p.client, checks, j)
}

func (p probes) RemoveProbes(ctx context.Context) error { return traffic.RemoveProbes(ctx, p.client) }
