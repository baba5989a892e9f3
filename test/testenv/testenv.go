// Package testenv finds what tests need from the machine: real programs and the corpus.
package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// LastRelease is the commit whose stored data and documented commands must still work.
const LastRelease = "ea5a363"

// Missing ends a test whose prerequisite is absent: a skip on a laptop, a failure under CI=true.
func Missing(tb testing.TB, why string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("cannot run, and CI allows no skips: %s", why)
	}
	tb.Skip(why)
}

// Corpus returns the folder of public sample files. It is no part of the repository, so its
// absence is a skip even in CI; a folder that is named and missing is a failure.
func Corpus(tb testing.TB) string {
	tb.Helper()
	dir := os.Getenv("KUBETEND_CORPUS")
	if dir == "" {
		tb.Skip("KUBETEND_CORPUS names no folder")
	}
	if _, err := os.Stat(dir); err != nil {
		tb.Fatalf("KUBETEND_CORPUS: %v", err)
	}
	return dir
}

// Program returns the path of a Kubernetes program of the given version, such as 1.34.3.
func Program(tb testing.TB, version, name string) string {
	tb.Helper()
	return installed(tb, "k8s-"+version, name, "LAB_K8S="+version+" test/lab/lab programs")
}

// Tool returns the path of one of the lab's other programs, such as etcd or coredns.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	return installed(tb, "tools", name, "test/lab/lab programs")
}

func installed(tb testing.TB, folder, name, installer string) string {
	tb.Helper()
	cache := os.Getenv("LAB_CACHE")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache", "kube-lab")
	}
	path := filepath.Join(cache, folder, "bin", name)
	if _, err := os.Stat(path); err != nil {
		Missing(tb, name+" is not installed; run "+installer)
	}
	return path
}

// Terraform returns the path of tofu or terraform.
func Terraform(tb testing.TB, name string) string {
	tb.Helper()
	return installed(tb, "terraform", name, "test/lab/lab programs")
}

// Peer returns the path of a program that only make test-peers needs.
func Peer(tb testing.TB, name string) string {
	tb.Helper()
	return installed(tb, "peers", name, "test/lab/lab peers")
}
