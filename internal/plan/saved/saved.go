// Package saved is the file of plan --out. It holds what the user declared, and only digests of what was read from a
// cluster, so it cannot leak a secret of the cluster's.
package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kubetend/kubetend/internal/declaration"
)

const (
	kind = "kubetend plan"
	// format is the version of the file that this release writes, and the only one that it reads.
	format  = 1
	maxSize = 1 << 30
)

// File is the plans of one command.
type File struct {
	Kind   string `json:"kind"`
	Format int    `json:"format"`
	// Fleet is set if the clusters are found by their contexts' names.
	Fleet    bool      `json:"fleet,omitempty"`
	Clusters []Cluster `json:"clusters"`
}

// Cluster is the plan for one cluster.
type Cluster struct {
	Context string `json:"context,omitempty"`
	// Identity is a digest of the cluster's.
	Identity string            `json:"identity"`
	Files    declaration.Saved `json:"files"`
	Sets     []string          `json:"sets,omitempty"`
	// Restarts names the add-ons whose pods the plan replaces.
	Restarts []string `json:"restarts,omitempty"`
	Digests  []Digest `json:"digests"`
}

// Encode returns the content of a file.
func Encode(fleet bool, clusters []Cluster) ([]byte, error) {
	text, err := json.MarshalIndent(File{kind, format, fleet, clusters}, "", " ")
	return append(text, '\n'), err
}

// Begins reports whether some content begins as a saved plan does, whole or not.
func Begins(content []byte) bool {
	return bytes.Contains(content[:min(len(content), 64)], []byte(`"kind": "`+kind+`"`))
}

// Read reads a file.
func Read(r io.Reader) (*File, error) {
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(r, maxSize), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	// A newer format may give the other fields other types.
	var header struct {
		Kind   string `json:"kind"`
		Format int    `json:"format"`
	}
	var file File
	switch err := json.Unmarshal(text, &header); {
	case errors.As(err, new(*json.SyntaxError)):
		return nil, errors.New("it is cut short, damaged or not a saved plan; make it again with kubetend plan --out")
	case err != nil || header.Kind != kind:
		return nil, errors.New("it is not a saved plan; make one with kubetend plan --out")
	case header.Format > format:
		return nil, fmt.Errorf("it has format %d, and this kubetend reads format %d; upgrade kubetend, or plan again with this one", header.Format, format)
	case header.Format != format || json.Unmarshal(text, &file) != nil || len(file.Clusters) == 0 || !file.Fleet && len(file.Clusters) > 1:
		return nil, errors.New("it is damaged; make it again with kubetend plan --out")
	}
	return &file, nil
}
