//go:build linux

// Package harness runs kubetend against labs, and observes them from outside the product.
//
// A test borrows a lab, runs the real binary in the lab's network and looks at the result with
// kubectl, HTTP or a Kubernetes client of its own:
//
//	lab := harness.Borrow(t)
//	before := lab.State()
//	lab.Kubetend("apply", "--yes", "--set", setting).Exits(0).Says("Revision 1")
//	lab.Kubetend("rollback", "--yes").Exits(0)
//	lab.SameAs(before)
//
// The environment steers it:
//
//	KUBETEND_LABS  how many labs run at once (3), or the folders of labs that are already up, comma-separated
//	KUBETEND_FULL  1 adds the long matrices
//	LAB_K8S        the Kubernetes version
package harness

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience is how long a test waits for anything. It is generous because labs share few cores.
const Patience = 4 * time.Minute

// scratch holds the product's binary.
var scratch string

// Main runs a package's tests and then takes its labs down. Call it from TestMain.
func Main(m *testing.M) int {
	// The pool limits the load; go test's own limit, the number of cores, would leave labs idle.
	_ = flag.Set("test.parallel", "64")
	var err error
	if scratch, err = os.MkdirTemp("", "kubetend-test-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(scratch)
	defer func() { labs().close() }()
	return m.Run()
}

// Full says whether the long matrices run. Choose cases by it instead of skipping them.
func Full() bool { return os.Getenv("KUBETEND_FULL") == "1" }

// Version is the Kubernetes version of the pool's labs.
func Version() string { return cmp.Or(os.Getenv("LAB_K8S"), "1.34.3") }

// Minor is the minor of Version, such as 34.
func Minor() int { return minorOf(Version()) }

func minorOf(version string) int {
	minor, _ := strconv.Atoi(strings.Split(version, ".")[1])
	return minor
}

// Root joins path to the repository's folder.
func Root(path ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", ".."}, path...)...)
}

var build = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(scratch, "kubetend")
	cmd := exec.Command("go", "build", "-C", Root(), "-o", binary, "./cmd/kubetend")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building kubetend: %w\n%s", err, out)
	}
	return binary, nil
})

// Binary returns the product, built once.
func Binary(tb testing.TB) string {
	tb.Helper()
	binary, err := build()
	if err != nil {
		tb.Fatal(err)
	}
	return binary
}

// Eventually waits until check returns nil, and fails the test with its last error otherwise.
func Eventually(tb testing.TB, what string, check func() error) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			tb.Fatalf("waited %s for %s: %v", Patience, what, err)
		}
		time.Sleep(250 * time.Millisecond)
	}
}

// File writes content to a file that lasts as long as the test, and returns its path.
func File(tb testing.TB, name, content string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}
