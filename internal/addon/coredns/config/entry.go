package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/text/corefile"
)

// DropEntry takes one setting out of a declaration, by the name that plans print.
func DropEntry(spec *v1alpha1.CoreDNS, name string) error {
	k, err := parseName(name)
	if err != nil {
		return err
	}
	found := false
	switch i := indexOf(spec, k); {
	case k.Kind == KindHost:
		found = dropHost(spec, k)
	case i < 0:
	case k.Kind == KindOptions:
		spec.ForwardZones[i].Options, found = nil, true
	case k.Kind == KindZone:
		spec.ForwardZones, found = slices.Delete(spec.ForwardZones, i, i+1), true
	case k.Kind == KindServer:
		spec.Servers, found = slices.Delete(spec.Servers, i, i+1), true
	default:
		spec.Plugins, found = slices.Delete(spec.Plugins, i, i+1), true
	}
	if !found {
		// Success would hide a misspelt key.
		return errors.New("is not declared, so it cannot be dropped; check its spelling, or remove a hand-made one with state: Absent")
	}
	return nil
}

// SetEntry sets one setting of a declaration, by the name and in the form that plans print. list is the value as a
// list, for the settings that take one.
func SetEntry(spec *v1alpha1.CoreDNS, name, text string, list []string) error {
	k, err := parseName(name)
	if err != nil {
		return err
	}
	i := indexOf(spec, k)
	switch k.Kind {
	case KindHost:
		if text != "true" {
			return errors.New("takes true, or null to drop it")
		}
		dropHost(spec, k)
		spec.Hosts = append(spec.Hosts, v1alpha1.Host{IP: k.IP, Names: []string{k.Host}})
	case KindOptions:
		if i < 0 {
			return errors.New("belongs to a zone that is not declared; set the zone first")
		}
		spec.ForwardZones[i].Options = list
	case KindZone:
		zone := v1alpha1.ForwardZone{Zone: k.Server, To: list}
		if i >= 0 {
			zone.Options = spec.ForwardZones[i].Options
		}
		spec.ForwardZones = replaceOrAppend(spec.ForwardZones, i, zone)
	default:
		return setDirective(spec, k, i, text)
	}
	return nil
}

func setDirective(spec *v1alpha1.CoreDNS, k Name, i int, text string) error {
	if text == `""` { // as plans print it
		text = ""
	}
	s, err := k.statement(encode(text))
	if err != nil {
		return err
	}
	if k.Kind == KindServer {
		if len(s.Words) > 1 {
			return errors.New("takes its plugins in braces, as in { errors; forward . 192.0.2.7 }")
		}
		server := v1alpha1.Server{Zones: k.blockKeys()}
		for _, directive := range s.Body {
			server.Plugins = append(server.Plugins, pluginOf(directive, ""))
		}
		spec.Servers = replaceOrAppend(spec.Servers, i, server)
		return nil
	}
	spec.Plugins = replaceOrAppend(spec.Plugins, i, pluginOf(s, k.Server))
	if i < 0 {
		i = len(spec.Plugins) - 1
	}
	switch got := PluginNames(spec.Plugins)[i]; {
	case got == k:
	case got.Line == "":
		return fmt.Errorf("has a key only where it is declared more than once; set %s, which replaces the block's %s", got, k.Plugin)
	default:
		return fmt.Errorf("the value has another key; set %s", got)
	}
	return nil
}

func pluginOf(directive corefile.Statement, server string) v1alpha1.Plugin {
	return v1alpha1.Plugin{Name: directive.Words[0], Server: server, Args: afterName(corefile.Line(directive.Words...)), Options: oneLineEach(directive.Body)}
}

// indexOf returns the position of a setting's entry in its list, or -1.
func indexOf(spec *v1alpha1.CoreDNS, k Name) int {
	switch k.Kind {
	case KindZone, KindOptions:
		return slices.IndexFunc(spec.ForwardZones, func(zone v1alpha1.ForwardZone) bool {
			other, err := zoneKey(zone.Zone)
			return err == nil && other.Server == k.Server
		})
	case KindServer:
		return slices.IndexFunc(spec.Servers, func(server v1alpha1.Server) bool {
			other, _ := serverKey(server.Zones) // a bad entry is reported later
			return other == k
		})
	}
	return slices.Index(PluginNames(spec.Plugins), k)
}

func dropHost(spec *v1alpha1.CoreDNS, k Name) (found bool) {
	var kept []v1alpha1.Host
	for _, host := range spec.Hosts {
		names := slices.DeleteFunc(slices.Clone(host.Names), func(name string) bool {
			other, _ := hostKey(name, host.IP) // a bad entry is reported later
			return other == k || host.IP == "" && bareName(name) == k.Host
		})
		dropped := len(names) < len(host.Names)
		if found = found || dropped; !dropped || len(names) > 0 {
			host.Names = names
			kept = append(kept, host)
		}
	}
	spec.Hosts = kept
	return found
}

func replaceOrAppend[T any](list []T, i int, item T) []T {
	if i < 0 {
		return append(list, item)
	}
	return slices.Replace(list, i, i+1, item)
}

// PathOf returns the path of the declared entry that an issue is about, or "" if it cannot be told.
func PathOf(spec *v1alpha1.CoreDNS, issue CorefileIssue) string {
	if spec == nil {
		return ""
	}
	head, name, _ := strings.Cut(issue.Subject, " ")
	plugin, block, _ := strings.Cut(head, "@")
	zone := corefile.ParseAddress(cmp.Or(block, ".")).Zone
	inZone := func(key string) bool { return corefile.ParseAddress(cmp.Or(key, ".")).Zone == zone }
	var found []string
	for i, entry := range spec.Plugins {
		if entry.Name == plugin && inZone(entry.Server) && strings.Contains(entry.Args+" "+strings.Join(entry.Options, " "), name) {
			found = append(found, fmt.Sprintf("plugins[%d]", i))
		}
	}
	if i := slices.IndexFunc(spec.Servers, func(server v1alpha1.Server) bool { return slices.ContainsFunc(server.Zones, inZone) }); i >= 0 {
		found = append(found, fmt.Sprintf("servers[%d]", i))
	}
	if i := slices.IndexFunc(spec.ForwardZones, func(entry v1alpha1.ForwardZone) bool { return inZone(entry.Zone) }); i >= 0 {
		found = append(found, fmt.Sprintf("forwardZones[%d]", i))
	}
	if i := slices.IndexFunc(spec.Hosts, func(host v1alpha1.Host) bool { return slices.Contains(host.Names, name) }); i >= 0 && plugin == "hosts" {
		found = append(found, fmt.Sprintf("hosts[%d]", i))
	}
	switch {
	case len(found) == 1:
		return found[0]
	case len(found) == 0 && spec.Corefile != "":
		return KindFile
	}
	return ""
}
