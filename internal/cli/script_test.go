package cli_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubetend/kubetend/internal/cli"
)

var update = flag.Bool("update", false, "rewrite the files that a script's cmp compares with")

func TestMain(m *testing.M) {
	run := func() {
		os.Exit(cli.Run(context.Background(), os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
	}
	testscript.Main(m, map[string]func(){"kubetend": run, "kubectl-tend": run, "kubectl_complete-tend": run})
}

// TestScripts runs testdata/*.txtar with no cluster in reach. A script finds
// testdata in $TESTDATA and the project's examples in $EXAMPLES.
func TestScripts(t *testing.T) {
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: *update,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "only": only, "pad": pad},
		Setup: func(env *testscript.Env) error {
			env.Setenv("KUBECONFIG", filepath.Join(env.WorkDir, "no-kubeconfig"))
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			env.Setenv("TESTDATA", filepath.Join(here, "testdata"))
			env.Setenv("EXAMPLES", filepath.Join(here, "..", "..", "examples"))
			return nil
		},
	})
}

// exits runs a command and wants exactly one exit code: exits 2 kubetend apply.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE COMMAND [ARG...]")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

// only narrows inspect's output to its head and one add-on, so that a golden file need not know the others.
func only(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: only ADDON")
	}
	for i, block := range strings.Split(ts.ReadFile("stdout"), "\n\n") {
		if i == 0 || strings.HasPrefix(block, args[0]) {
			_, err := ts.Stdout().Write([]byte(strings.TrimSuffix(block, "\n") + "\n"))
			ts.Check(err)
		}
	}
}

// pad grows a file to a number of bytes, without using the disk.
func pad(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: pad FILE BYTES")
	}
	size, err := strconv.ParseInt(args[1], 10, 64)
	ts.Check(errors.Join(err, os.Truncate(ts.MkAbs(args[0]), size)))
}
