// Package manual_test runs what the manual and examples/ show, as far as that needs no cluster.
package manual_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/testenv"
)

var root = testenv.Must(filepath.Abs("../.."))

// files returns the text of each file with that extension, by its path in the repository.
func files(t *testing.T, extension string, places ...string) map[string]string {
	t.Helper()
	texts, repository := map[string]string{}, os.DirFS(root)
	for _, place := range places {
		err := fs.WalkDir(repository, place, func(path string, _ fs.DirEntry, err error) error {
			if err == nil && filepath.Ext(path) == extension {
				texts[path] = string(testenv.Must(fs.ReadFile(repository, path)))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return texts
}

func pages(t *testing.T) map[string]string {
	t.Helper()
	return files(t, ".md", "README.md", "CONTRIBUTING.md", "docs")
}

// examples returns the pages whose commands and declarations must work. Under make test-full, which may use the
// repository's history, those of the last release are among them.
func examples(t *testing.T) map[string]string {
	t.Helper()
	all := pages(t)
	if os.Getenv("KUBETEND_FULL") != "1" {
		return all
	}
	git := func(args ...string) string {
		return string(testenv.Must(exec.Command("git", append([]string{"-C", root}, args...)...).Output()))
	}
	for path := range strings.FieldsSeq(git("ls-tree", "-r", "--name-only", testenv.LastRelease, "README.md", "docs")) {
		all[testenv.LastRelease+":"+path] = git("show", testenv.LastRelease+":"+path)
	}
	return all
}

var (
	fence   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	noSlug  = regexp.MustCompile(`[^\w -]`)
)

func blocks(page, language string) (found []string) {
	for _, match := range fence.FindAllStringSubmatch(page, -1) {
		if match[1] == language {
			found = append(found, match[2])
		}
	}
	return found
}

func anchors(page string) (found []string) {
	for _, match := range heading.FindAllStringSubmatch(fence.ReplaceAllString(page, ""), -1) {
		found = append(found, strings.ReplaceAll(noSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return found
}

func TestLinksLeadSomewhere(t *testing.T) {
	all, linked := pages(t), map[string]bool{"README.md": true}
	for path, page := range all {
		for _, match := range link.FindAllStringSubmatch(fence.ReplaceAllString(page, ""), -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
				linked[target] = true
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which is missing", path, target)
			} else if match[2] != "" && !slices.Contains(anchors(string(testenv.Must(os.ReadFile(filepath.Join(root, target))))), match[2]) {
				t.Errorf("%s links to #%s, which %s lacks", path, match[2], target)
			}
		}
	}
	for path := range all {
		if !linked[path] {
			t.Errorf("no page links to %s", path)
		}
	}
}
