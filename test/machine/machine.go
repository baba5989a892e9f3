//go:build linux

// Package machine runs the commands of a new cluster's first boot, with the real kubeadm, in a scratch root.
package machine

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/testenv"
)

// Machine is a scratch root. Its commands see its /etc, /run and /var/lib in place of this machine's, and no network.
type Machine struct {
	Root string

	tb testing.TB
}

// New returns an empty machine with awk, and the kubeadm of a version of Kubernetes.
func New(tb testing.TB, version string) Machine {
	tb.Helper()
	if err := exec.Command("unshare", "--map-root-user", "--mount", "--net", "true").Run(); err != nil {
		testenv.Missing(tb, "cannot make namespaces with unshare: "+err.Error())
	}
	m := Machine{tb.TempDir(), tb}
	for _, dir := range []string{"etc", "run", "var/lib", "bin"} {
		testenv.Check(tb, os.MkdirAll(filepath.Join(m.Root, dir), 0o700))
	}
	awk, err := exec.LookPath("awk")
	testenv.Check(tb, err)
	awk, err = filepath.EvalSymlinks(awk) // it may lead through /etc
	testenv.Check(tb, err)
	testenv.Check(tb, os.Symlink(awk, filepath.Join(m.Root, "bin", "awk")))
	testenv.Check(tb, os.Symlink(testenv.Program(tb, version, "kubeadm"), filepath.Join(m.Root, "bin", "kubeadm")))
	return m
}

// Write puts a file on the machine.
func (m Machine) Write(path, content string) {
	m.tb.Helper()
	file := filepath.Join(m.Root, path)
	testenv.Check(m.tb, os.MkdirAll(filepath.Dir(file), 0o700))
	testenv.Check(m.tb, os.WriteFile(file, []byte(content), 0o600))
}

// Command prepares a shell script.
func (m Machine) Command(script string) *exec.Cmd {
	const enter = `for dir in /var/lib /run /etc; do mount -n --bind "$ROOT$dir" "$dir" || exit; done; exec sh -c "$1"`
	cmd := exec.Command("unshare", "--map-root-user", "--mount", "--net", "sh", "-c", enter, "sh", script)
	cmd.Env = []string{"ROOT=" + m.Root, "HOME=" + m.Root, "PATH=" + filepath.Join(m.Root, "bin") + ":/usr/bin:/bin"}
	return cmd
}

// Run returns the standard output of a script that must succeed.
func (m Machine) Run(script string) string {
	m.tb.Helper()
	var stderr strings.Builder
	cmd := m.Command(script)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		m.tb.Fatalf("%s: %v\n%s%s", script, err, stdout, &stderr)
	}
	return string(stdout)
}
