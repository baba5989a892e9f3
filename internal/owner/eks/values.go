package eks

import (
	"encoding/json"
	"strings"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
	"github.com/kubetend/kubetend/internal/setting"
)

const (
	versionName  = "version"
	valuesPrefix = "configurationValues."
)

// record is a draft of what EKS stores of an add-on. As a setting.Store, its values
// are held, restored and rolled back by the same rules as any other setting.
type record struct {
	version, values string
	// fileName is the setting whose value is a whole file, or "". file is that file's live text. A hold saves it as
	// what EKS renders without kubetend's value.
	fileName, file string
}

// pathOf splits a setting's name into a path. Label and resource keys may contain dots, so those are not split
// further.
func pathOf(name string) object.Path {
	name = strings.TrimPrefix(name, valuesPrefix)
	first, _, _ := strings.Cut(name, ".")
	depth := -1
	switch first {
	case "podLabels", "podAnnotations", "nodeSelector", "env":
		depth = 2
	case "resources", "eniConfig":
		depth = 3
	}
	return strings.SplitN(name, ".", depth)
}

// Read implements setting.Store.
func (r *record) Read(name string) (state setting.State, err error) {
	if name == versionName {
		return setting.State{Value: object.JSON(r.version)}, nil
	}
	if name == r.fileName {
		state.Source = setting.Source{Syntax: strings.TrimPrefix(name, valuesPrefix), Text: r.file}
	}
	state.Value, err = eksapi.Value(r.values, pathOf(name))
	return state, err
}

// Write implements setting.Store.
func (r *record) Write(name string, state setting.State) error {
	if name == versionName {
		r.version = text(state.Value)
		return nil
	}
	now, err := r.Read(name)
	if err == nil {
		r.values, err = eksapi.Merge(r.values, []object.Edit{{Path: pathOf(name), From: now.Value, To: state.Value}})
	}
	return err
}

// Same implements setting.Store.
func (*record) Same(_ string, a, b json.RawMessage) bool { return object.Equal(a, b) }

// text returns the string that a value is, or "".
func text(value json.RawMessage) (s string) {
	_ = json.Unmarshal(value, &s) // absent, or no string
	return s
}
