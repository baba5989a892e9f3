package api_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/fakeeks"
	"github.com/kubetend/kubetend/test/relay"
	"github.com/kubetend/kubetend/test/untyped"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	oneHost   = `coreDNS.hosts=[{"ip":"192.0.2.7","names":["db.corp.example"]}]`
	warmIPs   = "vpcCNI.env.WARM_IP_TARGET=5"
	oneRole   = `awsAuth.roles=[{"arn":"arn:aws:iam::111122223333:role/ci","username":"ci","groups":["ci"]}]`
	toNFT     = "kubeProxy.config.mode=nftables"
	adoptDNS  = "adopt coredns --chart " + dnsChart
	adoptCNI  = "adopt vpc-cni --chart " + cniChart
	acceptAll = " --yes --allow-unproven --allow-outage --allow-mode-change"
)

// schedule is a command whose output and steps are pinned.
type schedule struct {
	name string
	// earlier commands run while the cluster has no nodes, and prepare runs after them.
	earlier []string
	prepare func(relayed)
	command string
	noNodes bool
}

func applying(settings ...string) string { return "apply --set " + strings.Join(settings, " --set ") }

var kubeadmSchedules = []schedule{
	{name: "proxy-file", command: applying(openMetrics)},
	{name: "proxy-file-no-nodes", command: applying(openMetrics), noNodes: true},
	{name: "proxy-template", command: applying("kubeProxy.workload.podLabels.team=net")},
	{name: "proxy-mode", command: applying(toNFT)},
	{name: "proxy-version", command: applying("kubeProxy.version=v1.34.1")},
	{name: "proxy-pools", prepare: addPool, command: applying(openMetrics)},
	{name: "proxy-addon-manager", prepare: addAddonManager, command: applying(openMetrics)},
	{name: "proxy-rollback", earlier: []string{applying(openMetrics)}, command: "rollback"},
	{name: "metrics-proxy", command: applying(authenticated)},
	{name: "metrics-proxy-from-open-port", earlier: []string{applying(openMetrics)}, command: applying("kubeProxy={}", authenticated)},
	{name: "metrics-proxy-rollback", earlier: []string{applying(authenticated)}, command: "rollback"},
	{name: "dns-file", command: applying(oneHost)},
	{name: "dns-old-pods-kept", earlier: []string{applying(`coreDNS.plugins=[{"name":"health","options":[]}]`)}, prepare: dropLameduck, command: applying(oneHost)},
	{name: "dns-replicas", command: applying("coreDNS.workload.replicas=3", "coreDNS.workload.disruptionBudget.minAvailable=1")},
	{name: "dns-version", command: applying("coreDNS.version=v1.13.1")},
	{name: "dns-service", prepare: func(r relayed) { r.remove(dnsServiceRef) }, command: applying("coreDNS.state=Present")},
	{name: "cni-env", command: applying(warmIPs)},
	{name: "aws-auth", command: applying(oneRole)},
	{name: "all-at-once", command: applying(openMetrics, oneHost, warmIPs)},
	{name: "bare", command: "bare"},
	{name: "bare-rollback", earlier: []string{"bare"}, command: "rollback"},
	{name: "install-from-journal", earlier: []string{"bare kube-proxy"}, command: applying("kubeProxy.state=Present", openMetrics)},
	{name: "install-from-baseline", prepare: func(r relayed) { r.remove(dnsDeployment) }, command: applying("coreDNS.state=Present", oneHost)},
	{name: "install-rollback", earlier: []string{"bare coredns", applying("coreDNS.state=Present")}, command: "rollback"},
	{name: "adopt-dns", command: adoptDNS},
	{name: "adopt-dns-prepare-only", command: adoptDNS + " --prepare-only"},
	{name: "adopt-dns-rollback", earlier: []string{adoptDNS}, command: "rollback"},
	{name: "adopt-cni", command: adoptCNI},
	{name: "adopt-proxy", command: "adopt kube-proxy --chart ../../charts/kube-proxy"},
}

