package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	checksums = "checksums.txt"
	provider  = "terraform-provider-kubetend"
)

// released matches the files of a release, in the folders that .goreleaser.yaml names.
var released = []string{"bin/extras/*", "bin/goreleaser/*.tar.gz", "bin/goreleaser/*.zip", "bin/goreleaser/*.sbom.json", "bin/goreleaser/" + checksums, "bin/goreleaser/krew/*"}

// dist is one release.
type dist struct {
	version, image, url string
	platforms           []platform
	out                 string
}

func (d dist) build() error {
	for _, step := range []func() error{d.clear, d.runGoreleaser, d.collect, d.writeProviderSums} {
		if err := step(); err != nil {
			return err
		}
	}
	fmt.Printf("%s holds kubetend %s\n", d.out, d.version)
	return nil
}

// clear empties the folder of an earlier release, and no other folder.
func (d dist) clear() error {
	entries, err := os.ReadDir(d.out)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := os.Stat(filepath.Join(d.out, schemaFile)); err != nil && len(entries) > 0 {
		return fmt.Errorf("%s holds something other than a release; name a new or empty folder", d.out)
	}
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && (name == checksums || name == "tend.yaml" || strings.HasPrefix(name, "kube") || strings.HasPrefix(name, provider)) {
			if err := os.Remove(filepath.Join(d.out, name)); err != nil {
				return err
			}
		}
	}
	return errors.Join(os.RemoveAll("bin/extras"), os.MkdirAll(d.out, 0o755))
}

func (d dist) runGoreleaser() error {
	config, err := os.ReadFile(".goreleaser.yaml")
	if err != nil {
		return err
	}
	// goreleaser takes the platforms from its file alone.
	var targets []string
	for _, p := range d.platforms {
		targets = append(targets, p.os+"_"+p.arch)
	}
	cmd := exec.Command("goreleaser", "release", "--snapshot", "--clean", "--timeout=2h", "--config=-")
	cmd.Stdin = strings.NewReader(regexp.MustCompile(`targets: \[.*\]`).ReplaceAllString(string(config), "targets: ["+strings.Join(targets, ", ")+"]"))
	cmd.Env = append(os.Environ(), "VERSION="+d.version, "IMAGE="+d.image, "URL="+d.url)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("goreleaser: %w", err)
	}
	return nil
}

func (d dist) collect() error {
	for _, pattern := range released {
		paths, _ := filepath.Glob(pattern) // the patterns are valid
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err == nil {
				err = os.WriteFile(filepath.Join(d.out, filepath.Base(path)), content, 0o644)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// writeProviderSums writes the provider's own list of checksums, which the registries want and goreleaser makes only one of.
func (d dist) writeProviderSums() error {
	all, err := os.ReadFile(filepath.Join(d.out, checksums))
	if err != nil {
		return err
	}
	lines := regexp.MustCompile(`(?m)^\w+  `+provider+`_\S+(\.zip|_manifest\.json)\n`).FindAllString(string(all), -1)
	return os.WriteFile(filepath.Join(d.out, providerFile(d.version, "SHA256SUMS")), []byte(strings.Join(lines, "")), 0o644)
}

func providerFile(release, ending string) string {
	return provider + "_" + strings.TrimPrefix(release, "v") + "_" + ending
}
