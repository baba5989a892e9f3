package baseline

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// The Kubernetes minor versions that the manifests serve.
const (
	OldestMinor = 23
	NewestMinor = 37
)

// ParseKubernetes reads a Kubernetes version that the baselines serve.
func ParseKubernetes(text string) (*version.Version, error) {
	release, err := version.ParseGeneric(text)
	switch {
	case err != nil || release.Major() != 1:
		return nil, fmt.Errorf("%q is no Kubernetes version; name one such as 1.34.3", text)
	case release.Minor() < OldestMinor:
		return nil, fmt.Errorf("there is no baseline for Kubernetes %s, only for 1.%d to 1.%d; use the distribution's own manifests", text, OldestMinor, NewestMinor)
	case release.Minor() > NewestMinor:
		return nil, fmt.Errorf("there is no baseline for Kubernetes %s, only for 1.%d to 1.%d; upgrade kubetend", text, OldestMinor, NewestMinor)
	}
	return release, nil
}
