package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/text/corefile"
)

// The kinds of setting, named after the declaration's fields.
const (
	KindZone      = "forwardZones"
	KindUpstreams = "upstreams"
	KindHost      = "hosts"
	KindPlugin    = "plugins"
	KindServer    = "servers"
	// KindOptions is the options of a forward zone.
	KindOptions = "options"
	// KindFile is the whole Corefile, and that setting's name too.
	KindFile = "corefile"
)

// Name is a setting's name, taken apart.
type Name struct {
	Kind string
	// Server is the block's key, and empty for the root block. For a whole block it has all keys.
	Server string
	// Plugin is the directive that holds the setting.
	Plugin string
	// Line is the key of one of a plugin's directives. Without it, the setting stands for all of them.
	Line     string
	Host, IP string
}

func (k Name) String() string {
	switch k.Kind {
	case KindZone, KindServer:
		return k.Kind + "[" + k.Server + "]"
	case KindOptions:
		return KindZone + "[" + k.Server + "]." + KindOptions
	case KindHost:
		return KindHost + "[" + k.Host + "=" + k.IP + "]"
	case KindPlugin:
		return KindPlugin + "[" + strings.TrimSpace(strings.TrimSuffix(k.Plugin+"@"+k.Server, "@")+" "+k.Line) + "]"
	}
	return k.Kind
}

// Key returns what stands between the name's brackets.
func (k Name) Key() string {
	_, key, _ := strings.Cut(strings.TrimSuffix(k.String(), "]"), "[")
	return key
}

// ZoneKey returns the key of a declared zone's setting. For a zone that is not valid it is the zone as written.
func ZoneKey(zone v1alpha1.ForwardZone) string {
	if k, err := zoneKey(zone.Zone); err == nil {
		return k.Key()
	}
	return zone.Zone
}

// ServerKey is ZoneKey for a whole block.
func ServerKey(server v1alpha1.Server) string {
	k, _ := serverKey(server.Zones) // a bad entry is reported later
	return cmp.Or(k.Key(), strings.Join(server.Zones, " "))
}

// Zone returns the zone of the setting's block.
func (k Name) Zone() string { return corefile.ParseAddress(k.blockKeys()[0]).Zone }

// blockKeys returns the keys of the setting's block.
func (k Name) blockKeys() []string { return strings.Fields(cmp.Or(k.Server, ".")) }

func (k Name) forwards() bool {
	return k.Kind == KindZone || k.Kind == KindUpstreams || k.Kind == KindOptions
}

var namePattern = regexp.MustCompile(`^(\w+)(?:\[(.+)\](\.options)?)?$`)

// ParseName takes a setting's name apart. The result is empty for a setting that is not in the Corefile.
func ParseName(name string) Name {
	k, _ := parseName(name)
	return k
}

func parseName(name string) (Name, error) {
	var k Name
	var err error
	if parts := namePattern.FindStringSubmatch(name); parts != nil && !strings.ContainsFunc(name, unicode.IsControl) {
		switch subject := parts[2]; parts[1] {
		case KindZone:
			if k, err = zoneKey(subject); parts[3] != "" {
				k.Kind = KindOptions
			}
		case KindUpstreams:
			k = upstreamsKey()
		case KindFile:
			k.Kind = KindFile
		case KindServer:
			k, err = serverKey(strings.Fields(subject))
		case KindHost:
			host, ip, _ := strings.Cut(subject, "=")
			k, err = hostKey(host, ip)
		case KindPlugin:
			head, line, _ := strings.Cut(subject, " ")
			plugin, server, _ := strings.Cut(head, "@")
			k, err = pluginKey(plugin, server)
			k.Line = line
		}
	}
	if err != nil || k.Kind == "" || k.String() != name {
		return Name{}, fmt.Errorf("%q names no Corefile setting; use a name from the plan", name)
	}
	return k, nil
}

func upstreamsKey() Name { return Name{Kind: KindUpstreams, Plugin: "forward"} }

func zoneKey(zone string) (Name, error) {
	server, err := serverName(zone)
	if err == nil && server == "" {
		err = errRootZone
	}
	return Name{Kind: KindZone, Server: server, Plugin: "forward"}, err
}

// serverKey keeps a port that is given, even 53, since a key without one takes the root block's.
func serverKey(zones []string) (Name, error) {
	if len(zones) == 0 {
		return Name{}, errors.New("is empty; list at least one zone")
	}
	var keys []string
	for _, zone := range zones {
		if _, err := serverName(zone); err != nil {
			return Name{}, err
		}
		address := corefile.ParseAddress(zone)
		if isRoot(address) && address.Port == 53 {
			address.Port = 0
		}
		if slices.Contains(keys, address.String()) {
			return Name{}, fmt.Errorf("lists %s twice; remove one", address)
		}
		keys = append(keys, address.String())
	}
	return Name{Kind: KindServer, Server: strings.Join(keys, " ")}, nil
}

func hostKey(name, ip string) (Name, error) {
	addr, err := parseIP(ip)
	if err != nil {
		return Name{}, err
	}
	host, err := domainName(name)
	return Name{Kind: KindHost, Plugin: "hosts", Host: host, IP: addr.String()}, err
}

func pluginKey(plugin, server string) (Name, error) {
	k := Name{Kind: KindPlugin, Plugin: plugin}
	err := checkPluginName(plugin)
	if err == nil && server != "" {
		k.Server, err = serverName(server)
	}
	return k, err
}
