package rollout

import (
	"fmt"

	"github.com/kubetend/kubetend/internal/kube"
)

// stillRunning catches a process that passed its proof and died while the later nodes were done.
func (d *daemonRoll) stillRunning() error {
	for node, result := range d.settled {
		if result.pod == nil {
			continue
		}
		pods, _ := d.watch.on(node)
		for _, pod := range pods {
			was, now := kube.ContainerStatus(result.pod, d.Proof.Container), kube.ContainerStatus(pod, d.Proof.Container)
			if pod.UID == result.pod.UID && pod.DeletionTimestamp == nil && (now.RestartCount > was.RestartCount || now.State.Running == nil) {
				return fmt.Errorf("node %s: %s passed its proof and then exited; see kubectl -n %s logs --previous %s", node, d.Proof.Container, pod.Namespace, pod.Name)
			}
		}
	}
	return nil
}

// reopenReplaced takes a node's proof back once its pod is another, as after an eviction.
func (d *daemonRoll) reopenReplaced() {
	for node, result := range d.settled {
		if pod, _ := d.podOn(node, ""); result.pod != nil && pod != nil && pod.UID != result.pod.UID {
			delete(d.settled, node)
			d.proven--
			d.finished.Add(-1)
		}
	}
}

// doubtUnready tells of nodes that dropped off after their proof. Nodes do that by themselves, so it fails nothing.
func (d *daemonRoll) doubtUnready() {
	for node, result := range d.settled {
		if pod, _ := d.podOn(node, ""); result.pod != nil && pod != nil && !kube.PodReady(pod) {
			d.doubt(fmt.Sprintf("node %s passed its proof, and its pod is no longer ready", node))
		}
	}
}
