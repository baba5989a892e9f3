package schema

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
)

func elem(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// isSection reports whether t is written as a mapping. A duration is a struct, but written as a string.
func isSection(t reflect.Type) bool {
	t = elem(t)
	decodesItself := reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
	return t.Kind() == reflect.Map || t.Kind() == reflect.Struct && !decodesItself
}

func isDuration(t reflect.Type) bool { return strings.HasSuffix(elem(t).Name(), "Duration") }

// fieldsOf returns a struct's field types by JSON name.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	if t.Kind() != reflect.Struct {
		return fields
	}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			maps.Copy(fields, fieldsOf(field.Type))
		case name != "" && name != "-":
			fields[name] = field.Type
		}
	}
	return fields
}

func describe(t reflect.Type) string {
	switch t = elem(t); {
	case isDuration(t):
		return "a duration such as 30s"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String:
		return "a string, in quotes if it looks like a number"
	case t.Kind() == reflect.Slice && isSection(t.Elem()):
		return "a list of mappings"
	case t.Kind() == reflect.Slice:
		return "a list, each item " + describe(t.Elem())
	case t.Kind() == reflect.Float64:
		return "a number"
	case t.Kind() == reflect.Struct:
		return "a quantity such as 10Mi"
	}
	return "a whole number that fits " + t.Kind().String()
}
