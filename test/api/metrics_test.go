package api_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubetend/kubetend/internal/kube/object"
)

const authenticated = "monitoring.authenticated=true"

func TestTheMetricsProxyLeavesNothingBehind(t *testing.T) {
	r := startRelayed(t)
	t.Setenv("KUBECONFIG", r.kubeconfig)
	r.installKubeadm()
	before := r.contents()
	for _, end := range [][]string{{"rollback", "--yes"}, {"apply", "--yes", "--set", "monitoring={}"}} {
		r.says(r.apply(authenticated), "creates DaemonSet kubetend-metrics-proxy", "no nodes")
		r.says(r.apply(), "Nothing to do")
		r.remove(object.Ref{APIVersion: rbacVersion, Kind: "ClusterRoleBinding", Name: "kubetend-metrics-proxy"})
		r.says(r.run(1, "plan", "--exit-code"), "create ClusterRoleBinding kubetend-metrics-proxy")
		r.run(0, end...)
		r.holds(before)
	}

	// It goes with kube-proxy, comes back with it, and can be removed once someone has tuned it.
	r.apply(authenticated)
	r.says(r.run(0, "bare", "kube-proxy", "--yes"), "deletes DaemonSet kubetend-metrics-proxy")
	r.says(r.run(0, "rollback", "--yes"), "creates DaemonSet kubetend-metrics-proxy")
	r.run(0, "plan", "--exit-code")
	restart := []byte(`{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":"now"}}}}}`)
	must(r.client.AppsV1().DaemonSets(system).Patch(t.Context(), "kubetend-metrics-proxy", types.MergePatchType, restart, metav1.PatchOptions{FieldManager: "kubectl"}))(r.cluster)
	r.says(r.run(0, "rollback", "--yes"), "deletes DaemonSet kubetend-metrics-proxy", "what others have edited")
}
