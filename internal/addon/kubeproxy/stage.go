package kubeproxy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/planner/schedule"
	"github.com/kubetend/kubetend/internal/step"
)

// The candidate is the copy of the new file that the canary runs with. It gets its own volume, so that it works
// however the real file is mounted.
const (
	candidateVolume = "kubetend-candidate"
	candidateFolder = "/etc/kubetend-candidate"
)

// change is a draft with all settings written, from which Stage works out the steps and the advice.
type change struct {
	*draft
	addon.Intent
	stage plan.Stage
	after configuration
	nodes nodeSet
	// oldFile and newFile are the ConfigMap that holds the configuration, before and after. Either may be nil.
	oldFile, newFile *corev1.ConfigMap
}

// Stage implements addon.Draft.
func (d *draft) Stage(intent addon.Intent) (plan.Stage, error) {
	c := &change{draft: d, Intent: intent, stage: plan.Stage{Addon: Name, Version: d.layout.version, Location: d.layout.location()}}
	if d.layout.shape == absent && !d.cluster.Live {
		return c.stage, errors.New("the dump holds no kube-proxy; add the output of: kubectl -n kube-system get ds,pods,cm -o yaml")
	}
	c.listNative()
	if d.layout.shape != configFile && d.layout.shape != flagsOnly {
		return c.stage, nil
	}
	if err := c.settleFile(); err != nil {
		return c.stage, err
	}
	var err error
	if c.after, err = d.configuration(); err != nil {
		return c.stage, unreadable("the result", err)
	}
	for _, hold := range intent.Holds {
		if path := strings.TrimPrefix(hold.Name, configPrefix); strings.HasPrefix(path, "logging.") {
			c.after.Logging = append(c.after.Logging, path)
		}
	}
	if tag := workload.Tag(c.template.Container().Image); tag == c.target {
		c.after.Version = tag
	}
	if c.nodes = c.survey(); c.dependsOnUse() {
		if err := c.cluster.Require(addon.Extra{Kind: addon.ProxyUse}); err != nil {
			return c.stage, err
		}
	}
	if err := c.addSteps(); err != nil {
		return c.stage, err
	}
	if d.beforeKnown {
		c.stage.MetricsAddress = c.after.effective(nil).Text(metricsAddress)
	}
	if c.stage.Restarts != nil {
		c.stage.RulesLag = rulesLag(c.after.effective(nil))
	}
	c.advise()
	return c.stage, nil
}

// settleFile works out which ConfigMap holds the draft's file.
func (c *change) settleFile() (err error) {
	if c.route == plan.Overlay {
		c.oldFile = c.layout.overlay
		c.newFile, err = c.deriveOverlay(c.Holds)
		return err
	}
	c.oldFile = c.layout.configMap
	switch {
	case c.layout.overlay != nil: // from before the owner took the route away; its text is not for the owner's ConfigMap
		c.oldFile, c.newFile = c.layout.overlay, c.layout.overlay
	case c.file == nil:
		if c.oldFile != nil && (len(c.oldFile.Data) > 1 || !object.OnlyOwn(c.oldFile)) {
			c.newFile = c.oldFile // others have put it to use
		}
	case c.oldFile == nil:
		c.newFile = workload.NewConfigMap(namespace, c.migratedName(), map[string]string{migratedKey: *c.file})
	default:
		c.newFile = c.oldFile.DeepCopy()
		c.newFile.Data[c.layout.source.Key] = *c.file
	}
	return nil
}

// editsFile reports whether the live ConfigMap is edited in place.
func (c *change) editsFile() bool {
	return c.oldFile != nil && c.newFile != nil && c.oldFile.Name == c.newFile.Name && len(object.Diff(c.oldFile, c.newFile)) > 0
}

