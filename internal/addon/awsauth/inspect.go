package awsauth

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/awsauth/schema"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
)

func inspectAddon(c addon.Cluster, _ int) (addon.Report, bool) {
	d := open(c)
	report := addon.Report{Name: Name, Shape: "configmap", Location: location, Route: d.Route(setting.Declared{}), Findings: findings(c, d.data)}
	if d.live == nil {
		report.Shape, report.Location = "absent", "no "+location
		return report, c.Live && c.Distribution.IsEKS() && !slices.Contains(c.Gaps, unreadableGap)
	}
	report.Objects = []addon.Owned{{Ref: object.RefOf(d.live), Owner: d.owner}}
	return report, true
}

// findings lists the places where the authenticator would not read the ConfigMap as its author intended.
func findings(c addon.Cluster, data store) []addon.Finding {
	var r addon.Report
	entries := accessEntriesOf(c)
	if c.AWS.AuthenticationMode == apiOnly {
		r.Find("aws-auth-ignored", addon.Warning, ignoredHere, "use access entries: aws eks create-access-entry")
	}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if !slices.ContainsFunc(sections, func(s section) bool { return s.key == key }) {
			r.Find("aws-auth-unknown-key", addon.Warning, "the authenticator ignores the key "+key, "it reads only mapRoles, mapUsers and mapAccounts, spelt just so")
		}
	}
	for _, s := range sections {
		l := &list{section: s, text: data[s.key]}
		if err := l.read(); err != nil {
			r.Find("aws-auth-unreadable", addon.Error, s.unreadable(err).Error(), mendByHand)
			continue
		}
		for i := range l.entries {
			l.check(&r, i, entries)
		}
	}
	return r.Findings
}

func (l *list) check(r *addon.Report, i int, entries accessEntries) {
	e := l.entries[i]
	id, faults := l.id(e), schema.AccountFaults(e.account)
	if l.section != accounts {
		faults = schema.Faults(v1alpha1.Identity{ARN: id, Username: e.Username, Groups: e.Groups})
	}
	switch {
	case l.section == accounts:
	case e.SSO != nil && l.section == roles:
		if id != "" {
			r.Find(schema.MatchesNobody, addon.Warning, "the authenticator drops the entry for "+id+", which has both rolearn and sso", "keep one")
		}
		return
	case id == "":
		r.Find("aws-auth-no-arn", addon.Warning, fmt.Sprintf("entry %d of %s (%s) has no %s", i+1, l.key, describe(e), l.arnKey), "give it one, or move it to the list it belongs in")
		return
	case l.isRival(i):
		r.Find("aws-auth-duplicate", addon.Error, fmt.Sprintf("%s lists %s in two spellings, and the authenticator picks either at random", l.key, id), "remove one")
	case l.find(id) != i:
		r.Find("aws-auth-duplicate", addon.Warning, fmt.Sprintf("%s lists %s more than once, and only the last entry counts", l.key, id), "remove the earlier one")
	case entries.has(id):
		r.Find("aws-auth-overridden", addon.Warning, id+overridden, "change the access entry instead, or delete it")
	}
	for _, fault := range faults {
		severity := addon.Warning
		if fault.ID == schema.GroupsRunTogether {
			severity = addon.Error
		}
		// Many tools list a role both with its path and without.
		if fault.ID != schema.RolePath || l.find(schema.Canonical(id)) < 0 {
			r.Find(fault.ID, severity, fault.Message, fault.Fix)
		}
	}
	for _, key := range l.strayKeys(i) {
		r.Find(schema.Misread, addon.Warning, "the authenticator ignores the key "+key+" in the entry for "+id, "it reads only "+l.arnKey+", username and groups")
	}
}

// strayKeys lists the keys of an entry that the authenticator does not read.
func (l *list) strayKeys(i int) (keys []string) {
	item := l.root.Content[i]
	for at := 0; item.Kind == yaml.MappingNode && at < len(item.Content); at += 2 {
		if key := item.Content[at].Value; !slices.Contains([]string{l.arnKey, "username", "groups", "userid", "<<"}, strings.ToLower(key)) {
			keys = append(keys, key)
		}
	}
	return keys
}
