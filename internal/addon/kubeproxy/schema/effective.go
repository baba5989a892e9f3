package schema

import (
	"bytes"
	"encoding/json"
	"net"
	"strings"

	netutils "k8s.io/utils/net"
)

var defaultPorts = map[string]string{pathHealthz: "10256", pathMetrics: "10249"}

// Effective returns the configuration as that version would run it from a file: with defaults filled
// in, in canonical form, and without the fields that it lacks. A value of the wrong type stays as it is.
func Effective(c Config, minor int) Config {
	effective := Config{}
	for _, field := range fields {
		value, set := c[field.Path]
		if field.versions.has(minor) && (set || minor != 0 || field.versions.last == 0) {
			field.fallback = fallbackFor(field, c, minor)
			effective[field.Path] = field.resolve(value)
		}
	}
	for path, value := range c {
		if field, ok := Lookup(path); ok && strings.HasPrefix(path, gatePrefix) {
			effective[path] = field.resolve(value)
		}
	}
	for path, port := range defaultPorts {
		if address := effective.Text(path); netutils.ParseIPSloppy(address) != nil {
			effective[path] = encode(net.JoinHostPort(address, port))
		}
	}
	return effective
}

// fallbackFor returns a field's default, which for a few depends on the version or on another field.
func fallbackFor(field Field, c Config, minor int) string {
	ipv6 := netutils.IsIPv6String(c.Text(pathBind)) && !before(minor, 15)
	switch path := field.Path; {
	case path == pathHealthz && ipv6:
		return `"[::]:10256"`
	case path == pathMetrics && ipv6:
		return `"[::1]:10249"`
	case path == "iptables.minSyncPeriod" && before(minor, 19):
		return ""
	case path == pathNodePorts && c.Text(pathMode) == modeNFTables && !before(minor, 31):
		return `["primary"]`
	case (path == "conntrack.maxPerCore" || path == "conntrack.min") && before(minor, 15) && !isNull(c["conntrack.max"]):
		return null
	}
	return field.fallback
}

func (f Field) resolve(value json.RawMessage) json.RawMessage {
	canonical, ok := f.kind.canonical(value)
	if !ok {
		return value
	}
	if f.fallback != "" && (isNull(value) || !f.keepsZero && f.isZero(canonical)) {
		return json.RawMessage(f.fallback)
	}
	return canonical
}

func (f Field) isZero(canonical json.RawMessage) bool { return bytes.Equal(canonical, f.kind.zero()) }
