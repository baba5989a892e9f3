package declaration

import (
	"reflect"
	"slices"

	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
)

// Paths lists what --set takes, each up to its "=", for shell completion.
func Paths() []string {
	paths := pathsOf(specType, "")
	for _, path := range schema.Paths() {
		paths = append(paths, "kubeProxy.config."+path+"=")
	}
	slices.Sort(paths)
	return paths
}

func pathsOf(t reflect.Type, prefix string) []string {
	var paths []string
	for name, field := range fieldsOf(t) {
		if hasFields(field) && field.PkgPath() == t.PkgPath() {
			paths = append(paths, pathsOf(field, prefix+name+".")...)
		} else {
			paths = append(paths, prefix+name+"=")
		}
	}
	return paths
}
