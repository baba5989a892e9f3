package api_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/addon/vpccni"
	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/eks/eksapi"
	"github.com/kubetend/kubetend/test/fakeeks"
	"github.com/kubetend/kubetend/test/testenv"
	"github.com/kubetend/kubetend/test/untyped"
)

const (
	eniConfigCRD = `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"eniconfigs.crd.k8s.amazonaws.com"},
"spec":{"group":"crd.k8s.amazonaws.com","scope":"Cluster","names":{"plural":"eniconfigs","kind":"ENIConfig"},
"versions":[{"name":"v1alpha1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}}]}}`
	cniSpec = `{vpcCNI: {env: {WARM_IP_TARGET: "7"}, customNetworking: {subnets: {eu-west-1a: {id: subnet-0a, securityGroups: [sg-0b]}}}}}`
)

func (c *awsCluster) cniCorpus(t *testing.T) {
	clusters := filepath.Join(testenv.Corpus(t), "clusters")
	dumps, _ := filepath.Glob(filepath.Join(clusters, "eks-1*", "addons.json"))
	manifests, _ := filepath.Glob(filepath.Join(clusters, "eks-parts", "vpc-cni", "*"))
	if len(dumps) == 0 || len(manifests) == 0 {
		t.Fatal("the corpus has no aws-node")
	}
	crd := awsJSON[*unstructured.Unstructured](t, []byte(eniConfigCRD))
	_, err := untyped.For(c.Dynamic, object.RefOf(crd)).Create(t.Context(), crd, metav1.CreateOptions{})
	awsMust(t, err)
	configs := untyped.For(c.Dynamic, object.Ref{APIVersion: snapshot.ENIConfigAPIVersion, Kind: snapshot.ENIConfigKind})
	for _, err := configs.List(t.Context(), metav1.ListOptions{}); err != nil; _, err = configs.List(t.Context(), metav1.ListOptions{}) {
		awsMust(t, kube.Sleep(t.Context(), 50*time.Millisecond))
	}
	sets := c.AppsV1().DaemonSets(metav1.NamespaceSystem)
	live := func() *appsv1.DaemonSet {
		set, err := sets.Get(t.Context(), "aws-node", metav1.GetOptions{})
		awsMust(t, err)
		return set
	}
	for i, file := range slices.Concat(dumps, manifests) {
		c.forget(t)
		dump, err := snapshot.Load(file, os.Stdin)
		awsMust(t, err)
		found := vpccni.Addon().Find(addon.Cluster{Snapshot: dump}).Roots
		if len(found) == 0 {
			t.Fatalf("%s: no VPC CNI found", file)
		}
		set := snapshot.Named(dump.DaemonSets, found[0].Name)
		before, err := sets.Create(t.Context(), &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: set.Name, Labels: set.Labels}, Spec: set.Spec}, metav1.CreateOptions{})
		awsMust(t, err)

		c.run(t, awsApply, cniSpec, 0, "a node holds fewer pods")
		var changed []string
		for _, edit := range object.Diff(before, live()) {
			if path := edit.Path.String(); !strings.HasPrefix(path, "metadata.annotations.deprecated") {
				changed = append(changed, strings.TrimSuffix(strings.TrimPrefix(path, "spec.template.spec.containers[name=aws-node].env"), ".value"))
			}
		}
		if diff := cmp.Diff([]string{"[name=AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG]", "[name=ENI_CONFIG_LABEL_DEF]", "[name=WARM_IP_TARGET]"}, changed); diff != "" {
			t.Fatalf("%s: %s", file, diff)
		}
		config, err := configs.Get(t.Context(), "eu-west-1a", metav1.GetOptions{})
		awsMust(t, err)
		if spec := object.Get(config, object.Path{"spec"}); string(spec) != `{"securityGroups":["sg-0b"],"subnet":"subnet-0a"}` {
			t.Fatalf("%s: the ENIConfig holds %s", file, spec)
		}
		if i == 0 {
			// An upgrade's manifest resets the variables: that is noticed, and the same declaration mends it.
			reset := live()
			reset.Spec = before.Spec
			_, err := sets.Update(t.Context(), reset, metav1.UpdateOptions{})
			awsMust(t, err)
			c.run(t, "verify", "", 1, "CUSTOM_NETWORK_CFG")
			c.run(t, "inspect", "", 0, "resets its variables")
			c.run(t, awsApply, cniSpec, 0, "")
		}
		c.run(t, "verify", "", 0, "")

		c.run(t, "rollback --yes", "", 0, "deletes ENIConfig")
		left, err := configs.List(t.Context(), metav1.ListOptions{})
		awsMust(t, err)
		if diff := cmp.Diff(before.Spec, live().Spec); diff != "" || len(left.Items) > 0 {
			t.Fatalf("%s: %d ENIConfigs left; %s", file, len(left.Items), diff)
		}
		awsMust(t, sets.Delete(t.Context(), set.Name, metav1.DeleteOptions{}))
	}
}

func (c *awsCluster) managedConflicts(t *testing.T) {
	const name = "kube-proxy"
	file := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "proxy"}, Data: map[string]string{"config.conf": "kind: KubeProxyConfiguration\n"}}
	c.eks.Offer(name, fakeeks.Software{Versions: []string{"v1"}, Objects: []*unstructured.Unstructured{object.From(file)}})
	c.eks.Install(t, fakeeks.Addon{Name: name, Version: "v1"})
	client, err := eksapi.Connect(t.Context(), eksapi.Target{Cluster: fakeeks.ClusterName}, c.Config.Host, eksapi.Options{Poll: time.Millisecond})
	awsMust(t, err)
	configMaps := c.CoreV1().ConfigMaps(file.Namespace)
	file.Data = map[string]string{"config.conf": "edited"}
	_, err = configMaps.Update(t.Context(), file, metav1.UpdateOptions{FieldManager: "someone"})
	awsMust(t, err)
	holds := func(want string) {
		t.Helper()
		if live, err := configMaps.Get(t.Context(), file.Name, metav1.GetOptions{}); err != nil || !strings.Contains(live.Data["config.conf"], want) {
			t.Fatalf("the file is %q, want %q: %v", live.Data, want, err)
		}
	}
	update := func(change eksapi.Change) error {
		awsMust(t, client.Begin(t.Context(), change, eksapi.Wait{}))
		_, err := client.Finish(t.Context(), change, eksapi.Wait{})
		return err
	}
	change := eksapi.Change{Addon: name, Resolve: eksapi.None, Edits: []object.Edit{{Path: object.Path{"mode"}, To: object.JSON("ipvs")}}}
	if err := update(change); !errors.Is(err, eksapi.ErrFailed) || !strings.Contains(err.Error(), "ConfigMap proxy - .data.config.conf") {
		t.Fatalf("NONE gave %v", err)
	}
	holds("edited")
	change.Resolve = eksapi.Preserve
	awsMust(t, update(change))
	holds("edited")
	change.Resolve = eksapi.Overwrite
	awsMust(t, update(eksapi.Change{Addon: name, Resolve: change.Resolve, Edits: object.Reversed(change.Edits)}))
	holds("KubeProxyConfiguration")
	awsMust(t, update(change))
	awsMust(t, client.Delete(t.Context(), name))
	holds("ipvs")
}
