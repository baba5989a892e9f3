package declaration

import (
	"slices"
	"strconv"
	"strings"
)

// node is a value of a spec that remembers where it came from, however the files are merged.
type node struct {
	where func() string
	// A mapping has members, and a list has items. Anything else is a scalar, and null is a nil one.
	members map[string]*node
	items   []*node
	scalar  any
}

func treeOf(value any, path []string, where func(path []string) string) *node {
	n := &node{where: func() string { return where(path) }}
	switch value := value.(type) {
	case object:
		n.members = map[string]*node{}
		for key, member := range value {
			n.members[key] = treeOf(member, append(slices.Clone(path), key), where)
		}
	case []any:
		n.items = []*node{}
		for i, item := range value {
			n.items = append(n.items, treeOf(item, append(slices.Clone(path), strconv.Itoa(i)), where))
		}
	default:
		n.scalar = value
	}
	return n
}

func (n *node) isNull() bool { return n.members == nil && n.items == nil && n.scalar == nil }

func (n *node) value() any {
	switch {
	case n.members != nil:
		members := object{}
		for key, member := range n.members {
			members[key] = member.value()
		}
		return members
	case n.items != nil:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.value()
		}
		return items
	}
	return n.scalar
}

// member returns the node at a path of keys, or a null that is no part of the tree.
func (n *node) member(path ...string) *node {
	for _, key := range path {
		if n = n.members[key]; n == nil {
			return &node{}
		}
	}
	return n
}

// text returns a string member, or "".
func (n *node) text(key string) string {
	text, _ := n.member(key).scalar.(string)
	return text
}

// find returns the deepest node on a dotted path, and whether that is the path's end. A key may itself hold dots.
func (n *node) find(dotted string) (found *node, whole bool) {
	if member := n.members[dotted]; member != nil {
		return member, true
	}
	key, rest, more := strings.Cut(dotted, ".")
	child := n.members[key]
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(n.items) {
		child = n.items[i]
	}
	switch {
	case child == nil:
		return n, false
	case !more:
		return child, true
	}
	return child.find(rest)
}
