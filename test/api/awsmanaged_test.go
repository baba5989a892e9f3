package api_test

import (
	"context"
	"net/http"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/apiserver"
	"github.com/kubetend/kubetend/test/fakeeks"
)

const (
	installedBuild = "v1.34.3-eksbuild.1"
	ownValues      = "# ours\npodLabels:\n  team: net\n"
	ownRole        = "arn:aws:iam::111122223333:role/proxy"
	scheduler      = "kubeProxy.config.ipvs.scheduler=lc"
	applyMixed     = "apply --yes --set " + scheduler + " --set " + openMetrics
)

// managedCluster has a kube-proxy that the stand-in for EKS manages, and no nodes.
type managedCluster struct {
	*cluster
	eks *fakeeks.Server
}

func TestManaged(t *testing.T) {
	server := apiserver.Start(t)
	t.Setenv("KUBECONFIG", server.Kubeconfig)
	for _, tt := range []struct {
		name string
		test func(managedCluster)
	}{
		{"settings take their routes and are released", managedSettings},
		{"a refusal by AWS changes nothing", managedRefusals},
		{"a failed update is undone", managedFailures},
		{"a time-out is finished by rollback", managedTimeout},
		{"an update with OVERWRITE is repaired, and its values stay", managedOtherWriter},
		{"a conntrack limit is put back after an update", managedConntrack},
		{"without AWS, settings go direct and bare refuses", managedBlind},
		{"bare releases, and rollback creates again", managedBare},
		{"state Present has EKS install", managedInstall},
		{"versions are EKS's", managedVersions},
		{"a version on record is not yet one that runs", managedVersionOnRecord},
		{"an undo that EKS refuses still restores the other add-ons", managedUndoRefused},
		{"entries that the cluster would ignore are no success", managedAccessEntriesOnly},
		{"an access entry overrides aws-auth", managedAccessEntries},
		{"the budget goes through EKS", managedBudget},
		{"a hand edit stays one, and EKS's own fields stay its own", managedFieldManagers},
		{"without nodes, EKS is not waited for", managedWithoutNodes},
		{"without nodes, one update carries values and a version", managedVersionWithoutNodes},
		{"without nodes, EKS may be slow to begin on a version", managedSlowVersionWithoutNodes},
		{"a version gives way to an update that came first", managedVersionAfterAnother},
		{"the CNI's resources, subnets, right and versions", managedCNI},
		{"nodes of Auto Mode may come", managedAutoMode},
		{"AWS is not asked about another distribution", managedElsewhere},
	} {
		t.Run(tt.name, func(t *testing.T) { tt.test(managedStock(t, server)) })
	}
}

