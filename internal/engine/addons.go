package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/awsauth"
	"github.com/kubetend/kubetend/internal/addon/coredns"
	"github.com/kubetend/kubetend/internal/addon/kubelet"
	"github.com/kubetend/kubetend/internal/addon/kubeproxy"
	"github.com/kubetend/kubetend/internal/addon/monitoring"
	"github.com/kubetend/kubetend/internal/addon/vpccni"
)

// addons lists them in the order that they are changed.
func addons() []addon.Addon {
	return []addon.Addon{
		kubeproxy.Addon{},
		vpccni.Addon{},
		coredns.Addon{},
		kubelet.Addon{},
		monitoring.Addon{Of: []addon.Scraped{kubeproxy.Addon{}, coredns.Addon{}}},
		awsauth.Addon{},
	}
}

func namedIn(spec v1alpha1.Spec) []addon.Addon {
	return slices.DeleteFunc(addons(), func(a addon.Addon) bool { return !a.Named(spec) })
}

// installedAddons are those that can be removed, installed and handed over.
func installedAddons() (all []addon.Installed) {
	for _, a := range addons() {
		if installed, ok := a.(addon.Installed); ok {
			all = append(all, installed)
		}
	}
	return all
}

func removable() []addon.Addon {
	return slices.DeleteFunc(addons(), func(a addon.Addon) bool {
		_, ok := a.(addon.Installed)
		return !ok
	})
}

// InstalledNames names the add-ons that can be removed, installed and handed over.
func InstalledNames() (names []string) {
	for _, a := range installedAddons() {
		names = append(names, a.Name())
	}
	return names
}

func installedNamed(name string) (addon.Installed, error) {
	if i := slices.Index(InstalledNames(), name); i >= 0 {
		return installedAddons()[i], nil
	}
	return nil, fmt.Errorf("%q is no such add-on; name one of %s", name, strings.Join(InstalledNames(), ", "))
}
