// Package yamlfile reads YAML and JSON files as people save them, and remembers
// where each value stood. Its errors never quote a value, which may be a secret.
package yamlfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxDepth is several times the nesting of the deepest Kubernetes objects.
const maxDepth = 200

// Document is one document of a file.
type Document struct {
	// JSON is the content, with scalars typed as Kubernetes types them.
	JSON json.RawMessage

	name string
	line int
	// skipped counts the lines above the part of the file that was parsed.
	skipped int
	node    *yaml.Node // nil if the file is JSON, whose own text then gives the lines
}

// Where returns "name:line" for the deepest part of path that exists.
// List indexes are decimal strings.
func (d Document) Where(path ...string) string {
	if d.node != nil {
		return fmt.Sprintf("%s:%d", d.name, d.skipped+lineInYAML(d.node, path))
	}
	return fmt.Sprintf("%s:%d", d.name, d.skipped+d.line-1+lineAt(d.JSON, offsetInJSON(d.JSON, path)))
}

// IsBlank reports whether the key at path has nothing behind it, not even null.
func (d Document) IsBlank(path ...string) bool {
	n := d.node
	for _, part := range path {
		if n != nil {
			_, n = childNamed(resolved(n), part)
		}
	}
	return n != nil && n.Tag == "!!null" && n.Value == ""
}

// Read returns the documents in r that are not empty. It refuses more than limit bytes.
// name stands for the file in errors and positions.
func Read(name string, r io.Reader, limit int64) ([]Document, error) {
	text, err := readText(name, r, limit)
	if err != nil {
		return nil, err
	}
	docs, bad := split(text)
	if bad != nil {
		return nil, fmt.Errorf("%s:%d: %s", name, bad.line, bad.cause)
	}
	for i := range docs {
		docs[i].name = name
	}
	return docs, nil
}

func readText(name string, r io.Reader, limit int64) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if int64(len(raw)) > limit {
		return nil, fmt.Errorf("%s: larger than the limit of %s; check that it is the right file", name, size(limit))
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, fmt.Errorf("decoding %s: %w", name, err)
	}
	return text, nil
}

// fault is what is wrong with a file, and where.
type fault struct {
	line  int
	cause string
}

func split(text []byte) ([]Document, *fault) {
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		at := bytes.IndexFunc(text, func(r rune) bool { return r == 0 || r == utf8.RuneError })
		return nil, &fault{lineAt(text, at), "not UTF-8 text; save the file as UTF-8"}
	}
	if docs, bad, isJSON := readJSON(text); isJSON {
		return docs, bad
	}
	return readYAML(text)
}

func duplicateKey(line int, key string, first int) *fault {
	if key == "apiVersion" {
		return &fault{line, `duplicate key "apiVersion"; if another object starts here, put a line with --- above it`}
	}
	return &fault{line, fmt.Sprintf("duplicate key %q, first on line %d; remove one", key, first)}
}

func tooDeep(line int) *fault {
	return &fault{line, fmt.Sprintf("nested more than %d levels deep; check that it is the right file", maxDepth)}
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

func size(n int64) string {
	if n >= 1<<20 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}
