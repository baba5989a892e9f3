package step

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/kube/object"
)

const (
	// minUndoTimeout is the shortest timeout for an undo, so that a timeout that was too short for the change does not
	// also fail its undo. It is longer than CoreDNS takes to reload.
	minUndoTimeout = 150 * time.Second
	// conflictedTimeout is the timeout for undoing a Deployment's rollout after another writer's edit had to be left in
	// place. It is short because the pods may never match the old configuration, and the Deployment controller finishes
	// the rollout without kubetend.
	conflictedTimeout = 20 * time.Second
)

// Roll brings a workload's pods onto its current template and proves each.
type Roll struct {
	Workload object.Ref      `json:"workload"`
	Proof    Proof           `json:"proof"`
	Timeout  metav1.Duration `json:"timeout"`
	// Unprovable, if set, says why there is no Proof. The step then does nothing but record that reason as unproven.
	Unprovable string `json:"unprovable,omitempty"`

	// KeepOld makes a Deployment's roll finish as soon as the new pods are proven. The old pods are then removed from
	// their Service, but keep running. A later roll with EndOld deletes them.
	KeepOld bool `json:"keepOld,omitempty"`
	EndOld  bool `json:"endOld,omitempty"`
	// Lag is how long the slowest node may go on sending to a pod that has left its Service.
	Lag metav1.Duration `json:"lag,omitzero"`

	// The remaining fields apply only to DaemonSets, because a Deployment's controller sets its own pace.

	// Canary is the node that goes first, and with CanaryOnly the only one.
	Canary     string `json:"canary,omitempty"`
	CanaryOnly bool   `json:"canaryOnly,omitempty"`
	// AtOnce is the largest number of nodes whose pods are replaced at the same time.
	AtOnce int `json:"atOnce,omitempty"`
	// MinReadySeconds is how long a new pod must have worked before its node counts as done.
	MinReadySeconds int `json:"minReadySeconds,omitempty"`
	// Follow is set if the DaemonSet controller replaces the pods, and kubetend only proves them.
	Follow bool `json:"follow,omitempty"`
	// Broken lists the nodes that did not work before the change. A failure on one of them is only reported, unless
	// that node is the canary of the change.
	Broken []string `json:"excused,omitempty"`
	// OldRules is set where the proxy changes its mode.
	OldRules *OldRules `json:"oldRules,omitempty"`
}

var _ = Register[Roll]()

// Key implements Step.
func (*Roll) Key() string { return "roll" }

// Describe implements Step.
func (r *Roll) Describe(e *Effects) {
	e.Rolls, e.OwnerPaced = append(e.Rolls, r), e.OwnerPaced || r.Follow
	switch {
	case r.Unprovable != "":
	case r.CanaryOnly:
		e.ProvesPods = true
	default:
		e.ProveAllPods()
	}
	pods := PodsIn(r.Workload.Namespace)
	e.Need(r.Workload, "get")
	e.Need(historyOf(r.Workload), "list", "delete")
	e.Need(pods, "watch")
	if r.KeepOld {
		e.Need(pods, "patch", "delete")
	}
	if r.Workload.Kind == "DaemonSet" {
		e.Need(pods, "delete")
		e.Need(object.Ref{APIVersion: "v1", Kind: "Node"}, "get")
	}
	if r.OldRules != nil {
		r.OldRules.describe(e)
	}
	if r.Proof.TokenOf != "" {
		e.ProofRights = append(e.ProofRights, Right{"create", object.Ref{APIVersion: "v1", Kind: "ServiceAccount", Namespace: pods.Namespace, Name: r.Proof.TokenOf}, "token"})
	}
	if r.Proof.ByProxy {
		e.ProofRights = append(e.ProofRights, Right{"get", pods, "proxy"})
	} else {
		e.NeedPortForward(pods.Namespace)
	}
}

// Undo implements Step. It returns nothing, because pods can only be rolled back after their objects have been
// restored. The Checkpoint that precedes the roll does that.
func (*Roll) Undo() List { return nil }

// Run implements Step.
func (r *Roll) Run(ctx context.Context, env *Env) error {
	if r.Unprovable != "" {
		env.Unproven(r.Unprovable)
		return nil
	}
	roll, run := *r, env.rollDaemonSet
	if env.Undoing {
		roll.Timeout.Duration = max(roll.Timeout.Duration, minUndoTimeout)
	}
	if roll.Workload.Kind == "Deployment" {
		run = env.rollDeployment
		if env.Undoing && env.Conflicted {
			roll.Timeout.Duration = conflictedTimeout
		}
	}
	if err := run(ctx, &roll); err != nil {
		return &PodsError{err}
	}
	return nil
}

// Window returns how many nodes may be rolled at the same time, given how many are already proven. Each proven node
// widens the window by one, up to atOnce, so each wave is twice the size of the last. If atOnce is above ten, each
// proven node widens it by up to ten, because the small first waves would otherwise take half of the time.
func Window(proven, atOnce int) int {
	atOnce = max(atOnce, 1)
	return min(1+proven*min((atOnce+9)/10, 10), atOnce)
}
