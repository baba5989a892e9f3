package manual_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/kubetend/kubetend/internal/cli"
	"github.com/kubetend/kubetend/internal/declaration"
	"github.com/kubetend/kubetend/internal/plan/saved"
	"github.com/kubetend/kubetend/test/testenv"
)

func kubetend(t *testing.T, stdin string, args ...string) (code int, output string) {
	t.Helper()
	streams, in, stdout, stderr := genericiooptions.NewTestIOStreams()
	in.WriteString(stdin)
	code = cli.Run(t.Context(), append([]string{"kubetend"}, args...), streams)
	return code, stdout.String() + stderr.String()
}

// commandsIn returns the arguments of each call of kubetend in a script.
func commandsIn(t *testing.T, script string) (calls [][]string) {
	t.Helper()
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%v in:\n%s", err, script)
	}
	for node := range syntax.Preorder(parsed) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 1 && call.Args[0].Lit() == "kubetend" {
			calls = append(calls, testenv.Must(expand.Fields(nil, call.Args[1:]...)))
		}
	}
	return calls
}

// enterDesk moves to a folder with the files that the manual takes a reader to have, and with no cluster in reach.
func enterDesk(t *testing.T) {
	t.Helper()
	desk := t.TempDir()
	t.Chdir(desk)
	t.Setenv("KUBECONFIG", filepath.Join(desk, "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	links := map[string]string{
		"examples": filepath.Join(root, "examples"), "charts": filepath.Join(root, "charts"),
		"dump.yaml": dump, "addons.yaml": filepath.Join(root, "examples", "kube-proxy-metrics.yaml"),
	}
	for _, file := range testenv.Must(filepath.Glob(filepath.Join(root, "test", "manual", "testdata", "*"))) {
		links[filepath.Base(file)] = file
	}
	plan := testenv.Must(saved.Encode(false, []saved.Cluster{{Files: declaration.Saved{Complete: true, Spec: []byte("{}")}}}))
	testenv.Check(t, os.WriteFile("addons.plan", plan, 0o600))
	for name, target := range links {
		if err := os.Symlink(target, name); err != nil {
			t.Fatal(err)
		}
	}
}

// A command must work, or get as far as wanting a cluster. The settings of such an apply are planned against a dump.
func TestCommandsRun(t *testing.T) {
	ran := 0
	for path, page := range examples(t) {
		for _, args := range commandsIn(t, strings.Join(blocks(page, "sh"), "\n")) {
			t.Run(path+"/"+args[0], func(t *testing.T) {
				if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--server") }) {
					t.Fatalf("%q names a server, which this test must not call", args)
				}
				enterDesk(t)
				code, output := kubetend(t, "", args...)
				wantsCluster := code == 2 && strings.Contains(output, "set KUBECONFIG")
				if code != 0 && !wantsCluster {
					t.Fatalf("%q: exit %d\n%s", args, code, output)
				}
				if code == 0 {
					ran++
				}
				for i, arg := range args {
					if wantsCluster && arg == "--set" {
						if code, output := kubetend(t, "", "plan", "--from", dump, "--set", args[i+1]); code != 0 {
							t.Errorf("--set %s: exit %d\n%s", args[i+1], code, output)
						}
					}
				}
			})
		}
	}
	if ran < 15 {
		t.Errorf("only %d commands ran to their end", ran)
	}
}
