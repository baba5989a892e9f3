package declaration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/test/testenv"
)

const (
	secret = "s3cr3t"

	kubeadmInit     = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\ncertificateKey: " + secret + "\n"
	kubeProxyHeader = "apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\n"
	talosMachine    = "machine: {token: " + secret + "}\ncluster:\n  secret: " + secret + "\n"
	talosHeader     = "apiVersion: v1alpha1\nkind: KubeProxyConfig\n"
)

func TestForeignFilesMergeOntoLast(t *testing.T) {
	const last = "kubeProxy: {config: {ipvs: {scheduler: rr}}, unset: [mode]}"
	const merged = "kubeProxy: {config: {ipvs: {scheduler: rr, strictARP: true}, mode: ipvs}}"
	for _, tt := range []struct {
		name, file, want, modeAt, arpAt string
		ignored                         []string
	}{
		{"KubeProxyConfiguration", kubeProxyHeader + "mode: ipvs\nipvs: {strictARP: true}", merged, "f:3", "f:4", nil},
		{"kubeadm", kubeadmInit + "---\n" + kubeProxyHeader + "mode: ipvs\nipvs: {strictARP: true}", merged, "f:7", "f:8", []string{"InitConfiguration"}},
		{
			"Talos machine", talosMachine + "  proxy:\n    image: " + secret + "\n    mode: ipvs\n    extraArgs:\n      ipvs-strict-arp: true\n      token: " + secret,
			merged, "f:6", "f:8", []string{"machine", "cluster.secret", "cluster.proxy.image", "extraArgs.token"},
		},
		{"Talos extraArgs beat mode", "cluster:\n  proxy:\n    mode: iptables\n    extraArgs: {proxy-mode: ipvs, ipvs-strict-arp: ['true']}", merged, "f:4", "f:4", nil},
		{
			"Talos document", talosHeader + "mode: nftables\nconfig: {mode: ipvs, ipvs: {strictARP: true}}\nimage: i\nextraArgs: {cluster-cidr: " + secret + "}\n---\n" + talosMachine,
			merged, "f:4", "f:4", []string{"image", "extraArgs (cluster-cidr)"},
		},
		{
			"Talos JSON patch", "- {op: add, path: /machine/token, value: " + secret + "}\n- op: add\n  path: /cluster/proxy\n  value:\n    mode: iptables\n    extraArgs: {v: '9'}\n" +
				"- {op: replace, path: /cluster/proxy/mode, value: ipvs}\n- {op: add, path: /cluster/proxy/extraArgs/ipvs-strict-arp, value: 'true'}\n" +
				"- {op: remove, path: /cluster/proxy/extraArgs/v}\n- {op: add, path: /machine/certSANs/-, value: a}\n- {op: test, path: /cluster/proxy/mode, value: nftables}",
			merged, "f:7", "f:8", []string{"f:10: ignored machine", "f:9: ignored the removal of cluster.proxy.extraArgs.v"},
		},
		{"Talos JSON patch that only removes", `[{"op": "remove", "path": "/cluster/proxy"}]`, last, "", "", []string{"kubeProxy.unset", "no kube-proxy settings"}},
		{"kubeadm without settings", kubeadmInit, last, "", "", []string{"no kube-proxy settings"}},
		{"Talos machine disables", talosMachine + "  proxy: {disabled: true, mode: ipvs}", last, "", "", []string{"f:4: ignored cluster.proxy.disabled: true", "kubeProxy.state: Absent"}},
		{"Talos document disables", talosHeader + "enabled: false\nmode: ipvs", last, "", "", []string{"f:3: ignored enabled: false", "kubeProxy.state: Absent"}},
		{"Talos without settings", talosMachine, last, "", "", []string{"no kube-proxy settings"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			in := wantResolved(t, tt.file, last, tt.want)
			wantWhere(t, in, map[string]string{"kubeProxy.config.mode": tt.modeAt, "kubeProxy.config.ipvs.strictARP": tt.arpAt, "kubeProxy.config.ipvs.scheduler": ""})
			for _, note := range tt.ignored {
				if !strings.Contains(strings.Join(in.Ignored, "\n"), note) {
					t.Errorf("no note on %s in %q", note, in.Ignored)
				}
			}
			if kept := fmt.Sprintf("%+v %s", *in.layers[0], in.layers[0].imported); in.Complete() || strings.Contains(kept, secret) {
				t.Errorf("more than the settings was kept: %s", kept)
			}
		})
	}
}

