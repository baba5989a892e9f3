package engine

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/cluster/observe"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/manifest/baseline"
	"github.com/kubetend/kubetend/internal/manifest/capture"
	"github.com/kubetend/kubetend/internal/traffic"
)

func (e *Engine) assessMode(ctx context.Context, cluster addon.Cluster, mode string) (*addon.Assessment, error) {
	proxy := builtin.Addons().Serving(traffic.Rules)[0]
	risks, err := observe.Until(ctx, e.observer(), cluster, func(cluster addon.Cluster) ([]addon.Risk, error) {
		return proxy.Workload.Traffic.AssessMode(cluster.For(proxy), mode)
	})
	return addon.Assess(mode+" mode", risks), err
}

func (e *Engine) assessUpgrade(ctx context.Context, cluster addon.Cluster, history journal.History, minor int) (*addon.Assessment, error) {
	if now, err := version.ParseGeneric(cluster.Version); err == nil && minor < int(now.Minor()) {
		return nil, fmt.Errorf("--target-version 1.%d is older than the cluster, which runs %s", minor, cluster.Version)
	}
	var risks []addon.Risk
	unknown := func(id, subject, evidence, fix string) {
		risks = append(risks, addon.Risk{ID: id, Verdict: addon.SafetyUnknown, Subject: subject, Evidence: evidence, Fix: fix})
	}
	if minor > baseline.NewestMinor {
		unknown("version-newer", fmt.Sprintf("What changes after 1.%d", baseline.NewestMinor), "this kubetend knows only the announced changes of kube-proxy's mode", "upgrade kubetend")
	}
	addons := builtin.Addons().Where(func(a addon.Addon) bool { return a.Upgrade != nil })
	var edits *capture.Result
	var err error
	if cluster.Distribution.Kubeadm(cluster.Snapshot) == nil && !cluster.Distribution.IsEKS() {
		unknown("edit-unknown", "Hand edits", "they cannot be told from the distribution's own settings", "kubetend export --format declaration saves both")
	} else if edits, err = e.capture(ctx, addons, cluster, history); err != nil {
		unknown("edit-unknown", "Hand edits", err.Error(), "")
	}
	for _, a := range addons {
		outlook := a.Upgrade(cluster.For(a), minor)
		if cluster.AWS.Addons[a.Name].Managed != nil {
			unknown("edit-unknown", "The edits of "+a.Name, "EKS manages it, so an update with OVERWRITE erases those that are not in its configurationValues",
				"kubetend export --format declaration saves them, and apply puts them there")
			outlook.ErasedBy = nil
		}
		risks = append(append(risks, outlook.Risks...), edits.Fates(a, cluster.For(a), outlook)...)
	}
	return addon.Assess(fmt.Sprint("Kubernetes 1.", minor), risks), ctx.Err()
}
