package declaration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/test/testenv"
)

// layered reads files named 1, 2 and so on, each with a spec from its line 3.
func layered(specs ...string) (in *Input, spec v1alpha1.Spec, err error) {
	in = &Input{}
	for i, text := range specs {
		if !strings.HasPrefix(text, "apiVersion") {
			text = "apiVersion: " + v1alpha1.APIVersion + "\nkind: " + v1alpha1.Kind + "\nspec: " + text
		}
		if in, err = in.With(fmt.Sprint(i+1), strings.NewReader(text)); err != nil {
			return nil, spec, err
		}
	}
	spec, err = in.Resolve(v1alpha1.Spec{}, nil)
	return in, spec, err
}

func dnsWith(fields string) string { return "{coreDNS: {" + fields + "}}" }

func TestLayers(t *testing.T) {
	const proxyFile = "apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\n"
	for name, files := range map[string][3]string{
		"mappings": {"{kubeProxy: {config: {mode: ipvs, ipvs: {strictARP: true}}}}", "{kubeProxy: {config: {ipvs: {scheduler: lc}}}, rollout: {soak: 1m0s}}",
			"{kubeProxy: {config: {mode: ipvs, ipvs: {strictARP: true, scheduler: lc}}}, rollout: {soak: 1m0s}}"},
		"null is a value in the first file": {"{kubeProxy: {config: {nodePortAddresses: null, mode: ipvs}}}", "{kubeProxy: {config: {mode: null}}}",
			"{kubeProxy: {config: {nodePortAddresses: null}}}"},
		"a list of values is replaced": {dnsWith("upstreams: [192.0.2.1]"), dnsWith("upstreams: [192.0.2.2]"), dnsWith("upstreams: [192.0.2.2]")},
		"a key of a map is dropped":    {dnsWith("workload: {env: {A: a, B: b}}"), dnsWith("workload: {env: {A: null}}"), dnsWith("workload: {env: {B: b}}")},
		"an add-on is dropped":         {dnsWith("upstreams: [192.0.2.1]"), "{coreDNS: null, kubeProxy: {}}", "{kubeProxy: {}}"},
		"zones": {dnsWith("forwardZones: [{zone: a, to: [x], options: [force_tcp]}, {zone: b, to: [x]}, {zone: c, to: [x]}, {zone: d, to: [x]}]"),
			dnsWith(`forwardZones: [{zone: e, to: [z]}, {zone: A., to: [z]}, {zone: b, state: Absent}, {zone: c, to: null}], "forwardZones[d]": null`),
			dnsWith("forwardZones: [{zone: A., to: [z], options: [force_tcp]}, {zone: b, state: Absent}, {zone: e, to: [z]}]")},
		"an Absent zone comes back": {dnsWith("forwardZones: [{zone: a, state: Absent}]"), dnsWith("forwardZones: [{zone: a, to: [x]}]"), dnsWith("forwardZones: [{zone: a, to: [x]}]")},
		"hosts go by name and family": {dnsWith(`hosts: [{ip: 192.0.2.1, names: [a, b, c, d]}, {ip: "fd00::1", names: [a]}]`),
			dnsWith(`hosts: [{ip: 192.0.2.2, names: [a]}, {ip: null, names: [c]}], "hosts[d=192.0.2.1]": null`),
			dnsWith(`hosts: [{ip: 192.0.2.1, names: [b]}, {ip: "fd00::1", names: [a]}, {ip: 192.0.2.2, names: [a]}]`)},
		"plugins": {dnsWith("plugins: [{name: log}, {name: cache, args: '5'}, {name: rewrite, args: name a x}, {name: rewrite, args: name b x}]"),
			dnsWith(`plugins: [{name: rewrite, args: name a z}, {name: cache, args: null}], "plugins[log]": null`),
			dnsWith("plugins: [{name: cache}, {name: rewrite, args: name a z}, {name: rewrite, args: name b x}]")},
		"a plugin goes as a whole": {dnsWith("plugins: [{name: rewrite, args: name a x}]"), dnsWith("plugins: [{name: rewrite, state: Absent}]"), dnsWith("plugins: [{name: rewrite, state: Absent}]")},
		"tolerations": {dnsWith("workload: {tolerations: [{key: a, operator: Exists}]}"), dnsWith("workload: {tolerations: [{key: b, operator: Exists}]}"),
			dnsWith("workload: {tolerations: [{key: a, operator: Exists}, {key: b, operator: Exists}]}")},
		"roles": {"{awsAuth: {roles: [{arn: a, username: a, groups: [x]}], accounts: ['1']}}", "{awsAuth: {roles: [{arn: a, groups: [z]}], accounts: ['2', '1']}}",
			"{awsAuth: {roles: [{arn: a, username: a, groups: [z]}], accounts: ['1', '2']}}"},
		"the later of config and unset wins": {"{kubeProxy: {config: {mode: ipvs, portRange: ''}, unset: [oomScoreAdj, bindAddress]}}", "{kubeProxy: {config: {oomScoreAdj: 1}, unset: [mode]}}",
			"{kubeProxy: {config: {oomScoreAdj: 1, portRange: ''}, unset: [bindAddress, mode]}}"},
		"Absent replaces the settings": {"{kubeProxy: {config: {mode: ipvs}}}", "{kubeProxy: {state: Absent}}", "{kubeProxy: {state: Absent}}"},
		"Present keeps them":           {"{kubeProxy: {config: {mode: ipvs}}}", "{kubeProxy: {state: Present}}", "{kubeProxy: {state: Present, config: {mode: ipvs}}}"},
		"another tool's file on top":   {dnsWith(""), proxyFile + "mode: ipvs", "{coreDNS: {}, kubeProxy: {config: {mode: ipvs}}}"},
	} {
		t.Run(name, func(t *testing.T) {
			in, got, err := layered(files[0], files[1])
			testenv.Check(t, err)
			var want v1alpha1.Spec
			testenv.Check(t, yaml.UnmarshalStrict([]byte(files[2]), &want))
			// A second Resolve, and one from a saved plan, must not see anything of the first.
			again := testenv.Must(in.Resolve(v1alpha1.Spec{}, nil))
			saved := testenv.Must(testenv.Must(testenv.Must(in.Save()).Input()).Resolve(v1alpha1.Spec{}, nil))
			for _, got := range []v1alpha1.Spec{got, again, saved} {
				if diff := cmp.Diff(asJSON(want), asJSON(got)); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

func TestMistakesInLayers(t *testing.T) {
	const base = "\n  coreDNS:\n    autoscale: {nodesPerReplica: 4}\n    forwardZones: [{zone: a, to: [x]}]"
	for later, want := range map[string]string{
		"\n  coreDNS:\n    forwardZones:\n":                  "2:5: spec.coreDNS.forwardZones: no value, which is ambiguous",
		"\n  coreDNS:\n    forwardZone: null":                "2:5: spec.coreDNS.forwardZone: unknown field",
		"\n  coreDNS:\n    forwardZones[b]: null":            "2:5: coreDNS.forwardZones[b]: no earlier file declares it",
		"\n  coreDNS:\n    forwardZones[a]: [x]":             "takes only null",
		"\n  kubeProxy:\n    config: {moed: null}":           "2:5: kubeProxy.config.moed: neither declared",
		"\n  coreDNS:\n    workload:\n      replicas: 3":     "2:6: coreDNS.workload.replicas: conflicts",
		"\n  coreDNS:\n    autoscale: {nodesPerReplica: -1}": "2:5: coreDNS.autoscale.nodesPerReplica",
	} {
		if _, _, err := layered(base, later); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", later, err, want)
		}
	}
}

func TestAValueKeepsItsFileAndLine(t *testing.T) {
	in, _, err := layered("\n  coreDNS:\n    forwardZones:\n    - zone: a\n      to: [x]\n    - zone: b\n      to: [x]\n      options: [o]",
		"\n  coreDNS:\n    forwardZones[a]: null\n    forwardZones:\n    - {zone: c, to: [x]}\n    - {zone: b, to: [z]}")
	testenv.Check(t, err)
	for path, want := range map[string]string{"[0].options[0]": "1:10", "[0].to[0]": "2:8", "[1].to": "2:7"} {
		if got := in.Where("coreDNS.forwardZones" + path); got != want {
			t.Errorf("%s is from %s, want %s", path, got, want)
		}
	}
}
