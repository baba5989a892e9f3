package declaration

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kyaml "sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/api/v1alpha1"
)

// header takes three lines.
const header = "apiVersion: kubetend.dev/v1alpha1\nkind: CoreAddons\nspec:\n"

func specOf(t *testing.T, text string) v1alpha1.Spec {
	t.Helper()
	var spec v1alpha1.Spec
	if err := kyaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return spec
}

func asJSON(spec v1alpha1.Spec) string {
	raw, _ := json.Marshal(spec)
	return string(raw)
}

// resolve treats an empty file as no -f.
func resolve(file string, last v1alpha1.Spec, sets ...string) (*Input, v1alpha1.Spec, error) {
	in, err := &Input{}, error(nil)
	if file != "" {
		in, err = Read("f", strings.NewReader(file))
	}
	if err != nil {
		return nil, v1alpha1.Spec{}, err
	}
	spec, err := in.Resolve(last, sets)
	return in, spec, err
}

func wantResolved(t *testing.T, file, last, want string, sets ...string) *Input {
	t.Helper()
	before := specOf(t, last)
	in, got, err := resolve(file, before, sets...)
	if err != nil {
		t.Fatalf("%q %q: %v", file, sets, err)
	}
	if diff := cmp.Diff(asJSON(specOf(t, want)), asJSON(got)); diff != "" {
		t.Errorf("%q %q: %s", file, sets, diff)
	}
	if asJSON(before) != asJSON(specOf(t, last)) {
		t.Errorf("%q %q: the last declaration was changed", file, sets)
	}
	return in
}

func wantRefused(t *testing.T, file, want string, sets ...string) {
	t.Helper()
	_, _, err := resolve(file, v1alpha1.Spec{}, sets...)
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
		t.Errorf("%q %q:\n got %v\nwant %s", file, sets, err, want)
	}
}

func wantWhere(t *testing.T, in *Input, want map[string]string) {
	t.Helper()
	for path, where := range want {
		if got := in.Where(path); got != where {
			t.Errorf("Where(%s) = %q, want %q", path, got, where)
		}
	}
}

func TestCoreAddonsReplacesLast(t *testing.T) {
	const spec = `  kubeProxy:
    config:
      ipvs: {strictARP: true}
      oomScoreAdj: null
    workload:
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
      - {operator: Exists}
      - {key: a, value: b}
      resources: {requests: {cpu: 0.5}, limits: {cpu: 1}}
`
	const saved = "metadata: {name: default, uid: u, creationTimestamp: null, managedFields: [{fieldsV1: {f:spec: {}}}]}\nstatus: {ready: true}\n"
	in := wantResolved(t, header+spec+saved+"---\nkind: Secret\ndata: "+secret, "coreDNS: {}", spec+"  rollout: {timeout: 1m}", "rollout.timeout=1m")
	if want := []string{"f:18: ignored a document of kind Secret"}; !in.Complete() || !cmp.Equal(in.Ignored, want) {
		t.Errorf("Complete() = %v, Ignored = %q", in.Complete(), in.Ignored)
	}
	wantWhere(t, in, map[string]string{
		"kubeProxy.config.ipvs.strictARP":                  "f:6",
		"kubeProxy.workload.nodeSelector.kubernetes.io/os": "f:10",
		"kubeProxy.workload.tolerations[1].key":            "f:13",
		"rollout.timeout":                                  "--set",
	})
	wantResolved(t, header, "coreDNS: {}", "{}")
}

func TestFileRefusals(t *testing.T) {
	for file, want := range map[string]string{
		"# nothing\n":                           "f: the file is empty",
		"- op: add\n":                           "f:1: cannot read this as a mapping",
		"apiVersion: v1\nkind: ConfigMap\n":     "f:1: cannot use a document of kind ConfigMap",
		"kubeProxy: {}\n":                       "f:1: cannot use a document with no kind",
		"kind: CoreAddons\n":                    "write apiVersion: kubetend.dev/v1alpha1",
		strings.Replace(header, "ons", "on", 1): "f:2: kind: missing or not supported; write kind: CoreAddons",
		header + "---\n" + header:               "f:5: a second CoreAddons",
		header + "kubeProxy: {}":                "f:4: kubeProxy: unknown field; it belongs directly under spec",
		strings.Repeat("#", 8<<20+1):            "limit of 8 MiB",
	} {
		wantRefused(t, file, want)
	}
}