func (c *change) addSteps() error {
	newTemplate := !c.template.Equal(c.layout.template)
	restart := newTemplate || c.editsFile() && !c.runsAlready()
	if restart && c.editsFile() && !c.cluster.Empty() {
		c.template.Stamp(*c.file, len(c.Holds) > 0)
	}
	var err error
	switch {
	case c.cluster.Empty():
		c.writeOnly()
		c.stage.Notes = append(c.stage.Notes, addon.NoNodes)
	case restart && c.cluster.Live && c.nodes.Canary == "":
		c.writeOnly()
		c.stage.Needs = append(c.stage.Needs, plan.Need{Flag: risk.Unproven, Why: "no node that runs kube-proxy is up"})
	case restart && c.leadsRollout():
		err = c.rollBehindCanary()
	case restart:
		err = c.rollUnderOwner()
	default:
		err = c.restartStale()
	}
	if why := addon.AllUnreachable(c.cluster.Readings[Name]); why != "" && (len(c.Holds) > 0 || c.stage.HasSteps() || c.after.Version != "") {
		c.stage.Needs = append(c.stage.Needs, plan.Need{Flag: risk.Unproven, Why: "kube-proxy cannot be asked what it runs: " + why})
	}
	if c.oldFile != nil && c.newFile != nil && c.oldFile.Name != c.newFile.Name {
		c.stage.Show(c.oldFile, nil)
		c.stage.Show(nil, c.newFile)
	} else {
		c.stage.Show(c.oldFile, c.newFile)
	}
	c.stage.Show(c.layout.set, c.nodes.With(c.template))
	return err
}

// runsAlready reports whether every process is known to behave as the new file says.
func (c *change) runsAlready() bool {
	was, will := c.before.effective(nil), c.after.effective(nil)
	if len(c.nodes.stale) > 0 || len(c.nodes.running) == 0 && c.nodes.Count > 0 && len(c.nodes.Broken) == c.nodes.Count && c.cluster.Live {
		return false
	}
	if object.Equal(was.JSON(), will.JSON()) && len(c.fatalBefore()) == 0 {
		return true
	}
	for path, value := range will {
		_, inactive := schema.Inactive(path, will, c.after.Minor)
		unseen := c.nodes.running[path] == nil || strings.HasPrefix(path, "logging.") || c.after.unknownDefault(path, value)
		if !object.Equal(was[path], value) && !inactive && unseen {
			return false
		}
	}
	return c.cluster.Live && len(c.nodes.Broken) == 0 && len(c.nodes.Down) == 0
}

func (c *change) leadsRollout() bool {
	return c.cluster.Distribution.OwnerOf(c.cluster.Snapshot, c.layout.set, "").Route != plan.Overlay
}

// fileSteps returns the steps for ConfigMaps: create runs before the template changes, edit together with it, and
// remove once no pod uses the old ConfigMap.
func (c *change) fileSteps() (create, edit, remove step.List) {
	if c.oldFile != nil && c.newFile != nil && c.oldFile.Name == c.newFile.Name {
		return nil, step.Between(c.oldFile, c.newFile), nil
	}
	return step.Between(nil, c.newFile), nil, step.Between(c.oldFile, nil)
}

func (c *change) writeOnly() {
	create, edit, remove := c.fileSteps()
	c.stage.Prepare.Add(create...)
	c.stage.Commit.Add(slices.Concat(edit, step.Between(c.layout.set, c.nodes.With(c.template)))...)
	c.stage.Cleanup.Add(remove...)
}

func (c *change) rollBehindCanary() error {
	create, edit, remove := c.fileSteps()
	if err := c.rehearseIf(c.changesMode() || c.Restart); err != nil {
		return err
	}
	rollout := schedule.DaemonSet{Live: c.nodes.DaemonSet, Canary: c.template, Final: c.template, Files: edit, Roll: c.roll(c.after), Undo: c.roll(c.before)}
	rollout.MoreCanaries = c.canaries()[1:]
	// Any container that restarts loads the live ConfigMap, so that is edited only after the canary has passed with a copy.
	if len(edit) > 0 {
		candidate := frozenConfigMap(object.CandidatePrefix+workload.Hash(*c.file), *c.file)
		rollout.Canary = c.template.Copy()
		if err := readFrom(rollout.Canary, candidate); err != nil {
			return err
		}
		create.Add(step.Between(nil, candidate)...)
		remove.Add(step.Between(candidate, nil)...)
	}
	c.stage.Checkpoint.Add(create...)
	rollout.AddTo(&c.stage)
	c.stage.Cleanup.Add(remove...)
	schedule.CountRestarts(&c.stage, c.nodes.Count, !c.changesMode())
	return nil
}

