package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// configure plans the settings of an add-on that this plan neither removes nor installs. present is set if the add-on
// is declared with the state Present.
func (p *planner) configure(a addon.Addon, present bool) (err error) {
	c := p.newChange(Configuring, a)
	c.Cluster = p.afterEarlierStages(c.Cluster)
	if present {
		if err := p.restoreService(a); err != nil {
			return err
		}
	}
	if c.Cluster, err = p.restoreFiles(a, c.Cluster); err != nil {
		return err
	}
	if err := c.reconcile(); err != nil {
		return err
	}
	if p.removed(a) {
		// Keep the holds, because the journal's copy of the removed add-on still contains the held values.
		if held := p.Cluster.Holds[a.Name]; len(held) > 0 {
			p.Revision.After.Holds[a.Name] = held
		}
		if c.Stage.Native != nil {
			c.Stage.Native = &plan.Hint{Why: "kubetend has removed " + a.Name, Where: "once it is back: " + bringBack(a)}
		}
	}
	if a.Derived && len(c.Stage.Settings) == 0 && !c.Stage.HasSteps() {
		return nil
	}
	return p.finish(c)
}

// reconcile writes what is declared, and restores what was held and is no longer declared.
func (c *Change) reconcile() error {
	a, spec := c.Addon, SpecFor(c.planner.owners, c.Cluster, c.Addon, c.Intent.Spec)
	draft, err := a.Open(c.Cluster)
	if err != nil {
		return err
	}
	scratch, _ := a.Open(c.Cluster) // cannot fail, since the same call has just succeeded
	declared, err := draft.Declare(spec)
	if err != nil {
		return err
	}
	var writable []setting.Declared
	for _, want := range declared {
		if draft.Route(want) == plan.Native {
			c.Intent.Native = append(c.Intent.Native, want)
		} else {
			writable = append(writable, want)
		}
	}
	// If only an owner can now change a held setting, kubetend drops the hold without restoring the original value.
	held := slices.DeleteFunc(slices.Clone(c.Cluster.Holds[a.Name]), func(hold setting.Hold) bool {
		return draft.Route(setting.Declared{Name: hold.Name, Value: hold.Applied}) == plan.Native
	})
	outcome, err := setting.Reconcile(draft, scratch, writable, held)
	if err != nil {
		return fmt.Errorf("%s.%w", a.Field, err)
	}
	if err := c.stageDraft(draft, outcome, writable); err != nil {
		return err
	}
	for _, name := range outcome.Left {
		c.Stage.Note("%s is no longer declared, and stays as someone else has since set it or edited its object", name)
	}
	return nil
}

// stageDraft builds the stage from a draft whose settings have been written. It lists those settings in the stage and
// records them in the revision.
func (c *Change) stageDraft(draft addon.Draft, outcome setting.Outcome, declared []setting.Declared) (err error) {
	listed := []plan.Setting{}
	for _, change := range outcome.Changes {
		route := draft.Route(setting.Declared{Name: change.Name, Value: change.After})
		listed = append(listed, plan.Setting{Path: change.Name, Route: route, Before: change.Before.Value, After: change.After, Changes: true})
	}
	changed := setting.Changed(outcome.Changes)
	for _, want := range declared {
		if !changed[want.Name] {
			listed = append(listed, plan.Setting{Path: want.Name, Route: draft.Route(want), Before: want.Value, After: want.Value})
		}
	}
	c.Intent.Changes, c.Intent.Holds = outcome.Changes, outcome.Holds
	intent := c.Intent
	intent.Spec = SpecFor(c.planner.owners, c.Cluster, c.Addon, intent.Spec)
	if *c.Stage, err = draft.Stage(intent); err != nil {
		return err
	}
	c.Stage.Settings = append(listed, c.Stage.Settings...)
	for i := range c.Stage.Settings {
		s := &c.Stage.Settings[i]
		s.Path, s.Before, s.After = c.Addon.Field+"."+s.Path, redact.Value(s.Path, s.Before), redact.Value(s.Path, s.After)
	}
	c.Record(c.Addon.Name, outcome)
	return nil
}

// afterEarlierStages returns the cluster with the sync delay and the metrics address that kube-proxy will have once the
// stages planned so far have run.
func (p *planner) afterEarlierStages(cluster addon.Cluster) addon.Cluster {
	for _, stage := range p.Plan.Stages {
		cluster.NextMetricsAddress = cmp.Or(stage.MetricsAddress, cluster.NextMetricsAddress)
	}
	if lag := p.declaredLag(); lag != 0 {
		cluster.Proxies.Lag = maps.Clone(cluster.Proxies.Lag)
		for node := range cluster.Proxies.Lag {
			cluster.Proxies.Lag[node] = lag
		}
	}
	return cluster
}

// declaredLag returns the kube-proxy sync delay that the stages planned so far set, or 0 if they do not change it.
func (p *planner) declaredLag() (lag time.Duration) {
	for _, stage := range p.Plan.Stages {
		lag = cmp.Or(stage.RulesLag, lag)
	}
	return lag
}