var eksSchedules = []schedule{
	{name: "eks-proxy", command: applying(scheduler, openMetrics)},
	{name: "eks-proxy-no-nodes", command: applying(scheduler, openMetrics), noNodes: true},
	{name: "eks-proxy-mode", command: applying("kubeProxy.config.mode=ipvs")},
	{name: "eks-proxy-version", command: applying("kubeProxy.version=v1.34.5")},
	{name: "eks-proxy-rollback", earlier: []string{applying(scheduler)}, command: "rollback"},
	{name: "eks-dns", command: applying(oneHost)},
	{name: "eks-dns-replicas", command: applying("coreDNS.workload.replicas=3")},
	{name: "eks-bare", command: "bare coredns kube-proxy"},
	{name: "eks-bare-rollback", earlier: []string{"bare kube-proxy"}, command: "rollback"},
	{name: "eks-install", command: applying("vpcCNI.state=Present")},
	{name: "eks-install-rollback", earlier: []string{applying("vpcCNI.state=Present")}, command: "rollback"},
	{name: "eks-adopt", command: adoptDNS},
	{name: "eks-adopt-rollback", earlier: []string{adoptDNS}, command: "rollback"},
}

// TestSchedules pins what each kind of change prints, and the steps and checks that it would journal.
// The nodes and pods are objects only, and the relay refuses the revision, so nothing runs.
func TestSchedules(t *testing.T) {
	useHelm(t)
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	r := startRelayed(t)
	r.installKubeadm()
	r.createFrom("testdata/helm-labelled-cni.yaml")
	start := r.contents()
	for _, s := range kubeadmSchedules {
		t.Run(s.name, func(t *testing.T) {
			r.in(t).restore(start)
			r.in(t).pin(s, "")
		})
	}
	for _, s := range eksSchedules {
		t.Run(s.name, func(t *testing.T) {
			r.in(t).restore(start)
			r.in(t).becomeEKS(start)
			r.in(t).pin(s, onEKS)
		})
	}
}

const onEKS = " --eks-cluster " + fakeeks.ClusterName + " --aws-timeout=5s"

var (
	dnsServiceRef = object.Ref{APIVersion: "v1", Kind: "Service", Namespace: system, Name: "kube-dns"}
	proxyConfig   = object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: system, Name: proxy}
	proxySet      = object.Ref{APIVersion: "apps/v1", Kind: "DaemonSet", Namespace: system, Name: proxy}
	kubeadmConfig = object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: system, Name: "kubeadm-config"}
)

func (c *cluster) remove(refs ...object.Ref) {
	c.Helper()
	for _, ref := range refs {
		c.check(untyped.For(c.client.Dynamic, ref).Delete(c.Context(), ref.Name, metav1.DeleteOptions{}))
	}
}

// offerOnEKS starts a stand-in for EKS that offers the add-ons among start, and manages none.
func (r relayed) offerOnEKS(start contents) *fakeeks.Server {
	r.Helper()
	config := must(kubeconfigOf(r.kubeconfig))(r.cluster)
	eks := fakeeks.Start(r.T, fakeeks.Options{Kube: r.server.Config, Endpoint: config.Host})
	eks.Setenv(r.T)
	dns := object.Manifest(start[dnsDeployment])
	dns.SetLabels(map[string]string{"eks.amazonaws.com/component": "coredns"})
	eks.Offer(proxy, fakeeks.Software{Versions: []string{installedBuild, "v1.34.5-eksbuild.9"}, Objects: []*unstructured.Unstructured{start[proxyConfig], start[proxySet]}})
	eks.Offer("coredns", fakeeks.Software{Versions: []string{dnsBuild}, Objects: []*unstructured.Unstructured{start[dnsConfig], dns}})
	eks.Offer("vpc-cni", fakeeks.Software{Versions: []string{"v1.20.4-eksbuild.1"}, Objects: []*unstructured.Unstructured{start[cniConfig], start[cniSet]}})
	return eks
}

const dnsBuild = "v1.12.1-eksbuild.1"

