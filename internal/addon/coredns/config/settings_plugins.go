package config

import (
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/coredns/routing"
	"github.com/kubetend/kubetend/internal/text/corefile"
)

// ruleLists are the plugins whose directives are separate rules, which people and controllers add one by one.
var ruleLists = []string{"file", "forward", "rewrite", "template"}

// maxOrderedLines limits the lines that must each be compared with all others to find their place.
const maxOrderedLines = 300

// PluginNames returns the name of each entry's setting. It is empty for an entry that is not valid.
func PluginNames(plugins []v1alpha1.Plugin) []Name {
	names, counts := make([]Name, len(plugins)), map[Name]int{}
	for i, plugin := range plugins {
		if k, err := pluginKey(plugin.Name, plugin.Server); err == nil {
			names[i] = k
			counts[k]++
		}
	}
	for i, k := range names {
		directive, err := parseDirective("", plugins[i])
		removesAll := plugins[i].State == v1alpha1.Absent && plugins[i].Args == "" && len(plugins[i].Options) == 0
		if err == nil && k.Kind != "" && !removesAll && (slices.Contains(ruleLists, k.Plugin) || counts[k] > 1 && !(release{}).rejectsRepeat(k.Plugin)) {
			names[i].Line = keyOf(directive, k.Zone())
		}
	}
	return names
}

func (d *declared) addPlugins(plugins []v1alpha1.Plugin) error {
	ordered := 0
	for i, k := range PluginNames(plugins) {
		path, plugin := fmt.Sprintf("coreDNS.plugins[%d]", i), plugins[i]
		directive, err := parseDirective(path, plugin)
		if err != nil {
			return err
		}
		if _, err := pluginKey(plugin.Name, plugin.Server); err != nil {
			return invalid(path+".server", "%v", err)
		}
		if k.Line != "" && !routing.LineOf(directive, k.Zone()).Single() {
			if ordered++; ordered > maxOrderedLines {
				return invalid(path, "is past the limit of %d lines that match more than one name; declare so many under servers or corefile", maxOrderedLines)
			}
		}
		absent, err := isAbsent(path, plugin.State)
		switch {
		case err != nil:
		case !absent:
			err = d.add(path, k, LineValue(directive))
		case k.Line == "" && afterName(directive) != "":
			err = invalid(path+".state", "an Absent plugin takes no args or options; remove them")
		default:
			err = d.add(path, k, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addServers puts the blocks of the root zone first, since the others take their port from there. Removals go after
// additions, so that there always is a root block.
func (d *declared) addServers(servers []v1alpha1.Server) error {
	for i, server := range servers {
		if err := d.addServer(fmt.Sprintf("coreDNS.servers[%d]", i), server); err != nil {
			return err
		}
	}
	rank := func(s Setting) int {
		switch {
		case !slices.ContainsFunc(ParseName(s.Name).blockKeys(), func(key string) bool { return isRoot(corefile.ParseAddress(key)) }):
			return 2
		case s.Value == nil:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(d.settings, func(a, b Setting) int { return rank(a) - rank(b) })
	return nil
}

func (d *declared) addServer(path string, server v1alpha1.Server) error {
	k, err := serverKey(server.Zones)
	if err != nil {
		return invalid(path+".zones", "%v", err)
	}
	switch absent, err := isAbsent(path, server.State); {
	case err != nil:
		return err
	case absent && len(server.Plugins) > 0:
		return invalid(path+".state", "an Absent block takes no plugins; remove them")
	case absent:
		return d.add(path, k, nil)
	case len(server.Plugins) == 0:
		return invalid(path+".plugins", "is empty, so the block would refuse every query; list its plugins")
	}
	block := corefile.Line(KindServer)
	for i, plugin := range server.Plugins {
		pluginPath := fmt.Sprintf("%s.plugins[%d]", path, i)
		if plugin.Server != "" || plugin.State == v1alpha1.Absent {
			return invalid(pluginPath, "takes no server and is never Absent, since the block has exactly the plugins listed; remove that")
		}
		directive, err := parseDirective(pluginPath, plugin)
		if err != nil {
			return err
		}
		block.Body = append(block.Body, directive)
	}
	return d.add(path, k, LineValue(block))
}

func parseDirective(path string, plugin v1alpha1.Plugin) (directive corefile.Statement, err error) {
	if err := checkPluginName(plugin.Name); err != nil {
		return directive, invalid(path+".name", "%v", err)
	}
	args, err := corefile.Split(plugin.Args)
	if err != nil {
		return directive, invalid(path+".args", "%v", err)
	}
	directive = corefile.Line(append([]string{plugin.Name}, args...)...)
	directive.Body, err = parseOptions(path, plugin.Options)
	return directive, err
}

func parseOptions(path string, lines []string) (options []corefile.Statement, err error) {
	for i, line := range lines {
		words, err := corefile.Split(line)
		if err == nil {
			err = corefile.Line(words...).Validate()
		}
		if err != nil {
			return nil, invalid(fmt.Sprintf("%s.options[%d]", path, i), "%v", err)
		}
		options = append(options, corefile.Line(words...))
	}
	return options, nil
}
