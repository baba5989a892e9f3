// Package ballast spares a short command most of its garbage collections. It imports
// nothing, so it starts ahead of the Kubernetes packages, whose set-up would cause several.
package ballast

// held counts as live heap. It is never touched, so it takes no memory itself.
var held = make([]byte, 24<<20)

// Drop lets a long-lived process keep its heap small.
func Drop() { held = nil }
