package declaration

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kubetend/kubetend/internal/text/yamlfile"
)

// operation is one step of a JSON patch (RFC 6902).
type operation struct {
	Op    string  `json:"op"`
	Path  pointer `json:"path"`
	From  pointer `json:"from"`
	Value any     `json:"value"`
}

// pointer is a JSON pointer (RFC 6901).
type pointer string

func (p pointer) keys() []string {
	keys := strings.Split(string(p), "/")[1:]
	for i, key := range keys {
		keys[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(key)
	}
	return keys
}

func (p pointer) within(parent pointer) bool {
	return strings.HasPrefix(string(p)+"/", string(parent)+"/")
}

// isRead reports whether p lies in or above a part of the machine configuration that kubetend reads.
func (p pointer) isRead() bool {
	return p != "" && slices.ContainsFunc([]pointer{"/cluster/proxy", "/machine/kubelet/extraConfig"}, func(part pointer) bool { return p.within(part) || part.within(p) })
}

// asTalosPatch reads a list of operations, if it is one and changes a machine configuration.
func asTalosPatch(file yamlfile.Document) ([]operation, bool) {
	if file.JSON[0] != '[' {
		return nil, false
	}
	patch, err := convert[[]operation](file.JSON)
	return patch, err == nil && slices.ContainsFunc(patch, func(o operation) bool { return o.Path.within("/cluster") || o.Path.within("/machine") })
}

// patched is the part of a machine configuration that a patch spells out.
func patched(file yamlfile.Document, patch []operation) (document, error) {
	doc := document{Document: file, root: object{}, patch: patch}
	for i, o := range patch {
		keys, mistake := o.Path.keys(), ""
		switch {
		case !slices.Contains([]string{"add", "replace", "remove", "move", "copy", "test"}, o.Op):
			mistake = "op must be add, replace, remove, move, copy or test"
		case !strings.HasPrefix(string(o.Path), "/"):
			mistake = "path must start with a slash, as in /cluster/proxy/mode"
		case o.Op == "test":
		case o.Op == "move" && o.From.isRead(), o.Path.isRead() && (o.Op == "move" || o.Op == "copy" || slices.ContainsFunc(keys, isIndex)):
			mistake = "what this operation sets depends on the configuration that it is applied to; give the patched configuration"
		case o.Op == "remove":
			prune(doc.root, keys)
		case o.Op == "add" || o.Op == "replace":
			put(doc.root, keys, o.Value)
		}
		if mistake != "" {
			return doc, fmt.Errorf("%s: %s", file.Where(strconv.Itoa(i)), mistake)
		}
	}
	if doc.root["cluster"] == nil { // a patch that only removes must still be known as Talos's
		doc.root["cluster"] = object{}
	}
	return doc, nil
}

func isIndex(key string) bool {
	_, err := strconv.Atoi(key)
	return key == "-" || err == nil
}

// noteRemovals accounts for the operations that take a setting away, since another tool's file only adds to a declaration.
func (in *layer) noteRemovals(doc document) {
	for i, o := range doc.patch {
		if _, setAgain := lookup(doc.root, o.Path.keys()...); o.Op == "remove" && o.Path.isRead() && !setAgain {
			in.ignore(doc.Document.Where(strconv.Itoa(i)), "the removal of "+strings.Join(o.Path.keys(), ".")+"; to remove a field of kube-proxy, list it under kubeProxy.unset")
		}
	}
}

// Where returns "file:line" for a path below root. In a JSON patch that is in the last operation that sets it.
func (d document) Where(path ...string) string {
	for i, o := range slices.Backward(d.patch) {
		keys := o.Path.keys()
		if common := min(len(keys), len(path)); common > 0 && (o.Op == "add" || o.Op == "replace") && slices.Equal(keys[:common], path[:common]) {
			return d.Document.Where(append([]string{strconv.Itoa(i), "value"}, path[common:]...)...)
		}
	}
	return d.Document.Where(path...)
}
