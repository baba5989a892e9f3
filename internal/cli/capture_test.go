package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/testenv"
)

const exampleDump = "../../examples/dumps/kubeadm.yaml"

func inCorpus(t *testing.T, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		found := testenv.Must(filepath.Glob(filepath.Join(testenv.Corpus(t), pattern)))
		if len(found) == 0 {
			t.Fatalf("the corpus has no %s", pattern)
		}
		paths = append(paths, found...)
	}
	return paths
}

func wantNoChange(t *testing.T, from string) (captured string) {
	t.Helper()
	code, captured, stderr := run(t, "", "export", "--format=declaration", "--from", from)
	if code != 0 || strings.Contains(stderr, "before use") {
		t.Fatalf("export: exit %d\n%s%s", code, captured, stderr)
	}
	if code, stdout, stderr := run(t, captured, "plan", "--exit-code", "-f", "-", "--from", from); code != 0 {
		t.Errorf("plan: exit %d\n%s%s%s", code, captured, stdout, stderr)
	}
	return captured
}

func TestCorpusIsCapturedAsItIs(t *testing.T) {
	for _, from := range inCorpus(t, "clusters/kubeadm-*", "clusters/kubeadm-*/*", "clusters/eks-*", "clusters/eks-parts/*/*", "aws-auth/0*") {
		t.Run(strings.TrimPrefix(from, testenv.Corpus(t)), func(t *testing.T) {
			t.Parallel()
			// A file is taken to be for a current CoreDNS unless it names the version.
			args := []string{"validate", "-f", "-"}
			for _, report := range decoded[engine.Inspection](t, "", "inspect", "--from="+from).Addons {
				if report.Name == "coredns" && report.Version != "" {
					args = append(args, "--set", "coreDNS.version="+report.Version)
				}
			}
			if code, _, stderr := run(t, wantNoChange(t, from), args...); code != 0 {
				t.Errorf("validate: exit %d\n%s", code, stderr)
			}
		})
	}
}

func withCorefile(t *testing.T, text string) (dump string) {
	t.Helper()
	dump = t.TempDir()
	testenv.Check(t, os.WriteFile(filepath.Join(dump, "a.yaml"), testenv.Must(os.ReadFile(exampleDump)), 0o600))
	configMap := `{"kind": "ConfigMap", "metadata": {"name": "coredns"}, "data": {"Corefile": ` + string(object.JSON(text)) + "}}"
	testenv.Check(t, os.WriteFile(filepath.Join(dump, "b.json"), []byte(configMap), 0o600))
	return dump
}

func TestCorpusCorefilesAreCapturedAsTheyAre(t *testing.T) {
	for _, path := range inCorpus(t, "corefiles/*") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			wantNoChange(t, withCorefile(t, string(testenv.Must(os.ReadFile(path)))))
		})
	}
}

func TestValidateAgreesWithPlan(t *testing.T) {
	files := map[string]string{}
	for _, path := range slices.Concat(
		testenv.Must(filepath.Glob("../../examples/*.yaml")), inCorpus(t, "kube-proxy-configs/*", "bootstrap/talos-*/*", "bootstrap/minikube-*/*", "corefiles/*"),
	) {
		name := filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
		if files[name] = string(testenv.Must(os.ReadFile(path))); strings.HasSuffix(path, "Corefile") {
			files[name] = "apiVersion: " + v1alpha1.APIVersion + "\nkind: CoreAddons\nspec: " + string(object.JSON(v1alpha1.Spec{CoreDNS: &v1alpha1.CoreDNS{Corefile: files[name]}}))
		}
	}
	for name, text := range files {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			planned, stdout, stderr := run(t, text, "plan", "-f", "-", "--from", exampleDump)
			if validated, out, complaint := run(t, text, "validate", "-f", "-", "--kubernetes", "1.34"); validated != planned {
				t.Errorf("validate exits %d:\n%s%s\nplan exits %d:\n%s%s", validated, out, complaint, planned, stdout, stderr)
			}
		})
	}
}
