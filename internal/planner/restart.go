package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/redact"
	"github.com/kubetend/kubetend/internal/text/wording"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Restart is the goal of replacing an add-on's pods, so that they run what is stored.
type Restart struct{ Addon addon.Addon }

func (Restart) kind() journal.Kind { return journal.Restart }

func (r Restart) plan(p *planner) error {
	c := p.newChange(Configuring, r.Addon)
	root, err := r.workload(c.Cluster)
	if err == nil && r.Addon.Serves() == traffic.Names {
		err = p.requireProxies()
	}
	if err != nil {
		return err
	}
	draft, err := r.Addon.Open(c.Cluster)
	if err != nil {
		return err
	}
	checks, err := draft.Verify(nil)
	if err != nil {
		return err
	}
	// The annotation is never held. It only makes the pod template differ, as kubectl's does.
	mark := object.JSON(fmt.Sprintf("revision %d, generation %d", p.Revision.Number, root.GetGeneration()))
	if err := draft.Write(workload.Prefix+"podAnnotations."+workload.RestartAnnotation, setting.State{Value: mark}); err != nil {
		return err
	}
	c.Intent.Holds, c.Intent.Restart = c.Cluster.Holds[r.Addon.Name], true
	if *c.Stage, err = draft.Stage(c.Intent); err != nil {
		return err
	}
	if c.Stage.Restarts == nil && !c.Cluster.Empty() {
		c.Stage.Refuse("%s has no pod that kubetend can replace; kubetend inspect says why", r.Addon.Name)
	}
	c.Stage.Settings, c.Stage.Lasts = r.pending(checks), nil
	p.Revision.WayBack = r.wayBack(c.Stage)
	p.add(c)
	return nil
}

// workload returns the DaemonSet or Deployment, unless its pods are not kubetend's to replace.
func (r Restart) workload(cluster addon.Cluster) (object.Object, error) {
	found := r.Addon.Find(cluster)
	if len(found.Roots) == 0 {
		return nil, fmt.Errorf("nothing to restart: %s; see what runs with kubetend inspect", cmp.Or(found.Elsewhere, "no "+r.Addon.Name+" is seen"))
	}
	root, _, _ := cluster.Workload(found.Roots[0])
	if owner := cluster.Distribution.OwnerOf(cluster.Snapshot, root, ""); owner.Route == plan.Native && !owner.LeavesHooks {
		return nil, fmt.Errorf("%s owns %s, and would take the rollout over %s; restart it through that owner, and then run kubetend doctor", owner.Name, found.Roots[0], owner.Reverts)
	}
	return root, nil
}

// pending lists the stored values that some process does not run, each with the value that most of those run.
func (r Restart) pending(checks []addon.Check) []plan.Setting {
	settings := []plan.Setting{}
	for _, check := range checks {
		others := slices.DeleteFunc(slices.Clone(check.Running), func(group addon.Running) bool { return group.Verdict != addon.Differs || group.Note != "" })
		if len(others) > 0 {
			most := slices.MaxFunc(others, func(a, b addon.Running) int { return len(a.Nodes) - len(b.Nodes) })
			settings = append(settings, plan.Setting{
				Path: r.Addon.Field + "." + check.Path, Route: plan.Direct, Changes: true,
				Before: redact.Value(check.Path, most.Value), After: redact.Value(check.Path, check.Stored),
			})
		}
	}
	return settings
}

func (r Restart) wayBack(stage *plan.Stage) string {
	var values []string
	for _, s := range stage.Settings {
		_, name, _ := strings.Cut(s.Path, ".")
		values = append(values, fmt.Sprintf("%s is %s there, and was %s", strings.TrimPrefix(name, "config."), setting.Show(s.After), setting.Show(s.Before)))
	}
	stored := "what failed is still stored in " + stage.Location + ", and any pod that restarts gets it"
	if len(values) > 0 {
		stored += ": " + wording.Some(values)
	}
	return fmt.Sprintf("%s. To go back, undo that edit with kubectl -n %s edit, and run kubetend restart %s", stored, r.Addon.Namespace, r.Addon.Name)
}
