package awsauth

import (
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/awsauth/schema"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/setting"
)

const overridden = " has an EKS access entry, which overrides its entry in " + Name

// accessEntries holds the ARNs that have an EKS access entry, as the authenticator looks them up.
type accessEntries map[string]bool

func accessEntriesOf(c addon.Cluster) accessEntries {
	entries := accessEntries{}
	for _, arn := range c.AWS.AccessEntries {
		entries[strings.ToLower(schema.Canonical(arn))] = true
	}
	return entries
}

func (a accessEntries) has(arn string) bool { return a[strings.ToLower(schema.Canonical(arn))] }

// cover reports whether an access entry overrides a setting.
func (a accessEntries) cover(name string) bool {
	_, id, _ := parseName(name) // a name that is not known has no id
	return a.has(id)
}

// adviseOnAccessEntries objects to entries that are declared in vain.
func (d *draft) adviseOnAccessEntries(stage *plan.Stage, intent addon.Intent) {
	for _, hold := range intent.Holds {
		if d.entries.cover(hold.Name) {
			stage.Need(risk.Unproven, hold.Name+overridden+", so it keeps the rights of that")
		}
	}
	unknown := d.cluster.AWS.AccessEntriesUnknown
	if unknown == nil || len(intent.Changes) == 0 {
		return
	}
	why := fmt.Sprintf("an access entry would override these entries, and those could not be listed (%v)", unknown)
	if slices.ContainsFunc(intent.Changes, func(c setting.Change) bool { return c.Before.Value != nil }) {
		stage.Need(risk.Unproven, why)
	} else {
		stage.Note("%s", why)
	}
}

func arnsOf(caller *authenticationv1.UserInfo) []string {
	return slices.Concat(caller.Extra["canonicalArn"], caller.Extra["arn"])
}

// callerHasAccessEntry reports whether nothing in the ConfigMap can change the caller's rights.
func (d *draft) callerHasAccessEntry() bool {
	return d.cluster.AWS.Caller != nil && slices.ContainsFunc(arnsOf(d.cluster.AWS.Caller), d.entries.has)
}

// callerIsAdmittedOtherwise reports whether the caller is an IAM identity that gets in without the ConfigMap, by an
// access entry or as the cluster's creator. Whoever may then edit the ConfigMap can always name a new admin.
func (d *draft) callerIsAdmittedOtherwise() bool {
	caller := d.cluster.AWS.Caller
	if caller == nil || len(arnsOf(caller)) == 0 {
		return false
	}
	stored := newEditor(storeOf(d.live))
	return d.callerHasAccessEntry() || !slices.ContainsFunc(arnsOf(caller), func(arn string) bool {
		parts := append(strings.Split(arn, ":"), "", "", "", "")
		return slices.ContainsFunc([]string{roles.name(schema.Canonical(arn)), users.name(arn), accounts.name(parts[4])}, func(name string) bool {
			state, err := stored.Read(name)
			return err != nil || state.Value != nil
		})
	})
}
