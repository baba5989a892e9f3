package declaration

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
)

// isCoreAddons matches loosely, so that a typo in the header is reported as an error instead of making the document
// look like another tool's.
func (d document) isCoreAddons() bool {
	return strings.EqualFold(d.kind, v1alpha1.Kind) || strings.HasPrefix(d.apiVersion, "kubetend")
}

func (d document) spec() object {
	if spec, ok := d.root["spec"].(object); ok {
		return spec
	}
	return object{}
}

func (in *layer) readCoreAddons(docs []document) error {
	for _, doc := range docs {
		switch {
		case !doc.isCoreAddons():
			in.ignore(doc.Where(), doc.description())
		case in.declared != nil:
			return fmt.Errorf("%s: a second %s, after the one at %s; merge them into one", doc.Where(), v1alpha1.Kind, in.declared.Where())
		default:
			in.declared = &doc
		}
	}
	doc := in.declared
	var ps pathErrors
	ps.checkHeader(*doc, v1alpha1.APIVersion, v1alpha1.Kind)
	if len(ps) == 0 {
		delete(doc.root, "status") // the server's, in a file saved from a cluster
		root := maps.Clone(doc.root)
		if in.later {
			root["spec"] = ps.withoutDrops(*doc, specType, root["spec"], nil)
		}
		ps.checkShape(reflect.TypeFor[v1alpha1.CoreAddons](), root, "")
	}
	return ps.explain(doc.where)
}

func (ps *pathErrors) checkHeader(doc document, apiVersion, kind string) {
	if doc.apiVersion != apiVersion {
		ps.addf("apiVersion", "missing or not supported; write apiVersion: %s", apiVersion)
	}
	if doc.kind != kind {
		ps.addf("kind", "missing or not supported; write kind: %s", kind)
	}
}
