package schema

import (
	"strings"

	"github.com/kubetend/kubetend/internal/suggest"
)

// intendedField guesses which field an unknown path was meant to be.
func intendedField(path, mode string) (string, bool) {
	section, key := splitPath(path)
	if closest, ok := suggest.Closest(section, []string{gatesSection}); ok {
		return closest + "." + key, true
	}
	if _, ok := gates()[key]; ok {
		return gatePrefix + key, true
	}

	// A field goes by its path, its flag and its last key, in that order of preference.
	byName := map[string]string{}
	var names []string
	know := func(name, target string) {
		if name = fold(name); byName[name] == "" {
			byName[name] = target
			names = append(names, name)
		}
	}
	for _, field := range fields {
		know(field.Path, field.Path)
	}
	for _, spec := range flagSpecs {
		if spec.path != "" {
			know(spec.name, spec.pathIn(mode, 0))
		}
	}
	for _, activeOnly := range []bool{true, false} {
		for _, field := range fields {
			if _, last := splitPath(field.Path); !activeOnly || readsInMode(field.Path, mode) {
				know(last, field.Path)
			}
		}
	}

	if target, ok := byName[fold(path)]; ok {
		return target, true
	}
	// A misspelt section says more than the bare key does, which several sections may have.
	if closest, ok := suggest.Closest(fold(path), names); ok && (byName[fold(key)] == "" || strings.HasSuffix(byName[closest], key)) {
		return byName[closest], true
	}
	closest, ok := suggest.Closest(fold(key), names)
	return byName[closest], ok
}

var separators = strings.NewReplacer("-", "", "_", "", ".", "")

func fold(name string) string { return strings.ToLower(separators.Replace(name)) }
