package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/cli/fleet"
	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/text/wording"
)

func (a *app) rollback() *cobra.Command {
	var flags writeFlags
	var clusters fleetFlags
	cmd := &cobra.Command{
		Use:   "rollback [REVISION | RUN]",
		Short: "Undo the last successful revision, or all since a named one",
		Long: `Rollback is a change like any other: planned, confirmed, rolled out and proven.
It takes back setting by setting, and refuses where someone has since changed the
same one. If a revision is unfinished, it undoes that one and stops.

With several contexts, it undoes one run of apply on them: the latest that is still
in effect, or the one that is named. Clusters that the run did not change stay.`,
		Example: a.examples(
			"Undo the last revision; run it again for the one before", "rollback",
			"Return to how revision 3 left things", "rollback 3",
			"Undo everything", "rollback 0",
			"Undo the last apply to a fleet", "rollback --all-contexts"),
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			members, err := a.members(cmd, clusters)
			if err != nil {
				return err
			}
			if members != nil {
				return a.rollBackFleet(cmd, members, strings.Join(args, ""), flags)
			}
			var command engine.Rollback
			if len(args) == 1 {
				number, err := strconv.Atoi(args[0])
				if err != nil || number < 0 {
					return fmt.Errorf("%q is no revision number; %s history lists them, and a run needs --contexts", args[0], a.name)
				}
				command.To = &number
			}
			return a.write(cmd.Context(), command, flags, "Roll back?")
		},
	}
	flags.add(cmd)
	clusters.add(a, cmd, parallelChanges)
	return cmd
}

func (a *app) rollBackFleet(cmd *cobra.Command, members []fleet.Member, run string, flags writeFlags) error {
	if _, err := strconv.Atoi(run); err == nil {
		return errors.New("each cluster numbers its revisions by itself; name a run from history, or use --context for one cluster")
	}
	histories, err := fleet.Read(cmd.Context(), members, parallelReads, revisionsOf(cmd))
	if err != nil {
		return err
	}
	run, changed, err := fleet.ToUndo(members, histories.Clusters, run)
	if err != nil {
		return err
	}
	report.New(a.textOut()).Text(fmt.Sprintf("Run %s is in effect on %d of %s.\n\n", run, len(changed), wording.Plural(len(members), "context")))
	command := func(string) (engine.Command, error) { return engine.Rollback{Run: run}, nil }
	return a.writeFleet(cmd, changed, fleet.Apply{Command: command, AnyPlan: flags.yes}, flags, "Roll back")
}
