package api_test

import (
	"fmt"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/fakeeks"
)

const (
	exampleDNS = "v1.12.1-eksbuild.1"
	corpZone   = `apply --yes --set coreDNS.forwardZones=[{"zone":"corp.example","to":["192.0.2.5"]}]`
)

// manageDNS has the stand-in install CoreDNS, with its budget.
func (c managedCluster) manageDNS() {
	example := must(snapshot.Load("../../examples/dumps/kubeadm.yaml", os.Stdin))(c.cluster)
	metav1.SetMetaDataLabel(&example.Deployments[0].ObjectMeta, "eks.amazonaws.com/component", "coredns")
	c.check(c.client.Objects.Delete(c.Context(), dnsDeployment, metav1.DeleteOptions{}))
	budget := parsed(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: coredns, namespace: kube-system},
spec: {maxUnavailable: 1, selector: {matchLabels: {k8s-app: kube-dns}}}}`)
	c.deleteAtEnd(object.RefOf(budget))
	c.eks.Offer("coredns", fakeeks.Software{
		Versions: []string{exampleDNS}, Objects: []*unstructured.Unstructured{object.Manifest(example.ConfigMap("coredns")), object.Manifest(example.Deployments[0]), budget},
	})
	c.eks.Install(c.T, fakeeks.Addon{Name: "coredns", Version: exampleDNS})
}

// updateByAnother has someone else send an update with PRESERVE, and returns how the add-on ends.
func (c managedCluster) updateByAnother(name, values string) fakeeks.Addon {
	c.eks.Occupy(name, values)
	return c.settled(name)
}

func (c managedCluster) settled(name string) fakeeks.Addon {
	for ; ; time.Sleep(20 * time.Millisecond) {
		if addon, _ := c.eks.Addon(name); !strings.HasSuffix(addon.Status, "ING") {
			return addon
		}
	}
}

func managedBudget(c managedCluster) {
	c.manageDNS()
	c.tend(0, "apply --yes --set coreDNS.workload.disruptionBudget.minAvailable=1", "hook route")
	if addon := c.updateByAnother("coredns", c.settled("coredns").Values); addon.Status != "ACTIVE" {
		c.Errorf("a later update ends as %+v", addon)
	}
	c.tend(0, "rollback --yes")
	budget := must(c.client.PolicyV1().PodDisruptionBudgets(system).Get(c.Context(), "coredns", metav1.GetOptions{}))(c.cluster)
	c.same(fmt.Sprint(budget.Spec.MinAvailable, budget.Spec.MaxUnavailable, c.settled("coredns").Values), "<nil> 1{}")
}

func managedFieldManagers(c managedCluster) {
	c.manageDNS()
	stock := c.content()
	for _, fails := range []bool{false, true} {
		if fails {
			c.eks.Doom("no")
			c.tend(1, corpZone)
		} else {
			c.tend(0, corpZone)
			c.tend(0, "rollback --yes")
		}
		c.updateByAnother("coredns", `{"corefile": "theirs"}`)
		c.says(c.content(), `"theirs"`)
		c.updateByAnother("coredns", `{}`)
		c.same(c.content(), stock)
	}

	file := must(c.client.CoreV1().ConfigMaps(system).Get(c.Context(), "coredns", metav1.GetOptions{}))(c.cluster)
	file.Data["Corefile"] += "# by hand\n"
	must(c.client.CoreV1().ConfigMaps(system).Update(c.Context(), file, metav1.UpdateOptions{}))(c.cluster)
	c.tend(0, corpZone)
	c.tend(0, "rollback --yes")
	c.updateByAnother("coredns", `{"replicaCount": 3}`)
	c.says(c.content(), "# by hand")

	// What the values cannot carry must stay a hand edit too.
	c.tend(0, applyMixed)
	c.updateByAnother(proxy, c.addon().Values)
	c.says(c.file(), "0.0.0.0:10249")
}

func managedWithoutNodes(c managedCluster) {
	c.manageDNS()
	c.eks.Behave(fakeeks.Behaviour{WaitsWithoutNodes: true})
	c.tend(0, corpZone, "unproven: EKS has not finished")
	c.says(c.content(), "corp.example")
	c.eks.Behave(fakeeks.Behaviour{})
	c.says(c.settled("coredns").Values, "corp.example")
	c.tend(0, "plan --exit-code")
}

func managedVersionWithoutNodes(c managedCluster) {
	c.eks.Churn(true)
	c.tend(0, "apply --yes --set kubeProxy.version=v1.34.5 --set "+scheduler, "unproven: EKS has not finished")
	c.eks.Churn(false)
	c.settled(proxy)
	c.tend(0, "verify")
	c.tend(0, "rollback --yes")
	c.same(c.addon().Version+c.addon().Values, installedBuild+ownValues)
}

// A fifteenth of the timeout is all that kubetend waits for pods where there are no nodes.
func managedSlowVersionWithoutNodes(c managedCluster) {
	c.eks.Stall(true)
	c.eks.Before("UpdateAddon", func() { time.AfterFunc(4*time.Second, func() { c.eks.Stall(false) }) })
	c.tend(0, "apply --yes --set kubeProxy.version=v1.34.5 --aws-timeout=30s")
	c.same(c.settled(proxy).Version, "v1.34.5-eksbuild.10")
}

func managedVersionAfterAnother(c managedCluster) {
	const theirs = `{"podLabels": {"from": "terraform"}}`
	c.eks.Before("UpdateAddon", func() { c.eks.Occupy(proxy, theirs) })
	c.tend(1, "apply --yes --set kubeProxy.version=v1.34.5", "someone has changed the configurationValues")
	c.same(c.settled(proxy).Version+c.addon().Values, installedBuild+theirs)
	c.says(c.content(), "terraform")
}

func managedCNI(c managedCluster) {
	const installed = "v1.19.2-eksbuild.1"
	c.serveENIConfigs()
	c.create(
		parsed(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: aws-node}, rules: [{apiGroups: [""], resources: [pods], verbs: [list]}]}`),
		parsed(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: aws-node}, roleRef: {kind: ClusterRole, name: aws-node},
