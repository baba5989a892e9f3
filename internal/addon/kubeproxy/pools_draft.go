package kubeproxy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
)

// poolDrafts writes each setting into the draft of every pool.
type poolDrafts struct {
	all   []*draft
	holds map[string]setting.Hold
	// concerned has, by setting, the pools that it is read from and written to.
	concerned map[string][]*draft
}

// of returns the pools to which a setting applies. For a setting that is held but no longer declared, it leaves out a
// pool that was added later and never got the setting.
func (pools *poolDrafts) of(name string) []*draft {
	hold, held := pools.holds[name]
	if pools.concerned[name] == nil && held {
		pools.concerned[name] = slices.DeleteFunc(slices.Clone(pools.all), func(d *draft) bool {
			_, known := sourcesOf(hold.Original)[d.pool()]
			applied, _ := valueIn(d.pool(), hold.Applied)
			now, err := d.Read(name)
			return !known && err == nil && !d.Same(name, now.Value, applied)
		})
	}
	if len(pools.concerned[name]) == 0 {
		return pools.all
	}
	return pools.concerned[name]
}

// pool is the name of the draft's DaemonSet, or "".
func (d *draft) pool() string {
	if d.layout.set == nil {
		return ""
	}
	return d.layout.set.Name
}

// Declare implements addon.Draft.
func (pools *poolDrafts) Declare(spec v1alpha1.Spec) ([]setting.Declared, error) {
	var all []setting.Declared
	values := map[string]map[string]json.RawMessage{}
	for _, d := range pools.all {
		declared, err := d.Declare(spec)
		if err != nil {
			return nil, err
		}
		for i, want := range declared {
			// A setting that only this pool needs, such as a migration, is inserted at the same position as in this
			// pool's list, because the order matters.
			if values[want.Name] == nil {
				all, values[want.Name] = slices.Insert(all, min(i, len(all)), want), map[string]json.RawMessage{}
			}
			values[want.Name][d.pool()] = want.Value
		}
	}
	for i := range all {
		all[i].Value, pools.concerned[all[i].Name] = joinValues(values[all[i].Name], object.Equal), pools.all
	}
	return all, nil
}

// Route implements addon.Draft. A setting is written for every pool or for none.
func (pools *poolDrafts) Route(want setting.Declared) plan.Route {
	if slices.ContainsFunc(pools.all, func(d *draft) bool { return d.Route(want) == plan.Native }) {
		return plan.Native
	}
	return pools.all[0].Route(want)
}

// Read implements setting.Store.
func (pools *poolDrafts) Read(name string) (setting.State, error) {
	values, sources := map[string]json.RawMessage{}, map[string]setting.Source{}
	for _, d := range pools.of(name) {
		state, err := d.Read(name)
		if err != nil {
			return state, fmt.Errorf("DaemonSet %s: %w", d.pool(), err)
		}
		values[d.pool()], sources[d.pool()] = state.Value, state.Source
	}
	return setting.State{Value: joinValues(values, object.Equal), Source: setting.Source{Syntax: poolsSyntax, Text: string(object.JSON(sources))}}, nil
}

// Write implements setting.Store.
func (pools *poolDrafts) Write(name string, state setting.State) error {
	for _, d := range pools.of(name) {
		want, _ := valueIn(d.pool(), state.Value)
		now, err := d.Read(name)
		if err == nil && !d.Same(name, now.Value, want) {
			err = d.Write(name, state)
		}
		if err != nil {
			return fmt.Errorf("DaemonSet %s: %w", d.pool(), err)
		}
	}
	return nil
}

// Same implements setting.Store.
func (pools *poolDrafts) Same(name string, a, b json.RawMessage) bool {
	return !slices.ContainsFunc(pools.of(name), func(d *draft) bool {
		ownA, _ := valueIn(d.pool(), a)
		ownB, _ := valueIn(d.pool(), b)
		return !d.Same(name, ownA, ownB)
	})
}

// Verify implements addon.Draft.
func (pools *poolDrafts) Verify(declared []setting.Declared) (all []addon.Check, err error) {
	stored := map[string]map[string]json.RawMessage{}
	for _, d := range pools.all {
		checks, err := d.Verify(declaredIn(d.pool(), declared))
		if err != nil {
			return nil, err
		}
		for _, check := range checks {
			i := slices.IndexFunc(all, func(other addon.Check) bool { return other.Path == check.Path })
			if i < 0 {
				all, stored[check.Path] = append(all, check), map[string]json.RawMessage{d.pool(): check.Stored}
				continue
			}
			stored[check.Path][d.pool()] = check.Stored
			all[i].Stored, all[i].Verdict = joinValues(stored[check.Path], object.Equal), all[i].Verdict.Worse(check.Verdict)
			for _, group := range check.Running {
				for _, node := range group.Nodes {
					all[i].See(node, group.Value, group.Note, group.Verdict)
				}
			}
		}
	}
	return all, nil
}

