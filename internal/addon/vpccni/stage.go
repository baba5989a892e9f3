package vpccni

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/vpccni/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/planner/schedule"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/text/redact"
	"github.com/kubetend/kubetend/internal/text/suggest"
	"github.com/kubetend/kubetend/internal/text/wording"
)

// Stage implements addon.Draft. ENIConfigs are created before the rollout and deleted after it, so that no pod ever
// needs one that is missing.
func (d *draft) Stage(intent addon.Intent) (plan.Stage, error) {
	stage := plan.Stage{Addon: Name}
	old := eniConfigsOf(d.cluster.Snapshot)
	for _, zone := range slices.Sorted(maps.Keys(d.configs)) {
		stage.Change(&stage.Prepare, old[zone], d.configs[zone])
	}
	if stage.HasSteps() && d.cluster.AWS.NoENIConfigAPI {
		stage.Refusals = append(stage.Refusals, "the cluster does not serve ENIConfigs; apply the CRD eniconfigs.crd.k8s.amazonaws.com from the CNI's manifest first")
	}
	if d.set != nil {
		stage.Version, stage.Location = d.version(), d.location()
		d.listNative(&stage, intent.Native)
		d.roll(&stage, intent)
		d.advise(&stage, intent, old)
	}
	for _, zone := range slices.Sorted(maps.Keys(old)) {
		if d.configs[zone] == nil {
			stage.Change(&stage.Cleanup, old[zone], nil)
		}
	}
	return stage, nil
}

func (d *draft) roll(stage *plan.Stage, intent addon.Intent) {
	pods := d.podsByNode()
	daemons := workload.Survey(d.cluster, d.set, d.template, func(node string) (hasPod, broken bool) {
		return pods[node] != nil, pods[node] != nil && !object.PodReady(pods[node])
	})
	forward := daemons.Roll(intent, proofOf(d.template, intent))
	changed := !d.template.Equal(d.before)
	stage.Show(d.set, daemons.With(d.template))
	switch {
	case !changed && (daemons.Canary == "" || !d.lags(intent.Holds)):
		return
	case d.cluster.Live && daemons.Canary == "":
		stage.Commit.Add(step.Between(d.set, daemons.With(d.template))...)
		switch {
		case d.cluster.Empty():
			stage.Notes = append(stage.Notes, addon.NoNodes)
		case len(daemons.Down) == 0:
			stage.Notes = append(stage.Notes, "no node takes a pod of "+d.location()+", so nothing runs it")
		default:
			stage.Needs = append(stage.Needs, plan.Need{Flag: risk.Unproven, Why: "no node that runs the VPC CNI is up"})
		}
		return
	case changed:
		back := daemons.Roll(intent, proofOf(d.before, intent))
		schedule.DaemonSet{Live: daemons, Canary: d.template, Final: d.template, Roll: forward, Undo: back}.AddTo(stage)
	default:
		stage.Roll.Add(forward)
		stage.Notes = append(stage.Notes, "the values are stored already, but some pods do not run them")
	}
	if why := addon.AllUnreachable(d.cluster.Readings[Name]); why != "" {
		stage.Needs = append(stage.Needs, plan.Need{Flag: risk.Unproven, Why: "ipamd cannot be asked: " + why})
	}
	schedule.CountRestarts(stage, daemons.Count, intent.MaxUnavailable() == nil)
}

// lags reports whether a pod on a live node runs something else than what is held.
func (d *draft) lags(holds []setting.Hold) bool {
	return slices.ContainsFunc(holds, func(hold setting.Hold) bool {
		return slices.ContainsFunc(d.check(setting.Declared{Name: hold.Name, Value: hold.Applied}).Running, func(group addon.Running) bool {
			return group.Verdict == addon.Differs && group.Note == ""
		})
	})
}

