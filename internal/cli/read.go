package cli

import (
	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/cli/fleet"
	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/engine"
)

// reading is a command that only reads, from one cluster, a dump or a fleet.
type reading[T any] struct {
	read func(context string, e *engine.Engine) (*T, error)
	code func(*T) int
	one  func(*report.Printer, *T)
	many func(*report.Printer, []fleet.Entry[T])
}

func (r reading[T]) run(a *app, cmd *cobra.Command, from string, clusters fleetFlags) error {
	members, err := a.members(cmd, clusters)
	if err != nil {
		return err
	}
	if members == nil {
		return r.single(a, from)
	}
	summary, err := fleet.Read(cmd.Context(), members, clusters.parallel, r.read)
	if err != nil {
		return err
	}
	summary.Grade(func(entry fleet.Entry[T]) int {
		if entry.Result == nil {
			return exitRefused
		}
		return r.code(entry.Result)
	})
	a.exitCode = summary.ExitCode
	return show(a, summary, func(p *report.Printer) { r.many(p, summary.Clusters) })
}

func (r reading[T]) single(a *app, from string) error {
	e, err := a.engine(from)
	if err != nil {
		return err
	}
	result, err := r.read(a.currentContext(from != ""), e)
	if err != nil {
		return err
	}
	a.exitCode = r.code(result)
	return show(a, result, func(p *report.Printer) { r.one(p, result) })
}