// Stage implements addon.Draft. Each pool is changed behind a canary of its own, once the one before is done.
func (pools *poolDrafts) Stage(intent addon.Intent) (plan.Stage, error) {
	all := plan.Stage{Addon: Name}
	var changed, locations []string
	for _, d := range pools.all {
		stage, err := d.Stage(pools.partOf(d, intent))
		if err != nil {
			return all, fmt.Errorf("DaemonSet %s: %w", d.pool(), err)
		}
		locations = appendNew(locations, stage.Location)
		if stage.HasSteps() {
			changed = append(changed, d.pool())
		}
		joinSchedule(&all.Schedule, stage.Schedule)
		if i := slices.Index(stage.Notes, addon.NoNodes); i >= 0 {
			stage.Notes[i] = "DaemonSet " + d.pool() + " has no nodes, so it is changed without proof"
		}
		joinStage(&all, stage)
	}
	all.Location = strings.Join(locations, "; ")
	if len(changed) > 1 {
		all.Notes = append(all.Notes, "these DaemonSets are changed one after the other: "+strings.Join(changed, ", "))
	}
	return all, nil
}

func (pools *poolDrafts) partOf(d *draft, intent addon.Intent) addon.Intent {
	part := addon.Intent{Spec: intent.Spec, Holds: holdsIn(d.pool(), intent.Holds), Native: declaredIn(d.pool(), intent.Native), Restart: intent.Restart}
	for _, change := range intent.Changes {
		change.Before, _ = stateIn(d.pool(), change.Before)
		change.After, _ = valueIn(d.pool(), change.After)
		if slices.Contains(pools.of(change.Name), d) && !d.Same(change.Name, change.Before.Value, change.After) {
			part.Changes = append(part.Changes, change)
		}
	}
	return part
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// joinSchedule appends a pool's rollout to those of the earlier pools. Pools may share a ConfigMap, so every
// ConfigMap is created before the first rollout and deleted after the last. All checkpoints come first too, so that
// an undo reverts every write before it replaces a pod.
func joinSchedule(all *plan.Schedule, pool plan.Schedule) {
	addNew(&all.Checkpoint, slices.Concat(pool.Prepare, pool.Rehearse, pool.Checkpoint))
	// The writes of pools without nodes wait for the first canary too, since an owner is told of the change in that phase.
	if len(all.Roll) == 0 {
		all.Canary, all.Commit, all.Roll = pool.Canary, slices.Concat(all.Commit, pool.Commit), slices.Concat(pool.Roll, pool.Finish)
	} else {
		all.Roll.Add(slices.Concat(pool.Canary, pool.Commit, pool.Roll, pool.Finish)...)
	}
	addNew(&all.Cleanup, pool.Cleanup)
}

func addNew(phase *step.List, steps step.List) {
	for _, s := range steps {
		if !slices.ContainsFunc(*phase, func(other step.Step) bool { return reflect.DeepEqual(s, other) }) {
			phase.Add(s)
		}
	}
}

// joinStage merges a pool's stage into all, except for its steps and its location.
func joinStage(all *plan.Stage, pool plan.Stage) {
	all.Version, all.Native = cmp.Or(all.Version, pool.Version), cmp.Or(all.Native, pool.Native)
	if all.Lasts == nil || pool.Lasts != nil && all.Lasts.EndedBy == "" {
		all.Lasts = pool.Lasts
	}
	all.Needs, all.Refusals = appendNew(all.Needs, pool.Needs...), appendNew(all.Refusals, pool.Refusals...)
	all.Warnings, all.Notes = appendNew(all.Warnings, pool.Warnings...), appendNew(all.Notes, pool.Notes...)
	all.KeepsConnections = append(all.KeepsConnections, pool.KeepsConnections...)
	all.MetricsAddress = cmp.Or(all.MetricsAddress, pool.MetricsAddress)
	all.Closes, all.RulesLag = append(all.Closes, pool.Closes...), max(all.RulesLag, pool.RulesLag)
	for _, s := range pool.Settings {
		if i := slices.IndexFunc(all.Settings, func(other plan.Setting) bool { return other.Path == s.Path }); i < 0 {
			all.Settings = append(all.Settings, s)
		} else if s.Changes {
			all.Settings[i] = s
		}
	}
	for _, obj := range pool.Objects {
		if i := slices.IndexFunc(all.Objects, func(other plan.Object) bool { return other.Ref == obj.Ref }); i < 0 {
			all.Objects = append(all.Objects, obj)
		} else if all.Objects[i].Diff != obj.Diff {
			all.Refusals = appendNew(all.Refusals, fmt.Sprintf("several DaemonSets need different content in %s; give each a ConfigMap of its own first", obj.Ref))
		}
	}
	switch r := pool.Restarts; {
	case r == nil:
	case all.Restarts == nil:
		all.Restarts = r
	default:
		all.Restarts.Pods += r.Pods
		all.Restarts.ExpectedSeconds += r.ExpectedSeconds
		all.Restarts.AtOnce, all.Restarts.Rehearsal = max(all.Restarts.AtOnce, r.AtOnce), all.Restarts.Rehearsal || r.Rehearsal
	}
}
