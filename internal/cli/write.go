package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
)

// writeFlags are those of every command that writes.
type writeFlags struct {
	yes, modeChange, outage, unproven, skipNative bool
	// diffs shows each object's change, for a command that has no plan of its own.
	diffs bool
}

func (w *writeFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&w.yes, "yes", "y", false, "do not ask before writing")
	flags.BoolVar(&w.modeChange, "allow-mode-change", false, "accept a change of kube-proxy's mode, which drops traffic for a moment on each node")
	flags.BoolVar(&w.outage, "allow-outage", false, "accept a change that takes an add-on, or some traffic, from clients that use it")
	flags.BoolVar(&w.unproven, "allow-unproven", false, "go on where the processes cannot be asked or no probe can run; the result says unproven")
}

func (w *writeFlags) allowed() []risk.Flag {
	var risks []risk.Flag
	for flag, allowed := range map[risk.Flag]bool{risk.ModeChange: w.modeChange, risk.Outage: w.outage, risk.Unproven: w.unproven} {
		if allowed {
			risks = append(risks, flag)
		}
	}
	return risks
}

func (w *writeFlags) options(progress *report.Progress) engine.Options {
	return engine.Options{Identity: identity(), Allowed: w.allowed(), SkipNative: w.skipNative, Report: progress.Report}
}

func exitCodeOf(result *engine.Result) int {
	return map[engine.Outcome]int{engine.Undone: exitNo, engine.Stuck: exitStuck}[result.Outcome]
}

// write runs a command that changes the cluster, and sets the exit code by its outcome.
func (a *app) write(ctx context.Context, command engine.Command, flags writeFlags, question string) error {
	e, err := a.engine("")
	if err != nil {
		return err
	}
	// Go's own exit code for a panic is 2, which here would promise that nothing was changed.
	defer func() {
		if cause := recover(); cause != nil {
			report.New(a.ErrOut).Error(fmt.Errorf("kubetend crashed: %v\n%sA revision may be unfinished; run %s inspect", cause, debug.Stack(), a.command()))
			a.exitCode = exitStuck
		}
	}()
	progress := report.NewProgress(report.New(a.ErrOut))
	options := flags.options(progress)
	options.Show = func(p *plan.Plan) {
		progress.Close()
		report.New(a.textOut()).Plan(p, flags.diffs)
	}
	options.Confirm = func(ctx context.Context) error { return a.confirm(ctx, flags, question) }
	result, err := e.Apply(ctx, command, options)
	progress.Close()
	// Recovering an unfinished revision has changed the cluster, so this must not exit with 2, which means that
	// nothing was changed.
	if errors.As(err, new(*engine.AfterRecovery)) {
		report.New(a.ErrOut).Error(err)
		a.exitCode = exitNo
		return nil
	}
	if err != nil {
		return err
	}
	a.exitCode = exitCodeOf(result)
	address(result, a.command())
	// The cluster has changed by now, so failing to print must not turn into "nothing was changed".
	if err := show(a, result, func(p *report.Printer) { p.Result(result, a.command()) }); err != nil {
		report.New(a.ErrOut).Error(err)
	}
	return nil
}

func (a *app) confirm(ctx context.Context, flags writeFlags, question string) error {
	if flags.yes {
		return nil
	}
	if !a.hasTerminal() {
		return errors.New("there is no terminal to ask on; pass --yes to go ahead")
	}
	said, err := a.ask(ctx, question+" [y/N] ")
	if err == nil && !strings.EqualFold(said, "y") && !strings.EqualFold(said, "yes") {
		return errors.New("not confirmed; nothing was changed")
	}
	return err
}

func (a *app) hasTerminal() bool {
	file, ok := a.In.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// ask reads one line from the terminal.
func (a *app) ask(ctx context.Context, prompt string) (string, error) {
	report.New(a.ErrOut).Prompt(prompt)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.In).ReadString('\n') // the end of input is an empty answer
		answer <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case said := <-answer:
		return said, nil
	}
}

func identity() string {
	name := os.Getenv("USER")
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname() // the name is for people, and may be partial
	return fmt.Sprintf("%s@%s (pid %d)", cmp.Or(name, "someone"), host, os.Getpid())
}
