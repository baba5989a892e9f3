// Package declaration turns -f and --set into a checked Spec. It checks structure
// only: what kube-proxy's configuration and a Corefile may hold is for the add-ons to say.
package declaration

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
)

// MaxFileSize is the most bytes that a file may have.
const MaxFileSize = 8 << 20

// Input is what the files of -f gave. The zero Input stands for no file.
type Input struct {
	// Ignored notes what was in the files but is not used. It names keys and kinds, never values.
	Ignored []string

	layers []*layer
	// merged and setPaths are what the files and --set gave to the latest Resolve.
	merged   *node
	setPaths []string
}

// Read reads a CoreAddons declaration, a KubeProxyConfiguration, a KubeletConfiguration, a kubeadm
// configuration, or a Talos machine configuration or patch.
func Read(name string, r io.Reader) (*Input, error) { return (&Input{}).With(name, r) }

// With returns the input with one more such file on top.
func (in *Input) With(name string, r io.Reader) (*Input, error) {
	top, err := readLayer(name, r, len(in.layers) > 0)
	if err != nil {
		return nil, err
	}
	return &Input{Ignored: slices.Concat(in.Ignored, top.ignored), layers: append(slices.Clone(in.layers), top)}, nil
}

// Of reads the spec of an object in the cluster, with the checks that a file gets.
func Of(spec json.RawMessage) (*Input, error) {
	members, err := convert[object](spec)
	if err != nil {
		return nil, err
	}
	only := &layer{}
	root := object{"apiVersion": v1alpha1.APIVersion, "kind": v1alpha1.Kind, "spec": members}
	return &Input{layers: []*layer{only}}, only.readCoreAddons([]document{{root: root, apiVersion: v1alpha1.APIVersion, kind: v1alpha1.Kind}})
}

// Complete reports whether a file is a CoreAddons declaration, which needs no earlier one.
func (in *Input) Complete() bool {
	return slices.ContainsFunc(in.layers, func(l *layer) bool { return l.declared != nil })
}

// Resolve returns the declaration in force. The files are merged in order, onto last unless one is a CoreAddons; then
// each path=value of sets applies. last is not changed.
func (in *Input) Resolve(last v1alpha1.Spec, sets []string) (v1alpha1.Spec, error) {
	in.setPaths = nil
	spec, err := in.merge(last)
	if err != nil {
		return v1alpha1.Spec{}, err
	}
	for _, set := range sets {
		path, err := applySet(spec, set)
		if err != nil {
			return v1alpha1.Spec{}, err
		}
		in.setPaths = append(in.setPaths, path)
	}
	resolved, err := convert[v1alpha1.Spec](spec)
	if err != nil {
		return v1alpha1.Spec{}, err
	}
	if err := append(checkSpec(resolved), checkMasks(spec)...).explain(in.Where); err != nil {
		return v1alpha1.Spec{}, err
	}
	return resolved, nil
}

func (in *Input) merge(last v1alpha1.Spec) (object, error) {
	if in.Complete() {
		last = v1alpha1.Spec{}
	}
	start, err := convert[object](last)
	if err != nil {
		return nil, err
	}
	in.merged = treeOf(start, nil, func([]string) string { return "" })
	for _, l := range in.layers {
		top, err := l.tree()
		if err == nil {
			err = overlay(in.merged, top, l.later && l.declared != nil)
		}
		if err != nil {
			return nil, err
		}
	}
	return convert[object](in.merged.value())
}

// Where returns "file:line" or "--set" for a dotted path below spec, as of the latest
// Resolve, or "" if neither gave it. A list index is written to.0 or to[0].
func (in *Input) Where(path string) string {
	path = strings.NewReplacer("[", ".", "]", "").Replace(path)
	switch {
	case slices.ContainsFunc(in.setPaths, func(set string) bool { return overlaps(set, path) }):
		return "--set"
	case in.merged == nil:
		return ""
	}
	found, whole := in.merged.find(path)
	if !whole && !in.Complete() {
		return ""
	}
	return found.where()
}

// Saved is the files of an Input, merged. It holds nothing that was read from a cluster.
type Saved struct {
	Complete bool            `json:"complete"`
	Spec     json.RawMessage `json:"spec"`
}

// Save returns what Saved.Input needs to resolve as in does.
func (in *Input) Save() (Saved, error) {
	spec, err := new(*in).merge(v1alpha1.Spec{})
	if err != nil {
		return Saved{}, err
	}
	raw, err := json.Marshal(spec)
	return Saved{in.Complete(), raw}, err
}

// Input is the reverse of Input.Save.
func (s Saved) Input() (*Input, error) {
	if s.Complete {
		return Of(s.Spec)
	}
	spec, err := convert[v1alpha1.Spec](s.Spec)
	only := &layer{}
	if err == nil && spec.Kubelet != nil {
		only.kubelet = &document{}
		only.kubelet.root, err = convert[object](spec.Kubelet.Config)
	}
	if err == nil && spec.KubeProxy != nil && spec.KubeProxy.Config != nil {
		only.imported, err = schema.Flatten(spec.KubeProxy.Config.Raw)
	}
	return &Input{layers: []*layer{only}}, err
}
