package fakeeks

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/untyped"
)

// tick is the pace at which operations advance, whether or not anybody asks about them.
const tick = 50 * time.Millisecond

// operation is in progress. It first waits in a queue, then writes its objects, and then waits for their pods.
type operation struct {
	// verb is CREATE, UPDATE or DELETE.
	verb           string
	previous, next Addon
	resolve        string
	update         *update
	ticks          int
	written        time.Time
}

func (s *Server) begin(op *operation) {
	name := op.next.Name
	op.previous, op.update = *cmp.Or(s.addons[name], &op.next), cmp.Or(op.update, &update{})
	shown := op.previous
	if s.behaviour.ShowsValuesEarly {
		shown = op.next
	}
	shown.Status = strings.TrimSuffix(op.verb, "E") + "ING"
	s.addons[name], s.pending[name] = &shown, op
}

func (s *Server) work(ctx context.Context) {
	for ticks := time.Tick(tick); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		s.mu.Lock()
		for _, op := range s.pending {
			if !s.stalled {
				s.advance(op)
			}
		}
		s.mu.Unlock()
	}
}

var tooFewPods = issue{"InsufficientNumberOfReplicas", "The add-on is unhealthy because it doesn't have the desired number of replicas."}

func (s *Server) advance(op *operation) {
	switch op.ticks++; {
	case op.ticks == 1:
	case op.written.IsZero():
		op.written = time.Now()
		if err := s.carryOut(op); errors.Is(err, errConflicts) {
			s.end(op, op.next, op.verb+"_FAILED", issue{"ConfigurationConflict", err.Error()})
		} else if err != nil {
			s.end(op, op.next, op.verb+"_FAILED", issue{"InternalFailure", err.Error()})
		} else if op.verb == "DELETE" {
			delete(s.pending, op.next.Name)
			delete(s.addons, op.next.Name)
		}
	case op.ticks%4 != 0: // asking the cluster less often leaves the cores to its nodes
	case s.healthy(op.next.Name, s.behaviour.WaitsForUpdatedPods):
		s.end(op, op.next, "ACTIVE")
	case s.behaviour.Patience == 0 || time.Since(op.written) < s.behaviour.Patience:
	case s.behaviour.Reverts && op.verb == "UPDATE":
		cause := tooFewPods
		if err := s.apply(op.previous, overwrite); err != nil {
			cause.Message = err.Error()
		}
		s.end(op, op.previous, "DEGRADED", cause)
	case s.behaviour.StaysFailed:
		s.end(op, op.next, op.verb+"_FAILED", tooFewPods)
	default:
		s.end(op, op.next, "DEGRADED", tooFewPods)
	}
}

func (s *Server) end(op *operation, addon Addon, status string, issues ...issue) {
	addon.Status, addon.Health, op.update.Status = status, health{issues}, "Successful"
	for _, cause := range issues {
		op.update.Status, op.update.Errors = "Failed", append(op.update.Errors, updateError(cause))
	}
	s.addons[addon.Name] = &addon
	delete(s.pending, addon.Name)
}

func (s *Server) carryOut(op *operation) error {
	switch doomed := s.doomed; {
	case doomed != "":
		s.doomed = ""
		return errors.New(doomed)
	case op.verb != "DELETE":
		return s.apply(op.next, op.resolve)
	case op.resolve != preserve:
		return s.remove(s.applied[op.next.Name])
	}
	return nil
}

// checkHealth moves an idle add-on between ACTIVE and DEGRADED.
func (s *Server) checkHealth(addon *Addon) {
	switch {
	case addon.Status != "ACTIVE" && addon.Status != "DEGRADED":
	case s.healthy(addon.Name, false):
		addon.Status, addon.Health = "ACTIVE", health{}
	default:
		addon.Status, addon.Health = "DEGRADED", health{[]issue{tooFewPods}}
	}
}

// rollout has the fields of the status of a DaemonSet and of a Deployment.
type rollout struct {
	ObservedGeneration                                              int64
	DesiredNumberScheduled, NumberAvailable, UpdatedNumberScheduled int
	Replicas, AvailableReplicas, UpdatedReplicas                    int
}

func (s *Server) healthy(name string, updated bool) bool {
	ctx := context.Background()
	for _, obj := range s.applied[name] {
		if !object.IsWorkload(obj) {
			continue
		}
		nodes, err := untyped.For(s.kube, object.Ref{APIVersion: "v1", Kind: "Node"}).List(ctx, metav1.ListOptions{Limit: 1})
		if err == nil && len(nodes.Items) == 0 {
			return !s.churning && (obj.GetKind() == "DaemonSet" || !s.behaviour.WaitsWithoutNodes)
		}
		live, err := s.client(obj).Get(ctx, obj.GetName(), metav1.GetOptions{})
		if err != nil {
			return false
		}
		now := object.Field[rollout](live, "status")
		wanted := now.DesiredNumberScheduled + object.Field[int](live, "spec", "replicas")
		if now.ObservedGeneration < live.GetGeneration() || now.NumberAvailable+now.AvailableReplicas < wanted {
			return false
		}
		if updated && now.UpdatedNumberScheduled+now.UpdatedReplicas < max(wanted, now.Replicas) {
			return false
		}
	}
	return !s.churning
}