// rollUnderOwner plans the rollout for an owner that resets the update strategy. kubetend then cannot pause the
// rollout after a canary.
func (c *change) rollUnderOwner() error {
	create, edit, remove := c.fileSteps()
	if err := c.rehearseIf(true); err != nil {
		return err
	}
	roll, back := c.roll(c.after), c.roll(c.before)
	pace, many := "", false
	if strategy := c.layout.set.Spec.UpdateStrategy; strategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
		roll.Follow, back.Follow, roll.AtOnce = true, true, c.nodes.OwnPace()
		pace, many = fmt.Sprintf("%d of %d", roll.AtOnce, c.nodes.Count), roll.AtOnce > 1
		if c.nodes.Count == 0 { // a dump that does not show the nodes
			limit := "1"
			if strategy.RollingUpdate != nil && strategy.RollingUpdate.MaxUnavailable != nil {
				limit = strategy.RollingUpdate.MaxUnavailable.String()
			}
			pace, many = limit+" of the", limit != "1"
		}
		c.warn("%s resets the update strategy, so no canary can hold: a fault that the rehearsal misses can hit %s nodes at once, and more before it shows", c.owner.Name, pace)
	}
	if c.changesMode() && many {
		c.stage.Refusals = append(c.stage.Refusals, fmt.Sprintf(
			"a mode change must go node by node, and %s replaces %s nodes at once; lower maxUnavailable in that owner's file, or change the mode there", c.owner.Name, pace))
	}
	c.stage.Checkpoint.Add(create...)
	c.stage.Checkpoint.Add((*step.Checkpoint)(back))
	c.stage.Commit.Add(slices.Concat(edit, step.Between(c.layout.set, c.nodes.With(c.template)))...)
	c.stage.Roll.Add(roll)
	c.stage.Cleanup.Add(remove...)
	schedule.CountRestarts(&c.stage, c.nodes.Count, false)
	return nil
}

// restartStale handles a change that needs no restart by itself. It replaces only the pods that do not run the stored
// configuration.
func (c *change) restartStale() error {
	pods := len(c.nodes.stale)
	if pods == 0 && len(c.nodes.running) == 0 && addon.AllUnreachable(c.cluster.Readings[Name]) == "" {
		pods = len(c.nodes.Broken)
	}
	if pods == 0 || len(c.Holds) == 0 && len(c.Changes) == 0 && c.after.Version == "" {
		c.writeOnly()
		return nil
	}
	create, edit, remove := c.fileSteps()
	c.stage.Prepare.Add(slices.Concat(create, edit)...)
	c.stage.Cleanup.Add(remove...)
	// An undo has no older file to go back to. So if no node runs the stored file yet, it is rehearsed first.
	if err := c.rehearseIf(c.changesMode() || len(c.nodes.stale)+len(c.nodes.Broken) >= c.nodes.Count); err != nil {
		return err
	}
	// The checkpoint expects the same configuration as the rollout, because there is no older file. A replaced pod
	// that still fails must not count as successfully undone.
	c.stage.Checkpoint.Add((*step.Checkpoint)(c.roll(c.after)))
	c.stage.Roll.Add(c.roll(c.after))
	schedule.CountRestarts(&c.stage, pods, !c.changesMode())
	return nil
}

func readFrom(template workload.Template, candidate *corev1.ConfigMap) error {
	template.Mount(candidateVolume, candidate.Name, candidateFolder)
	return setFlag(template, "config", candidateFolder+"/"+overlayKey)
}
