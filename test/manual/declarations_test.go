package manual_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/test/testenv"
	"github.com/kubetend/kubetend/tools/schema"
)

const header = "apiVersion: " + v1alpha1.APIVersion + "\nkind: " + v1alpha1.Kind + "\n"

var (
	crd  = sync.OnceValue(func() schema.Node { return testenv.Must(schema.Load(filepath.Join(root, schema.CRD))) })
	dump = filepath.Join(root, "examples", "dumps", "kubeadm.yaml")
	// beyondDump is what the dump cannot plan. render checks it instead.
	beyondDump = regexp.MustCompile(`vpcCNI|awsAuth|version"?: ?"?cluster`)
)

// declarationIn returns the declaration that a document is, or is a piece of; or "" for another tool's file.
func declarationIn(t *testing.T, document string) string {
	t.Helper()
	var fields map[string]json.RawMessage
	if err := yaml.Unmarshal([]byte(document), &fields); err != nil {
		t.Errorf("%v in:\n%s", err, document)
	}
	belowSpec := func(name string) bool { return crd().Properties["spec"].Properties[name].Type != "" }
	switch {
	case string(fields["kind"]) == `"`+v1alpha1.Kind+`"`:
		return document
	case len(fields) == 1 && fields["spec"] != nil:
		return header + document
	case slices.ContainsFunc(slices.Collect(maps.Keys(fields)), belowSpec):
		return header + "spec: " + string(testenv.Must(json.Marshal(fields)))
	}
	return ""
}

func editorsSchema(t *testing.T) func(declaration string) error {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", testenv.Must(jsonschema.UnmarshalJSON(bytes.NewReader(testenv.Must(schema.ForEditors(crd())))))); err != nil {
		t.Fatal(err)
	}
	compiled := testenv.Must(compiler.Compile("schema.json"))
	return func(declaration string) error {
		return compiled.Validate(testenv.Must(jsonschema.UnmarshalJSON(bytes.NewReader(testenv.Must(yaml.YAMLToJSON([]byte(declaration)))))))
	}
}

func TestDeclarationsPlan(t *testing.T) {
	sources := files(t, ".yaml", "examples")
	for path, page := range examples(t) {
		sources[path] = strings.Join(blocks(page, "yaml"), "\n---\n")
	}
	validate, count := editorsSchema(t), 0
	for path, text := range sources {
		for document := range strings.SplitSeq(text, "\n---\n") {
			declaration := declarationIn(t, document)
			if declaration == "" {
				continue
			}
			count++
			args := []string{"plan", "--from", dump}
			if beyondDump.MatchString(declaration) {
				args = []string{"render", "eksctl"}
			}
			if code, output := kubetend(t, declaration, append(args, "-f", "-")...); code != 0 || strings.Contains(output, "apply refuses") {
				t.Errorf("%s: exit %d\n%s\n%s", path, code, declaration, output)
			}
			if err := validate(declaration); err != nil {
				t.Errorf("%s: an editor would object: %v", path, err)
			}
		}
	}
	if count < 10 {
		t.Errorf("only %d declarations were found", count)
	}
}

func TestEditorsCatchMistakes(t *testing.T) {
	validate := editorsSchema(t)
	for _, spec := range []string{
		"{kubeproxy: {}}",
		"{coreDNS: {forwardZones: [{zone: consul}]}}",
		"{coreDNS: {plugins: [{name: log, arg: x}]}}",
		"{vpcCNI: {customNetworking: {subnets: {a: {id: x, groups: []}}}}}",
		"{kubeProxy: {state: Gone}}",
		"{rollout: {timeout: 120}}",
	} {
		if validate(header+"spec: "+spec) == nil {
			t.Errorf("the schema takes %s", spec)
		}
	}
}
