//go:build e2e && linux

package e2e

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kubetend/kubetend/test/fakeeks"
	"github.com/kubetend/kubetend/test/harness"
)

// standInCNI answers like ipamd's introspection, and like it exits on a value that it cannot work with.
const standInCNI = `apiVersion: apps/v1
kind: DaemonSet
metadata: {name: aws-node, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: aws-node}}
  template:
    metadata: {labels: {k8s-app: aws-node}}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      volumes: [{name: cni, emptyDir: {}}]
      containers:
      - name: aws-node
        image: lab.test/busybox:1
        volumeMounts: [{name: cni, mountPath: /host/etc/cni/net.d}]
        env: [{name: AWS_VPC_K8S_CNI_LOGLEVEL, value: INFO}, {name: WARM_IP_TARGET, value: "1"}]
        command:
        - sh
        - -c
        - |
          [ "$WARM_IP_TARGET" != 13 ] || { echo "error: no 13 addresses to be had"; exit 1; }
          cd /host/etc/cni/net.d && mkdir -p v1
          echo "{\"WARM_IP_TARGET\": $WARM_IP_TARGET}" >v1/ipamd-env-settings
          echo "{}" >v1/networkutils-env-settings
          trap exit TERM
          httpd -f -p 127.0.0.1:61679 & wait
`

func TestEKSInstallsAndChangesTheCNI(t *testing.T) {
	const pods = "k8s-app=aws-node"
	lab := eksLab{proxyLab: borrowProxy(t)}
	lab.eks = fakeeks.Start(t, fakeeks.Options{Kube: lab.Config, Listener: lab.Listen("127.0.0.1:0")})
	lab.Env = append(lab.Env, lab.eks.Env()...)
	lab.Kubectl("label", "node", "--all", "eks.amazonaws.com/nodegroup=lab")
	set := &unstructured.Unstructured{}
	lab.Must(yaml.Unmarshal([]byte(standInCNI), set))
	lab.eks.Offer("vpc-cni", fakeeks.Software{Versions: []string{"v1.21.1" + firstBuild}, Objects: []*unstructured.Unstructured{set}})
	wantTarget := func(target string) {
		t.Helper()
		for _, node := range lab.Nodes {
			if got, err := lab.OnNode(node, "curl", "-fsS", "--noproxy", "*", "--max-time", "20", "http://127.0.0.1:61679/v1/ipamd-env-settings"); !strings.Contains(got, ": "+target+"}") {
				t.Fatalf("%s runs %s (%v), want %s", node, got, err, target)
			}
		}
	}
	empty := lab.State()

	lab.tend(applyArgs("vpcCNI.state=Present")...).Exits(0).Says("CreateAddon", "3/3 nodes", "ipamd answers")
	wantTarget("1")
	before, runs := lab.State(), lab.Runs(pods)

	lab.tend(applyArgs("vpcCNI.env.WARM_IP_TARGET=13")...).Exits(1).Says("canary", "no 13 addresses")
	wantTarget("1")
	lab.SameAs(before)
	spared := 0
	for pod, run := range lab.Runs(pods) {
		if runs[pod] == run {
			spared++
		}
	}
	if updates := len(lab.eks.Calls("UpdateAddon")); spared != len(lab.Nodes)-1 || updates != 0 {
		t.Errorf("a bad value must reach only the canary: %d pods were spared, and EKS got %d updates", spared, updates)
	}

	lab.tend(applyArgs("vpcCNI.env.WARM_IP_TARGET=5", allAtOnce)...).Exits(0).Says("hook route", "canary", "3/3 nodes").Omits("unproven")
	wantTarget("5")
	lab.wantValues("vpc-cni", `"WARM_IP_TARGET"`)
	if harness.Full() {
		lab.tend("rollback", "--yes").Exits(0)
		wantTarget("1")
		lab.SameAs(before)
		lab.tend("rollback", "--yes", "--allow-outage").Exits(0).Says("DeleteAddon")
		lab.SameAs(empty)
	}
}
