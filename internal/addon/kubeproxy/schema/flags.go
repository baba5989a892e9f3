package schema

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Flag is one flag of a command line.
type Flag struct {
	// Name has no leading dashes.
	Name, Value string
	// Bare means that no value was given.
	Bare bool
}

// TakesValue reports whether the word after a lone --name is its value. It is false for boolean
// flags and true for all others, unknown ones included.
func TakesValue(name string) bool {
	spec, _ := lookupFlag(name)
	field, _ := Lookup(spec.path)
	return !spec.toggle && field.kind != boolean
}

// IgnoredBesideConfig reports whether --config silently overrides the flag.
func IgnoredBesideConfig(name string) bool {
	spec, known := lookupFlag(name)
	return known && spec.role != process && spec.role != overridesFile
}

// SplitsPort reports whether --metrics-bind-address and --healthz-bind-address take only an IP.
// The port then goes into --metrics-port or --healthz-port.
func SplitsPort(minor int) bool { return before(minor, 18) }

// HasVariable reports whether the kubelet or a shell would expand part of a flag's value.
func HasVariable(value string) bool { return strings.ContainsAny(value, "$`") }

// FlagFor returns the flag that sets a field in the given mode and version.
func FlagFor(path, mode string, minor int) (name string, ok bool) {
	if strings.HasPrefix(path, gatePrefix) {
		return "feature-gates", true
	}
	// The metrics flag of 1.10 refuses a port, and validation refuses an address without one.
	if path == pathMetrics && before(minor, 11) {
		return "", false
	}
	for _, spec := range flagSpecs {
		if spec.path != "" && spec.role != setsPort && spec.pathIn(mode, minor) == path && spec.lifetime().has(minor) {
			return spec.name, true
		}
	}
	return "", false
}

// FlagValue writes a field's value as its flag takes it. Null has no such form: remove the flag instead.
func FlagValue(path string, value json.RawMessage) (string, error) {
	field, ok := Lookup(path)
	if !ok {
		return "", fmt.Errorf("%s is not a field of KubeProxyConfiguration; check its spelling", path)
	}
	if isNull(value) {
		return "", fmt.Errorf("a flag cannot be null; unset %s to get its default", path)
	}
	if given := decoded[string](value); HasVariable(given) {
		return given, nil
	}
	canonical, ok := field.kind.canonical(value)
	if !ok {
		return "", fmt.Errorf("%s cannot be %s; give %s", path, value, kinds[field.kind].description)
	}
	switch field.kind {
	case boolean, integer, number:
		return string(canonical), nil
	case list:
		return strings.Join(decoded[[]string](value), ","), nil
	case moduleLevels:
		var pairs []string
		for _, level := range decoded[[]moduleLevel](value) {
			pairs = append(pairs, fmt.Sprintf("%s=%d", level.FilePattern, level.Verbosity))
		}
		return strings.Join(pairs, ","), nil
	case duration:
		return decoded[string](value), nil
	default:
		return decoded[string](canonical), nil
	}
}
