// Package workspace runs real OpenTofu or Terraform with the provider, which they install from a folder.
package workspace

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/testenv"
)

// Programs are the two that must work.
var Programs = []string{"tofu", "terraform"}

// Mirror builds the provider, and returns a folder from which both programs can install it.
func Mirror(tb testing.TB) string {
	tb.Helper()
	mirror := tb.TempDir()
	binary := filepath.Join(mirror, "terraform-provider-kubetend_v0.0.1")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "github.com/kubetend/kubetend/cmd/terraform-provider-kubetend")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("building the provider: %v\n%s", err, out)
	}
	for _, registry := range []string{"registry.opentofu.org", "registry.terraform.io"} {
		folder := filepath.Join(mirror, registry, "kubetend", "kubetend", "0.0.1", runtime.GOOS+"_"+runtime.GOARCH)
		testenv.Check(tb, os.MkdirAll(folder, 0o700))
		testenv.Check(tb, os.Link(binary, filepath.Join(folder, filepath.Base(binary))))
	}
	return mirror
}

// Workspace is a folder with a configuration and its state.
type Workspace struct {
	Dir string
	// Printed is everything that the program has printed so far.
	Printed string

	tb      testing.TB
	program string
	command func(name string, args ...string) *exec.Cmd
}

// New initialises a workspace. command prepares a process, as exec.Command does.
func New(tb testing.TB, program, mirror string, command func(name string, args ...string) *exec.Cmd) *Workspace {
	tb.Helper()
	w := &Workspace{Dir: tb.TempDir(), tb: tb, program: testenv.Terraform(tb, program), command: command}
	w.Write("cli.rc", fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n}\n", mirror))
	w.Write("versions.tf", "terraform {\n  required_providers {\n    kubetend = { source = \"kubetend/kubetend\" }\n  }\n}\n")
	w.Run(0, "init")
	return w
}

// Write writes a file of the workspace.
func (w *Workspace) Write(name, text string) {
	w.tb.Helper()
	testenv.Check(w.tb, os.WriteFile(filepath.Join(w.Dir, name), []byte(text), 0o600))
}

// Declare writes the resource kubetend_addons.this, with further attributes.
func (w *Workspace) Declare(spec string, attributes ...string) {
	w.tb.Helper()
	w.Write("addons.tf", fmt.Sprintf("resource \"kubetend_addons\" \"this\" {\n  declaration = %q\n  %s\n}\n",
		"apiVersion: kubetend.dev/v1alpha1\nkind: CoreAddons\nspec: "+spec+"\n", strings.Join(attributes, "\n  ")))
}

// Run runs a command, and wants an exit code and some texts. The texts are found across the line breaks that the
// programs put into messages.
func (w *Workspace) Run(code int, line string, says ...string) string {
	w.tb.Helper()
	cmd := w.command(w.program, append([]string{"-chdir=" + w.Dir}, strings.Fields(line)...)...)
	cmd.Env = append(cmd.Environ(), "TF_CLI_CONFIG_FILE="+filepath.Join(w.Dir, "cli.rc"), "CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color")
	out, _ := cmd.CombinedOutput() // the exit code is checked below
	w.Printed += string(out)
	if got := cmd.ProcessState.ExitCode(); got != code {
		w.tb.Fatalf("%s: exit %d, want %d\n%s", line, got, code, out)
	}
	for _, text := range says {
		if !strings.Contains(strings.Join(strings.Fields(string(out)), " "), text) {
			w.tb.Errorf("%s does not say %q:\n%s", line, text, out)
		}
	}
	return string(out)
}

// The command lines that tests use most. Plan exits with 2 if there is something to do.
const (
	Apply   = "apply -auto-approve"
	Plan    = "plan -detailed-exitcode"
	Destroy = "destroy -auto-approve"
)

// Addons is the state of kubetend_addons.
type Addons struct {
	ID, Declaration string
	Revision        int
	Drift, Unproven []string
}

// State returns the state file, and the resource in it, which is empty if there is none.
func (w *Workspace) State() (string, Addons) {
	w.tb.Helper()
	text, err := os.ReadFile(filepath.Join(w.Dir, "terraform.tfstate"))
	testenv.Check(w.tb, err)
	var state struct {
		Resources []struct {
			Type      string
			Instances []struct{ Attributes Addons }
		}
	}
	testenv.Check(w.tb, json.Unmarshal(text, &state))
	for _, resource := range state.Resources {
		if resource.Type == "kubetend_addons" && len(resource.Instances) > 0 {
			return string(text), resource.Instances[0].Attributes
		}
	}
	return string(text), Addons{}
}
