package declaration

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
)

// merger lays one file over the earlier ones.
type merger struct {
	// drops is set where null drops what was declared, and is no value.
	drops bool
	errs  []error
}

// overlay merges top into base: mappings by key, and the lists of keyedList by their entries' keys.
func overlay(base, top *node, drops bool) error {
	m := &merger{drops: drops}
	m.settleUnset(base, top)
	m.merge(base, top, "")
	return errors.Join(m.errs[:min(len(m.errs), maxPathErrors)]...)
}

func (m *merger) merge(base, top *node, path string) {
	base.where = top.where
	// Nothing that was declared goes with Absent, in either direction.
	if absent := string(v1alpha1.Absent); top.text("state") != "" && (top.text("state") == absent) != (base.text("state") == absent) {
		clear(base.members)
	}
	// Single entries go first, so that a file can drop one and declare it afresh.
	for _, key := range sortedKeys(top.members) {
		if list, entry, keyed := splitEntry(path, key); keyed && m.drops {
			m.dropEntry(base.member(list), join(path, list), entry, top.members[key])
		}
	}
	for _, key := range sortedKeys(top.members) {
		if _, _, keyed := splitEntry(path, key); !keyed || !m.drops {
			m.mergeMember(base, key, top.members[key], join(path, key))
		}
	}
}

func (m *merger) mergeMember(base *node, key string, value *node, path string) {
	old := base.members[key]
	list, keyed := keyedList(path)
	switch {
	case value.isNull() && m.drops:
		if old == nil {
			m.checkSpelling(value, path)
		}
		delete(base.members, key)
	case value.members != nil && (m.drops || old != nil):
		if old == nil || old.members == nil {
			base.members[key] = &node{members: map[string]*node{}}
		}
		m.merge(base.members[key], value, path)
	case value.items != nil && keyed && m.drops:
		if old == nil || old.items == nil {
			base.members[key] = &node{items: []*node{}}
		}
		m.mergeList(base.members[key], value, list, path)
	default:
		base.members[key] = value
	}
}

var ownKey = regexp.MustCompile(`^(\w+\.workload\.(nodeSelector|podLabels|podAnnotations|env)|vpcCNI\.env)\.`)

// checkSpelling catches a misspelt key of a user's own or field of kube-proxy, since no later check sees what was dropped.
func (m *merger) checkSpelling(null *node, path string) {
	if ownKey.MatchString(path) {
		m.errs = append(m.errs, fmt.Errorf("%s: %s: no earlier file declares it; check its spelling", null.where(), path))
	}
	field, inConfig := strings.CutPrefix(path, configPath+".")
	if _, known := schema.Lookup(field); inConfig && !known && !schema.IsSection(field) {
		m.errs = append(m.errs, fmt.Errorf("%s: %s: neither declared in an earlier file nor a field of kube-proxy; check the spelling", null.where(), path))
	}
}

// settleUnset lets the later file win where one has a field in kubeProxy.config and the other in kubeProxy.unset.
func (m *merger) settleUnset(base, top *node) {
	for _, item := range top.member("kubeProxy", "unset").items {
		path := strings.Split(fmt.Sprint(item.scalar), ".")
		delete(base.member("kubeProxy", "config").member(path[:len(path)-1]...).members, path[len(path)-1])
	}
	unset, config := base.member("kubeProxy", "unset"), top.member("kubeProxy", "config")
	if config.members == nil || unset.items == nil {
		return
	}
	set := slices.DeleteFunc(leaves(config.value(), ""), func(leaf string) bool { return m.drops && config.member(strings.Split(leaf, ".")...).isNull() })
	unset.items = slices.DeleteFunc(unset.items, func(item *node) bool {
		return slices.ContainsFunc(set, func(leaf string) bool { return overlaps(leaf, fmt.Sprint(item.scalar)) })
	})
}