// becomeEKS has EKS manage kube-proxy and CoreDNS, and removes the VPC CNI.
func (r relayed) becomeEKS(start contents) *fakeeks.Server {
	r.Helper()
	r.remove(kubeadmConfig, cniSet, cniConfig, proxySet, proxyConfig, dnsDeployment, dnsConfig)
	eks := r.offerOnEKS(start)
	eks.Install(r.T, fakeeks.Addon{Name: proxy, Version: installedBuild})
	eks.Install(r.T, fakeeks.Addon{Name: "coredns", Version: dnsBuild})
	return eks
}

func addPool(r relayed) {
	second := object.Manifest(r.contents()[proxySet])
	second.SetName("kube-proxy-b")
	r.check(object.Put(second, object.Path{"spec", "template", "spec", "nodeSelector"}, json.RawMessage(`{"pool":"b"}`)))
	r.createAll([]*unstructured.Unstructured{second})
	r.patch(proxySet, `{"spec":{"template":{"spec":{"nodeSelector":{"pool":"a"}}}}}`)
}

func addAddonManager(r relayed) {
	for _, ref := range []object.Ref{proxySet, proxyConfig} {
		file := object.Manifest(r.contents()[ref])
		file.SetLabels(map[string]string{"addonmanager.kubernetes.io/mode": "Reconcile"})
		r.patch(ref, fmt.Sprintf(`{"metadata":{"labels":%s,"annotations":{%q:%s}}}`, object.JSON(file.GetLabels()), corev1.LastAppliedConfigAnnotation, object.JSON(string(object.JSON(file)))))
	}
	r.addPod(metav1.ObjectMeta{Name: "kube-addon-manager-node1"}, corev1.PodSpec{NodeName: "node1", Containers: []corev1.Container{{Name: "manager", Image: "addon-manager:1"}}})
}

func dropLameduck(r relayed) {
	data := r.contents()[dnsConfig].Object["data"]
	r.patch(dnsConfig, `{"data":`+strings.ReplaceAll(string(object.JSON(data)), "lameduck 5s", "")+`}`)
}

// addNodes adds three nodes, which have no address that the API server could dial.
func (c *cluster) addNodes() (nodes []*corev1.Node) {
	c.Helper()
	for i, pool := range []string{"a", "a", "b"} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node", i+1), Labels: map[string]string{corev1.LabelOSStable: "linux", "pool": pool}}}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		nodes = append(nodes, must(c.client.CoreV1().Nodes().Create(c.Context(), node, metav1.CreateOptions{}))(c))
	}
	return nodes
}

// addPods adds the pods that the workloads' controllers would make.
func (c *cluster) addPods(nodes []*corev1.Node) {
	c.Helper()
	add := func(kind string, workload metav1.Object, template corev1.PodTemplateSpec, node *corev1.Node) {
		if pool := template.Spec.NodeSelector["pool"]; pool == "" || pool == node.Labels["pool"] {
			template.Name, template.Spec.NodeName = workload.GetName()+"-"+node.Name, node.Name
			template.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(workload, appsv1.SchemeGroupVersion.WithKind(kind))}
			c.addPod(template.ObjectMeta, template.Spec)
		}
	}
	for _, set := range must(c.client.AppsV1().DaemonSets(system).List(c.Context(), metav1.ListOptions{}))(c).Items {
		for _, node := range nodes {
			add("DaemonSet", &set, set.Spec.Template, node)
		}
	}
	for _, deployment := range must(c.client.AppsV1().Deployments(system).List(c.Context(), metav1.ListOptions{}))(c).Items {
		for _, node := range nodes[:2] {
			add("ReplicaSet", &deployment, deployment.Spec.Template, node)
		}
	}
}

func (c *cluster) addPod(meta metav1.ObjectMeta, spec corev1.PodSpec) {
	c.Helper()
	pods := c.client.CoreV1().Pods(system)
	pod := must(pods.Create(c.Context(), &corev1.Pod{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{}))(c)
	pod.Status.Phase, pod.Status.PodIP = corev1.PodRunning, "127.0.0.1" // the API server's proxy refuses loopback
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	for _, container := range spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
		})
	}
	must(pods.UpdateStatus(c.Context(), pod, metav1.UpdateOptions{}))(c)
}

