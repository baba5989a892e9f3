package declaration

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
)

const (
	kubeletAPIVersion = "kubelet.config.k8s.io/v1beta1"
	kubeletKind       = "KubeletConfiguration"
	kubeletPath       = "kubelet.config"
)

func (d document) isKubelet() bool { return strings.EqualFold(d.kind, kubeletKind) }

// takesKubelet reports whether a file is one that kubeadm or a kubelet would read.
func takesKubelet(docs []document) bool {
	return !slices.ContainsFunc(docs, func(d document) bool { return !d.isKubelet() && !d.isKubeadm() && !d.isKubeProxy() })
}

func (in *layer) readKubelet(doc document) error {
	if in.kubelet != nil {
		return fmt.Errorf("%s: a second %s, after the one at %s; merge them into one", doc.Where(), kubeletKind, in.kubelet.Where())
	}
	var ps pathErrors
	ps.checkHeader(doc, kubeletAPIVersion, kubeletKind)
	const credentials = "staticPodURLHeader"
	if doc.root[credentials] != nil {
		in.ignore(doc.Where(credentials), credentials+", which may hold credentials")
	}
	for _, key := range []string{"apiVersion", "kind", credentials} {
		delete(doc.root, key)
	}
	// kubeadm prints every duration that it leaves to the kubelet's default as 0s.
	maps.DeleteFunc(doc.root, func(_ string, value any) bool { return value == "0s" })
	in.kubelet = &doc
	return ps.explain(doc.where)
}

// kubeletField splits a path below kubelet.config, where the keys of a map such
// as evictionHard hold dots, and reports whether the kubelet wants a string there.
func kubeletField(path []string) (split []string, isText bool) {
	t := reflect.TypeFor[kubeletv1beta1.KubeletConfiguration]()
	for i, name := range path {
		if t.Kind() == reflect.Map {
			return append(path[:i:i], strings.Join(path[i:], ".")), t.Elem().Kind() == reflect.String
		}
		if !hasFields(t) || fieldsOf(t)[name] == nil {
			return path, false
		}
		t = fieldsOf(t)[name]
	}
	return path, t.Kind() == reflect.String
}
