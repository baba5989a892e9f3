// Package ballast spares a short command most of its garbage collections. It imports
// only the runtime, so it starts ahead of the Kubernetes packages, whose set-up would cause several.
package ballast

import "runtime"

// held counts as live heap. It is never touched, so it takes no memory itself.
var held = make([]byte, 24<<20)

// Drop lets a long-lived process keep its heap small.
func Drop() {
	runtime.KeepAlive(held)
	held = nil
}