func TestSpecRefusals(t *testing.T) {
	for _, tt := range [][2]string{
		{"kubeproxy: {}", "f:4: spec.kubeproxy: unknown field; did you mean kubeProxy?"},
		{"kubeProxy:", "f:4: spec.kubeProxy: no value, which is ambiguous; write `kubeProxy: {}`"},
		{"kubeProxy: {mode: ipvs}", "belongs under kubeProxy.config"},
		{"rollout: {speed: 1}", "use one of canary, maxUnavailable, probeImage, resolve, soak, timeout"},
		{"rollout: {soak: -1s}", "rollout.soak: cannot be negative"},
		{"rollout: {canary: {pool: a b}}", "rollout.canary.pool: the API server would refuse it"},
		{"rollout: {resolve: [db.example, 'https://db.example']}", `rollout.resolve.1: "https://db.example" is not a DNS name`},
		{"rollout: {resolve: [192.0.2.1]}", "is not a DNS name"},
		{"rollout: {probeImage: coredns 1.12}", "is not an image"},
		{"kubeProxy: {config: text}", "expected a mapping"},
		{"coreDNS:\n    plugins:\n    - {name: cache, args: 60}", "f:6: spec.coreDNS.plugins.0.args: expected a string; quote it"},
		{"coreDNS: {upstreams: 1.1.1.1}", "expected a list"},
		{"coreDNS: {workload: {replicas: '2'}}", "expected a whole number; remove the quotes"},
		{"coreDNS: {workload: {podLabels: {a: }}}", "give a value or drop the line"},
		{"coreDNS: {workload: {resources: {limits: {memory: 1GB}}}}", "expected a quantity"},
		{"coreDNS: {workload: {resources: {limits: {memory: '1e999999999'}}}}", "expected a quantity"},
		{"rollout: {timeout: 60}", "expected a duration with a unit"},
		{"rollout: {timeout: 0s}", "f:4: rollout.timeout: must be above zero"},
		{"rollout: {maxUnavailable: 0}", "from 1% to 100%"},
		{"rollout: {maxUnavailable: 101%}", "from 1% to 100%"},
		{"rollout: {maxUnavailable: '2'}", "unquoted number"},
		{"kubeProxy: {configSource: configmap}", "write ConfigMap"},
		{"kubeProxy: {config: {ipvs: {strictARP: true}}, unset: [ipvs]}", "both in config and in unset"},
		{"kubeProxy: {unset: [a..b]}", "is not a field"},
		{"kubeProxy: {workload: {replicas: 2}}", "does not apply to kube-proxy"},
		{"kubeProxy: {workload: {disruptionBudget: {}}}", "does not apply to kube-proxy"},
		{"kubeProxy: {workload: {nodeSelector: {a b: c}}}", "nodeSelector.a b: the API server would refuse it"},
		{"kubeProxy: {workload: {podAnnotations: {a b: c}}}", "podAnnotations.a b: the API server would refuse it"},
		{"kubeProxy: {workload: {image: a b}}", "whitespace"},
		{"kubeProxy: {workload: {priorityClassName: High}}", "not a valid name"},
		{"kubeProxy: {workload: {tolerations: [{value: a}]}}", "has no key"},
		{"kubeProxy: {workload: {tolerations: [{key: a, operator: exists}]}}", "unknown operator"},
		{"kubeProxy: {workload: {tolerations: [{key: a, operator: Exists, value: b}]}}", "does not go with"},
		{"kubeProxy: {workload: {tolerations: [{key: a, effect: Never}]}}", "unknown effect"},
		{"kubeProxy: {workload: {tolerations: [{key: a, tolerationSeconds: 1}]}}", "needs effect: NoExecute"},
		{"kubeProxy: {workload: {resources: {requests: {cpu: 2}, limits: {cpu: 1}}}}", "2 is above the limit of 1"},
		{"kubeProxy: {workload: {resources: {limits: {cpu: -1}}}}", "cannot be negative"},
		{"coreDNS: {workload: {replicas: 0}}", "give at least 1"},
		{"coreDNS: {workload: {replicas: 2}, autoscale: {nodesPerReplica: 1}}", "conflicts with coreDNS.autoscale"},
		{"coreDNS: {workload: {disruptionBudget: {}}}", "exactly one limit"},
		{"coreDNS: {workload: {disruptionBudget: {minAvailable: 1, maxUnavailable: 1}}}", "exactly one limit"},
		{"coreDNS: {autoscale: {min: 1}}", "has no ratio"},
		{"coreDNS: {autoscale: {nodesPerReplica: -1}}", "cannot be negative"},
		{"coreDNS: {autoscale: {nodesPerReplica: 1, min: 3, max: 2}}", "is above max"},
		{"monitoring: {labels: {a: b c}}", "monitoring.labels.a: the API server would refuse it"},
	} {
		wantRefused(t, header+"  "+tt[0], tt[1])
	}
}
