//go:build peers && linux

package peers_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kubetend/kubetend/test/fakeeks"
	"github.com/kubetend/kubetend/test/testenv"
)

const (
	cluster = `apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: example, region: eu-west-1, version: "1.33"}
`
	nodeGroups = "nodeGroups: [{name: first, maxPodsPerNode: 50}]\nmanagedNodeGroups: [{name: second, desiredCapacity: 2}]\n"
)

// eksctlTakes reports whether eksctl loads a file. It does that before its first call to AWS, which goes
// to a server on loopback and is denied.
func eksctlTakes(t *testing.T, file string) (takes bool, said string) {
	t.Helper()
	var called atomic.Bool
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		called.Store(true)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer sts.Close()
	env := append(fakeeks.Start(t, fakeeks.Options{}).Env(), "HOME="+t.TempDir(), "AWS_ENDPOINT_URL_STS="+sts.URL, "AWS_STS_ENDPOINT="+sts.URL)
	said, _ = run(t, env, testenv.Peer(t, "eksctl"), "create", "cluster", "-f", write(t, "cluster.yaml", file)) // it always fails
	return called.Load(), said
}

func TestEksctlLoadsWhatIsRendered(t *testing.T) {
	for name, tt := range map[string]struct{ into, spec string }{
		"kube-proxy": {cluster + nodeGroups, `{kubeProxy: {version: v1.33.5-eksbuild.1, config: {mode: ipvs, ipvs: {scheduler: lc}}, workload: {podLabels: {a: b}}}}`},
		"CoreDNS":    {cluster + nodeGroups, `{coreDNS: {forwardZones: [{zone: corp.example, to: [192.0.2.53]}], autoscale: {nodesPerReplica: 16, min: 2, max: 9}}}`},
		"the CNI":    {cluster + nodeGroups, `{vpcCNI: {env: {ENABLE_PREFIX_DELEGATION: "true"}, customNetworking: {subnets: {eu-west-1a: {id: subnet-0a}}}}}`},
		"aws-auth": {cluster, `{awsAuth: {accounts: ["011122223333"], roles: [{arn: "arn:aws:iam::111122223333:role/team/ops", username: ops, groups: [ops]}],
  users: [{arn: "arn:aws:iam::111122223333:user/ci", username: ci}]}}`},
		"the kubelet":        {cluster + nodeGroups, `{kubelet: {config: {maxPods: 200, clusterDNS: [169.254.20.10], evictionHard: {memory.available: 500Mi}}}}`},
		"without kube-proxy": {cluster + nodeGroups, `{kubeProxy: {state: Absent}}`},
		"without the CNI":    {cluster, `{vpcCNI: {state: Absent}}`},
		"without any add-on": {cluster, `{vpcCNI: {state: Absent}, kubeProxy: {state: Absent}, coreDNS: {state: Absent}}`},
		"beside Auto Mode":   {cluster + "autoModeConfig: {enabled: true}\n", `{coreDNS: {workload: {replicas: 3}}}`},
		"in an IPv6 cluster": {cluster + "kubernetesNetworkConfig: {ipFamily: IPv6}\niam: {withOIDC: true}\naddons: [{name: vpc-cni}, {name: coredns}, {name: kube-proxy}]\n", `{coreDNS: {workload: {replicas: 3}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			declaration := write(t, "addons.yaml", "apiVersion: kubetend.dev/v1alpha1\nkind: CoreAddons\nspec: "+tt.spec)
			file := kubetend(t, "render", "eksctl", "-f", declaration, "--into", write(t, "into.yaml", tt.into))
			if takes, said := eksctlTakes(t, file); !takes {
				t.Errorf("eksctl rejects\n%s\n%s", file, said)
			}
		})
	}
}

// These show that eksctl does judge the file before it calls AWS.
func TestEksctlRejectsWhatRenderAvoids(t *testing.T) {
	for file, want := range map[string]string{
		cluster + "adons: []": "unknown field",
		cluster + nodeGroups + "addonsConfig: {disableDefaultAddons: true}": "without VPC CNI",
	} {
		if takes, said := eksctlTakes(t, file); takes || !strings.Contains(strings.ToLower(said), strings.ToLower(want)) {
			t.Errorf("eksctl does not name %s in\n%s\n%s", want, file, said)
		}
	}
}
