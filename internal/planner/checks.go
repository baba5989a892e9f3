package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/traffic"
)

// These messages explain why no test traffic can be sent.
const (
	NoProbeImage = "no CoreDNS is seen whose image the probe pods could run; name one in rollout.probeImage"
	NoProbeNode  = "no Linux node is ready for a probe pod"
)

// serves returns the kind of traffic that a stage's add-on handles, or "" if it handles none.
func (p *planner) serves(stage plan.Stage) traffic.Kind {
	a, _ := p.addons.Get(stage.Addon)
	return a.Serves()
}

// planChecks adds traffic checks for each stage that affects client traffic. If the checks cannot run, it records why.
func (p *planner) planChecks() error {
	var stages []*plan.Stage
	for i := range p.Plan.Stages {
		stage := &p.Plan.Stages[i]
		switch effects := stage.Effects(); {
		case !p.Cluster.Live || p.serves(*stage) == "":
		case p.Cluster.Empty() && stage.HasSteps() && p.Revision.Operations[stage.Addon].Kind != plan.Removed:
			p.noteUnchecked(stage, "the cluster has no nodes")
		case effects.ProvesPods || effects.ChangesService:
			// If an add-on has two stages, only the later one is checked, because it contains the rollout.
			stages = append(slices.DeleteFunc(stages, func(s *plan.Stage) bool { return s.Addon == stage.Addon }), stage)
		}
	}
	if len(stages) == 0 {
		return nil
	}
	if err := p.Cluster.Require(addon.Extra{Kind: addon.Network}); err != nil {
		return err
	}
	// The probes use the image of the existing DNS server. If there is none, they use the image of the DNS server that
	// this plan installs.
	probe := p.probeOf(p.Cluster)
	if probe.Image == "" {
		next, err := p.Cluster.WithObjects(step.EffectsOf(p.Revision.Steps...).Created("Deployment"))
		if err != nil {
			return err
		}
		probe = p.probeOf(next)
	}
	for _, stage := range stages {
		p.planChecksOf(stage, p.withDeclaredImage(probe))
	}
	return nil
}

func (p *planner) probeOf(cluster addon.Cluster) traffic.Probe {
	for _, a := range p.addons.Serving(traffic.Names) {
		if probe := a.Workload.Traffic.Probe(cluster.For(a)); probe.Image != "" {
			return probe
		}
	}
	return traffic.Probe{}
}

func (p *planner) withDeclaredImage(probe traffic.Probe) traffic.Probe {
	if p.rollout.ProbeImage != "" {
		probe.Image, probe.Program = p.rollout.ProbeImage, ""
	}
	return probe
}

func (p *planner) timeout() time.Duration {
	return addon.Intent{Spec: v1alpha1.Spec{Rollout: &p.rollout}}.Timeout().Duration
}

func (p *planner) planChecksOf(stage *plan.Stage, probe traffic.Probe) {
	a, _ := p.addons.Get(stage.Addon)
	r, cluster, effects := p.Revision, p.Cluster.For(a), stage.Effects()
	checks := &traffic.Plan{
		Addon: a.Name, Kind: a.Serves(), Probe: probe, Closes: stage.Closes, Timeout: p.timeout(),
		KeepsConnections: stage.KeepsConnections, FromHosts: stage.HasNeed(risk.ModeChange),
		Fresh: effects.InstallsWorkload, UpFront: effects.OwnerPaced, AtEnd: effects.NeedsFinalCheck(),
		Optional: effects.InstallsWorkload || r.Kind == journal.Rollback, Earlier: p.failedEarlier[a.Name],
	}
	if p.rollout.Soak != nil && r.Kind != journal.Rollback {
		checks.Soak = p.rollout.Soak.Duration
	}
	if stage.Restarts != nil {
		stage.Restarts.ExpectedSeconds += int(checks.Soak.Seconds())
	}
	checks.Lag, checks.NextLag = p.lags()
	switch checks.Kind {
	case traffic.Cache:
		p.planCacheChecks(a, stage, checks)
		checks.Nodes = sampleOfWaves(cluster, effects.Rolls, checks)
	case traffic.Names:
		checks.Cached = p.cacheState()
		checks.Questions = a.Workload.Traffic.Questions(cluster, *stage, r.After.Holds[a.Name], r.Changes[a.Name])
		checks.Exclusive = a.Workload.Traffic.Exclusive(cluster, *stage)
		checks.Mended = len(r.Traffic) > 0 || p.createsServiceOf(a) || r.Kind == journal.Adopt
		checks.Nodes = sampleForNames(cluster)
	default:
		checks.Nodes = sampleOfWaves(cluster, effects.Rolls, checks)
		checks.Mended = checks.Lag >= checks.Timeout || len(checks.Nodes) > 0 && p.isBroken(a, effects.Rolls, checks.Nodes[0].Name)
	}
	// The names to resolve come from the declaration in force afterwards. A rollback therefore does not have to keep
	// names working that only the undone declaration listed.
	checks.Questions.Resolve = cmp.Or(r.After.Declaration.Rollout, &v1alpha1.Rollout{}).Resolve
	for _, rehearsal := range effects.Rehearsals {
		borrowLabels(rehearsal.Pod, probe.Labels)
		*rehearsal.Pod.Spec.ActiveDeadlineSeconds += int64(checks.Soak.Seconds())
	}
	switch {
	case len(checks.Nodes) == 0:
		p.noteUnchecked(stage, NoProbeNode)
	case probe.Image == "":
		p.cannotCheck(stage, checks, NoProbeImage)
	default:
		r.Traffic = append(r.Traffic, checks)
		p.refuseWeakChecks(stage, checks)
	}
}

