//go:build e2e && linux

// Package e2e checks kubetend's promises on real clusters, from outside the product.
package e2e

import (
	"os"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }
