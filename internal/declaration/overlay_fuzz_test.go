package declaration

import (
	"strings"
	"testing"

	"github.com/kubetend/kubetend/api/v1alpha1"
)

// FuzzFiles reads two files of any kind, and wants what they give to be the same after a saved plan and after the journal.
func FuzzFiles(f *testing.F) {
	const header = "apiVersion: kubetend.dev/v1alpha1\nkind: CoreAddons\nspec:\n"
	base := header + `  kubeProxy: {config: {mode: ipvs, ipvs: {strictARP: true}}, unset: [udpIdleTimeout]}
  coreDNS:
    forwardZones: [{zone: corp.example, to: [192.0.2.5]}]
    hosts: [{ip: 192.0.2.9, names: [a.example, b.example]}]
    plugins: [{name: log}, {name: rewrite, args: name a b}]
    workload: {tolerations: [{key: a}]}
  awsAuth: {roles: [{arn: "arn:aws:iam::111122223333:role/a", username: a}]}
`
	f.Add(base, header+"  coreDNS:\n    plugins[log]: null\n    hosts: [{ip: 192.0.2.1, names: [b.example]}]\n    servers: [{zones: [x], plugins: [{name: whoami}]}]\n")
	f.Add(base, header+"  kubeProxy: {config: {ipvs: null}, unset: [mode]}\n  monitoring: {authenticated: true}\n  rollout: {resolve: [a.example], soak: 1m}\n")
	f.Add("- {op: add, path: /cluster/proxy, value: {mode: ipvs, extraArgs: {v: '2'}}}\n- {op: remove, path: /cluster/proxy/mode}\n", "")
	f.Add("apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\nmode: nftables\n", base)
	f.Fuzz(func(t *testing.T, first, second string) {
		in, err := Read("first", strings.NewReader(first))
		if err == nil && second != "" {
			in, err = in.With("second", strings.NewReader(second))
		}
		if err != nil {
			return
		}
		spec, err := in.Resolve(v1alpha1.Spec{}, nil)
		if err != nil {
			return
		}
		if _, again, err := resolve("", spec); err != nil || asJSON(again) != asJSON(spec) {
			t.Fatalf("in the journal, %s became %s, %v", asJSON(spec), asJSON(again), err)
		}
		saved, err := in.Save()
		if err == nil {
			in, err = saved.Input()
		}
		if err != nil {
			t.Fatalf("%s cannot be saved and read: %v", asJSON(spec), err)
		}
		if again, err := in.Resolve(v1alpha1.Spec{}, nil); err != nil || asJSON(again) != asJSON(spec) {
			t.Fatalf("in a saved plan, %s became %s, %v", asJSON(spec), asJSON(again), err)
		}
	})
}
