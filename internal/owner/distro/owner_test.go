package distro

import (
	"strings"
	"testing"

	"github.com/kubetend/kubetend/internal/plan"
)

func TestOwnerNeedsEvidence(t *testing.T) {
	const (
		release   = "annotations: {meta.helm.sh/release-name: proxy, meta.helm.sh/release-namespace: ops}"
		flux      = "labels: {kustomize.toolkit.fluxcd.io/name: infra, kustomize.toolkit.fluxcd.io/namespace: flux}"
		reconcile = "labels: {addonmanager.kubernetes.io/mode: Reconcile}"
		manager   = "{kind: Pod, metadata: {name: kube-addon-manager-a}}"
	)
	for _, tt := range []struct {
		name, metadata, beside, owner string
		route                         plan.Route
		says                          string
	}{
		{"stock", "", plainNode, "kubeadm", plan.Direct, "an upgrade"},
		{"Helm", release, plainNode, "Helm", plan.Native, "release ops/proxy"},
		{"Helm's label alone", "labels: {app.kubernetes.io/managed-by: Helm}", plainNode, "kubeadm", plan.Direct, "no release claims it"},
		{"Flux's Helm", release + ", labels: {helm.toolkit.fluxcd.io/name: p, helm.toolkit.fluxcd.io/namespace: flux}", plainNode, "Flux", plan.Native, "HelmRelease flux/p"},
		{"Flux", flux + ", managedFields: [{manager: kustomize-controller}]", plainNode, "Flux", plan.Native, "Kustomization flux/infra"},
		{"Flux's labels alone", flux + ", managedFields: [{manager: kubectl}]", plainNode, "kubeadm", plan.Direct, ""},
		{"Flux's labels in a dump", flux, plainNode, "Flux", plan.Native, "labels only"},
		{"Argo CD's annotation", "annotations: {argocd.argoproj.io/tracking-id: 'infra:apps/DaemonSet:kube-system/proxy'}", plainNode, "Argo CD", plan.Native, "Application infra"},
		{"Argo CD's field manager", "labels: {app.kubernetes.io/instance: infra}, managedFields: [{manager: argocd-controller}]", plainNode, "Argo CD", plan.Native, "Application infra"},
		{"Argo CD after Helm", "annotations: {meta.helm.sh/release-name: proxy, argocd.argoproj.io/tracking-id: 'infra:apps/DaemonSet:kube-system/proxy'}", plainNode, "Argo CD", plan.Native, "Application infra"},
		{"prepared for Argo CD", release + ", managedFields: [{manager: argocd-controller}]", plainNode, "Helm", plan.Native, "release ops/proxy"},
		{"Argo CD's label alone", "labels: {app.kubernetes.io/instance: infra}", plainNode, "kubeadm", plan.Direct, ""},
		{"another object's tracking", "annotations: {argocd.argoproj.io/tracking-id: 'infra:apps/DaemonSet:kube-system/other'}", plainNode, "kubeadm", plan.Direct, ""},
		{"addon-manager", reconcile, manager, "kube-addon-manager", plan.Overlay, "pod kube-addon-manager-a"},
		{"addon-manager's older label", "labels: {kubernetes.io/cluster-service: 'true'}", manager, "kube-addon-manager", plan.Overlay, ""},
		{"addon-manager out of sight", reconcile, nodeWith("labels: {kubernetes.azure.com/cluster: a}"), "kube-addon-manager", plan.Overlay, "AKS runs one"},
		{"addon-manager's label alone", reconcile, plainNode, "kubeadm", plan.Direct, "none is seen to run"},
		{"EnsureExists", "labels: {addonmanager.kubernetes.io/mode: EnsureExists, kubernetes.io/cluster-service: 'true'}", manager, "kubeadm", plan.Direct, ""},
		{
			"relabelled by hand", `labels: {addonmanager.kubernetes.io/mode: EnsureExists}, annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"kind":"DaemonSet","metadata":{"labels":{"addonmanager.kubernetes.io/mode":"Reconcile"}}}'}`,
			manager, "kube-addon-manager", plan.Overlay, "",
		},
		{"a controller", "ownerReferences: [{kind: Proxy, name: main, controller: true}]", plainNode, "Proxy main", plan.Native, "settings of Proxy main"},
		{"a controller that uses Helm", release + ", ownerReferences: [{kind: Proxy, name: main, controller: true}]", plainNode, "Proxy main", plan.Native, ""},
		{"an owner that is no controller", "ownerReferences: [{kind: Proxy, name: main}]", plainNode, "kubeadm", plan.Direct, ""},
		{"an unknown manager", "labels: {app.kubernetes.io/managed-by: pulumi}", plainNode, "pulumi", plan.Direct, "pulumi, which may apply its own copy again, or an upgrade"},
		{"kubetend's label", "labels: {app.kubernetes.io/managed-by: kubetend}", plainNode, "kubeadm", plan.Direct, ""},
		{"the distribution's label", "labels: {app.kubernetes.io/managed-by: k0s}", nodeRunning("kubeletVersion: v1.33.5+k0s"), "k0s", plan.Direct, ""},
		{"kOps's label", "labels: {app.kubernetes.io/managed-by: kops}", nodeWith("labels: {kops.k8s.io/instancegroup: a}"), "kOps", plan.Direct, ""},
		{"EKS's label", "labels: {app.kubernetes.io/managed-by: EKS}", nodeWith("labels: {eks.amazonaws.com/nodegroup: a}"), "EKS", plan.Direct, ""},
		{"a manager beside addon-manager", "labels: {addonmanager.kubernetes.io/mode: Reconcile, app.kubernetes.io/managed-by: Eno}", manager, "kube-addon-manager", plan.Overlay, ""},
		{"Kamaji", "labels: {kamaji.clastix.io/project: kamaji}, ownerReferences: [{kind: ClusterRoleBinding, name: a, controller: true}]", plainNode, "Kamaji", plan.Native, "at once"},
		{"EKS", "managedFields: [{manager: eks}]", plainNode, "EKS managed add-on", plan.Direct, "field manager eks"},
	} {
		s := clusterOf(t, madeByAdm, tt.beside, "{kind: DaemonSet, metadata: {name: proxy, "+tt.metadata+"}}")
		got := Recognise(s).OwnerOf(s, s.DaemonSets[0], "an upgrade")
		if got.Name != tt.owner || got.Route != tt.route || !strings.Contains(got.Evidence+got.Reverts+got.Source, tt.says) {
			t.Errorf("%s: %+v", tt.name, got)
		}
	}
}
