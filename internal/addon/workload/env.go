package workload

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/kube/object"
)

const envPrefix = Prefix + "env."

// variable returns the index of a variable, or -1. Of several with one name, the last counts.
func (t Template) variable(name string) int {
	for i, have := range slices.Backward(t.Container().Env) {
		if have.Name == name {
			return i
		}
	}
	return -1
}

// readVariable returns a string, or an object for a variable with valueFrom.
func (t Template) readVariable(name string) json.RawMessage {
	i := t.variable(name)
	switch env := t.Container().Env; {
	case i < 0:
		return nil
	case env[i].ValueFrom != nil:
		return object.JSON(env[i].ValueFrom)
	default:
		return object.JSON(env[i].Value)
	}
}

func (t Template) writeVariable(name string, value json.RawMessage) error {
	var replacement []corev1.EnvVar
	if value != nil {
		variable := corev1.EnvVar{Name: name}
		if json.Unmarshal(value, &variable.Value) != nil {
			if err := json.Unmarshal(value, &variable.ValueFrom); err != nil {
				return fmt.Errorf("read the variable: %w", err)
			}
		}
		replacement = append(replacement, variable)
	}
	container := t.Container()
	if i := t.variable(name); i >= 0 {
		container.Env = slices.Replace(container.Env, i, i+1, replacement...)
	} else {
		container.Env = append(container.Env, replacement...)
	}
	return nil
}

var reference = regexp.MustCompile(`\$\(([^()]+)\)`)

// inOrderOfUse sorts variables by name, but puts each behind those that it refers to: the kubelet expands only earlier
// ones.
func inOrderOfUse(env map[string]string) (names []string) {
	seen := map[string]bool{}
	var add func(string)
	add = func(name string) {
		if _, declared := env[name]; declared && !seen[name] {
			seen[name] = true
			for _, used := range reference.FindAllStringSubmatch(env[name], -1) {
				add(used[1])
			}
			names = append(names, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		add(name)
	}
	return names
}
