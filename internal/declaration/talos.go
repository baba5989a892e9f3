package declaration

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
)

const talosProxyKind = "KubeProxyConfig"

// talosProxy is cluster.proxy of a machine configuration, or a KubeProxyConfig document.
type talosProxy struct {
	mode              string
	config, extraArgs object
}

func (d document) isTalos() bool {
	if d.kind != "" {
		return d.apiVersion == "v1alpha1" || d.kind == talosProxyKind
	}
	return d.apiVersion == "" && (d.root["machine"] != nil || d.root["cluster"] != nil)
}

// readTalosMachine reads cluster.proxy, which Talos turns into flags.
func (in *layer) readTalosMachine(doc document) error {
	const at = "cluster.proxy"
	proxy, err := in.readTalosProxy(doc, at)
	if err != nil {
		return err
	}
	if len(doc.talosKubelet()) > 0 {
		in.ignoreKeys(doc, "", "version", "cluster", "machine")
		in.ignoreKeys(doc, "machine", "kubelet")
		in.ignoreKeys(doc, "machine.kubelet", "extraConfig")
	} else {
		in.ignoreKeys(doc, "", "version", "cluster")
	}
	in.ignoreKeys(doc, "cluster", "proxy")
	in.ignoreKeys(doc, at, "mode", "extraArgs", "disabled")
	flags, err := proxy.flags(doc, at+".extraArgs")
	if err != nil {
		return err
	}
	config, rest, err := schema.FromFlags(flags)
	if err != nil {
		return fmt.Errorf("%s: %w", doc.where(at+".extraArgs"), err)
	}
	for _, flag := range rest {
		path := at + ".extraArgs." + flag.Name
		in.ignore(doc.where(path), path+", which sets no field of kube-proxy's configuration")
	}
	for path, value := range config {
		name, _ := schema.FlagFor(path, config.Text("mode"), 0)
		origin := "extraArgs." + name
		if path == "mode" && proxy.extraArgs[name] == nil {
			origin = "mode"
		}
		in.importSetting(path, value, doc.where(join(at, origin)))
	}
	return nil
}

// readTalosDocument reads KubeProxyConfig, which Talos turns into a configuration file.
func (in *layer) readTalosDocument(doc document) error {
	proxy, err := in.readTalosProxy(doc, "")
	if err != nil {
		return err
	}
	in.ignoreKeys(doc, "", "apiVersion", "kind", "enabled", "mode", "config", "extraArgs")
	if len(proxy.extraArgs) > 0 {
		names := strings.Join(sortedKeys(proxy.extraArgs), ", ")
		in.ignore(doc.Where("extraArgs"), "extraArgs ("+names+"), as kube-proxy ignores most flags beside a configuration file; move settings under config")
	}
	if proxy.mode != "" { // first, because config.mode beats it
		if err := in.importConfig(doc, object{"mode": proxy.mode}, ""); err != nil {
			return err
		}
	}
	return in.importConfig(doc, proxy.config, "config")
}

func (in *layer) readTalosProxy(doc document, at string) (talosProxy, error) {
	var ps pathErrors
	var proxy talosProxy
	section := doc.root
	if at != "" {
		section = member[object](&ps, doc, at)
	}
	proxy.mode = member[string](&ps, doc, join(at, "mode"))
	proxy.config = member[object](&ps, doc, join(at, "config"))
	proxy.extraArgs = member[object](&ps, doc, join(at, "extraArgs"))
	// Another tool's file never removes an add-on, and Talos uses no setting of a disabled one.
	for key, off := range map[string]bool{"disabled": true, "enabled": false} {
		member[bool](&ps, doc, join(at, key))
		if section[key] == off {
			in.ignore(doc.where(join(at, key)), fmt.Sprintf("%s: %t and the settings beside it; to remove kube-proxy, declare kubeProxy.state: Absent or run kubetend bare kube-proxy", join(at, key), off))
			proxy = talosProxy{}
		}
	}
	if section["$patch"] != nil {
		ps.addf(join(at, "$patch"), "patch directives are not supported by this release; give the patched configuration")
	}
	return proxy, ps.explain(doc.where)
}

// member returns the T at a dotted path, or T's zero if there is none.
func member[T any](ps *pathErrors, doc document, path string) T {
	value, _ := lookup(doc.root, strings.Split(path, ".")...)
	typed, ok := value.(T)
	t := reflect.TypeFor[T]()
	if !ok && value != nil {
		ps.addf(path, "expected %s; %s", expected(t), typeFix(t, value))
	}
	return typed
}

// flags returns the command line that the settings stand for. As in Talos, extraArgs beat mode.
func (p talosProxy) flags(doc document, at string) ([]schema.Flag, error) {
	var ps pathErrors
	var flags []schema.Flag
	if p.mode != "" {
		flags = append(flags, schema.Flag{Name: "proxy-mode", Value: p.mode})
	}
	for _, name := range sortedKeys(p.extraArgs) {
		values, repeated := p.extraArgs[name].([]any)
		if !repeated {
			values = []any{p.extraArgs[name]}
		}
		for _, value := range values {
			switch value.(type) {
			case object, []any:
				ps.addf(join(at, name), "expected a string or a list of strings; quote the value")
			default:
				flags = append(flags, schema.Flag{Name: name, Value: fmt.Sprint(cmp.Or(value, any("")))})
			}
		}
	}
	return flags, ps.explain(doc.where)
}

// ignoreKeys notes the keys of the mapping at a dotted path, other than those that are used.
func (in *layer) ignoreKeys(doc document, at string, used ...string) {
	value, _ := lookup(doc.root, strings.FieldsFunc(at, func(r rune) bool { return r == '.' })...)
	section, _ := value.(object)
	var paths []string
	for _, key := range sortedKeys(section) {
		if !slices.Contains(used, key) {
			paths = append(paths, join(at, key))
		}
	}
	if len(paths) > 0 {
		in.ignore(doc.where(paths[0]), strings.Join(paths, ", "))
	}
}
