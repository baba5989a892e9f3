package declaration

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	kjson "sigs.k8s.io/json"
)

// object is a decoded JSON object. Edits happen in this form, where paths are data.
type object = map[string]any

// convert returns a deep copy of value as a T, by way of JSON.
func convert[T any](value any) (T, error) {
	var converted T
	raw, err := json.Marshal(value)
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(raw, &converted)
	}
	if err != nil {
		return converted, fmt.Errorf("converting the declaration: %w", err)
	}
	return converted, nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func lookup(value any, path ...string) (any, bool) {
	for _, key := range path {
		parent, _ := value.(object)
		child, found := parent[key]
		if !found {
			return nil, false
		}
		value = child
	}
	return value, true
}

// put stores value at path, creating the parents.
func put(tree object, path []string, value any) {
	for _, key := range path[:len(path)-1] {
		child, ok := tree[key].(object)
		if !ok {
			child = object{}
			tree[key] = child
		}
		tree = child
	}
	tree[path[len(path)-1]] = value
}

// prune deletes path and the parents that this leaves empty, and reports whether it was there.
func prune(tree object, path []string) bool {
	child, found := tree[path[0]]
	if len(path) > 1 {
		parent, _ := child.(object)
		found = prune(parent, path[1:])
		if !found || len(parent) > 0 {
			return found
		}
	}
	delete(tree, path[0])
	return found
}

// leaves lists the dotted paths of everything in value that is not a mapping.
func leaves(value any, path string) []string {
	parent, ok := value.(object)
	if !ok {
		return []string{path}
	}
	var paths []string
	for _, key := range sortedKeys(parent) {
		paths = append(paths, leaves(parent[key], join(path, key))...)
	}
	return paths
}

// splitLike splits a dotted path, except within keys of tree that hold dots themselves.
func splitLike(tree object, dotted string) []string {
	key, rest, more := strings.Cut(dotted, ".")
	if _, whole := tree[dotted]; whole || !more {
		return []string{dotted}
	}
	child, _ := tree[key].(object)
	return append([]string{key}, splitLike(child, rest)...)
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

// overlaps reports whether two dotted paths are equal or one lies within the other.
func overlaps(a, b string) bool {
	return strings.HasPrefix(a+".", b+".") || strings.HasPrefix(b+".", a+".")
}
