package managed

import (
	"encoding/json"
	"strings"

	"github.com/kubetend/kubetend/internal/eks"
	"github.com/kubetend/kubetend/internal/object"
	"github.com/kubetend/kubetend/internal/setting"
)

const (
	keySuffix    = "@eks"
	versionName  = "version"
	valuesPrefix = "configurationValues."
	corefileName = valuesPrefix + "corefile"
)

// Key is where the journal keeps an add-on's holds on EKS's side, apart from those on its objects.
func Key(addon string) string { return addon + keySuffix }

// IsKey reports whether Key made key.
func IsKey(key string) bool { return strings.HasSuffix(key, keySuffix) }

// record is a draft of what EKS stores of an add-on. As a setting.Store, its values
// are held, released and rolled back by the same rules as any other setting.
type record struct {
	version, values string
	// corefile is the live one, which a hold remembers as what EKS gives without kubetend.
	corefile string
}

// pathOf splits a setting's name. Keys of labels and resources hold dots of their own.
func pathOf(name string) object.Path {
	name = strings.TrimPrefix(name, valuesPrefix)
	first, _, _ := strings.Cut(name, ".")
	depth := -1
	switch first {
	case "podLabels", "podAnnotations", "nodeSelector", "env":
		depth = 2
	case "resources":
		depth = 3
	}
	return strings.SplitN(name, ".", depth)
}

// Read implements setting.Store.
func (r *record) Read(name string) (state setting.State, err error) {
	if name == versionName {
		return setting.State{Value: object.JSON(r.version)}, nil
	}
	if name == corefileName {
		state.Source = setting.Source{Syntax: "corefile", Text: r.corefile}
	}
	state.Value, err = eks.Value(r.values, pathOf(name))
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
		r.values, err = eks.Merge(r.values, []object.Edit{{Path: pathOf(name), From: now.Value, To: state.Value}})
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
