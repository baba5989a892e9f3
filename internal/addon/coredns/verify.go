package coredns

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
)

// Verify implements addon.Draft.
func (d *draft) Verify(declared []setting.Declared) ([]addon.Check, error) {
	var checks []addon.Check
	shown := map[string]addon.Verdict{}
	for _, reading := range d.cluster.Readings[Name] {
		if reading.Values != nil {
			shown[reading.Pod] = d.shownToRunStored(reading)
		}
	}
	for _, want := range declared {
		check, err := d.checkBy(want, func(reading snapshot.Reading) addon.Verdict { return shown[reading.Pod] })
		if err != nil {
			return nil, err
		}
		checks = append(checks, check)
	}
	if d.layout.shape == corefile && !slices.ContainsFunc(declared, func(want setting.Declared) bool { return inFile(want.Name) }) {
		// No setting of the Corefile is declared, so the file is checked as a whole. Its value is one word, since a
		// second would be masked as the argument of an unknown plugin.
		check := addon.Check{Path: config.KindFile, Stored: object.JSON("current"), Verdict: addon.Matches}
		d.seePods(&check, d.shownToRunStored)
		checks = append(checks, check)
	}
	return checks, nil
}

func inFile(name string) bool {
	return !workload.Is(name) && name != autoscale && name != versionField && !isMigration(name)
}

// check is the check that a plan uses. If pods log no digest, it judges by their age.
func (d *draft) check(want setting.Declared) (addon.Check, error) {
	return d.checkBy(want, d.runsStored)
}

func (d *draft) checkBy(want setting.Declared, runsStored func(snapshot.Reading) addon.Verdict) (addon.Check, error) {
	check := addon.Check{Path: want.Name, IsDeclared: true, Declared: want.Value}
	if d.layout.shape != corefile {
		check.StoredUnknown, check.Verdict = true, addon.Unknown
		if d.layout.shape == absent {
			check.Verdict = addon.Differs
		}
		return check, nil
	}
	stored, err := d.Read(want.Name)
	check.Stored, check.Verdict = stored.Value, addon.VerdictOf(object.Equal(stored.Value, want.Value))
	switch {
	case want.Value == nil && stored.Value == nil && d.before.FileWith(want.Name) != "":
		check.See("all", nil, "it comes from "+d.before.FileWith(want.Name), addon.Differs)
	case d.cluster.Empty() || want.Name == workload.DisruptionBudget || isMigration(want.Name):
	case want.Name == workload.Replicas:
		ready := object.JSON(d.layout.deployment.Status.ReadyReplicas)
		check.See("all", ready, "", addon.VerdictOf(object.Equal(ready, want.Value)))
	case want.Name == autoscale:
		var rule v1alpha1.Autoscale
		err = json.Unmarshal(want.Value, &rule)
		ready, wanted := d.layout.deployment.Status.ReadyReplicas, replicasFor(rule, d.cluster.Nodes)
		// The autoscaler may keep a second replica to avoid a single point of failure.
		check.See("all", nil, fmt.Sprintf("%d replicas for %d", ready, wanted), addon.VerdictOf(ready == wanted || wanted == 1 && ready == 2))
	case workload.Is(want.Name):
		return d.layout.template.Check(want, d.layout.pods), nil
	default:
		d.seePods(&check, runsStored)
	}
	return check, err
}

// seePods adds whether each pod runs the stored files, and answers for the setting.
func (d *draft) seePods(check *addon.Check, runsStored func(snapshot.Reading) addon.Verdict) {
	readings := d.cluster.Readings[Name]
	if len(readings) == 0 && !d.cluster.Empty() {
		check.Verdict = addon.Differs
	}
	for _, reading := range readings {
		switch {
		case reading.Unreachable:
			check.See(reading.Node, nil, reading.Fault, addon.Unknown)
		case reading.Values == nil:
			check.See(reading.Node, nil, reading.Fault, addon.Differs)
		case runsStored(reading) == addon.Differs:
			check.See(reading.Node, nil, "an older Corefile", addon.Differs)
		case d.runsStored(reading) == addon.Unknown:
			check.See(reading.Node, nil, "perhaps an older Corefile", addon.Unknown)
		case reading.Values[check.Path] != nil:
			check.See(reading.Node, nil, strings.TrimPrefix(setting.Show(reading.Values[check.Path]), check.Path+": "), addon.Differs)
		case runsStored(reading) == addon.Unknown:
			check.See(reading.Node, nil, d.whyNoDigest(), addon.Unknown)
		default:
			check.See(reading.Node, check.Stored, "", addon.Matches)
		}
	}
}

func (d *draft) whyNoDigest() string {
	switch {
	case !d.before.Has("reload"):
		return "unknown: only the reload plugin logs which Corefile runs"
	case len(d.before.Digests()) == 0:
		return "unknown: this Corefile's digest cannot be worked out"
	}
	return "unknown: no digest of the Corefile could be read in its log"
}
