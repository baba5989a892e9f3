package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/kubetend/kubetend/internal/program/version"
)

const (
	module   = "github.com/kubetend/kubetend"
	homepage = "https://" + module
)

// platform is an operating system and an architecture, in Go's terms.
type platform struct{ os, arch string }

func (p platform) String() string { return p.os + "/" + p.arch }

var platforms = []platform{
	{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}, {"windows", "amd64"}, {"windows", "arm64"},
}

func parsePlatform(name string) (platform, error) {
	for _, p := range platforms {
		if p.String() == name {
			return p, nil
		}
	}
	return platform{}, fmt.Errorf("%q is no platform; choose among %s", name, strings.Trim(fmt.Sprint(platforms), "[]"))
}

// imageName is the default name of a version's image.
func imageName(release string) string { return "kubetend:" + version.TagOf(release) }

// releaseVersion checks a version, or makes one from the commit. Helm and krew take only semantic versions.
func releaseVersion(given string) (string, error) {
	if given == "" {
		described, err := exec.Command("git", "describe", "--tags", "--match", "v*", "--always", "--dirty").Output()
		if err != nil {
			return "", fmt.Errorf("git gives no version (%w); name one, as in make dist VERSION=v1.2.3", err)
		}
		given = strings.TrimSpace(string(described))
		if !strings.HasPrefix(given, "v") {
			given = "v0.0.0-g" + given
		}
	}
	if parsed, err := utilversion.ParseSemantic(given); err != nil || "v"+parsed.String() != given {
		return "", fmt.Errorf("%q is no version such as v1.2.3 or v1.2.3-rc.1", given)
	}
	return given, nil
}

// compile builds a static kubetend that knows its version.
func compile(p platform, release, out string) error {
	cmd := exec.Command("go", "build", "-o", out, "-ldflags", "-s -w -X "+module+"/internal/program/version.release="+release, module+"/cmd/kubetend")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("go build for %s: %w", p, err)
	}
	if p != (platform{runtime.GOOS, runtime.GOARCH}) {
		return nil
	}
	// The linker ignores a variable that does not exist.
	said, err := exec.Command(out, "version").Output()
	if err != nil || !strings.HasPrefix(string(said), "kubetend "+release+" ") {
		return errors.Join(fmt.Errorf("kubetend version says %q, and should say %s", said, release), err)
	}
	return nil
}
