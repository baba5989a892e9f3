// Package workload edits and reads the pod templates of add-ons' DaemonSets and Deployments.
package workload

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/setting"
)

// Prefix starts the names of all workload settings.
const Prefix = "workload."

// The settings that lie outside the pod template.
const (
	Replicas         = Prefix + "replicas"
	DisruptionBudget = Prefix + "disruptionBudget"
)

// Is reports whether a setting is one of this package's.
func Is(name string) bool { return strings.HasPrefix(name, Prefix) }

// Settings splits a declared workload into the smallest parts that can be held on their own.
func Settings(w *v1alpha1.Workload) []setting.Declared {
	if w == nil {
		return nil
	}
	var all []setting.Declared
	add := func(name string, value json.RawMessage) {
		if text := string(value); text != "null" && text != `""` {
			all = append(all, setting.Declared{Name: Prefix + name, Value: value})
		}
	}
	addEach := func(name string, mapping json.RawMessage) {
		var entries map[string]json.RawMessage
		_ = json.Unmarshal(mapping, &entries) // an object or null, as encoded below
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			all = append(all, setting.Declared{Name: Prefix + name + "." + key, Value: entries[key]})
		}
	}
	add("replicas", object.JSON(w.Replicas))
	add("image", object.JSON(w.Image))
	add("priorityClassName", object.JSON(w.PriorityClassName))
	add("disruptionBudget", object.JSON(w.DisruptionBudget))
	if len(w.TopologySpreadConstraints) > 0 {
		add("topologySpreadConstraints", object.JSON(w.TopologySpreadConstraints))
	}
	for _, name := range inOrderOfUse(w.Env) {
		all = append(all, setting.Declared{Name: envPrefix + name, Value: object.JSON(w.Env[name])})
	}
	addEach("nodeSelector", object.JSON(w.NodeSelector))
	addEach("podLabels", object.JSON(w.PodLabels))
	addEach("podAnnotations", object.JSON(w.PodAnnotations))
	addEach("affinity", object.JSON(w.Affinity))
	addEach("securityContext", object.JSON(w.SecurityContext))
	if w.Resources != nil {
		addEach("resources.limits", object.JSON(w.Resources.Limits))
		addEach("resources.requests", object.JSON(w.Resources.Requests))
	}
	for _, toleration := range w.Tolerations {
		add(tolerationName(toleration), object.JSON(toleration))
	}
	return all
}

func tolerationName(t corev1.Toleration) string { return "tolerations[" + TolerationKey(t) + "]" }

// TolerationKey tells tolerations apart by the taint they are for.
func TolerationKey(t corev1.Toleration) string {
	name := t.Key
	if t.Value != "" {
		name += "=" + t.Value
	}
	if t.Effect != "" {
		name += ":" + string(t.Effect)
	}
	return name
}
