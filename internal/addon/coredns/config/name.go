package config

import (
	"fmt"
	"regexp"
)

// The kinds of setting, named after the declaration's fields.
const (
	kindZone      = "forwardZones"
	kindUpstreams = "upstreams"
	kindHost      = "hosts"
	kindPlugin    = "plugins"
)

// key is a setting's name, taken apart.
type key struct {
	kind     string
	server   string // the block's key; empty for the root block
	plugin   string // the directive that holds the setting
	host, ip string
}

func (k key) String() string {
	switch {
	case k.kind == kindZone:
		return kindZone + "[" + k.server + "]"
	case k.kind == kindHost:
		return kindHost + "[" + k.host + "=" + k.ip + "]"
	case k.kind == kindPlugin && k.server != "":
		return kindPlugin + "[" + k.plugin + "@" + k.server + "]"
	case k.kind == kindPlugin:
		return kindPlugin + "[" + k.plugin + "]"
	}
	return k.kind
}

func (k key) forwards() bool { return k.kind == kindZone || k.kind == kindUpstreams }

var namePattern = regexp.MustCompile(`^(\w+)(?:\[([^=@]+)(?:[=@](.+))?\])?$`)

func parseName(name string) (key, error) {
	var k key
	var err error
	if parts := namePattern.FindStringSubmatch(name); parts != nil {
		switch parts[1] {
		case kindZone:
			k, err = zoneKey(parts[2])
		case kindUpstreams:
			k = upstreamsKey()
		case kindHost:
			k, err = hostKey(parts[2], parts[3])
		case kindPlugin:
			k, err = pluginKey(parts[2], parts[3])
		}
	}
	if err != nil || k.kind == "" || k.String() != name {
		return key{}, fmt.Errorf("%q names no Corefile setting; use a name from the plan", name)
	}
	return k, nil
}

func upstreamsKey() key { return key{kind: kindUpstreams, plugin: "forward"} }

func zoneKey(zone string) (key, error) {
	server, err := serverName(zone)
	if err == nil && server == "" {
		err = errRootZone
	}
	return key{kind: kindZone, server: server, plugin: "forward"}, err
}

func hostKey(name, ip string) (key, error) {
	addr, err := parseIP(ip)
	if err != nil {
		return key{}, err
	}
	host, err := domainName(name)
	return key{kind: kindHost, plugin: "hosts", host: host, ip: addr.String()}, err
}

func pluginKey(plugin, server string) (key, error) {
	k := key{kind: kindPlugin, plugin: plugin}
	err := checkPluginName(plugin)
	if err == nil && server != "" {
		k.server, err = serverName(server)
	}
	return k, err
}