func managedStock(t *testing.T, server *apiserver.Server) managedCluster {
	t.Helper()
	c := managedCluster{stock(t, server), fakeeks.Start(t, fakeeks.Options{Kube: server.Config})}
	c.eks.Setenv(t)
	example := must(snapshot.Load("../../examples/dumps/kubeadm.yaml", os.Stdin))(c.cluster)
	// This marks the cluster as EKS, also while it has no kube-proxy.
	dns, deployments := example.Deployments[0], c.client.AppsV1().Deployments(system)
	metav1.SetMetaDataLabel(&dns.ObjectMeta, "eks.amazonaws.com/component", "coredns")
	must(deployments.Create(t.Context(), dns, metav1.CreateOptions{}))(c.cluster)
	t.Cleanup(func() {
		c.check(deployments.DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
	c.check(c.client.CoreV1().ConfigMaps(system).Delete(t.Context(), proxy, metav1.DeleteOptions{}))
	c.check(c.client.AppsV1().DaemonSets(system).Delete(t.Context(), proxy, metav1.DeleteOptions{}))
	c.eks.Offer(proxy, fakeeks.Software{
		Versions: []string{installedBuild, "v1.34.1-eksbuild.1", "v1.34.5-eksbuild.9", "v1.34.6-eksbuild.1", "v1.34.5-eksbuild.10"},
		Images:   map[string]string{"v1.34.5-eksbuild.10": "registry.example.test/kube-proxy:v1.34.5-minimal-eksbuild.10"},
		Objects:  []*unstructured.Unstructured{object.Manifest(example.ConfigMap(proxy)), object.Manifest(example.DaemonSets[0])},
	})
	c.eks.Install(t, fakeeks.Addon{Name: proxy, Version: installedBuild, Values: ownValues, RoleARN: ownRole})
	return c
}

func eksArgs(line string) []string {
	return append([]string{"--eks-cluster", fakeeks.ClusterName, "--aws-timeout=5s"}, strings.Fields(line)...)
}

func (c managedCluster) tend(code int, line string, says ...string) {
	c.Helper()
	c.says(c.run(code, eksArgs(line)...), says...)
}

func (c managedCluster) refuses(line string, says ...string) {
	c.Helper()
	c.says(c.writesNothing(2, eksArgs(line)...), says...)
}

func (c managedCluster) addon() fakeeks.Addon {
	addon, _ := c.eks.Addon(proxy)
	return addon
}

// isAsBefore checks both the objects and EKS's record.
func (c managedCluster) isAsBefore(content string) {
	c.Helper()
	c.same(c.content(), content)
	addon := c.addon()
	c.same(addon.Status+addon.Version+addon.RoleARN+addon.Values, "ACTIVE"+installedBuild+ownRole+ownValues)
}

func managedSettings(c managedCluster) {
	before := c.content()
	c.tend(0, "inspect", "managed by EKS at "+installedBuild)
	c.eks.Fail("UpdateAddon", fakeeks.Throttled, 3)
	c.tend(0, applyMixed, "lc (hook route)", "does not take metricsBindAddress", "NONE", "OVERWRITE", "PRESERVE")
	c.says(c.file(), "scheduler: ", "lc", "0.0.0.0:10249")
	c.says(c.addon().Values, ownValues, "scheduler: lc")
	c.says(c.writesNothing(0, eksArgs(applyMixed)...), "Nothing to do")
	c.tend(0, "apply --yes --set "+release, "hook route")
	c.isAsBefore(before)
	c.tend(0, "rollback --yes")
	c.says(c.addon().Values, "scheduler: lc")
	c.tend(0, "rollback --yes")
	c.isAsBefore(before)
	c.tend(0, "plan --set kubeProxy.config.mode=nftables", "does not take mode")
}

func managedRefusals(c managedCluster) {
	before := c.content()
	c.refuses(applyMixed+" --eks-cluster other", "no cluster other")
	c.eks.Fail("DescribeAddon", fakeeks.Throttled, 8)
	c.refuses(applyMixed, "keeps throttling DescribeAddon")

	namesake := fakeeks.Start(c.T, fakeeks.Options{Endpoint: "https://other.cluster.invalid"})
	namesake.Setenv(c.T)
	c.refuses(applyMixed, "not the cluster that AWS knows", "other.cluster.invalid")
	c.refuses("bare kube-proxy --yes", "not the cluster that AWS knows")
	if calls := namesake.Calls(""); len(calls) != len(namesake.Calls("DescribeCluster")) {
		c.Errorf("the namesake got %v", calls)
	}
	c.eks.Setenv(c.T)
	c.isAsBefore(before)

	c.eks.Stall(true)
	c.eks.Occupy(proxy, ownValues)
	c.refuses(applyMixed, "in progress")
	c.refuses("bare kube-proxy --yes", "in progress")
}

func managedFailures(c managedCluster) {
	before := c.content()
	c.eks.Fail("UpdateAddon", fakeeks.Denied, 1)
	c.tend(1, applyMixed, "denies access to UpdateAddon")
	c.isAsBefore(before)
	c.eks.Fail("UpdateAddon", fakeeks.Throttled, 8)
	c.tend(1, applyMixed, "keeps throttling UpdateAddon")
	c.isAsBefore(before)
	c.eks.Doom("a webhook says no")
	c.tend(1, applyMixed, "a webhook says no")
	c.isAsBefore(before)
	c.eks.Fail("DescribeUpdate", fakeeks.Denied, 1)
	c.tend(1, applyMixed, "cannot be followed")
	c.isAsBefore(before)
	c.eks.Fail("DeleteAddon", fakeeks.Denied, 1)
	c.tend(1, "bare kube-proxy --yes", "denies access to DeleteAddon")
	c.isAsBefore(before)
}

func managedTimeout(c managedCluster) {
	before := c.content()
	c.eks.Stall(true)
	c.tend(3, "apply --yes --set kubeProxy.version=v1.34.5 --aws-timeout=300ms", "still in progress", "kubetend --eks-cluster "+fakeeks.ClusterName+" rollback")
	c.same(c.content(), before)
	c.eks.Stall(false)
	c.tend(2, "rollback --yes --no-aws", "goes through EKS")
	c.tend(0, "rollback --yes")
	c.isAsBefore(before)
}

func managedOtherWriter(c managedCluster) {
	c.tend(0, applyMixed)
	c.eks.Install(c.T, fakeeks.Addon{Name: proxy, Version: installedBuild, Values: c.addon().Values + "podAnnotations: {by: them}\n"})
	c.tend(1, "verify", "metricsBindAddress")
	c.tend(0, "apply --yes")
	c.says(c.file(), "lc", "0.0.0.0:10249")
	c.tend(0, "rollback --yes")
	c.same(c.addon().Values, ownValues+"podAnnotations: {by: them}\n")
}

func managedConntrack(c managedCluster) {
	c.tend(0, "apply --yes --set kubeProxy.config.conntrack.min=524288", "does not take conntrack.min")
	c.eks.Install(c.T, fakeeks.Addon{Name: proxy, Version: installedBuild, Values: ownValues})
	c.tend(1, "verify", "conntrack.min")
	c.tend(0, "apply --yes")
	c.says(c.file(), "min: 524288")
}

func managedBlind(c managedCluster) {
	before := c.content()
	c.says(c.writesNothing(2, "bare", proxy, "--yes"), "may be a managed add-on", "--eks-cluster")
	c.Setenv("AWS_ACCESS_KEY_ID", "")
	c.refuses("bare kube-proxy --yes", "no usable AWS credentials")
	c.refuses("apply --yes --set kubeProxy.state=Absent", "may be a managed add-on")
	c.refuses("apply --yes --set kubeProxy.version=v1.34.5", "only EKS knows the versions")
	c.tend(0, applyMixed, "not known which add-ons EKS manages", "everything is written directly")
	c.says(c.file(), "lc", "0.0.0.0:10249")
	if calls := c.eks.Calls(""); len(calls) > 0 {
		c.Errorf("AWS got %v", calls)
	}

	// With credentials the values catch up, in a revision that only they can take back.
	c.eks.Setenv(c.T)
	c.tend(0, "apply --yes", "Revision 2")
	c.says(c.addon().Values, "scheduler: lc")
	c.refuses("rollback --yes --no-aws", "went through the add-on API")
	c.tend(0, "rollback --yes 0")
	c.isAsBefore(before)
}

func managedBare(c managedCluster) {
	c.tend(0, applyMixed)
	before, values := c.content(), c.addon().Values
	for _, back := range []string{"rollback --yes", "apply --yes --set kubeProxy.state=Present --set " + scheduler + " --set " + openMetrics} {
		c.tend(0, "bare kube-proxy --yes", "DeleteAddon")
		if _, managed := c.eks.Addon(proxy); managed || strings.Contains(c.content(), proxy) {
			c.Fatalf("managed: %t; left:\n%s", managed, c.content())
		}
		c.refuses(back+" --no-aws", "takes CreateAddon")
		c.tend(0, back, "CreateAddon")
		c.same(c.content(), before)
		c.same(c.addon().Values+c.addon().RoleARN, values+ownRole)
	}
	if plan := c.run(0, eksArgs("plan --set kubeProxy.version=v1.34.5")...); strings.Contains(plan, "refuses") {
		c.Errorf("the image is not EKS's alone again:\n%s", plan)
	}
	c.tend(0, "rollback --yes", "DeleteAddon")
	if _, managed := c.eks.Addon(proxy); managed {
		c.Error("EKS still manages what is gone")
	}
}

func managedInstall(c managedCluster) {
	const present = "apply --yes --set kubeProxy.state=Present"
	c.tend(0, "bare kube-proxy --yes")
	c.check(c.client.CoreV1().Secrets("kubetend-system").DeleteCollection(c.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	bare := c.content()
	c.refuses(present+" --set "+scheduler, "first apply only")
	c.eks.Doom("no room")
	c.tend(1, present, "no room")
	c.same(c.addon().Name+c.content(), bare)
	c.tend(0, present, "CreateAddon", installedBuild)
	c.says(c.addon().Status+c.file(), "ACTIVE", "KubeProxyConfiguration")
	c.tend(0, "rollback --yes", "DeleteAddon")
	c.same(c.addon().Name+c.content(), bare)
}

func managedVersions(c managedCluster) {
	const version = "apply --yes --set kubeProxy.version="
	before := c.content()
	c.refuses(version+"v1.34.4", "offers no version v1.34.4", "v1.34.6-eksbuild.1")
	c.tend(1, version+"v1.34.6", "has the image") // the stand-in leaves this one's image alone
	c.isAsBefore(before)
	c.tend(1, "verify --set kubeProxy.version=v1.34.5", "version")
	c.tend(0, version+"v1.34.5", "v1.34.5-eksbuild.10 (hook route)")
	c.says(c.content(), "v1.34.5-minimal-eksbuild.10")
	c.tend(0, "plan --exit-code --set kubeProxy.version=cluster")
	c.tend(0, "verify")
	c.tend(0, "rollback --yes")
	c.same(c.addon().Version+c.addon().Values, installedBuild+ownValues)
	c.says(c.content(), "kube-proxy:v1.34.3")

	c.tend(0, "apply --yes --set kubeProxy.workload.image=registry.example.test/mine:v1.34.3")
	c.tend(0, "apply --yes --set "+release)
	c.refuses(version+"v1.34.5", "kubetend has set the image")

	c.eks.Fail("DescribeAddon", fakeeks.Fault{Status: http.StatusNotFound, Code: "ResourceNotFoundException"}, 1)
	c.refuses(version+"v1.34.5", "self-managed", "create-addon --addon-name kube-proxy --addon-version v1.34.5-eksbuild.10")
}

func managedElsewhere(c managedCluster) {
	c.check(c.client.AppsV1().Deployments(system).DeleteCollection(c.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	c.tend(0, applyMixed)
	c.refuses("apply --yes --set vpcCNI.version=v1.21.1", "only a live EKS cluster")
	if calls := c.eks.Calls(""); len(calls) > 0 {
		c.Errorf("AWS got %v", calls)
	}
}

func managedVersionOnRecord(c managedCluster) {
	patch := `{"spec":{"template":{"spec":{"containers":[{"name":"kube-proxy","image":"registry.example.test/kube-proxy:v1.33.0"}]}}}}`
	must(c.client.AppsV1().DaemonSets(system).Patch(c.Context(), proxy, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}))(c.cluster)
	c.refuses("apply --yes --set kubeProxy.version="+installedBuild, "its image is tagged v1.33.0")
}

func managedAccessEntriesOnly(c managedCluster) {
	fakeeks.Start(c.T, fakeeks.Options{Kube: c.server.Config, AuthenticationMode: "API"}).Setenv(c.T)
	c.refuses(`apply --yes --set awsAuth.accounts=["111122223333"]`, "let nobody in", "--allow-unproven")
}

func managedUndoRefused(c managedCluster) {
	before := c.content()
	c.eks.Doom("EKS is stuck")
	c.tend(3, "bare coredns kube-proxy --yes", "EKS is stuck")
	c.same(c.content(), before)
	must(c.client.AppsV1().Deployments(system).Get(c.Context(), "coredns", metav1.GetOptions{}))(c.cluster)
	c.tend(0, "history", "partly-undone")
}
