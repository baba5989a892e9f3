package api_test

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/internal/cluster/snapshot"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/test/testenv"
	"github.com/kubetend/kubetend/test/untyped"
)

func parsed(manifest string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	return testenv.Must(obj, yaml.Unmarshal([]byte(manifest), obj))
}

// eksCNI has the three containers of EKS's aws-node.
func eksCNI() *unstructured.Unstructured {
	return parsed(`
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: aws-node, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: aws-node}}
  template:
    metadata: {labels: {k8s-app: aws-node}}
    spec:
      serviceAccountName: aws-node
      initContainers: [{name: aws-vpc-cni-init, image: "amazon-k8s-cni-init:v1.19.2"}]
      containers:
      - {name: aws-node, image: "amazon-k8s-cni:v1.19.2", env: [{name: WARM_PREFIX_TARGET, value: "1"}]}
      - {name: aws-eks-nodeagent, image: "aws-network-policy-agent:v1.1.6"}`)
}

func eniConfig(zone string) object.Ref {
	return object.Ref{APIVersion: snapshot.ENIConfigAPIVersion, Kind: snapshot.ENIConfigKind, Name: zone}
}

// create makes objects that last until the test ends.
func (c *cluster) create(objects ...runtime.Object) {
	c.Helper()
	for _, obj := range objects {
		must(c.client.Objects.Create(c.Context(), object.Manifest(obj), metav1.CreateOptions{}))(c)
		c.deleteAtEnd(object.RefOf(obj))
	}
}

func (c *cluster) deleteAtEnd(ref object.Ref) {
	c.Cleanup(func() {
		if err := c.client.Objects.Delete(context.Background(), ref, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			c.check(err)
		}
	})
}

func (c *cluster) serveENIConfigs() {
	c.Helper()
	if _, err := c.client.Objects.Create(c.Context(), parsed(eniConfigCRD), metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		c.check(err)
	}
	configs := untyped.For(c.client.Dynamic, eniConfig(""))
	for _, err := configs.List(c.Context(), metav1.ListOptions{}); err != nil; _, err = configs.List(c.Context(), metav1.ListOptions{}) {
		c.check(kube.Sleep(c.Context(), 50*time.Millisecond))
	}
	c.Cleanup(func() {
		c.check(configs.DeleteCollection(context.Background(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
}
