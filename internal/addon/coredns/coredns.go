// Package coredns locates the cluster's DNS server, plans changes to it and
// proves them with real queries.
package coredns

import "github.com/kubetend/kubetend/api/v1alpha1"

// Name is the add-on's name in commands.
const Name = "coredns"

const field = "coreDNS"

// Addon is CoreDNS.
type Addon struct{}

// Name implements addon.Addon.
func (Addon) Name() string { return Name }

// Field implements addon.Addon.
func (Addon) Field() string { return field }

// Named implements addon.Addon.
func (Addon) Named(spec v1alpha1.Spec) bool { return spec.CoreDNS != nil }

// Carry implements addon.Addon.
func (Addon) Carry(from v1alpha1.Spec, to *v1alpha1.Spec) { to.CoreDNS = from.CoreDNS }
