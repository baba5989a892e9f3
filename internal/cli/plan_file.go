package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/kubetend/kubetend/internal/cli/fleet"
	"github.com/kubetend/kubetend/internal/cli/report"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/saved"
)

// planFile collects the plans that --out saves.
type planFile struct {
	path string

	mu        sync.Mutex
	byContext map[string]saved.Cluster
}

// prepare removes an earlier plan, so that a failed command leaves none that could pass for the new one.
func (f *planFile) prepare(cmd *cobra.Command) error {
	switch {
	case !cmd.Flags().Changed("out"):
		return nil
	case f.path == "" || f.path == "-":
		return errors.New("--out takes the name of a file")
	case cmd.Flags().Changed("from"):
		return errors.New("--out binds the plan to a cluster, and --from has none; drop one of the two")
	}
	f.byContext = map[string]saved.Cluster{}
	content, err := os.ReadFile(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("--out: %w", err)
	case len(content) == 0:
		return nil
	case !saved.Begins(content):
		return fmt.Errorf("--out: %s is not a saved plan, and is not overwritten; name another file", f.path)
	}
	return os.Remove(f.path)
}

func (f *planFile) plan(ctx context.Context, context string, e *engine.Engine, request engine.Request) (*plan.Plan, error) {
	planned, cluster, err := e.PlanToSave(ctx, request)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	cluster.Context = context
	f.byContext[context] = *cluster
	return planned, nil
}

func (a *app) savePlans(cmd *cobra.Command, f *planFile, clusters fleetFlags) error {
	if a.exitCode == exitRefused {
		report.New(a.ErrOut).Text("No plan was saved.\n")
		return nil
	}
	members, err := a.members(cmd, clusters)
	if err != nil {
		return err
	}
	var all []saved.Cluster
	for _, member := range members {
		all = append(all, f.byContext[member.Context])
	}
	if members == nil {
		all = []saved.Cluster{f.byContext[a.currentContext(false)]}
	}
	content, err := saved.Encode(members != nil, all)
	if err == nil {
		// The declaration may hold a secret of the user's own.
		err = os.WriteFile(f.path, content, 0o600)
	}
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	report.New(a.ErrOut).Text(fmt.Sprintf("Saved. To apply exactly this: %s apply --plan %s\n", a.command(), shellWord(f.path)))
	return nil
}

// applySaved applies the plans in a file.
func (a *app) applySaved(cmd *cobra.Command, path string, flags writeFlags, parallel int) error {
	others := []string{"filename", "set", "contexts", "all-contexts"}
	if i := slices.IndexFunc(others, cmd.Flags().Changed); i >= 0 {
		return fmt.Errorf("--%s does not go with --plan, which says what is applied and where; give it to plan instead", others[i])
	}
	source, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("--plan: %w", err)
	}
	defer source.Close()
	file, err := saved.Read(source)
	if err != nil {
		return fmt.Errorf("--plan %s: %w", path, err)
	}
	var contexts []string
	commandFor := func(context string) (engine.Command, error) {
		return engine.NewSavedPlan(file.Clusters[slices.Index(contexts, context)])
	}
	for _, cluster := range file.Clusters {
		contexts = append(contexts, cluster.Context)
	}
	if !file.Fleet {
		command, err := commandFor(contexts[0])
		if err != nil {
			return err
		}
		return a.write(cmd.Context(), command, flags, "Apply?")
	}
	members, err := a.membersAmong(cmd, "the saved plan", parallel, func(known []string) ([]string, error) {
		if i := slices.IndexFunc(contexts, func(name string) bool { return !slices.Contains(known, name) }); i >= 0 {
			return nil, fmt.Errorf("the plan is for context %s, which the kubeconfig lacks; use the kubeconfig that it was made with", contexts[i])
		}
		return contexts, nil
	})
	if err != nil {
		return err
	}
	return a.writeFleet(cmd, members, fleet.Apply{Command: commandFor, AnyPlan: true, Run: fleet.NewRun()}, flags, "Apply to")
}
