package plan

import (
	"slices"

	"github.com/kubetend/kubetend/internal/step"
)

// Schedule is a stage's steps, by phase. The phases run in the order of these fields, and any may be empty.
// An add-on and its owners each add to the phase that they mean, so nobody needs to know the others' steps.
type Schedule struct {
	// Vacate frees what an earlier add-on may need, such as a port of the nodes. It runs before every other stage.
	Vacate step.List
	// Detach stops an owner from putting back what the later phases change.
	Detach step.List
	// Prepare writes what no running pod notices, such as a right that the new pods need.
	Prepare step.List
	// Rehearse tries the change in a pod that serves nothing.
	Rehearse step.List
	// Checkpoint takes control of the rollout away from the workload's controller, and marks the point at which an
	// undo replaces pods.
	Checkpoint step.List
	// Canary changes and proves one node.
	Canary step.List
	// Commit makes the writes that reach every pod.
	Commit step.List
	// Roll replaces and proves the pods.
	Roll step.List
	// Finish hands control of rollouts back to the workload's controller, and writes what had to wait for the new
	// pods.
	Finish step.List
	// Cleanup deletes what no pod uses any more.
	Cleanup step.List
	// HandOver has an owner take the add-on over, or tells it of the change.
	HandOver step.List
	// Final holds what cannot be undone.
	Final step.List
}

// Steps returns the steps of all phases in order.
func (s *Schedule) Steps() step.List {
	return slices.Concat(s.Vacate, s.Detach, s.Prepare, s.Rehearse, s.Checkpoint, s.Canary, s.Commit, s.Roll, s.Finish, s.Cleanup, s.HandOver, s.Final)
}

// HasSteps reports whether any phase has a step.
func (s *Schedule) HasSteps() bool { return len(s.Steps()) > 0 }

// Effects returns what the steps do and need.
func (s *Schedule) Effects() step.Effects { return step.EffectsOf(s.Steps()...) }
