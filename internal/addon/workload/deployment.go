package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/kubetend/kubetend/internal/plan"
)

// secondsPerSurge is what a wave of new pods takes to get ready and be proven.
const secondsPerSurge = 5

// Replacement is a rollout of a Deployment that keeps the old pods serving until new ones do.
type Replacement struct {
	Live, Final *appsv1.Deployment
	// Writes are the files that the new pods must find.
	Writes []plan.Step
	// Roll proves the change, and Back its undo.
	Roll, Back *plan.Roll
	// Limit is the declared maxUnavailable, or nil.
	Limit *intstr.IntOrString
	// OwnerLeads is set where an owner keeps resetting the strategy.
	OwnerLeads bool
}

// AddTo adds the rollout to a stage, with what it restarts and risks.
func (r Replacement) AddTo(stage *plan.Stage) {
	pods := int(ptr.Deref(r.Final.Spec.Replicas, 1))
	strategy, unavailable, perWave := r.strategy(pods)
	hold := func(deployment *appsv1.Deployment) *appsv1.Deployment {
		deployment = deployment.DeepCopy()
		deployment.Spec.Strategy = strategy
		return deployment
	}
	rehearsed := slices.ContainsFunc(stage.Steps, func(step plan.Step) bool { return step.Rehearse != nil })
	stage.Add(slices.Concat(
		plan.Transition(r.Live, hold(r.Live)),
		[]plan.Step{{Checkpoint: r.Back}},
		r.Writes,
		plan.Transition(hold(r.Live), hold(r.Final)),
		[]plan.Step{{Roll: r.Roll}},
		plan.Transition(hold(r.Final), r.Final),
	)...)
	stage.Restarts = &plan.Restarts{Pods: pods, Rehearsal: rehearsed, AtOnce: unavailable, ExpectedSeconds: secondsPerWave + secondsPerSurge*((pods+perWave-1)/perWave)}
	RefusePaused(stage, r.Live)
	if unavailable >= pods {
		stage.Needs = append(stage.Needs, plan.Need{Flag: plan.Outage, Why: "no pod of Deployment " + r.Live.Name + " would serve while the new one starts; a second replica avoids that"})
	}
}

// RefusePaused is for a stage that needs a Deployment to replace its pods.
func RefusePaused(stage *plan.Stage, deployment *appsv1.Deployment) {
	if deployment.Spec.Paused {
		stage.Refusals = append(stage.Refusals, "Deployment "+deployment.Name+" is paused; resume it first with kubectl rollout resume")
	}
}

// strategy starts new pods before it ends old ones, at the Deployment's own
// pace. Where a new pod needs an old one's place, it only keeps the last one serving.
func (r Replacement) strategy(pods int) (strategy appsv1.DeploymentStrategy, unavailable, perWave int) {
	own := r.Live.Spec.Strategy
	limits := ptr.Deref(own.RollingUpdate, appsv1.RollingUpdateDeployment{})
	scale := func(limit *intstr.IntOrString, roundUp bool) int {
		count, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(limit, intstr.FromString("25%")), pods, roundUp)
		return count
	}
	unavailable, surge := scale(limits.MaxUnavailable, false), scale(limits.MaxSurge, true)
	if r.OwnerLeads {
		return own, unavailable, max(unavailable+surge, 1)
	}
	if r.Limit != nil {
		unavailable = scale(r.Limit, true)
	}
	if exclusive(r.Live.Spec.Template.Spec) || exclusive(r.Final.Spec.Template.Spec) {
		unavailable = max(min(unavailable, pods-1), 1)
	} else {
		unavailable, surge = 0, max(unavailable+surge, 1)
	}
	return appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt(unavailable)), MaxSurge: new(intstr.FromInt(surge))},
	}, unavailable, unavailable + surge
}

// exclusive reports whether two such pods may be unable to share a node.
func exclusive(pod corev1.PodSpec) bool {
	affinity := ptr.Deref(ptr.Deref(pod.Affinity, corev1.Affinity{}).PodAntiAffinity, corev1.PodAntiAffinity{})
	return pod.HostNetwork || len(affinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 ||
		slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool {
			return slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 })
		})
}