subjects: [{kind: ServiceAccount, name: aws-node, namespace: kube-system}]}`))
	c.eks.Offer("vpc-cni", fakeeks.Software{
		Versions: []string{"v1.21.1-eksbuild.1", "v1.20.4-eksbuild.2", installed}, Objects: []*unstructured.Unstructured{eksCNI()},
		Images: map[string]string{"v1.20.4-eksbuild.2": "amazon-k8s-cni:v1.20.4-eksbuild.2"},
	})
	c.eks.Install(c.T, fakeeks.Addon{Name: "vpc-cni", Version: installed, Values: `eniConfig: {create: true, region: eu-west-1, subnets: {eu-west-1a: {id: subnet-0a}}}`})

	c.refuses("apply --yes --set vpcCNI.env.ANNOTATE_POD_IP=true", "may patch pods, and it may not")
	c.refuses("apply --yes --set vpcCNI.version=cluster", "one minor version at a time", "vpcCNI.version=v1.20.4-eksbuild.2")
	c.tend(0, "apply --yes --set vpcCNI.version=v1.20.4", "v1.20.4-eksbuild.2")

	c.tend(0, "apply --yes --set vpcCNI.workload.resources.limits.memory=77Mi")
	if count := strings.Count(c.content(), "77Mi"); count != 1 {
		c.Errorf("%d containers have the limit, and the canary tries it in one", count)
	}

	c.tend(0, "apply --yes --set vpcCNI.customNetworking.subnets.eu-west-1a.id=subnet-0b")
	addon := c.settled("vpc-cni")
	c.says(addon.Values, "subnet-0b")
	c.eks.Install(c.T, addon)
	c.tend(0, "verify")
}

func managedAccessEntries(c managedCluster) {
	entries := []string{awsRole + "a", awsRole + "b", awsRole + "path/Ops", awsRole + "nodes"}
	c.eks = fakeeks.Start(c.T, fakeeks.Options{Kube: c.server.Config, AccessEntries: entries})
	c.eks.Setenv(c.T)
	c.Setenv("XDG_STATE_HOME", c.TempDir())
	c.create(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: "aws-auth"}, Data: map[string]string{"mapRoles": awsEntry("ops", "ops", "admins") + awsEntry("dev", "dev", "admins")},
	})
	demote := func(role string) string {
		return fmt.Sprintf(`apply --yes --set awsAuth.roles=[{"arn":"%s%s","username":"viewer"}]`, awsRole, role)
	}
	c.tend(0, "inspect", awsRole+"ops has an EKS access entry")
	c.refuses(demote("ops"), "has an EKS access entry, which overrides", "--allow-unproven")
	c.eks.Fail("ListAccessEntries", fakeeks.Denied, 1)
	c.refuses(demote("dev"), "could not be listed", "--allow-unproven")
	c.tend(0, demote("dev"))
	c.tend(0, demote("ops")+" --allow-unproven")
	c.tend(1, "verify", "access entry")
}

func managedAutoMode(c managedCluster) {
	c.manageDNS()
	fakeeks.Start(c.T, fakeeks.Options{Kube: c.server.Config, AutoMode: true}).Setenv(c.T)
	c.refuses(corpZone, "does not reach the pods on the nodes that EKS adds", "--allow-unproven")
}
