//go:build e2e && linux

package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

// TestPermissions runs each command as a user who has exactly what docs/permissions.md lists for it.
func TestPermissions(t *testing.T) {
	runScenarios(t, scenario{"on one lab", false, func(lab proxyLab) {
		lab.ServeUpstream()
		page := readPermissions(lab)
		lab.Kubectl("create", "namespace", "kubetend-system")
		for _, tt := range []struct {
			// row is the command's first cell on the page.
			row  string
			full bool
			args []string
		}{
			{"inspect", false, []string{"inspect"}},
			{"plan", false, []string{"plan", "--set", openMetrics, "--set", hostEntry}},
			{"doctor", true, []string{"doctor"}},
			{"apply", false, applyArgs(openMetrics, allAtOnce, hostEntry, "coreDNS.workload.disruptionBudget={maxUnavailable: 1}")},
			{"verify", false, []string{"verify"}},
			{"history", false, []string{"history"}},
			{"rollback", true, []string{"rollback", "--yes"}},
			{"restart", true, []string{"restart", "coredns", "--yes"}},
			{"export", true, []string{"export", "--format=declaration"}},
			{"export", false, []string{"export", "coredns", "--format=helm", "--dir", filepath.Join(lab.t.TempDir(), "chart")}},
			{"inspect --diff-baseline", false, []string{"inspect", "--diff-baseline"}},
			{"bare", true, []string{"bare", "--yes", "--allow-outage"}},
			{"rollback of bare", true, []string{"rollback", "--yes"}},
			{"bare", true, []string{"bare", "coredns", "--yes", "--allow-outage"}},
			{"apply with state", true, applyArgs("coreDNS.state=Present")},
			{"adopt", true, []string{"adopt", "coredns", "--yes", "--chart", dnsChart()}},
			{"rollback of adopt", true, []string{"rollback", "--yes"}},
		} {
			delete(page.untested, tt.row)
			if tt.full && !harness.Full() {
				continue
			}
			lab.step(tt.row, func(lab proxyLab) {
				user := page.grant(lab, tt.row)
				relayed := lab.Relay(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
					r.Header.Set("Impersonate-User", user)
					response, err := server.RoundTrip(r)
					if err == nil && response.StatusCode == http.StatusForbidden {
						lab.t.Logf("forbidden: %s %s", r.Method, r.URL.Path)
					}
					return response, err
				})
				lab.Kubetend(append(tt.args, "--kubeconfig", relayed)...).Exits(0).Omits("unproven", "cannot be asked", "Cannot tell")
			})
		}
		if len(page.untested) > 0 {
			lab.t.Errorf("no test runs %q", slices.Collect(maps.Keys(page.untested)))
		}
	}})
}

// permissionsPage is the page's two tables.
type permissionsPage struct {
	// rules has each set's rows: where, verbs and resources.
	rules          map[string][][]string
	sets, untested map[string][]string
}

func readPermissions(lab proxyLab) permissionsPage {
	text, err := os.ReadFile(harness.Root("docs", "permissions.md"))
	lab.Must(err)
	required, _, _ := strings.Cut(string(text), "\n## Further rights")
	page, set := permissionsPage{rules: map[string][][]string{}, sets: map[string][]string{}}, ""
	for _, row := range regexp.MustCompile(`(?m)^\|(.*)\|\n(\|-.*)?`).FindAllStringSubmatch(strings.ReplaceAll(required, "`", ""), -1) {
		cells := strings.Split(row[1], "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		switch {
		case row[2] != "": // a heading
		case len(cells) == 2:
			for command := range strings.SplitSeq(cells[0], ", ") {
				page.sets[command] = strings.Split(cells[1], ", ")
			}
		default:
			if cells[0] != "" {
				set = cells[0]
			}
			page.rules[set] = append(page.rules[set], cells[1:])
		}
	}
	page.untested = maps.Clone(page.sets)
	return page
}

// grant returns a user with a command's rights, and no others.
func (p permissionsPage) grant(lab proxyLab, command string) (user string) {
	user = strings.NewReplacer(" --", "-", " ", "-").Replace(command)
	rules := map[string][]string{}
	for _, set := range p.sets[command] {
		if len(p.rules[set]) == 0 {
			lab.t.Fatalf("the page has no rights called %s", set)
		}
		for _, row := range p.rules[set] {
			for name := range strings.SplitSeq(row[2], ", ") {
				resource, group, _ := strings.Cut(name, ".")
				rules[row[0]] = append(rules[row[0]], fmt.Sprintf("{apiGroups: [%q], resources: [%s], verbs: [%s]}", group, resource, row[1]))
			}
		}
	}
	var manifests []string
	for where, each := range rules {
		kind, metadata := "Role", fmt.Sprintf("{name: %s, namespace: %s}", user, where)
		if where == "cluster" {
			kind, metadata = "ClusterRole", fmt.Sprintf("{name: %s}", user)
		}
		const head = "apiVersion: rbac.authorization.k8s.io/v1\nkind: %s\nmetadata: %s\n"
		manifests = append(manifests, fmt.Sprintf(head+"rules: [%s]\n", kind, metadata, strings.Join(each, ", ")),
			fmt.Sprintf(head+"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %s, name: %s}\nsubjects: [{kind: User, name: %[4]s}]\n", kind+"Binding", metadata, kind, user))
	}
	if len(manifests) == 0 {
		lab.t.Fatalf("the page has no command %s", command)
	}
	lab.Pipe(strings.Join(manifests, "---\n"), "kubectl", "apply", "-f", "-").Exits(0)
	lab.awaitAccess("list", "secrets", "-n", "kubetend-system", "--as", user)
	return user
}
