package awsauth

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kubetend/kubetend/internal/addon/awsauth/schema"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/plan/risk"
)

const (
	masters          = "system:masters"
	lastAdminRefusal = "this would leave " + Name + " without an admin; declare another entry with the group " + masters + " first"
)

// guard refuses edits that would lock somebody out. They cannot be left to an undo, because the undo would need the
// access that they take away.
func (d *draft) guard(stage *plan.Stage, merge *Merge, after store) {
	caller := d.cluster.AWS.Caller
	for _, edit := range merge.Entries {
		from, to := mappingOf(edit.From.Value), mappingOf(edit.To.Value)
		verb := "demote"
		if edit.To.Value == nil {
			verb = "drop"
		}
		switch {
		case d.entries.cover(edit.Name): // the entry counts for nothing
		case from.isNode() && !to.includes(from):
			stage.Refusals = append(stage.Refusals, fmt.Sprintf(
				"this would %s %s, by which nodes join and stay in the cluster; keep its username and groups, and remove it with kubectl once its nodes are gone", verb, edit.Name))
		case caller != nil && !d.callerHasAccessEntry() && harms(edit, caller):
			stage.Refusals = append(stage.Refusals, fmt.Sprintf(
				"this would %s %s, which is you, and undoing that needs the access that it takes away; have another admin run it, or give yourself an EKS access entry and edit the ConfigMap with kubectl", verb, edit.Name))
		case caller != nil || !d.cluster.Live || to.isMaster():
		case edit.From.Value != nil && (edit.To.Value == nil || !to.includes(from)):
			stage.Needs = append(stage.Needs, plan.Need{Flag: risk.Outage, Why: fmt.Sprintf("this would %s %s, and the cluster does not say whether that is you", verb, edit.Name)})
		case edit.From.Value == nil && !strings.HasPrefix(edit.Name, accounts.field):
			stage.Needs = append(stage.Needs, plan.Need{Flag: risk.Outage, Why: fmt.Sprintf(
				"the cluster does not say whether %s is you, and an entry for the cluster's creator replaces its hidden admin rights", edit.Name)})
		}
	}
	if !merge.OtherAdmin && losesLastAdmin(storeOf(d.live), after, merge.Admins) {
		stage.Refusals = append(stage.Refusals, lastAdminRefusal)
	}
}

func (m mapping) isMaster() bool { return slices.Contains(m.Groups, masters) }

func (m mapping) isNode() bool {
	return strings.HasPrefix(m.Username, "system:node:") || slices.Contains(m.Groups, "system:nodes")
}

// includes reports whether m has every permission of other. The usernames must match too, because a role may be bound
// to a username as well as to a group.
func (m mapping) includes(other mapping) bool {
	return m.Username == other.Username && m.hasGroups(other.Groups)
}

func (m mapping) hasGroups(groups []string) bool {
	return !slices.ContainsFunc(groups, func(group string) bool { return group != "system:authenticated" && !slices.Contains(m.Groups, group) })
}

var placeholder = regexp.MustCompile(`\\\{\\\{\w+\\\}\\\}`)

// yields reports whether the mapping's username, with its placeholders filled in, can be this one.
func (m mapping) yields(username string) bool {
	matched, _ := regexp.MatchString("^"+placeholder.ReplaceAllString(regexp.QuoteMeta(m.Username), ".*")+"$", username)
	return matched
}

// harms reports whether an edit takes rights from the caller.
func harms(edit EntryEdit, caller *authenticationv1.UserInfo) bool {
	section, id, _ := parseName(edit.Name) // the edit was made from it
	from, to := mappingOf(edit.From.Value), mappingOf(edit.To.Value)
	if section == accounts {
		// A caller who is admitted only through mapAccounts has their ARN as their username.
		return edit.To.Value == nil && strings.HasPrefix(caller.Username, "arn:") && strings.Contains(caller.Username, ":"+id+":")
	}
	arns := arnsOf(caller)
	isCaller := slices.ContainsFunc(arns, func(arn string) bool { return strings.EqualFold(schema.Canonical(arn), id) })
	if len(arns) == 0 {
		isCaller = edit.From.Value != nil && from.yields(caller.Username)
	}
	switch {
	case !isCaller || to.isMaster():
		return false
	case edit.From.Value == nil:
		// The cluster's creator is an admin without having an entry. Adding an entry for them replaces those implicit
		// permissions.
		return !to.yields(caller.Username) || !to.hasGroups(caller.Groups)
	}
	return edit.To.Value == nil || !to.includes(from)
}

func losesLastAdmin(before, after store, admins []rbacv1.Subject) bool {
	return before.hasAdmin(admins) && !after.hasAdmin(admins)
}

func (s store) hasAdmin(admins []rbacv1.Subject) bool {
	for _, section := range []section{roles, users} {
		l, err := section.parse(s[section.key])
		if err != nil {
			continue // it admits nobody that can be counted on
		}
		for _, e := range l.effective() {
			if e.isMaster() || slices.ContainsFunc(admins, func(admin rbacv1.Subject) bool {
				return admin.Kind == rbacv1.GroupKind && slices.Contains(e.Groups, admin.Name) || admin.Kind == rbacv1.UserKind && e.Username == admin.Name
			}) {
				return true
			}
		}
	}
	return false
}
