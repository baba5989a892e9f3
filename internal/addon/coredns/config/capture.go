package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/text/corefile"
)

// Forms returns declarations that may turn stock into live, shortest first. Rebuilds says which do. Those that keep the
// entries of inForce come first, since the same line under another name would be given back and written again.
func Forms(stock, live string, inForce v1alpha1.CoreDNS) (forms []v1alpha1.CoreDNS) {
	declared := v1alpha1.CoreDNS{ForwardZones: inForce.ForwardZones, Upstreams: inForce.Upstreams, Hosts: inForce.Hosts, Plugins: inForce.Plugins, Servers: inForce.Servers}
	for _, base := range []v1alpha1.CoreDNS{stillTrue(declared, live), {}} {
		from, err := written(stock, base)
		if err != nil {
			continue
		}
		for _, wholeBlocks := range []bool{false, true} {
			form := v1alpha1.CoreDNS{
				ForwardZones: slices.Clone(base.ForwardZones), Upstreams: base.Upstreams, Hosts: slices.Clone(base.Hosts),
				Plugins: slices.Clone(base.Plugins), Servers: slices.Clone(base.Servers),
			}
			addDifferences(&form, blocksIn(from), blocksIn(live), wholeBlocks)
			forms = append(forms, form)
		}
	}
	return forms
}

// stillTrue drops the entries that someone has changed in the file since.
func stillTrue(spec v1alpha1.CoreDNS, live string) v1alpha1.CoreDNS {
	editor := NewEditor(live)
	return Filtered(spec, func(s setting.Declared) bool {
		value, _, err := editor.Get(s.Name)
		// What is declared and not in this file may be in one that it imports.
		return err == nil && (same(value, s.Value) || value == nil && strings.Contains(live, "import "))
	})
}

// Filtered returns spec without the entries that have a setting which keep refuses.
func Filtered(spec v1alpha1.CoreDNS, keep func(setting.Declared) bool) v1alpha1.CoreDNS {
	drops := func(only v1alpha1.CoreDNS) bool {
		settings, _ := Settings(&only, Stored{}) // a bad entry is reported when it is applied
		return slices.ContainsFunc(settings, func(s Setting) bool { return !keep(setting.Declared{Name: s.Name, Value: s.Value}) })
	}
	spec.ForwardZones = slices.DeleteFunc(slices.Clone(spec.ForwardZones), func(e v1alpha1.ForwardZone) bool {
		return drops(v1alpha1.CoreDNS{ForwardZones: []v1alpha1.ForwardZone{e}})
	})
	spec.Hosts = slices.DeleteFunc(slices.Clone(spec.Hosts), func(e v1alpha1.Host) bool { return drops(v1alpha1.CoreDNS{Hosts: []v1alpha1.Host{e}}) })
	spec.Plugins = slices.DeleteFunc(slices.Clone(spec.Plugins), func(e v1alpha1.Plugin) bool { return drops(v1alpha1.CoreDNS{Plugins: []v1alpha1.Plugin{e}}) })
	spec.Servers = slices.DeleteFunc(slices.Clone(spec.Servers), func(e v1alpha1.Server) bool { return drops(v1alpha1.CoreDNS{Servers: []v1alpha1.Server{e}}) })
	if drops(v1alpha1.CoreDNS{Upstreams: spec.Upstreams}) {
		spec.Upstreams = nil
	}
	return spec
}

// Rebuilds reports whether a declaration turns stock into a file with live's directives in live's blocks.
func Rebuilds(stock, live string, spec v1alpha1.CoreDNS) bool {
	text, err := written(stock, spec)
	return err == nil && slices.Equal(canonical(text), canonical(live))
}

func written(text string, spec v1alpha1.CoreDNS) (string, error) {
	spec.Corefile = text
	settings, err := wholeFile(spec)
	if err != nil {
		return "", err
	}
	return Text(settings[0].Value), nil
}

