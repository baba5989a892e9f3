package api_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/apiserver"
	"github.com/kubetend/kubetend/test/testenv"
	"github.com/kubetend/kubetend/test/untyped"
)

// TestAdoptWithHelm4 adopts into a chart whose crds folder has one CRD that EKS manages, and one that the cluster lacks.
func TestAdoptWithHelm4(t *testing.T) {
	server := apiserver.Start(t)
	t.Setenv("KUBECONFIG", server.Kubeconfig)
	c, chart, programs := stock(t, server), t.TempDir(), t.TempDir()
	c.check(os.CopyFS(chart, os.DirFS(cniChart)))
	c.check(os.Mkdir(filepath.Join(chart, "crds"), 0o700))
	missing := strings.NewReplacer("eniconfigs", "others", "ENIConfig", "Other").Replace(eniConfigCRD)
	c.check(os.WriteFile(filepath.Join(chart, "crds", "a.yaml"), []byte(strings.Replace(eniConfigCRD, `"type":"object"`, `"type":"object","description":"newer"`, 1)), 0o600))
	c.check(os.WriteFile(filepath.Join(chart, "crds", "b.yaml"), []byte(missing), 0o600))
	crd := parsed(eniConfigCRD)
	crd = must(untyped.For(c.client.Dynamic, object.RefOf(crd)).Apply(t.Context(), crd.GetName(), crd, metav1.ApplyOptions{FieldManager: "eks"}))(c)
	for manifest := range strings.SplitSeq(string(must(os.ReadFile("testdata/helm-labelled-cni.yaml"))(c)), "\n---\n") {
		c.create(parsed(manifest))
	}
	// A mark from before the adoption shows no takeover.
	track := func(apiVersion, kind, name string) {
		ref := object.Ref{APIVersion: apiVersion, Kind: kind, Namespace: "kube-system", Name: name}
		patch := `{"metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"cni:` + kind + `:kube-system/` + name + `"}}}`
		must(untyped.For(c.client.Dynamic, ref).Patch(t.Context(), ref.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}))(c)
	}
	track("v1", "ConfigMap", "amazon-vpc-cni")
	// Helm 4.2.1 to 4.2.4 print these lines for a chart from a registry. The lab's Helm is 4.2.0.
	c.check(os.WriteFile(filepath.Join(programs, "helm"),
		[]byte("#!/bin/sh\necho 'Pulled: registry.example/aws-vpc-cni:1.0.0'\necho 'Digest: sha256:00'\nexec "+testenv.Tool(t, "helm")+` "$@"`), 0o700))
	t.Setenv("PATH", programs+string(os.PathListSeparator)+os.Getenv("PATH"))

	c.says(c.run(0, "adopt", "vpc-cni", "--yes", "--chart", chart), "is deployed")
	if now := must(c.client.Objects.Get(t.Context(), object.RefOf(crd)))(c); now.GetGeneration() != crd.GetGeneration() {
		t.Errorf("EKS's CRD was changed: %s", object.JSON(now))
	}
	must(c.client.Objects.Get(t.Context(), object.RefOf(parsed(missing))))(c)

	// Argo CD would apply the chart again over whatever a rollback restores.
	track("apps/v1", "DaemonSet", "aws-node")
	c.says(c.writesNothing(2, "rollback", "--yes"), "Argo CD has since taken over DaemonSet", "Application cni")
}