func (p *planner) createsServiceOf(a addon.Addon) bool {
	return slices.ContainsFunc(p.Plan.Stages, func(stage plan.Stage) bool {
		return stage.Addon == a.Name && len(stage.Effects().Created("Service")) > 0
	})
}

// isBroken reports whether an add-on is known not to work on a node before the change.
func (p *planner) isBroken(a addon.Addon, rolls []*step.Roll, node string) bool {
	return slices.ContainsFunc(rolls, func(roll *step.Roll) bool { return slices.Contains(roll.Broken, node) }) ||
		!slices.ContainsFunc(p.Cluster.Readings[a.Name], func(r snapshot.Reading) bool { return r.Node == node && r.Fault == "" })
}

// refuseWeakChecks objects to a change whose checks cannot run as declared: either the first node does not match the
// canary selector, or kube-proxy syncs too slowly for the timeout.
func (p *planner) refuseWeakChecks(stage *plan.Stage, checks *traffic.Plan) {
	if checks.Optional {
		return
	}
	if first := p.Cluster.Node(checks.Nodes[0].Name); first != nil && !p.Cluster.IsCanary(first) {
		stage.Refuse("rollout.canary matches no ready node that can go first for %s; label one, or change the selector", stage.Addon)
	}
	if checks.Kind == traffic.Rules && checks.NextLag >= checks.Timeout {
		stage.Need(risk.Unproven, fmt.Sprintf("with a minSyncPeriod of %s, no new Service can be checked within rollout.timeout", checks.NextLag))
	}
}

// borrowLabels adds the DNS server's labels to a rehearsal pod, so that the same NetworkPolicies and Fargate profiles
// apply to it.
func borrowLabels(pod *corev1.Pod, labels map[string]string) {
	own := pod.Labels
	pod.Labels = object.TemporaryLabels(labels)
	for key, value := range own {
		pod.Labels[key] = cmp.Or(labels[key], value)
	}
}

// lags returns how long the slowest kube-proxy may take to apply a change of a Service, before and after the revision.
func (p *planner) lags() (before, after time.Duration) {
	proxies := p.Cluster.Proxies
	for _, a := range p.addons.Serving(traffic.Rules) {
		if len(p.Cluster.Readings[a.Name]) > 0 {
			proxies = a.Workload.Traffic.Proxies(p.Cluster.For(a))
		}
	}
	before = slices.Max(append(slices.Collect(maps.Values(proxies.Lag)), 0))
	return before, cmp.Or(p.declaredLag(), before)
}

func (p *Proposal) noteUnchecked(stage *plan.Stage, why string) {
	p.unproven = append(p.unproven, stage.Addon+"'s traffic: "+why)
}

// cannotCheck records that an add-on's traffic cannot be checked. Unless the checks are optional, the plan then needs
// --allow-unproven.
func (p *Proposal) cannotCheck(stage *plan.Stage, checks *traffic.Plan, why string) {
	if checks.Optional {
		p.noteUnchecked(stage, why)
	} else {
		stage.Need(risk.Unproven, stage.Addon+"'s traffic cannot be checked: "+why)
	}
}

// DropChecks removes checks whose probes the cluster would not admit, and records that the traffic cannot be checked.
func (p *Proposal) DropChecks(checks *traffic.Plan, why string) {
	p.Revision.Traffic = slices.DeleteFunc(slices.Clone(p.Revision.Traffic), func(other *traffic.Plan) bool { return other == checks })
	i := slices.IndexFunc(p.Plan.Stages, func(stage plan.Stage) bool { return stage.Addon == checks.Addon })
	p.cannotCheck(&p.Plan.Stages[i], checks, why)
}
