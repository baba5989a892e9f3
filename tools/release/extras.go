package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kubetend/kubetend/internal/program/version"
	"github.com/kubetend/kubetend/tools/schema"
)

const (
	schemaFile = "coreaddons.schema.json"
	// providerManifest tells a registry that the provider speaks version 6 of the plugin protocol.
	providerManifest = `{"version": 1, "metadata": {"protocol_versions": ["6.0"]}}` + "\n"
)

// writeExtras writes the files of a release that need no compiling.
func writeExtras(release, out string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	return errors.Join(writeSchema(out), packCharts(release, out),
		os.WriteFile(filepath.Join(out, providerFile(release, "manifest.json")), []byte(providerManifest), 0o644))
}

func writeSchema(out string) error {
	root, err := schema.Load(schema.CRD)
	if err != nil {
		return err
	}
	content, err := schema.ForEditors(root)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, schemaFile), append(content, '\n'), 0o644)
}

func packCharts(release, out string) error {
	for _, chart := range [][]string{{"charts/kube-proxy"}, {"charts/kubetend", "--app-version", version.TagOf(release)}} {
		args := append([]string{"package", "--destination", out, "--version", strings.TrimPrefix(release, "v")}, chart...)
		if said, err := exec.Command("helm", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("helm package %s: %w\n%s", chart[0], err, said)
		}
	}
	return nil
}
