package baseline

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// The Kubernetes minor versions that the manifests serve.
const (
	oldestMinor = 23
	newestMinor = 37
)

// coreDNSSince lists, newest first, the CoreDNS that kubeadm installs from a Kubernetes version on.
var coreDNSSince = []struct{ kubernetes, coreDNS string }{
	{"1.37.0", "v1.14.6"},
	{"1.36.0", "v1.14.2"},
	{"1.35.0", "v1.13.1"},
	{"1.34.0", "v1.12.1"},
	{"1.33.0", "v1.12.0"},
	{"1.31.1", "v1.11.3"},
	{"1.31.0", "v1.11.1"},
	{"1.30.5", "v1.11.3"},
	{"1.29.0", "v1.11.1"},
	{"1.27.0", "v1.10.1"},
	{"1.25.0", "v1.9.3"},
	{"1.23.0", "v1.8.6"},
}

func parseRelease(text string) (*version.Version, error) {
	release, err := version.ParseGeneric(text)
	switch {
	case err != nil || release.Major() != 1:
		return nil, fmt.Errorf("%q is no Kubernetes version; name one such as 1.34.3", text)
	case release.Minor() < oldestMinor:
		return nil, fmt.Errorf("there is no baseline for Kubernetes %s, only for 1.%d to 1.%d; use the distribution's own manifests", text, oldestMinor, newestMinor)
	case release.Minor() > newestMinor:
		return nil, fmt.Errorf("there is no baseline for Kubernetes %s, only for 1.%d to 1.%d; upgrade kubetend", text, oldestMinor, newestMinor)
	}
	return release, nil
}

func coreDNSFor(release *version.Version) string {
	i := 0
	for release.LessThan(version.MustParseGeneric(coreDNSSince[i].kubernetes)) {
		i++
	}
	return coreDNSSince[i].coreDNS
}

// CoreDNSVersion is the CoreDNS that kubeadm installs with a Kubernetes version.
func CoreDNSVersion(kubernetes string) (string, error) {
	release, err := parseRelease(kubernetes)
	if err != nil {
		return "", err
	}
	return coreDNSFor(release), nil
}
