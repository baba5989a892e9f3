//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"testing"

	"github.com/kubetend/kubetend/test/harness"
)

func TestKubeletSettingsAreVerifiedAndNeverWritten(t *testing.T) {
	t.Parallel()
	lab := harness.Borrow(t)
	var running struct {
		Config struct {
			MaxPods int `json:"maxPods"`
		} `json:"kubeletconfig"`
	}
	harness.Eventually(t, "every kubelet answers", func() error {
		for _, node := range lab.Nodes {
			body, err := lab.Client.CoreV1().RESTClient().Get().AbsPath("/api/v1/nodes", node, "proxy/configz").DoRaw(t.Context())
			if err != nil {
				return err
			}
			lab.Must(json.Unmarshal(body, &running))
		}
		return nil
	})
	actual := running.Config.MaxPods
	same, other := fmt.Sprint("kubelet.config.maxPods=", actual), fmt.Sprint("kubelet.config.maxPods=", actual+1)
	before := lab.State()

	verified := lab.Kubetend("verify", "--set", other).Exits(1)
	if row := fmt.Sprintf(`✗ +kubelet.config.maxPods +%d +\? +%d +node1, node2, node3`, actual+1, actual); !regexp.MustCompile(row).MatchString(verified.Stdout) {
		t.Errorf("no row like %s in:\n%s", row, verified.Stdout)
	}
	// The kubelet reports the first as 1m0s, and leaves the zero out.
	lab.Kubetend("verify", "--set", same, "--set", "kubelet.config.syncFrequency=60s", "--set", "kubelet.config.podsPerCore=0").Exits(0)
	lab.Kubetend("verify", "--set", "kubelet.config.maxpods=1").Exits(2).Says("did you mean maxPods?")

	lab.Kubetend("apply", "--yes", "--set", other, "--set", "kubeProxy.config.conntrack.min=262144").Exits(2).
		Says("kind: KubeletConfiguration", fmt.Sprint("maxPods: ", actual+1), "--skip-native")
	lab.Kubetend("apply", "--yes", "--set", same).Exits(0)
	lab.SameAs(before)
}
