package eksapi

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/text/yamledit"
)

// document turns empty configurationValues, which EKS stores for an unconfigured add-on, into {} so that they can be
// edited.
func document(values string) string {
	if parsed, err := yaml.YAMLToJSON([]byte(values)); err == nil && string(parsed) == "null" {
		return "{}"
	}
	return values
}

// Value returns one value of configurationValues, or nil. The empty path is all of them.
func Value(values string, path object.Path) (json.RawMessage, error) {
	value, _, err := yamledit.Get(document(values), yamledit.Path(path))
	if err != nil {
		return nil, fmt.Errorf("read the add-on's configurationValues: %w", err)
	}
	return value, nil
}

// Merge makes edits in configurationValues, and leaves every other byte: JSON stays JSON, and YAML
// keeps its comments. It returns values itself if they hold the edits already.
func Merge(values string, edits []object.Edit) (string, error) {
	var contested []string
	for _, edit := range edits {
		now, err := Value(values, edit.Path)
		switch {
		case err != nil || object.Equal(now, edit.To):
		case !object.Equal(now, edit.From):
			contested = append(contested, edit.Path.String())
		case edit.To == nil:
			values, err = remove(values, edit.Path)
		default:
			values, err = yamledit.Set(document(values), yamledit.Path(edit.Path), edit.To)
		}
		if err != nil {
			return "", err
		}
	}
	if len(contested) > 0 {
		return "", fmt.Errorf("%w: its configurationValues now differ at %s; plan again", ErrChanged, strings.Join(contested, ", "))
	}
	return values, nil
}

// remove deletes a value, and any parent that this leaves empty, because a schema may require fields in a parent that
// is present.
func remove(values string, path object.Path) (string, error) {
	values, err := yamledit.Delete(values, yamledit.Path(path))
	if err != nil || len(path) == 1 {
		return values, err
	}
	parent := path[:len(path)-1]
	if left, err := Value(values, parent); err != nil || string(left) != "{}" {
		return values, err
	}
	return remove(values, parent)
}

// Digest identifies values, however they are spelt. Those that do not parse are identified by their text.
func Digest(values string) string {
	parsed, err := yaml.YAMLToJSON([]byte(document(values)))
	if err != nil {
		parsed = []byte(values)
	}
	return fmt.Sprintf("%x", sha256.Sum256(parsed))
}
