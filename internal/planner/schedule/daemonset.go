// Package schedule puts the rollout of a DaemonSet or a Deployment into the phases of a stage.
// Settings, adoptions and their rollbacks all describe their change with these types.
package schedule

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/step"
)

// secondsPerWave estimates how long it takes to replace and prove a pod whose image is already on the node.
const secondsPerWave = 3

// DaemonSet describes a change of a DaemonSet's pods that is tried on one canary node first.
type DaemonSet struct {
	Live workload.DaemonSet
	// Canary is the template of the first node, and Final that of every node.
	Canary, Final workload.Template
	// CanaryFiles writes the ConfigMaps that the canary needs. Files writes those that must wait until the canary has
	// passed.
	CanaryFiles, Files step.List
	// MoreCanaries are the nodes that follow the first, before any other changes.
	MoreCanaries []string
	// Roll replaces and proves the pods for the change. Undo does the same if the change is undone.
	Roll, Undo *step.Roll
}

// AddTo adds the rollout to a stage. The update strategy is OnDelete during the rollout, so that only kubetend replaces
// pods.
func (d DaemonSet) AddTo(stage *plan.Stage) {
	onDelete := func(set *appsv1.DaemonSet) *appsv1.DaemonSet {
		set = set.DeepCopy()
		set.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
		return set
	}
	live, canary, final := d.Live.Set, d.Live.With(d.Canary), d.Live.With(d.Final)
	first := *d.Roll
	first.CanaryOnly = true

	stage.Checkpoint.Add(step.Between(live, onDelete(live))...)
	stage.Checkpoint.Add((*step.Checkpoint)(d.Undo))
	stage.Canary.Add(slices.Concat(d.CanaryFiles, step.Between(onDelete(live), onDelete(canary)))...)
	stage.Canary.Add(&first)
	for _, node := range d.MoreCanaries {
		next := first
		next.Canary = node
		stage.Canary.Add(&next)
	}
	stage.Commit.Add(slices.Concat(d.Files, step.Between(onDelete(canary), onDelete(final)))...)
	stage.Roll.Add(d.Roll)
	stage.Finish.Add(step.Between(onDelete(final), final)...)
	stage.Finish.Add(new(step.PruneHistory(d.Roll.Workload)))
}

// CountRestarts records in a stage how its pods are replaced, and an estimate of how long that takes. Set mayHurry if a
// larger rollout.maxUnavailable would speed up the rollout, so that the plan can suggest it.
func CountRestarts(stage *plan.Stage, pods int, mayHurry bool) {
	effects := stage.Effects()
	restarts := &plan.Restarts{Pods: pods, Rehearsal: len(effects.Rehearsals) > 0}
	extra, perWave := len(effects.Rehearsals), secondsPerWave
	for _, roll := range effects.Rolls {
		if roll.CanaryOnly {
			restarts.Canary = cmp.Or(restarts.Canary, roll.Canary)
			extra++
		} else {
			restarts.AtOnce, perWave = roll.AtOnce, secondsPerWave+roll.MinReadySeconds
			if roll.OldRules != nil {
				perWave += secondsPerWave
			}
		}
	}
	seconds := func(atOnce int) int { return (waves(pods, atOnce) + extra) * perWave }
	restarts.ExpectedSeconds, stage.Restarts = seconds(restarts.AtOnce), restarts
	if faster := seconds((pods + 9) / 10); mayHurry && restarts.ExpectedSeconds > max(120, 2*faster) {
		stage.Note("with rollout.maxUnavailable: 10%% this would take about %ds", faster)
	}
}

// waves counts the rounds of a rollout that grows from one pod up to atOnce.
func waves(pods, atOnce int) int {
	count := 0
	for proven := 0; proven < pods; proven += step.Window(proven, atOnce) {
		count++
	}
	return count
}
