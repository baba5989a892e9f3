package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	netutils "k8s.io/utils/net"
)

// rule judges a field's effective value. It returns what to do about a bad one, or "".
type rule func(value json.RawMessage, minor int) (fix string)

// From this version on, kube-proxy leaves it to the kernel to refuse an IPVS scheduler.
const anySchedulerSince = 27

// choices holds the values of an enumeration and the versions that take each.
type choices map[string]span

var (
	modes            = choices{modeIPTables: {}, modeIPVS: {}, modeNFTables: {first: 29}, modeUserspace: {last: 25}}
	detectLocalModes = choices{"ClusterCIDR": {}, "NodeCIDR": {}, "BridgeInterface": {first: 24}, "InterfaceNamePrefix": {first: 24}}
	logFormats       = choices{"text": {}, "json": {}}
	nodePortKeywords = choices{"primary": {first: 31}, "localhost": {first: 37}, "all": {first: 37}}
	schedulers       = choices{
		"rr": {}, "wrr": {}, "lc": {}, "wlc": {}, "lblc": {}, "lblcr": {}, "sh": {}, "dh": {}, "sed": {}, "nq": {},
		"mh": {first: anySchedulerSince}, "fo": {first: anySchedulerSince},
		"ovf": {first: anySchedulerSince}, "twos": {first: anySchedulerSince},
	}
)

func oneOf(allowed choices) rule {
	return func(value json.RawMessage, minor int) string {
		name := decoded[string](value)
		versions, known := allowed[name]
		if known && versions.has(minor) {
			return ""
		}
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(allowed)), func(n string) bool { return !allowed[n].has(minor) })
		fix := "use one of " + strings.Join(names, ", ")
		if known {
			return fmt.Sprintf("%s %s; %s", name, versions.absence(minor), fix)
		}
		return fix
	}
}

func validMode(value json.RawMessage, minor int) string {
	fix := oneOf(modes)(value, minor)
	if decoded[string](value) == modeKernelspace {
		return "kernelspace runs only on Windows; " + fix
	}
	return fix
}

func validScheduler(value json.RawMessage, minor int) string {
	if decoded[string](value) == "" {
		return ""
	}
	return oneOf(schedulers)(value, minor)
}

func unless(ok bool, fix string) string {
	if ok {
		return ""
	}
	return fix
}

func notNegative(value json.RawMessage, _ int) string {
	return unless(decoded[int](value) >= 0 && durationOf(value) >= 0, "give a value that is not negative")
}

func between(low, high int) rule {
	return func(value json.RawMessage, _ int) string {
		n := decoded[int](value)
		return unless(n >= low && n <= high, fmt.Sprintf("give a number from %d to %d", low, high))
	}
}

func validIP(value json.RawMessage, _ int) string {
	return unless(netutils.ParseIPSloppy(decoded[string](value)) != nil, "give an IP address without a port, such as 0.0.0.0")
}

func validListener(value json.RawMessage, _ int) string {
	address := decoded[string](value)
	if HasVariable(address) {
		return "give IP:port; a configuration file does not expand variables"
	}
	host, portText, err := net.SplitHostPort(address)
	if err != nil || netutils.ParseIPSloppy(host) == nil {
		return "give IP:port, such as 0.0.0.0:PORT or [::]:PORT, and no host name"
	}
	port, err := strconv.Atoi(portText)
	return unless(err == nil && port >= 1 && port <= 65535, "give a port from 1 to 65535")
}

func cidrFix(cidrs ...string) string {
	for _, cidr := range cidrs {
		if _, _, err := netutils.ParseCIDRSloppy(cidr); err != nil {
			return fmt.Sprintf("replace %q with a CIDR, such as 10.0.0.0/16", cidr)
		}
	}
	return ""
}

func validCIDRs(value json.RawMessage, _ int) string { return cidrFix(decoded[[]string](value)...) }

func validClusterCIDR(value json.RawMessage, _ int) string {
	joined := decoded[string](value)
	if joined == "" {
		return ""
	}
	cidrs := strings.Split(joined, ",")
	if fix := cidrFix(cidrs...); fix != "" || len(cidrs) == 1 {
		return fix
	}
	dualStack := len(cidrs) == 2 && netutils.IsIPv6CIDRString(cidrs[0]) != netutils.IsIPv6CIDRString(cidrs[1])
	return unless(dualStack, "give one CIDR, or one IPv4 and one IPv6 CIDR with a comma between them")
}

func validNodePortAddresses(value json.RawMessage, minor int) string {
	entries := decoded[[]string](value)
	for i, entry := range entries {
		versions, keyword := nodePortKeywords[entry]
		switch {
		case !keyword:
			if fix := cidrFix(entry); fix != "" {
				return fix
			}
		case !versions.has(minor):
			return fmt.Sprintf("%s %s; give CIDRs", entry, versions.absence(minor))
		case len(entries) > 1 && before(minor, 37):
			return "give either primary alone or CIDRs"
		case slices.Contains(entries[:i], entry):
			return "name " + entry + " only once"
		}
	}
	return ""
}

func validPortRange(value json.RawMessage, _ int) string {
	_, err := utilnet.ParsePortRange(decoded[string](value))
	return unless(err == nil, "give a range of ports, such as 30000-32767")
}

func previousMinor(value json.RawMessage, minor int) string {
	version, previous := decoded[string](value), fmt.Sprintf("1.%d", minor-1)
	return unless(minor == 0 || version == "" || version == previous, fmt.Sprintf("give the previous version, %q, or remove it", previous))
}
