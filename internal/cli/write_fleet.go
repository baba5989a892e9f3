package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/cli/fleet"
	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/plan"
)

// writeFleet is write for several clusters. It fills in how a run is shown and confirmed.
func (a *app) writeFleet(cmd *cobra.Command, members []fleet.Member, run fleet.Apply, flags writeFlags, question string) error {
	run.Changing, _ = cmd.Flags().GetInt("parallel") // each command for a fleet has it
	if run.Planning = parallelReads; cmd.Flags().Changed("parallel") {
		run.Planning = run.Changing
	}
	lanes := report.NewLanes(report.New(a.ErrOut))
	run.Options = func(name string) engine.Options {
		options := flags.options(report.NewProgress(lanes.For(name)))
		options.Show = func(p *plan.Plan) { lanes.For(name).NewPlan(p) }
		return options
	}
	run.Show = func(plans []fleet.Entry[plan.Plan]) { report.New(a.textOut()).Plans(plans, false) }
	run.Confirm = func(ctx context.Context, clusters int) error {
		return a.confirm(ctx, flags, fmt.Sprintf("%s %d of %d contexts?", question, clusters, len(members)))
	}
	run.Ended = func(entry fleet.Entry[engine.Result]) {
		command := a.command() + " --context " + shellWord(entry.Context)
		address(entry.Result, command)
		lanes.For(entry.Context).Ended(entry, command)
	}
	applied, err := run.On(cmd.Context(), members)
	if err != nil {
		return err
	}
	applied.Grade(func(entry fleet.Entry[engine.Result]) int {
		switch {
		case entry.Result != nil:
			return exitCodeOf(entry.Result)
		case entry.Status == fleet.Crashed:
			return exitStuck
		case applied.Touched: // 2 would promise that no cluster was changed
			return exitNo
		}
		return exitRefused
	})
	a.exitCode = applied.ExitCode
	// As in write, failing to print must not turn into "nothing was changed".
	if err := show(a, applied, func(p *report.Printer) { p.Applied(applied, a.undoOf(applied)) }); err != nil {
		report.New(a.ErrOut).Error(err)
	}
	return nil
}

// undoOf returns the command that takes a run back, or "" if the run left no revision.
func (a *app) undoOf(applied *fleet.Applied) string {
	var changed []string
	for _, entry := range applied.Clusters {
		if entry.Status == fleet.Status(engine.Applied) && entry.Result.Revision > 0 {
			changed = append(changed, entry.Context)
		}
	}
	switch {
	case len(changed) == 0:
		return ""
	case len(changed) > 10 || slices.ContainsFunc(changed, func(name string) bool { return strings.ContainsAny(name, `,"`) }):
		return a.command() + " rollback " + applied.Run + " --all-contexts"
	}
	return a.command() + " rollback " + applied.Run + " --contexts " + shellWord(strings.Join(changed, ","))
}
