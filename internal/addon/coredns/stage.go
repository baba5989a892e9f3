package coredns

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/plan"
)

const (
	rehearsalSeconds = 3
	secondsPerWave   = 5
)

// change is a written draft, set against the cluster.
type change struct {
	*draft
	addon.Intent
	stage plan.Stage
	after *config.Expanded
}

// Stage implements addon.Draft.
func (d *draft) Stage(intent addon.Intent) (plan.Stage, error) {
	c := &change{draft: d, Intent: intent, stage: plan.Stage{Addon: Name, Version: d.site.version(), Location: d.site.location()}}
	if d.site.shape == absent && !d.cluster.Live {
		return c.stage, errors.New("the dump holds no CoreDNS; add the output of: kubectl -n kube-system get deploy,svc,cm -o yaml")
	}
	c.listNative()
	if d.site.shape != corefile {
		return c.stage, nil
	}
	var err error
	if c.after, err = d.expand(); err != nil {
		return c.stage, err
	}
	if err := c.addSteps(); err != nil {
		return c.stage, err
	}
	c.advise()
	return c.stage, nil
}

func (c *change) files() map[string]string {
	return c.template.Files(slices.Collect(maps.Values(c.configMaps)))
}

func (c *change) addSteps() error {
	newFiles := !maps.Equal(c.site.template.Files(c.cluster.ConfigMaps), c.files())
	idle := c.cluster.Empty() || c.replicas == 0
	if !idle && (newFiles && !c.runsAlready() || len(c.Holds) > 0 && len(c.staleNodes()) > 0) {
		c.stamp()
	}
	restart := !c.template.Equal(c.site.template)
	final := c.site.deployment.DeepCopy()
	final.Spec.Template = *c.template.PodTemplateSpec
	if c.replicas != ptr.Deref(final.Spec.Replicas, 1) {
		final.Spec.Replicas = &c.replicas
	}
	writes := c.configMapSteps()
	switch {
	case idle:
		c.stage.Add(slices.Concat(writes, plan.Transition(c.site.deployment, final))...)
		c.stage.Notes = append(c.stage.Notes, "no CoreDNS pod runs yet")
	case restart:
		if err := c.rehearse(); err != nil {
			return err
		}
		c.roll(final, writes)
	case len(plan.Transition(c.site.deployment, final)) > 0:
		c.stage.Add(slices.Concat(writes, plan.Transition(c.site.deployment, final))...)
		c.stage.Add(plan.Step{Roll: c.follow(c.expectation())})
	default:
		c.stage.Add(writes...)
	}
	c.stage.Show(c.site.deployment, final)
	c.stage.Change(c.site.budget, c.budget)
	if why := addon.AllUnreachable(c.cluster.Readings[Name]); why != "" && (len(c.Holds) > 0 || len(c.stage.Steps) > 0) {
		c.stage.Needs = append(c.stage.Needs, plan.Need{Flag: plan.Unproven, Why: "CoreDNS cannot be asked: " + why})
	}
	return nil
}

// stamp makes the Deployment replace its pods: a reload takes up to 90 s and reports no failure.
func (c *change) stamp() {
	files := string(object.JSON(c.files()))
	c.template.Stamp(files, len(c.Holds) > 0)
	if c.template.Equal(c.site.template) {
		c.template.Stamp(files+strconv.FormatInt(c.site.deployment.Generation, 10), true)
	}
}

// runsAlready reports whether every pod has logged that it runs the new files, as after a hand edit that is taken back in time.
func (c *change) runsAlready() bool {
	readings := c.cluster.Readings[Name]
	for _, reading := range readings {
		if !slices.Contains(c.after.Digests(), digestOf(reading)) {
			return false
		}
	}
	return len(readings) > 0
}

func (c *change) configMapSteps() (steps []plan.Step) {
	names := append(c.site.template.ConfigMaps(), c.site.autoscaler)
	for _, name := range names {
		steps = append(steps, plan.Transition(c.cluster.ConfigMap(name), c.configMaps[name])...)
		c.stage.Show(c.cluster.ConfigMap(name), c.configMaps[name])
	}
	return steps
}

