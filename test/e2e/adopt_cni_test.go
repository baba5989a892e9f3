//go:build e2e && charts && linux

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/test/harness"
)

// adoptableCNI has the shape of EKS's aws-node. Its image is a stand-in that only sleeps: no ipamd runs.
const adoptableCNI = `
apiVersion: v1
kind: ServiceAccount
metadata:
  name: aws-node
  namespace: kube-system
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/cni"}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: aws-node
  namespace: kube-system
  labels: {app.kubernetes.io/managed-by: Helm, k8s-app: aws-node}
spec:
  selector: {matchLabels: {k8s-app: aws-node}}
  template:
    metadata: {labels: {k8s-app: aws-node}}
    spec:
      hostNetwork: true
      serviceAccountName: aws-node
      containers:
      - name: aws-node
        image: lab.test/busybox:1
        imagePullPolicy: IfNotPresent
        env:
        - {name: AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG, value: "true"}
        - {name: DISABLE_INTROSPECTION, value: "true"}
        - {name: CLUSTER_NAME, value: lab}
        livenessProbe: {exec: {command: ["true"]}}
        readinessProbe: {exec: {command: ["true"]}}
        volumeMounts: [{name: net, mountPath: /host/etc/cni/net.d}]
      volumes: [{name: net, emptyDir: {}}]
`

// TestAdoptOfficialCNIChart runs on a cluster with no nodes, since the chart mounts folders of the machine and needs a real ipamd.
func TestAdoptOfficialCNIChart(t *testing.T) {
	t.Parallel()
	lab := proxyLab{harness.Fresh(t, 0, ""), t}
	lab.Apply(adoptableCNI)
	uid := lab.DaemonSet("aws-node").UID
	lab.adopt("vpc-cni", filepath.Join(os.Getenv("KUBETEND_CHARTS"), "aws-vpc-cni")).Exits(0)
	lab.helm("status", "aws-vpc-cni").Exits(0).Says("deployed")

	adopted := lab.DaemonSet("aws-node")
	container := adopted.Spec.Template.Spec.Containers[0]
	for _, kept := range []corev1.EnvVar{{Name: "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG", Value: "true"}, {Name: "CLUSTER_NAME", Value: "lab"}} {
		if !slices.Contains(container.Env, kept) {
			t.Errorf("%s is lost: %v", kept.Name, container.Env)
		}
	}
	if adopted.UID != uid || container.Image != "lab.test/busybox:1" {
		t.Errorf("the DaemonSet was recreated, or runs %s", container.Image)
	}
	if role := lab.Kubectl("get", "serviceaccount/aws-node", `-o=jsonpath={.metadata.annotations.eks\.amazonaws\.com/role-arn}`); role == "" {
		t.Error("the ServiceAccount has lost its role")
	}
}