func (d *draft) advise(stage *plan.Stage, intent addon.Intent, old eniConfigs) {
	stage.Lasts = &plan.Lifetime{Survives: "control-plane upgrades", EndedBy: cmp.Or(d.owner("").Reverts, endedBy)}
	d.adviseOnFaults(stage, intent)
	d.adviseOnCustomNetworking(stage, intent)
	alreadyWithoutConfig := sets.New(old.nodesWithoutConfig(d.cluster.Snapshot, d.before)...)
	if nodes := slices.DeleteFunc(d.configs.nodesWithoutConfig(d.cluster.Snapshot, d.template), alreadyWithoutConfig.Has); len(nodes) > 0 {
		stage.Needs = append(stage.Needs, plan.Need{Flag: risk.Outage, Why: fmt.Sprintf(
			"custom networking would find no ENIConfig for %s, where new pods then get no address (add a subnet for %s)",
			wording.Some(nodes), configName(&d.template.Spec, d.cluster.Node(nodes[0])))})
	}
	if nodes := d.before.Lost(d.template, d.cluster.Nodes); len(nodes) > 0 {
		stage.Needs = append(stage.Needs, plan.Need{Flag: risk.Outage, Why: "the VPC CNI would no longer run on " + wording.Some(nodes)})
	}
	known := schema.Known()
	for _, change := range intent.Changes {
		variable, isMain := strings.CutPrefix(change.Name, mainEnv)
		if closest, near := suggest.Closest(variable, known); isMain && near && change.Before.Value == nil && !slices.Contains(known, variable) {
			stage.Warnings = append(stage.Warnings, fmt.Sprintf("the CNI ignores variables that it does not know; by %s, did you mean %s?", variable, closest))
		}
	}
	if len(candidates(d.cluster.Snapshot)) > 1 {
		stage.Warnings = append(stage.Warnings, "several DaemonSets run the VPC CNI, and only "+d.set.Name+" is changed")
	}
}

// adviseOnCustomNetworking says what a change of it does to running nodes. Their ipamd keeps the addresses that it has,
// and tries a subnet only once those run out, so the canary's new pod does not show that the subnet works.
func (d *draft) adviseOnCustomNetworking(stage *plan.Stage, intent addon.Intent) {
	changes := slices.ContainsFunc(intent.Changes, func(c setting.Change) bool {
		return strings.HasPrefix(c.Name, subnetPrefix) || slices.Contains([]string{schema.CustomNetworking, schema.ConfigLabel, schema.ConfigAnnotation}, strings.TrimPrefix(c.Name, mainEnv))
	})
	switch {
	case !changes || !isOn(&d.template.Spec, schema.CustomNetworking):
	case d.cluster.Empty():
		stage.Note("with custom networking a node holds fewer pods, since its first interface gives no addresses")
	default:
		stage.Need(risk.Unproven, "running nodes take further addresses only from their ENIConfig's subnet, and so hold fewer pods; "+
			"a wrong subnet shows only when they need more, or on a new node, so replace them one at a time afterwards")
	}
}

// chartValues is the part of the aws-vpc-cni chart's values that holds variables.
type chartValues struct {
	Env       map[string]string `json:"env,omitempty"`
	Init      chartContainer    `json:"init,omitzero"`
	NodeAgent chartContainer    `json:"nodeAgent,omitzero"`
}

type chartContainer struct {
	Env map[string]string `json:"env,omitempty"`
}

func (d *draft) listNative(stage *plan.Stage, native []setting.Declared) {
	var values chartValues
	var unmet []setting.Declared
	var subnets strings.Builder
	for _, want := range native {
		check := d.check(want)
		changes := check.Verdict != addon.Matches
		stage.Settings = append(stage.Settings, plan.Setting{Path: want.Name, Route: plan.Native, Before: check.Stored, After: want.Value, Changes: changes})
		if !changes {
			continue
		}
		unmet = append(unmet, want)
		if zone, ok := strings.CutPrefix(want.Name, subnetPrefix); ok {
			fmt.Fprintf(&subnets, "# in ENIConfig %s: %s\n", zone, want.Value)
		}
		for prefix, env := range map[string]*map[string]string{mainEnv: &values.Env, initEnv: &values.Init.Env, agentEnv: &values.NodeAgent.Env} {
			if variable, ok := strings.CutPrefix(want.Name, prefix); ok {
				if *env == nil {
					*env = map[string]string{}
				}
				(*env)[variable] = plainText(redact.Value(want.Name, want.Value))
			}
		}
	}
	if len(unmet) == 0 {
		return
	}
	owner := d.owner(unmet[0].Name)
	stage.Native = &plan.Hint{
		Why: owner.Name + " owns it and reverts it " + owner.Reverts, Where: "in " + owner.Source,
		Text: strings.TrimPrefix(object.YAML(values), "{}\n") + subnets.String() + workload.HintFor(unmet),
	}
}

// proofOf expects of a pod what template says of every variable that is held or changes.
func proofOf(template workload.Template, intent addon.Intent) step.Proof {
	expect := expectation{}
	add := func(name string) {
		if isEnv(name) {
			expect[name] = setting.State{Value: readEnv(&template.Spec, name)}
		}
	}
	for _, hold := range intent.Holds {
		add(hold.Name)
	}
	for _, change := range intent.Changes {
		add(change.Name)
	}
	return step.Proof{Addon: Name, Container: template.ContainerName, Expect: object.JSON(expect)}
}
