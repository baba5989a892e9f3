package schema

import "strings"

// FlagRemoved reports whether an earlier version took a flag that this one does not.
func FlagRemoved(name string, minor int) bool {
	spec, known := lookupFlag(name)
	return known && spec.lifetime().removed(minor)
}

// GateObsolete reports whether an earlier version took a gate with this value, and this one does not.
// name may be the gate's path.
func GateObsolete(name string, enabled bool, minor int) bool {
	g, known := gates()[strings.TrimPrefix(name, gatePrefix)]
	return known && (g.versions.removed(minor) || g.lockedSince != 0 && minor >= g.lockedSince && enabled != g.lockedTo)
}
