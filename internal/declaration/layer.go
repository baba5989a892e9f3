package declaration

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/text/yamlfile"
)

// layer is one file of -f. Of another tool's file it keeps only kube-proxy's and the kubelet's settings, since the rest
// may be secret.
type layer struct {
	// later is set for every file but the first. In such a file, null drops what an earlier one declared.
	later   bool
	ignored []string

	declared *document         // the CoreAddons document, if there is one
	imported schema.Config     // the settings of another tool's file
	kubelet  *document         // the fields of a KubeletConfiguration
	origins  map[string]string // file and line of each imported setting, by path below spec
}

func readLayer(name string, r io.Reader, later bool) (*layer, error) {
	in := &layer{later: later}
	docs, err := readDocuments(name, r)
	switch {
	case err != nil:
	case len(docs) == 0 && !later:
		err = fmt.Errorf("%s: the file is empty; %s", name, giveKnownKind)
	case slices.ContainsFunc(docs, document.isCoreAddons):
		err = in.readCoreAddons(docs)
	case len(docs) > 0:
		err = in.readForeign(docs)
	}
	return in, err
}

func (in *layer) ignore(where, what string) {
	in.ignored = append(in.ignored, where+": ignored "+what)
}

// tree returns the layer's part of a spec.
func (in *layer) tree() (*node, error) {
	if in.declared != nil {
		spec, err := convert[object](in.declared.spec())
		return treeOf(spec, nil, func(path []string) string { return in.declared.at(append([]string{"spec"}, path...)...) }), err
	}
	spec := object{}
	for _, path := range sortedKeys(in.imported) {
		value, err := convert[any](in.imported[path])
		if err != nil {
			return nil, err
		}
		put(spec, strings.Split(configPath+"."+path, "."), value)
	}
	if in.kubelet != nil && len(in.kubelet.root) > 0 {
		put(spec, strings.Split(kubeletPath, "."), in.kubelet.root)
	}
	return treeOf(spec, nil, in.whereImported), nil
}

func (in *layer) whereImported(path []string) string {
	if len(path) > 0 && path[0] == "kubelet" {
		return in.kubelet.at(path[min(2, len(path)):]...)
	}
	for _, imported := range sortedKeys(in.origins) {
		if overlaps(imported, strings.Join(path, ".")) {
			return in.origins[imported]
		}
	}
	return ""
}

// document is a document of the file whose root is a mapping.
type document struct {
	yamlfile.Document
	root             object
	apiVersion, kind string
	// patch holds the operations that root was made from, if the document is a JSON patch.
	patch []operation
}

func readDocuments(name string, r io.Reader) ([]document, error) {
	files, err := yamlfile.Read(name, r, MaxFileSize)
	if err != nil {
		return nil, err
	}
	docs := make([]document, len(files))
	for i, file := range files {
		if patch, ok := asTalosPatch(file); ok {
			if docs[i], err = patched(file, patch); err != nil {
				return nil, err
			}
			continue
		}
		root, err := convert[object](file.JSON)
		if err != nil { // not wrapped: the decoder may quote a value
			return nil, fmt.Errorf("%s: cannot read this as a mapping; %s", file.Where(), giveKnownKind)
		}
		docs[i] = document{Document: file, root: root}
		docs[i].apiVersion, _ = root["apiVersion"].(string)
		docs[i].kind, _ = root["kind"].(string)
	}
	return docs, nil
}

func (d document) where(dotted string) string { return d.at(splitLike(d.root, dotted)...) }

func (d document) at(path ...string) string {
	if d.JSON == nil {
		return d.kind // it is from no file
	}
	return d.Where(path...)
}

func (d document) description() string {
	if d.kind == "" {
		return "a document with no kind"
	}
	return "a document of kind " + d.kind
}
