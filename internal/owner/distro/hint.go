package distro

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/manifest/render"
)

// ProxySettings are declared kube-proxy settings in each form that an owner may want.
type ProxySettings struct {
	// Config is a partial KubeProxyConfiguration, and Fields the same by dotted path.
	Config json.RawMessage
	Fields map[string]json.RawMessage
	// Flags holds values by flag name; Unflagged lists the fields that have none.
	Flags     map[string]string
	Unflagged []string
	// FromFile says that this kube-proxy reads a --config file.
	FromFile bool
	// Mode is the proxy mode with these settings, whether they declare it or not.
	Mode string
	// Tag is the image tag that a declared version stands for.
	Tag string
}

// DNSSettings are declared CoreDNS settings.
type DNSSettings struct {
	Spec *v1alpha1.CoreDNS
	// Corefile is the whole file as it should be, if that is known.
	Corefile string
	// ChartValues is the same as values of the official chart.
	ChartValues string
}

// CacheSettings are the zones for which NodeLocal DNSCache must ask CoreDNS, and CoreDNS's addresses.
type CacheSettings struct{ Zones, Targets []string }

// flagWords returns name=value, sorted.
func (s ProxySettings) flagWords(prefix string) []string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(s.Flags)) {
		words = append(words, prefix+name+"="+s.Flags[name])
	}
	return words
}

func (s ProxySettings) flagLines(prefix string) string {
	return strings.Join(append(s.flagWords(prefix), ""), "\n") + noSettingFor(s.Unflagged)
}

// document returns a whole KubeProxyConfiguration document.
func (s ProxySettings) document() string {
	return rendered(render.KubeadmComponents, s.spec(), render.Options{})
}

// renamed builds a tree with each field at the dotted path that name returns for it. rest lists the fields for which
// name returns "".
func (s ProxySettings) renamed(name func(field string) string) (tree json.RawMessage, rest []string) {
	root := &unstructured.Unstructured{Object: map[string]any{}}
	for _, field := range slices.Sorted(maps.Keys(s.Fields)) {
		if path := name(field); path == "" || object.Put(root, strings.Split(path, "."), s.Fields[field]) != nil {
			rest = append(rest, field)
		}
	}
	return object.JSON(root.Object), rest
}

// withoutGates splits the feature gates, by name, from the other fields.
func (s ProxySettings) withoutGates() (gates map[string]json.RawMessage, rest ProxySettings) {
	gates, s.Fields = map[string]json.RawMessage{}, maps.Clone(s.Fields)
	for field, value := range s.Fields {
		if name, isGate := strings.CutPrefix(field, "featureGates."); isGate {
			gates[name] = value
			delete(s.Fields, field)
		}
	}
	return gates, s
}

// renamedYAML is renamed as YAML below parents, for an owner with a fixed list of names.
func (s ProxySettings) renamedYAML(names map[string]string, parents ...string) string {
	tree, rest := s.renamed(func(field string) string { return names[field] })
	return asYAML(tree, parents...) + noSettingFor(rest)
}

// asYAML renders value below the given keys, or nothing if it is empty.
func asYAML[T any](value T, parents ...string) string {
	tree := object.JSON(value)
	if text := string(tree); text == "{}" || text == "null" || text == `""` {
		return ""
	}
	for _, parent := range slices.Backward(parents) {
		tree = object.JSON(map[string]json.RawMessage{parent: tree})
	}
	return object.YAML(tree)
}

func noSettingFor(fields []string) string {
	if len(fields) == 0 {
		return ""
	}
	return "# no setting there for: " + strings.Join(fields, ", ") + "\n"
}

// shellWord quotes text for a POSIX shell.
func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// plainZones returns the forward zones that are no more than a list of servers.
func (s DNSSettings) plainZones() []v1alpha1.ForwardZone {
	return slices.DeleteFunc(slices.Clone(s.Spec.ForwardZones), func(zone v1alpha1.ForwardZone) bool { return !isPlain(zone) })
}

func isPlain(zone v1alpha1.ForwardZone) bool {
	return zone.State != v1alpha1.Absent && len(zone.Options) == 0
}

// beyondForwarding returns a comment that lists the declared settings other than plain zones and upstreams, for an owner
// that supports only those two.
func (s DNSSettings) beyondForwarding() string {
	var rest []string
	for _, zone := range s.Spec.ForwardZones {
		if !isPlain(zone) {
			rest = append(rest, "forwardZones["+zone.Zone+"]")
		}
	}
	if len(s.Spec.Hosts) > 0 {
		rest = append(rest, "hosts")
	}
	if len(s.Spec.Plugins) > 0 {
		rest = append(rest, "plugins")
	}
	if len(s.Spec.Servers) > 0 {
		rest = append(rest, "servers")
	}
	if s.Spec.Corefile != "" {
		rest = append(rest, "corefile")
	}
	return noSettingFor(rest)
}
