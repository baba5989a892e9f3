package traffic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/program/task"
)

const (
	// keptTCP is TCP over one connection that stays open.
	keptTCP Protocol = "kept TCP"

	// The backend closes a connection that is idle for 8 s, and old versions of CoreDNS close it after 128 queries.
	keepAlive, maxIdle, maxQueries = 1500 * time.Millisecond, 7 * time.Second, 127
)

var errCut = errors.New("a connection that was open through a Service was cut")

// openConnection is a connection from a node's client probe to the backend, which is asked until it is ended.
type openConnection struct {
	end    context.CancelFunc
	asking *task.Task[struct{}]
}

// keepConnection opens a connection, and then points the Service at the backend's other port. So an answer from the
// first port shows that it is still the same connection, though the probe would open a new one without a word.
func (s *nodeProbes) keepConnection(ctx, background context.Context, patience time.Duration) error {
	tunnel := probe.NewTunnel(s.launcher.client, s.client.object)
	same := &check{from: s.client, route: route{s.address(), keptTCP}, judge: resolvesTo(backendName, backendAnswer(s.generation))}
	if grade, _, err := same.run(background, tunnel); grade != Expected {
		tunnel.Close()
		return errors.Join(errors.New("none could be opened"), err)
	}
	until, end := context.WithCancel(background)
	s.kept = &openConnection{end, task.Go(func() (none struct{}, _ error) {
		defer tunnel.Close()
		for count, last := 1, time.Now(); ; count, last = count+1, time.Now() {
			ended := kube.Sleep(until, keepAlive) != nil
			grade, _, err := same.run(background, tunnel)
			switch {
			case grade == Expected && ended:
				return none, nil
			case grade == Expected:
			case count > maxQueries || time.Since(last) > maxIdle:
				return none, errors.New("the backend may have closed it, since the node took too long")
			case err != nil && same.result(grade, "", err).Outcome == Unknown:
				return none, err
			default:
				return none, errCut
			}
		}
	})}
	if err := s.renew(ctx); err != nil {
		return err
	}
	// The node's new process is still to be shown a change of the Service.
	if s.renewed = false; !s.awaitAnswer(ctx, s.serviceChecks(Rules)[0], patience) {
		return errors.New("the node does not follow changes of Services")
	}
	select {
	case <-s.kept.asking.Done():
		return errors.New("it did not last until the change")
	default:
		return nil
	}
}

// endConnection asks a last time. It returns errCut, or why it is not known whether the connection lasted.
func (s *nodeProbes) endConnection() error {
	kept := s.kept
	if kept == nil {
		return nil
	}
	s.kept = nil
	kept.end()
	_, err := kept.asking.Wait()
	return err
}

// watchConnection opens a connection on a node that is about to change, if the plan asks for that.
func (c *Checker) watchConnection(ctx context.Context, b *baseline) {
	s := b.probes
	if s == nil || s.kept != nil || !slices.Contains(c.plan.KeepsConnections, s.node.Name) || !served(b.results[s.node.Name], PathService) {
		return
	}
	if err := s.keepConnection(ctx, c.background, c.plan.patience(c.plan.Lag, patienceBefore)); err != nil {
		_ = s.endConnection() // it would show nothing
		c.noteUnwatched(s, err)
	}
}

// judgeConnection returns PathConnection if a watched connection has lasted.
func (c *Checker) judgeConnection(s *nodeProbes) ([]Path, error) {
	if s == nil || s.kept == nil {
		return nil, nil
	}
	switch err := s.endConnection(); {
	case err == nil:
		return []Path{PathConnection}, nil
	case !errors.Is(err, errCut):
		c.noteUnwatched(s, err)
	case c.plan.AllowsOutage || c.plan.Optional:
		c.journal.Finding(fmt.Sprintf("on %s, %v", s.node.Name, err))
	default:
		return nil, fmt.Errorf("%w; to accept that on every node, %s", err, risk.HowToAcceptOutage(c.plan.BriefOutage))
	}
	return nil, nil
}

func (c *Checker) noteUnwatched(s *nodeProbes, why error) {
	c.noteUnproven(fmt.Errorf("that an open connection lasts on %s: %w", s.node.Name, why))
}
