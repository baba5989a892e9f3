package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/saved"
	"github.com/kubetend/kubetend/internal/planner"
)

// ClusterID returns the UID of kube-system, which stays the same for as long as a cluster lives.
func (e *Engine) ClusterID(ctx context.Context) (string, error) {
	system, err := kube.Fetch(ctx, func(ctx context.Context) (*corev1.Namespace, error) {
		return e.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	})
	if err != nil {
		return "", e.Client.Explain(fmt.Errorf("read the cluster's identity: %w", err))
	}
	return string(system.UID), nil
}

// PlanToSave is Plan, and also returns what a later SavedPlan needs to apply exactly that plan.
func (e *Engine) PlanToSave(ctx context.Context, request Request) (*plan.Plan, *saved.Cluster, error) {
	if err := e.connect(ctx); err != nil {
		return nil, nil, err
	}
	identity, err := e.ClusterID(ctx)
	if err != nil {
		return nil, nil, err
	}
	history, err := e.History(ctx)
	if err != nil {
		return nil, nil, err
	}
	if unfinished := history.Unfinished(); unfinished != nil {
		return nil, nil, fmt.Errorf("revision %d by %s is unfinished, so no plan can be saved; finish it or roll it back first", unfinished.Number, unfinished.By)
	}
	proposal, err := request.propose(ctx, e, history)
	if err != nil {
		return nil, nil, err
	}
	files, err := request.Input.Save()
	key := saved.Key(identity)
	return proposal.Plan, &saved.Cluster{Identity: key.Identity(), Files: files, Sets: request.Sets, Restarts: proposal.Restarted(), Digests: key.Digests(proposal.Parts())}, err
}

// SavedPlan is the Command that applies a plan of PlanToSave, unless something that matters has changed since.
type SavedPlan struct {
	saved   saved.Cluster
	request Request
}

// NewSavedPlan returns the command for one cluster of a file.
func NewSavedPlan(cluster saved.Cluster) (SavedPlan, error) {
	input, err := cluster.Files.Input()
	if err != nil {
		err = fmt.Errorf("the saved plan is damaged: %w; plan again", err)
	}
	return SavedPlan{cluster, Request{Input: input, Sets: cluster.Sets}}, err
}

// checkCluster comes before anything is written, the recovery of an unfinished revision included.
func (c SavedPlan) checkCluster(ctx context.Context, e *Engine) error {
	identity, err := e.ClusterID(ctx)
	if err == nil && saved.Key(identity).Identity() != c.saved.Identity {
		return fmt.Errorf("the plan was made for another cluster than the one at %s; choose that one with --context, or plan again for this one", e.Client.Config.Host)
	}
	return err
}

func (c SavedPlan) propose(ctx context.Context, e *Engine, history journal.History) (*planner.Proposal, error) {
	identity, err := e.ClusterID(ctx)
	if err != nil {
		return nil, err
	}
	proposal, err := c.request.propose(ctx, e, history)
	if err != nil {
		return nil, err
	}
	changes := saved.Key(identity).Changes(c.saved.Digests, proposal.Parts())
	for _, name := range proposal.Restarted() {
		if !slices.Contains(c.saved.Restarts, name) {
			changes = append(changes, "the pods of "+name+" would now be restarted")
		}
	}
	if len(changes) > 0 {
		return nil, errors.New("the saved plan is out of date, so nothing was changed; plan again, and review that\n" + strings.Join(changes, "\n"))
	}
	return proposal, nil
}

// sameGoal fails where a plain apply would undo the revision, since nobody has reviewed that.
func (c SavedPlan) sameGoal(unfinished *journal.Revision, history journal.History) (bool, error) {
	same, err := c.request.sameGoal(unfinished, history)
	if err == nil && !same {
		err = fmt.Errorf("revision %d by %s has begun since the plan was saved, and is unfinished; finish it or roll it back, and plan again", unfinished.Number, unfinished.By)
	}
	return same, err
}

func (SavedPlan) endsWith(*recovery, Options) bool { return true }
