//go:build peers && linux

// Package peers_test gives kubetend's files to the real programs that they are written for.
package peers_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubetend/kubetend/internal/cli"
	"github.com/kubetend/kubetend/test/harness"
	"github.com/kubetend/kubetend/test/testenv"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	testenv.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// kubetend returns the standard output of a command that must succeed.
func kubetend(t *testing.T, args ...string) string {
	t.Helper()
	streams, _, stdout, stderr := genericiooptions.NewTestIOStreams()
	if code := cli.Run(t.Context(), append([]string{"kubetend"}, args...), streams); code != 0 {
		t.Fatalf("kubetend %s: exit %d\n%s", strings.Join(args, " "), code, stderr)
	}
	return stdout.String()
}

// run returns all that a program prints. env is added to the test's own environment.
func run(t *testing.T, env []string, program string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func mustRun(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	out, err := run(t, env, program, args...)
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return out
}
