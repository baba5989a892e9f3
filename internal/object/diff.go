package object

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// Edit changes one field from one value to another. Nil is absent.
type Edit struct {
	Path Path            `json:"path"`
	From json.RawMessage `json:"from,omitempty"`
	To   json.RawMessage `json:"to,omitempty"`
}

// itemKeys names the lists whose items have an identity, and the key that holds it.
var itemKeys = map[string]string{"containers": "name", "volumes": "name", "env": "name", "volumeMounts": "mountPath"}

// sharedMaps have many writers, so they are edited key by key even when they come or go.
var sharedMaps = []string{"annotations", "labels", "nodeSelector", "data", "limits", "requests"}

// Diff returns the smallest edits that turn before into after.
func Diff(before, after runtime.Object) []Edit {
	return diff(nil, Manifest(before).Object, Manifest(after).Object)
}

func diff(path Path, before, after any) []Edit {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	field := ""
	if len(path) > 0 {
		field = path[len(path)-1]
	}
	old, oldIsMap := before.(map[string]any)
	fresh, freshIsMap := after.(map[string]any)
	switch {
	case oldIsMap && freshIsMap, (oldIsMap || freshIsMap) && slices.Contains(sharedMaps, field):
	case itemKeys[field] != "" && (isList(before) || isList(after)):
		old, fresh = byItem(before, itemKeys[field]), byItem(after, itemKeys[field])
	default:
		return []Edit{{Path: path, From: encode(before), To: encode(after)}}
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(fresh))
	slices.Sort(keys)
	var edits []Edit
	for _, key := range slices.Compact(keys) {
		edits = append(edits, diff(path.Child(key), old[key], fresh[key])...)
	}
	return edits
}

func isList(node any) bool {
	_, ok := node.([]any)
	return ok
}

func byItem(node any, key string) map[string]any {
	list, _ := node.([]any)
	items := map[string]any{}
	for _, item := range list {
		mapping, _ := item.(map[string]any)
		identity, _ := mapping[key].(string)
		items[Item(key, identity)] = item
	}
	return items
}

func encode(node any) json.RawMessage {
	if node == nil {
		return nil
	}
	return JSON(node)
}
