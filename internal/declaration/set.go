package declaration

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/text/yamlfile"
)

const (
	configPath = "kubeProxy.config"
	unsetPath  = "kubeProxy.unset"
)

// applySet applies one path=value to spec and returns the path.
func applySet(spec object, set string) (string, error) {
	if !utf8.ValidString(set) {
		return "", errors.New("--set: the text is not UTF-8, and would be stored changed; check the terminal's encoding")
	}
	if entry := entrySet.FindStringSubmatch(set); entry != nil {
		return applyEntry(spec, entry[1], entry[2], entry[3])
	}
	dotted, text, ok := strings.Cut(set, "=")
	// Backslash-escaped dots are accepted, because Helm users are used to writing them.
	dotted = strings.ReplaceAll(strings.TrimPrefix(dotted, "spec."), `\.`, ".")
	if !ok || slices.Contains(strings.Split(dotted, "."), "") {
		return "", fmt.Errorf("--set: %q is not path=value; write it like kubeProxy.config.ipvs.strictARP=true", withoutValue(set))
	}
	path, t, err := findField(dotted)
	if err != nil {
		return "", fmt.Errorf("--set: %w", err)
	}
	field, inConfig := strings.CutPrefix(dotted, configPath+".")
	known, isKnown := schema.Lookup(field)
	inKubelet, isText := strings.HasPrefix(dotted, kubeletPath+"."), false
	if inKubelet {
		var below []string
		below, isText = kubeletField(path[2:])
		path = append(path[:2:2], below...)
	}
	var value any
	switch {
	case text == "null":
		// A misspelt field must be caught here. Later checks never see a removed setting, so the typo would look like
		// success.
		if !withdraw(spec, path) && inConfig && !isKnown && !schema.IsSection(field) {
			return "", fmt.Errorf("--set: %s: neither declared nor a field of kube-proxy; check the spelling", dotted)
		}
		return dotted, nil
	case inConfig && isKnown:
		raw, err := known.Parse(text)
		if err == nil {
			value, err = convert[any](raw)
		}
		if err != nil {
			return "", fmt.Errorf("--set: %w", err)
		}
	case isText:
		value = text
	case inConfig, inKubelet:
		value = parseYAML(text)
	default:
		value = parseAs(t, text)
		var ps pathErrors
		ps.checkShape(t, value, dotted)
		if err := ps.explain(func(string) string { return "--set" }); err != nil {
			return "", err
		}
	}
	assign(spec, path, value)
	return dotted, nil
}

// findField splits a dotted path below spec and returns the type of what it names.
func findField(dotted string) ([]string, reflect.Type, error) {
	path, t := strings.Split(dotted, "."), specType
	for i, name := range path {
		parent := strings.Join(path[:i], ".")
		listName, _, indexed := strings.Cut(name, "[")
		switch {
		case t == configType && strings.Contains(dotted, "["), indexed && hasFields(t) && fieldsOf(t)[listName] != nil, t.Kind() == reflect.Slice:
			return nil, nil, fmt.Errorf("%s: an item of a list cannot be set alone; set the whole list, as in list=[a, b]", dotted)
		case t == configType:
			return path, t, nil
		case t.Kind() == reflect.Map && hasFields(t.Elem()):
			t = t.Elem()
			continue
		case t.Kind() == reflect.Map: // a key such as kubernetes.io/os
			return append(path[:i:i], strings.Join(path[i:], ".")), t.Elem(), nil
		case !hasFields(t):
			return nil, nil, fmt.Errorf("%s: has no fields; set it to %s", parent, expected(t))
		case fieldsOf(t)[name] == nil:
			return nil, nil, fmt.Errorf("%s: %s", join(parent, name), whyUnknown(t, name))
		}
		t = fieldsOf(t)[name]
	}
	return path, t, nil
}

// parseAs reads text the way a field of type t is written on a command line.
func parseAs(t reflect.Type, text string) any {
	switch {
	case t.Kind() == reflect.String, t == quantityType, t == durationType:
		return text
	case t == intOrStringType:
		if n, err := strconv.Atoi(text); err == nil {
			return n
		}
		return text
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.String:
		if list, ok := parseYAML(text).([]any); ok {
			return list
		}
		list := []any{}
		for item := range strings.SplitSeq(text, ",") {
			item = strings.TrimSpace(item)
			if item != "" {
				list = append(list, item)
			}
		}
		return list
	}
	return parseYAML(text)
}

// parseYAML returns text itself if it is not one YAML value, for a check of types to refuse.
func parseYAML(text string) any {
	if docs, err := yamlfile.Read("--set", strings.NewReader(text), MaxFileSize); err == nil && len(docs) == 1 {
		if value, err := convert[any](docs[0].JSON); err == nil {
			return value
		}
	}
	return text
}

// assign stores value at path. If a field is then in both kubeProxy.config and kubeProxy.unset, the latest assignment
// wins.
func assign(spec object, path []string, value any) {
	put(spec, path, value)
	dotted := strings.Join(path, ".")
	switch {
	case dotted == unsetPath:
		fields, _ := value.([]any)
		for _, field := range fields {
			pruneWithin(spec, strings.Split(fmt.Sprint(configPath, ".", field), "."))
		}
	case strings.HasPrefix(dotted+".", configPath+"."):
		set := leaves(value, dotted)
		dropFromUnset(spec, func(unset string) bool {
			return slices.ContainsFunc(set, func(leaf string) bool { return overlaps(leaf, unset) })
		})
	}
}

// withdraw takes a setting out of the declaration, and reports whether it was there.
func withdraw(spec object, path []string) bool {
	dotted := strings.Join(path, ".")
	wasUnset := strings.HasPrefix(dotted, configPath+".") &&
		dropFromUnset(spec, func(unset string) bool { return strings.HasPrefix(unset+".", dotted+".") })
	return pruneWithin(spec, path) || wasUnset
}

// pruneWithin is prune, except that it keeps an add-on's section when that becomes empty. Only an add-on that is
// still named gets its settings restored.
func pruneWithin(spec object, path []string) bool {
	if len(path) == 1 {
		return prune(spec, path)
	}
	addon, _ := spec[path[0]].(object)
	return prune(addon, path[1:])
}

// dropFromUnset removes the entries whose path below spec matches, and reports whether any did.
func dropFromUnset(spec object, matches func(path string) bool) bool {
	kubeProxy, _ := spec["kubeProxy"].(object)
	before, _ := kubeProxy["unset"].([]any)
	after := slices.DeleteFunc(before, func(field any) bool { return matches(fmt.Sprint(configPath, ".", field)) })
	if len(after) == 0 {
		delete(kubeProxy, "unset")
	} else {
		kubeProxy["unset"] = after
	}
	return len(after) < len(before)
}

// withoutValue cuts a malformed --set where its value may begin, since that may be a secret.
func withoutValue(set string) string {
	if end := strings.IndexAny(set, "=: "); end >= 0 {
		return set[:end+1] + "…"
	}
	return set
}