func addDifferences(spec *v1alpha1.CoreDNS, from, to []corefile.Statement, wholeBlocks bool) {
	earlier := map[string]corefile.Statement{}
	for _, block := range from {
		earlier[strings.Join(block.Words, " ")] = block
	}
	for _, block := range to {
		old, known := earlier[strings.Join(block.Words, " ")]
		delete(earlier, strings.Join(block.Words, " "))
		switch zone, plain := zoneOf(block); {
		case known && maps.EqualFunc(linesByPlugin(old), linesByPlugin(block), slices.Equal):
		case known && !wholeBlocks && len(block.Words) == 1:
			addDirectives(spec, old, block)
		case plain && !wholeBlocks:
			spec.ForwardZones = append(spec.ForwardZones, zone)
		default:
			server := v1alpha1.Server{Zones: shortKeys(block)}
			for _, directive := range block.Body {
				server.Plugins = append(server.Plugins, pluginOf(directive, ""))
			}
			spec.Servers = append(spec.Servers, server)
		}
	}
	for _, keys := range slices.Sorted(maps.Keys(earlier)) {
		spec.Servers = append(spec.Servers, v1alpha1.Server{Zones: shortKeys(earlier[keys]), State: v1alpha1.Absent})
	}
}

func shortKeys(block corefile.Statement) (keys []string) {
	for _, key := range block.Words {
		keys = append(keys, strings.TrimSuffix(key, ":53"))
	}
	return keys
}

// zoneOf reads a block that is as the field forwardZones would write it.
func zoneOf(block corefile.Statement) (zone v1alpha1.ForwardZone, plain bool) {
	i := slices.IndexFunc(block.Body, forwardsAll)
	if i < 0 || len(block.Words) != 1 {
		return zone, false
	}
	usual := corefile.Statement{Body: append(zoneDefaults(), block.Body[i])}
	zone = v1alpha1.ForwardZone{Zone: shortKeys(block)[0], To: block.Body[i].Words[2:], Options: oneLineEach(block.Body[i].Body)}
	return zone, maps.EqualFunc(linesByPlugin(usual), linesByPlugin(block), slices.Equal)
}

func forwardsAll(directive corefile.Statement) bool {
	return len(directive.Words) > 2 && directive.Words[0] == "forward" && directive.Words[1] == "." && checkTargets("", directive.Words[2:]) == nil
}

// addDirectives declares what differs between two forms of one block.
func addDirectives(spec *v1alpha1.CoreDNS, old, block corefile.Statement) {
	server, was, now := strings.TrimPrefix(shortKeys(block)[0], "."), linesByPlugin(old), linesByPlugin(block)
	oldForward := old.Body[max(0, slices.IndexFunc(old.Body, func(d corefile.Statement) bool { return d.Words[0] == "forward" })):]
	for _, directive := range block.Body {
		name := directive.Words[0]
		switch hosts, plain := hostsOf(directive); {
		case slices.Equal(was[name], now[name]), slices.Contains(ruleLists, name) && slices.Contains(was[name], directive.String()):
		case plain && server == "":
			addHosts(spec, hosts)
		case server == "" && forwardsAll(directive) && len(oldForward) > 0 && slices.Equal(oneLineEach(directive.Body), oneLineEach(oldForward[0].Body)):
			spec.Upstreams = directive.Words[2:]
		default:
			spec.Plugins = append(spec.Plugins, pluginOf(directive, server))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(was)) {
		if now[name] == nil {
			spec.Plugins = append(spec.Plugins, v1alpha1.Plugin{Name: name, Server: server, State: v1alpha1.Absent})
		}
	}
}

// addHosts leaves out the names that are declared already.
func addHosts(spec *v1alpha1.CoreDNS, hosts []v1alpha1.Host) {
	declared := map[[2]string]bool{}
	for _, host := range spec.Hosts {
		for _, name := range host.Names {
			declared[[2]string{host.IP, bareName(name)}] = true
		}
	}
	for _, host := range hosts {
		host.Names = slices.DeleteFunc(slices.Clone(host.Names), func(name string) bool { return declared[[2]string{host.IP, bareName(name)}] })
		if len(host.Names) > 0 {
			spec.Hosts = append(spec.Hosts, host)
		}
	}
}
