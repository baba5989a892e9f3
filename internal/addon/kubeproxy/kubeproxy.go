// Package kubeproxy locates kube-proxy's configuration, plans changes to it and
// proves them from the running processes.
package kubeproxy

import (
	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/cmdline"
)

// Name is the add-on's name in commands.
const Name = "kube-proxy"

const (
	field        = "kubeProxy"
	configPrefix = "config."
	configSource = "configSource"

	metricsAddress = "metricsBindAddress"
	healthAddress  = "healthzBindAddress"
)

var program = cmdline.Program{Name: Name, TakesValue: schema.TakesValue}

// Addon is kube-proxy.
type Addon struct{}

// Name implements addon.Addon.
func (Addon) Name() string { return Name }

// Field implements addon.Addon.
func (Addon) Field() string { return field }

// Named implements addon.Addon.
func (Addon) Named(spec v1alpha1.Spec) bool { return spec.KubeProxy != nil }

// Carry implements addon.Addon.
func (Addon) Carry(from v1alpha1.Spec, to *v1alpha1.Spec) { to.KubeProxy = from.KubeProxy }
