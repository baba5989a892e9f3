package vpccni

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon/vpccni/schema"
	"github.com/kubetend/kubetend/internal/kube/object"
)

// A variable's setting is named after its container, as in the chart's values.
const (
	mainEnv  = "env."
	initEnv  = "init.env."
	agentEnv = "nodeAgent.env."
)

func isEnv(name string) bool {
	return strings.HasPrefix(name, mainEnv) || strings.HasPrefix(name, initEnv) || strings.HasPrefix(name, agentEnv)
}

// containerFor returns the container that a setting applies to, or nil, and the name of the variable.
func containerFor(spec *corev1.PodSpec, name string) (*corev1.Container, string) {
	if variable, ok := strings.CutPrefix(name, initEnv); ok {
		return initIn(spec), variable
	}
	if variable, ok := strings.CutPrefix(name, agentEnv); ok {
		return agentIn(spec), variable
	}
	return ipamdIn(spec), strings.TrimPrefix(name, mainEnv)
}

// homes names the settings that a declared variable stands for: one per container that has it or is known to read it.
func homes(spec *corev1.PodSpec, variable string) []string {
	var names []string
	has := func(prefix string) bool { return readEnv(spec, prefix+variable) != nil }
	if has(initEnv) || schema.InitOnly(variable) || schema.InitToo(variable) && initIn(spec) != nil {
		names = append(names, initEnv+variable)
	}
	if has(agentEnv) {
		names = append(names, agentEnv+variable)
	}
	knownToIPAMD := slices.Contains(schema.Known(), variable) && !schema.InitOnly(variable)
	if len(names) == 0 || has(mainEnv) || knownToIPAMD {
		names = slices.Insert(names, 0, mainEnv+variable)
	}
	return names
}

func definitions(spec *corev1.PodSpec, name string) []corev1.EnvVar {
	container, variable := containerFor(spec, name)
	if container == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(container.Env), func(v corev1.EnvVar) bool { return v.Name != variable })
}

// readEnv returns a string, the source of a valueFrom, or nil. Of two definitions the last counts.
func readEnv(spec *corev1.PodSpec, name string) json.RawMessage {
	found := definitions(spec, name)
	if len(found) == 0 {
		return nil
	}
	if source := found[len(found)-1].ValueFrom; source != nil {
		return object.JSON(source)
	}
	return object.JSON(found[len(found)-1].Value)
}

// textOf returns the value of one of ipamd's variables, or "" if the pod does not spell it out.
func textOf(spec *corev1.PodSpec, variable string) string {
	return plainText(readEnv(spec, mainEnv+variable))
}

func isOn(spec *corev1.PodSpec, variable string) bool {
	on, _ := strconv.ParseBool(textOf(spec, variable))
	return on
}

// unwritable says why a variable cannot be given a plain value, or "".
func unwritable(spec *corev1.PodSpec, name string) string {
	container, variable := containerFor(spec, name)
	switch found := definitions(spec, name); {
	case container == nil:
		return "this VPC CNI lacks the container that reads " + variable + "; upgrade it first"
	case len(found) > 1:
		return fmt.Sprintf("container %s defines %s twice; remove one from the DaemonSet first", container.Name, variable)
	case len(found) == 1 && found[0].ValueFrom != nil:
		return fmt.Sprintf("container %s takes %s from a valueFrom; change it at that source, or remove the valueFrom from the DaemonSet first", container.Name, variable)
	}
	return ""
}

func writeEnv(spec *corev1.PodSpec, name string, value json.RawMessage) error {
	if why := unwritable(spec, name); why != "" {
		return invalid(name, why)
	}
	container, variable := containerFor(spec, name)
	var replacement []corev1.EnvVar
	if value != nil {
		replacement = []corev1.EnvVar{{Name: variable}}
		if err := json.Unmarshal(value, &replacement[0].Value); err != nil {
			return fmt.Errorf("read the value: %w", err)
		}
	}
	if i := slices.IndexFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == variable }); i >= 0 {
		container.Env = slices.Replace(container.Env, i, i+1, replacement...)
	} else {
		container.Env = append(container.Env, replacement...)
	}
	return nil
}
