//go:build peers && linux

package peers_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/apiserver"
	"github.com/kubetend/kubetend/test/testenv"
	"github.com/kubetend/kubetend/test/workspace"
)

const version = "v0.9.9"

func TestARelease(t *testing.T) {
	dist := t.TempDir()
	mustRun(t, nil, "make", "-C", "../..", "dist", "DIST="+dist, "VERSION="+version, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	t.Run("its checksums hold", func(t *testing.T) {
		said := mustRun(t, nil, "sh", "-c", `cd "$0" && sha256sum --check checksums.txt *_SHA256SUMS`, dist)
		for _, file := range []string{".tar.gz", ".tar.gz.sbom.json", "_image.tar", ".tgz", ".zip", "_manifest.json", "schema.json"} {
			if !strings.Contains(said, file+": OK") {
				t.Errorf("no %s is among\n%s", file, said)
			}
		}
	})
	t.Run("krew installs it", func(t *testing.T) { krewInstalls(t, dist) })
	for _, program := range workspace.Programs {
		t.Run(program+" installs the provider", func(t *testing.T) { providerInstalls(t, program, dist) })
	}
}

func providerInstalls(t *testing.T, program, dist string) {
	mirror := t.TempDir()
	for _, registry := range []string{"registry.opentofu.org", "registry.terraform.io"} {
		mustRun(t, nil, "sh", "-c", `mkdir -p "$1" && cp "$0"/terraform-provider-kubetend_*.zip "$1"`, dist, filepath.Join(mirror, registry, "kubetend", "kubetend"))
	}
	w := workspace.New(t, program, mirror, exec.Command)
	w.Declare(`{kubeProxy: {config: {metricsBindAdress: x}}}`)
	w.Run(1, "validate", "metricsBindAddress")
}

func krewInstalls(t *testing.T, dist string) {
	root := t.TempDir()
	// krew wants its index to be a clone, though it does not read it for a local manifest.
	mustRun(t, nil, "git", "init", "--quiet", filepath.Join(root, "index", "default"))
	env := []string{"KREW_ROOT=" + root, "KREW_NO_UPGRADE_CHECK=1", "PATH=" + filepath.Join(root, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")}
	archive := filepath.Join(dist, strings.Join([]string{"kubetend", version, runtime.GOOS, runtime.GOARCH}, "_")+".tar.gz")
	mustRun(t, env, testenv.Peer(t, "krew"), "install", "--manifest", filepath.Join(dist, "tend.yaml"), "--archive", archive)

	kubectl := testenv.Program(t, apiserver.Version, "kubectl")
	if said := mustRun(t, env, kubectl, "tend", "version"); !strings.Contains(said, "kubetend "+version) {
		t.Errorf("the plugin says %s", said)
	}
	if said := mustRun(t, env, kubectl, "tend", "inspect", "--from", "../../examples/dumps/kubeadm.yaml"); !strings.Contains(said, "Distribution: kubeadm") {
		t.Errorf("the plugin says %s", said)
	}
}