func TestForeignRefusals(t *testing.T) {
	for _, tt := range [][2]string{
		{"kind: KubeProxyConfiguration\nmode: ipvs", "write apiVersion: kubeproxy.config.k8s.io/v1alpha1"},
		{kubeProxyHeader + "---\n" + kubeProxyHeader, "f:4: kube-proxy is configured both here and at f:1"},
		{talosMachine + "  proxy: {mode: ipvs}\n---\n" + talosHeader, "f:6: kube-proxy is configured both here and at f:4"},
		{"- {op: copy, from: /cluster/secret, path: /cluster/proxy/mode}", "f:1: what this operation sets depends on"},
		{"- {op: move, from: /cluster/proxy/mode, path: /machine/a}", "give the patched configuration"},
		{"- {op: test, path: /cluster}\n- {op: add, path: /machine/kubelet/extraConfig/clusterDNS/-, value: " + secret + "}", "f:2: what this operation sets"},
		{"- {op: put, path: /cluster/proxy/mode}", "op must be add"},
		{"- {op: test, path: /cluster}\n- {op: add, path: cluster.proxy}", "f:2: path must start with a slash"},
		{"- {op: add, path: /spec/replicas, value: 1}", "cannot read this as a mapping"},
		{kubeadmInit + "kube-proxy: {mode: " + secret + "}", "f:4: kube-proxy is no field of InitConfiguration"},
		{kubeadmInit + "kubeletConfiguration: {maxPods: 1}", "kind: KubeletConfiguration"},
		{"apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nproxy:\n  disabled: false\n  mode: ipvs", "f:5: proxy.mode is no field"},
		{talosHeader + "$patch: delete", "not supported by this release"},
		{talosHeader + "config: " + secret, "f:3: config: expected a mapping"},
		{talosMachine + "  proxy: " + secret, "f:4: cluster.proxy: expected a mapping"},
		{talosMachine + "  proxy: {extraArgs: {a: {b: " + secret + "}}}", "expected a string"},
		{talosMachine + "  proxy: {extraArgs: {conntrack-min: many}}", "f:4: --conntrack-min"},
	} {
		wantRefused(t, tt[0], tt[1])
	}
}

func TestCorpus(t *testing.T) {
	refused := map[string]string{"08.yaml": "unrendered template", "14.yaml": "write apiVersion"}
	for _, pattern := range []string{"kube-proxy-configs/*.yaml", "bootstrap/talos-*/*.yaml", "bootstrap/minikube-*/*.yaml"} {
		files, _ := filepath.Glob(filepath.Join(testenv.Corpus(t), pattern))
		if len(files) == 0 {
			t.Errorf("the corpus has no %s", pattern)
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			want := refused[filepath.Base(file)]
			if want != "" {
				wantRefused(t, string(text), want)
				continue
			}
			in, spec, err := resolve(string(text), v1alpha1.Spec{})
			if err != nil {
				t.Errorf("%s: %v", file, err)
				continue
			}
			// The first is the corpus's stand-in for keys, the second for tokens.
			if shown := asJSON(spec) + fmt.Sprint(in.Ignored); strings.Contains(shown, "UkVEQUNURUQ") || strings.Contains(shown, "aaaaaa.") {
				t.Errorf("%s: a secret is in %s", file, shown)
			}
		}
	}
}
