package declaration

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// hugeExponent matches quantities that take minutes to parse or compare.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

// checkShape finds the unknown fields and wrong types in a value meant for t.
// A decoder would stop at the first, and could not say what to do about it.
func (ps *pathErrors) checkShape(t reflect.Type, value any, path string) {
	members, isMapping := value.(object)
	items, isList := value.([]any)
	switch {
	case t == configType && isMapping:
	case hasFields(t) && isMapping:
		ps.checkFields(t, members, path)
	case t.Kind() == reflect.Map && isMapping:
		for _, key := range sortedKeys(members) {
			ps.checkShape(t.Elem(), members[key], join(path, key))
		}
	case t.Kind() == reflect.Slice && isList:
		for i, item := range items {
			ps.checkShape(t.Elem(), item, fmt.Sprintf("%s.%d", path, i))
		}
	case value == nil || t == configType || !decodesAs(t, value):
		ps.addf(path, "expected %s; %s", expected(t), typeFix(t, value))
	}
}

func (ps *pathErrors) checkFields(t reflect.Type, members object, path string) {
	fields := fieldsOf(t)
	for _, name := range sortedKeys(members) {
		switch field := fields[name]; {
		case field == nil:
			ps.addf(join(path, name), "%s", whyUnknown(t, name))
		case members[name] != nil:
			ps.checkShape(field, members[name], join(path, name))
		case t == specType && hasFields(field) && name != "rollout":
			ps.addf(join(path, name), "no value, which is ambiguous; write `%s: {}` to release its settings, or drop the line to leave them as they are", name)
		}
	}
}

func decodesAs(t reflect.Type, value any) bool {
	raw, err := json.Marshal(value)
	if err != nil || t == quantityType && hugeExponent.Match(raw) {
		return false
	}
	return json.Unmarshal(raw, reflect.New(t).Interface()) == nil
}

// typeFix says how to turn a value of the wrong type into one of t.
func typeFix(t reflect.Type, value any) string {
	_, isMapping := value.(object)
	_, isList := value.([]any)
	text, isString := value.(string)
	switch {
	case value == nil:
		return "give a value or drop the line"
	case t.Kind() == reflect.Slice:
		return `write [a, b], or start each item with "- "`
	case expected(t) == "a mapping":
		return "write {key: value}, or indented key: value lines"
	case isMapping || isList:
		return "give a single value, and quote it if it holds colons or brackets"
	case t.Kind() == reflect.String:
		return "quote it"
	case isString && decodesAs(t, json.RawMessage(text)):
		return "remove the quotes"
	}
	return "correct the value"
}

// withoutDrops returns the value at path below spec without the nulls by which a later file drops something. A null for
// an unknown field stays, so that it is reported.
func (ps *pathErrors) withoutDrops(doc document, t reflect.Type, value any, path []string) any {
	members, isMapping := value.(object)
	if !isMapping {
		return value
	}
	kept := object{}
	for _, key := range sortedKeys(members) {
		at, field := append(slices.Clone(path), key), configType
		switch {
		case t.Kind() == reflect.Map:
			field = t.Elem()
		case hasFields(t):
			field = fieldsOf(t)[key]
		}
		_, _, isEntry := splitEntry(strings.Join(path, "."), key)
		switch dotted := "spec." + strings.Join(at, "."); {
		case isEntry && members[key] != nil:
			ps.addf(dotted, "takes only null, which drops that entry; to set one, put it in the list")
		case members[key] == nil && doc.IsBlank(append([]string{"spec"}, at...)...):
			ps.addf(dotted, "no value, which is ambiguous; write null to drop what an earlier file declares, or remove the line")
		case isEntry, members[key] == nil && field != nil:
		case field == nil:
			kept[key] = members[key]
		default:
			kept[key] = ps.withoutDrops(doc, field, members[key], at)
		}
	}
	return kept
}
