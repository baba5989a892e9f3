package api_test

import (
	"testing"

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
}
