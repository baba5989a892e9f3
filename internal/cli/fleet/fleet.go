// Package fleet runs the engine on several clusters. It returns data and prints nothing.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptrace"
	"runtime/debug"
	"sync"

	"github.com/kubetend/kubetend/internal/engine"
)

// Member is one context of a kubeconfig.
type Member struct {
	Context string
	// Connect makes no request. Its error concerns this member alone.
	Connect func() (*engine.Engine, error)
}

// Entry is how a command ended on one cluster.
type Entry[T any] struct {
	Context string `json:"context"`
	// Status is set by apply alone.
	Status   Status `json:"status,omitempty"`
	ExitCode int    `json:"exitCode"`
	Error    string `json:"error,omitempty"`
	Result   *T     `json:"result,omitempty"`
}

// Summary is how a command ended on every cluster, in the order of the members.
type Summary[T any] struct {
	ExitCode int        `json:"exitCode"`
	Clusters []Entry[T] `json:"clusters"`
}

// Grade gives each cluster its exit code, and the fleet the highest.
func (s *Summary[T]) Grade(code func(Entry[T]) int) {
	for i, entry := range s.Clusters {
		s.Clusters[i].ExitCode = code(entry)
		s.ExitCode = max(s.ExitCode, s.Clusters[i].ExitCode)
	}
}

// Read calls read on every cluster, on at most parallel at once. Its only error is an interruption.
func Read[T any](ctx context.Context, members []Member, parallel int, read func(context string, e *engine.Engine) (*T, error)) (*Summary[T], error) {
	summary := &Summary[T]{Clusters: make([]Entry[T], len(members))}
	failures := forEachMember(ctx, members, parallel, func(i int, e *engine.Engine) (err error) {
		summary.Clusters[i].Result, err = read(members[i].Context, e)
		return err
	})
	for i, err := range failures {
		summary.Clusters[i].Context = members[i].Context
		if err != nil {
			summary.Clusters[i].Result, summary.Clusters[i].Error = nil, err.Error()
		}
	}
	return summary, ctx.Err()
}

// forEachMember calls do for each member whose cluster answers, and returns each member's error.
func forEachMember(ctx context.Context, members []Member, parallel int, do func(int, *engine.Engine) error) []error {
	failures, turns := make([]error, len(members)), make(turns, parallel)
	var all sync.WaitGroup
	for i, member := range members {
		all.Go(func() {
			failures[i] = guarded(func() error {
				e, err := greet(ctx, member, turns)
				if err != nil {
					return err
				}
				defer turns.take()()
				return do(i, e)
			})
		})
	}
	all.Wait()
	return failures
}

// turns is a semaphore that limits how many clusters are worked on at once.
type turns chan struct{}

func (t turns) take() (giveBack func()) {
	t <- struct{}{}
	return sync.OnceFunc(func() { <-t })
}

// greet connects to a cluster and waits for its first answer. It takes a turn while a credential plugin runs, but not
// while it waits on the network, so that unreachable clusters do not delay the others.
func greet(ctx context.Context, member Member, turns turns) (*engine.Engine, error) {
	giveBack := turns.take()
	defer giveBack()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	e, err := member.Connect()
	if err != nil {
		return nil, err
	}
	_, err = e.Client.Version(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(string) { giveBack() }}))
	return e, e.Client.Explain(err)
}

var errCrashed = errors.New("kubetend crashed")

// guarded keeps a panic on one cluster from ending the rollouts on the others.
func guarded(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errCrashed, cause, debug.Stack())
		}
	}()
	return do()
}