func (c *change) roll(final *appsv1.Deployment, writes []plan.Step) {
	strategy, atOnce, perWave := c.safeStrategy()
	hold := func(deployment *appsv1.Deployment) *appsv1.Deployment {
		deployment = deployment.DeepCopy()
		deployment.Spec.Strategy = strategy
		return deployment
	}
	live := c.site.deployment
	c.stage.Add(plan.Transition(live, hold(live))...)
	c.stage.Add(plan.Step{Checkpoint: c.follow(basics(c.before))})
	c.stage.Add(writes...)
	c.stage.Add(plan.Transition(hold(live), hold(final))...)
	c.stage.Add(plan.Step{Roll: c.follow(c.expectation())})
	c.stage.Add(plan.Transition(hold(final), final)...)
	pods := int(c.replicas)
	c.stage.Restarts = &plan.Restarts{Pods: pods, Rehearsal: true, AtOnce: atOnce, ExpectedSeconds: rehearsalSeconds + secondsPerWave*((pods+perWave-1)/perWave)}
}

// safeStrategy starts new pods before it ends old ones, at the Deployment's own
// pace. Where a new pod needs an old one's place, it only keeps the last one serving.
func (c *change) safeStrategy() (strategy appsv1.DeploymentStrategy, unavailable, perWave int) {
	own, pods := c.site.deployment.Spec.Strategy, int(c.replicas)
	limits := ptr.Deref(own.RollingUpdate, appsv1.RollingUpdateDeployment{})
	scale := func(limit *intstr.IntOrString, roundUp bool) int {
		count, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(limit, intstr.FromString("25%")), pods, roundUp)
		return count
	}
	unavailable, surge := scale(limits.MaxUnavailable, false), scale(limits.MaxSurge, true)
	if c.owner.Route == plan.Overlay {
		return own, unavailable, max(unavailable+surge, 1)
	}
	if declared := c.MaxUnavailable(); declared != nil {
		unavailable = scale(declared, true)
	}
	if exclusive(c.template) || exclusive(c.site.template) {
		unavailable = max(min(unavailable, pods-1), 1)
	} else {
		unavailable, surge = 0, max(unavailable+surge, 1)
	}
	return appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt(unavailable)), MaxSurge: new(intstr.FromInt(surge))},
	}, unavailable, unavailable + surge
}

// exclusive reports whether two pods of the template may be unable to share a node.
func exclusive(template workload.Template) bool {
	affinity := ptr.Deref(ptr.Deref(template.Spec.Affinity, corev1.Affinity{}).PodAntiAffinity, corev1.PodAntiAffinity{})
	return template.Spec.HostNetwork || len(affinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 ||
		slices.ContainsFunc(template.Container().Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 })
}

func (c *change) follow(expect expectation) *plan.Roll {
	return &plan.Roll{Workload: object.RefOf(c.site.deployment), Proof: c.proof(expect), Timeout: c.Timeout()}
}

func (c *change) proof(expect expectation) plan.Proof {
	return plan.Proof{Addon: Name, Container: c.template.ContainerName, Expect: object.JSON(expect)}
}

// expectation asks for every held host and zone, but for those that failed beforehand and do not change.
func (c *change) expectation() expectation {
	expect := basics(c.after)
	if !slices.Equal(c.before.Digests(), c.after.Digests()) {
		expect.Outdated = slices.DeleteFunc(c.before.Digests(), func(digest string) bool { return slices.Contains(expect.Digests, digest) })
	}
	for _, hold := range c.Holds {
		q, ok := questionFor(hold.Name, expect.Port)
		if !ok || hold.Applied == nil {
			continue
		}
		if !c.changed(hold.Name) && c.failedBefore(hold.Name) {
			c.stage.Warnings = slices.Compact(append(c.stage.Warnings, fmt.Sprintf("%s does not answer now, and is left out of the proof", hold.Name)))
			continue
		}
		expect.Questions = append(expect.Questions, q)
	}
	return expect
}
