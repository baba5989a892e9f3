package addon

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/traffic"
)

// List is add-ons in the order that they are changed.
type List []Addon

// Where returns the add-ons that keep accepts.
func (l List) Where(keep func(Addon) bool) List {
	return slices.DeleteFunc(slices.Clone(l), func(a Addon) bool { return !keep(a) })
}

// NamedIn returns those that a declaration mentions.
func (l List) NamedIn(spec v1alpha1.Spec) List {
	return l.Where(func(a Addon) bool { return a.Named(spec) })
}

// Workloads returns those that can be removed, installed, exported and handed to Helm.
func (l List) Workloads() List {
	return l.Where(func(a Addon) bool { return a.Workload != nil && !a.Derived })
}

// Serving returns those that carry some kinds of traffic.
func (l List) Serving(kinds ...traffic.Kind) List {
	return l.Where(func(a Addon) bool { return slices.Contains(kinds, a.Serves()) })
}

// Get returns the add-on of a name.
func (l List) Get(name string) (Addon, bool) {
	if i := slices.IndexFunc(l, func(a Addon) bool { return a.Name == name }); i >= 0 {
		return l[i], true
	}
	return Addon{}, false
}

// Workload returns the workload that an operator has named.
func (l List) Workload(name string) (Addon, error) {
	a, ok := l.Workloads().Get(name)
	if !ok {
		return a, fmt.Errorf("%q is no such add-on; name one of %s", name, strings.Join(l.Workloads().Names(), ", "))
	}
	return a, nil
}

// Names returns their names in commands.
func (l List) Names() []string { return l.each(func(a Addon) string { return a.Name }) }

// Fields returns their keys below spec, each once.
func (l List) Fields() []string {
	return slices.Compact(l.each(func(a Addon) string { return a.Field }))
}

// Namespaces returns their namespaces, each once.
func (l List) Namespaces() []string {
	return slices.Compact(slices.Sorted(slices.Values(l.each(func(a Addon) string { return a.Namespace }))))
}

func (l List) each(pick func(Addon) string) (all []string) {
	for _, a := range l {
		all = append(all, pick(a))
	}
	return all
}

// Leftover returns the first Leftover that an add-on finds, with that add-on, or nil.
func (l List) Leftover(s *snapshot.Snapshot) (*Finding, Addon) {
	for _, a := range l.Where(func(a Addon) bool { return a.Leftover != nil }) {
		if left := a.Leftover(s.In(a.Namespace)); left != nil {
			return left, a
		}
	}
	return nil, Addon{}
}

// Complete returns spec, with the earlier declaration of each add-on that it omits.
func (l List) Complete(spec, earlier v1alpha1.Spec) v1alpha1.Spec {
	for _, a := range l {
		if !a.Named(spec) {
			a.Carry(earlier, &spec)
		}
	}
	return spec
}

// WithFollowers returns spec, with the declaration in force of each add-on that it omits and that follows it.
func (l List) WithFollowers(spec, inForce v1alpha1.Spec) v1alpha1.Spec {
	return l.Where(func(a Addon) bool { return a.Follows != nil && a.Follows(spec, inForce) }).Complete(spec, inForce)
}