func (c *cluster) removePods() {
	c.Helper()
	c.check(c.client.CoreV1().Pods(system).DeleteCollection(c.Context(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
}

func (r relayed) pin(s schedule, flags string) {
	r.removePods()
	for _, command := range s.earlier {
		r.exits(0, nil, strings.Fields(command+flags+acceptAll)...)
	}
	if s.prepare != nil {
		s.prepare(r)
	}
	if !s.noNodes {
		r.addPods(r.addNodes())
	}
	if flags == onEKS && !s.noNodes { // a chart takes the label of EKS off the add-on
		r.patch(object.Ref{APIVersion: "v1", Kind: "Node", Name: "node1"}, `{"metadata":{"labels":{"eks.amazonaws.com/nodegroup":"a"}}}`)
	}
	var revision []byte
	keep := at(http.MethodPost, "/kubetend-system/secrets", func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
		revision = r.revisionIn(must(io.ReadAll(request.Body))(r.cluster))
		return relay.Forbidden.Strike(request, server)
	})
	golden := r.exits(2, keep, strings.Fields(s.command+flags+acceptAll)...)
	if revision == nil {
		r.Fatalf("it journaled nothing:\n%s", golden)
	}
	golden += "\n" + r.outline(revision)
	if plan, isApply := strings.CutPrefix(s.command, "apply"); isApply {
		golden += "\n" + r.exits(0, nil, strings.Fields("plan -o json"+plan+flags)...)
	}
	r.matchesGolden(filepath.Join("testdata", "schedules", s.name+".txt"), golden)
}

// anyPod stands for whichever pod's failure was read last.
var anyPod = regexp.MustCompile(`port-forward to pod [^\n"]*`)

func (c *cluster) matchesGolden(path, got string) {
	c.Helper()
	got = anyPod.ReplaceAllString(got, "port-forward to a pod fails")
	if *update {
		c.check(os.MkdirAll(filepath.Dir(path), 0o755))
		c.check(os.WriteFile(path, []byte(got), 0o644))
	}
	if diff := cmp.Diff(strings.Split(string(must(os.ReadFile(path))(c)), "\n"), strings.Split(got, "\n")); diff != "" {
		c.Errorf("%s (-want +got; -update rewrites it):\n%s", path, diff)
	}
}

// revisionIn returns the JSON of the revision in a request's Secret.
func (c *cluster) revisionIn(body []byte) []byte {
	c.Helper()
	var secret corev1.Secret
	_, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, &secret)
	c.check(err)
	return c.unzip(secret.Data[revisionKey])
}

const revisionKey = "revision.json.gz"

func (c *cluster) unzip(packed []byte) []byte {
	c.Helper()
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed)))(c)))(c)
}

// outline gives each step and each plan of checks a line.
func (c *cluster) outline(revision []byte) string {
	c.Helper()
	var stored struct{ Steps, Traffic []any }
	c.check(json.Unmarshal(revision, &stored))
	var text strings.Builder
	for _, step := range stored.Steps {
		fmt.Fprintf(&text, "step %s\n", object.JSON(abridge("", step)))
	}
	for _, checks := range stored.Traffic {
		fmt.Fprintf(&text, "checks %s\n", object.JSON(abridge("", checks)))
	}
	return text.String()
}

// abridge puts digests in the place of whole objects and long values.
func abridge(key string, value any) any {
	digest := fmt.Sprintf("#%.4x", sha256.Sum256(object.JSON(value)))
	switch value := value.(type) {
	case map[string]any:
		if meta, isObject := value["metadata"].(map[string]any); isObject {
			return fmt.Sprint(value["kind"], "/", meta["name"], digest)
		}
		if key == "expect" || key == "from" || key == "to" {
			return digest
		}
		for key := range value {
			value[key] = abridge(key, value[key])
		}
	case []any:
		if key == "spare" { // it lists the API server's own objects too
			return "..."
		}
		for i := range value {
			value[i] = abridge(key, value[i])
		}
	case string:
		if len(value) > 100 {
			return digest
		}
	}
	return value
}
