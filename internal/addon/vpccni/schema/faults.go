package schema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Effect is what the CNI does about a fault.
type Effect int

// The effects.
const (
	// Ignored means that it runs as if the variable were not set.
	Ignored Effect = iota
	// Starves means that it runs, and leaves some pods without an address.
	Starves
	// Exits means that it does not start.
	Exits
)

// Fault is something in the CNI's variables that it rejects or misreads.
type Fault struct {
	// Variables are those that make the fault between them.
	Variables    []string
	Effect       Effect
	Message, Fix string
}

func (f Fault) String() string { return f.Message + "; " + f.Fix }

// Env is the variables of the CNI's containers.
type Env struct {
	Values map[string]string
	// Unseen reports whether a variable that Values lacks may be set all the same, to a value that is not known.
	Unseen func(variable string) bool
	// Minor is the CNI's minor version, or 0 for the newest.
	Minor int
}

// Faults returns every fault that the known values are enough to show.
func (e Env) Faults() (faults []Fault) {
	for _, name := range slices.Sorted(maps.Keys(e.Values)) {
		faults = append(faults, e.faultsOf(name)...)
	}
	add := func(applies bool, effect Effect, message, fix string, names ...string) {
		if applies && !slices.ContainsFunc(names, e.unknown) {
			faults = append(faults, Fault{names, effect, message, fix})
		}
	}
	const oneFamily = "keep the address family that the cluster was created with"
	add(e.on(IPv4) && e.on(IPv6), Exits, "the CNI exits with both "+IPv4+" and "+IPv6+" on", oneFamily, IPv4, IPv6)
	// Versions before 1.10 have neither variable.
	add(e.Values[IPv4] != "" && !e.on(IPv4) && !e.on(IPv6), Exits, "the CNI exits with both "+IPv4+" and "+IPv6+" off", oneFamily, IPv4, IPv6)
	add(e.on(IPv6) && !e.on(prefixDelegation), Exits, "the CNI exits with "+IPv6+" but without "+prefixDelegation, "turn that on", IPv6, prefixDelegation)
	add(e.on(IPv6) && e.on(CustomNetworking), Exits, "the CNI has no custom networking in an IPv6 cluster, and exits", "remove it", CustomNetworking, IPv6)
	for _, mtu := range []string{eniMTU, podMTU} {
		add(e.on(IPv6) && e.number(mtu) >= 576 && e.number(mtu) < 1280, e.exitsFrom(variables[mtu].exitsFrom), mtu+" is below IPv6's least, which is 1280", "raise it", mtu, IPv6)
	}
	mode, isSet := e.Values[enforcingMode]
	add(e.on(podENI) && isSet && !variables[enforcingMode].accepts(mode), Exits,
		"the CNI exits with "+podENI+" and that "+enforcingMode, "write strict or standard", enforcingMode, podENI)
	add(e.on(prefixDelegation) && e.number(warmPrefixes)+e.number(warmIPs)+e.number(minimumIPs) == 0, Exits,
		"the CNI exits with "+prefixDelegation+" while "+warmPrefixes+", "+warmIPs+" and "+minimumIPs+" are all 0 or unset",
		"set "+warmPrefixes+" to 1", prefixDelegation, warmPrefixes, warmIPs, minimumIPs)
	add(e.number(minimumIPs) > 0 && e.number(warmIPs) == 0 && !e.on(IPv6), Starves,
		fmt.Sprintf("with %s and no %s above 0, a node never gets more addresses than those first %d, and further pods on it get none", minimumIPs, warmIPs, e.number(minimumIPs)),
		"set "+warmIPs+" to 1 or more", minimumIPs, warmIPs)
	add(e.on(CustomNetworking) && e.number(maxENIs) == 1, Starves,
		"custom networking gives pods no address of a node's first interface, and "+maxENIs+"=1 allows no other", "raise that", maxENIs, CustomNetworking)
	for _, name := range []string{noProvisioning, metadataOnly} {
		add(e.on(name) && !e.on(IPv6), Starves,
			"with "+name+" the CNI gives a node no further addresses, so pods get none once those that it has are in use", "turn it off, unless something else attaches them", name)
	}
	return faults
}

func (e Env) faultsOf(name string) []Fault {
	rule, isKnown := variables[name]
	if !isKnown {
		for _, known := range Known() {
			if strings.EqualFold(known, name) {
				return []Fault{{[]string{name}, Ignored, "the CNI ignores " + name, "write " + known}}
			}
		}
		return nil
	}
	value := e.Values[name]
	if rule.accepts(value) || strings.Contains(value, "$(") { // the kubelet fills that in from another variable
		return nil
	}
	effect, verb := e.exitsFrom(rule.exitsFrom), "ignores"
	if effect == Exits {
		verb = "exits on"
	}
	return []Fault{{[]string{name}, effect, fmt.Sprintf("the CNI %s %s=%q", verb, name, value), "it takes " + rule.takes}}
}

func (e Env) exitsFrom(minor int) Effect {
	if minor != 0 && (e.Minor == 0 || e.Minor >= minor) {
		return Exits
	}
	return Ignored
}

func (e Env) unknown(name string) bool {
	value, isSet := e.Values[name]
	return strings.Contains(value, "$(") || !isSet && e.Unseen != nil && e.Unseen(name)
}

func (e Env) on(name string) bool {
	on, _ := strconv.ParseBool(e.Values[name]) // anything else is off
	return on
}

func (e Env) number(name string) int {
	number, _ := strconv.Atoi(e.Values[name]) // anything else is 0
	return max(number, 0)
}
