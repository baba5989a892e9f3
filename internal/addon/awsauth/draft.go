package awsauth

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/awsauth/schema"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/distro"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/setting"
)

const (
	// apiOnly is the authentication mode in which only access entries count.
	apiOnly     = "API"
	ignoredHere = "the cluster's authentication mode is API, which ignores " + Name
)

// draft is the ConfigMap's data, being edited.
type draft struct {
	*editor
	cluster addon.Cluster
	// live is nil where there is no ConfigMap yet.
	live    *corev1.ConfigMap
	owner   distro.Owner
	entries accessEntries
	// written holds the last state given to each setting, with its spelling.
	written map[string]setting.State
}

func openDraft(c addon.Cluster) (addon.Draft, error) { return open(c), nil }

func open(c addon.Cluster) *draft {
	d := &draft{cluster: c, live: c.ConfigMap(Name), owner: distro.Owner{Route: plan.Direct}, entries: accessEntriesOf(c), written: map[string]setting.State{}}
	d.editor = newEditor(storeOf(d.live))
	if d.live == nil {
		return d
	}
	d.owner = c.Distribution.OwnerOf(c.Snapshot, d.live, "")
	if strings.EqualFold(d.live.Labels[object.ManagedBy], "Terraform") {
		d.owner.Name, d.owner.Evidence, d.owner.Reverts = "Terraform", "label "+object.ManagedBy, "the next terraform apply"
	}
	return d
}

// Write implements setting.Store.
func (d *draft) Write(name string, state setting.State) error {
	d.written[name] = state
	return d.editor.Write(name, state)
}

// Route implements addon.Draft. All entries have the same route, because an owner that reverts a key reverts every
// entry in it.
func (d *draft) Route(setting.Declared) plan.Route {
	if d.owner.Route == plan.Direct {
		return plan.Direct
	}
	return plan.Native
}

// Stage implements addon.Draft.
func (d *draft) Stage(intent addon.Intent) (plan.Stage, error) {
	stage := plan.Stage{Addon: Name, Location: location}
	if err := d.listNative(&stage, intent.Native); err != nil {
		return stage, err
	}
	edited, err := d.settle()
	if err != nil {
		return stage, err
	}
	d.advise(&stage, intent, edited)
	d.adviseOnAccessEntries(&stage, intent)
	if d.cluster.AWS.AuthenticationMode == apiOnly && len(intent.Holds) > 0 {
		stage.Needs = append(stage.Needs, plan.Need{Flag: risk.Unproven, Why: ignoredHere + ", so these entries let nobody in"})
	}
	if len(intent.Changes) == 0 {
		return stage, nil
	}
	merge := &Merge{Object: object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: d.cluster.Namespace, Name: Name}, Admins: d.cluster.AWS.Admins}
	merge.OtherAdmin = d.callerIsAdmittedOtherwise()
	for _, change := range intent.Changes {
		merge.Entries = append(merge.Entries, EntryEdit{Name: change.Name, From: change.Before, To: d.written[change.Name]})
	}
	merged, _, err := mergeEntries(d.live, merge)
	if err != nil {
		return stage, err
	}
	stage.Commit.Add(merge)
	stage.Show(d.live, merged)
	stage.Lasts = &plan.Lifetime{Survives: "upgrades and new node groups", EndedBy: d.owner.Reverts}
	d.guard(&stage, merge, storeOf(merged))
	switch {
	case !d.cluster.Live && d.live == nil:
		stage.Notes = append(stage.Notes, "the dump holds no "+location+", so this plan takes it to be missing")
	case d.live == nil && !d.cluster.Distribution.IsEKS():
		stage.Needs = append(stage.Needs, plan.Need{Flag: risk.Unproven, Why: "this cluster is not recognised as EKS and has no " + location + ", so nothing is known to read it"})
	case d.cluster.Live && d.cluster.AWS.AuthenticationMode == "":
		stage.Notes = append(stage.Notes, "the cluster's authentication mode is not known; in mode API it ignores "+Name)
	}
	return stage, nil
}

func (d *draft) advise(stage *plan.Stage, intent addon.Intent, edited store) {
	if want := intent.Spec.AWSAuth; want != nil {
		for _, role := range want.Roles {
			if short := schema.Canonical(role.ARN); short != role.ARN {
				stage.Notes = append(stage.Notes, fmt.Sprintf("%s is written without its path, since the authenticator knows it only as %s", role.ARN, short))
			}
		}
	}
	if l, err := users.parse(edited[users.key]); err == nil {
		held := map[string]bool{}
		for _, hold := range intent.Holds {
			held[strings.ToLower(hold.Name)] = true
		}
		for i, e := range l.entries {
			if l.isRival(i) && held[strings.ToLower(users.name(e.UserARN))] {
				stage.Refuse("%s lists %s in two spellings, so the declared entry would count only at times; %s", users.key, e.UserARN, mendByHand)
			}
		}
	}
	for _, finding := range findings(d.cluster, edited) {
		stage.Warnings = append(stage.Warnings, finding.Message+"; "+finding.Fix)
	}
}

func (d *draft) listNative(stage *plan.Stage, native []setting.Declared) error {
	unmet := newEditor(store{})
	for _, want := range native {
		now, err := d.Read(want.Name)
		if err != nil {
			return err
		}
		changes := !sameValue(now.Value, want.Value)
		stage.Settings = append(stage.Settings, plan.Setting{Path: want.Name, Route: plan.Native, Before: now.Value, After: want.Value, Changes: changes})
		if changes {
			if err := unmet.Write(want.Name, setting.State{Value: want.Value}); err != nil {
				return err
			}
		}
	}
	missing, err := unmet.settle()
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, s := range sections {
		if missing[s.key] != "" {
			text.WriteString("# in " + s.key + "\n" + missing[s.key])
		}
	}
	if text.Len() > 0 {
		stage.Native = &plan.Hint{Why: d.owner.Name + " owns " + location + " and reverts it " + d.owner.Reverts, Where: "in " + d.owner.Source, Text: text.String()}
	}
	return nil
}

// Verify implements addon.Draft. It checks only what is stored, because the authenticator cannot be queried.
func (d *draft) Verify(declared []setting.Declared) ([]addon.Check, error) {
	var checks []addon.Check
	for _, want := range declared {
		check := addon.Check{Path: want.Name, IsDeclared: true, Declared: want.Value}
		stored, err := d.Read(want.Name)
		check.Stored, check.Verdict = stored.Value, addon.VerdictOf(sameValue(stored.Value, want.Value))
		switch {
		case err != nil:
			check.See("control plane", nil, err.Error(), addon.Differs)
		case d.cluster.AWS.AuthenticationMode == apiOnly:
			check.See("control plane", nil, ignoredHere, addon.Differs)
		case d.entries.cover(want.Name):
			check.See("control plane", nil, "it"+overridden, addon.Differs)
		}
		checks = append(checks, check)
	}
	return checks, nil
}
