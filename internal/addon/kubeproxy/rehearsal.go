package kubeproxy

import (
	"net"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubetend/kubetend/internal/addon/kubeproxy/schema"
	"github.com/kubetend/kubetend/internal/addon/workload"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
)

// rehearseIf adds a run of the new configuration in a pod with a network namespace of its own, on each canary.
func (c *change) rehearseIf(needed bool) error {
	if !needed {
		return nil
	}
	for _, node := range c.canaries() {
		if err := c.rehearseOn(node); err != nil {
			return err
		}
	}
	return nil
}

func (c *change) rehearseOn(node string) error {
	// Settings that only work in the node's network namespace are changed in a copy of the draft.
	copied := *c.draft
	copied.route, copied.template = plan.Direct, withoutOverlay(c.template)
	copied.template.Unmount(migratedVolume)
	values, was := c.after.effective(nil), c.before.effective(nil)
	overrides := schema.Config{"conntrack.maxPerCore": object.JSON(0)}
	for _, path := range []string{metricsAddress, healthAddress} {
		address := listenerOf(values.Text(path))
		if address.specific() && (schema.HasVariable(address.host) || values.Text(path) == was.Text(path)) {
			overrides[path] = object.JSON(listener{"0.0.0.0", address.port}.String())
		}
	}
	for _, path := range []string{"conntrack.maxPerCore", metricsAddress, healthAddress} {
		if overrides[path] != nil {
			if err := copied.Write(configPrefix+path, setting.State{Value: overrides[path]}); err != nil {
				return err
			}
		}
	}
	if c.reachesAPIOnLoopback(values) {
		if err := setFlag(copied.template, "master", "https://$(KUBERNETES_SERVICE_HOST):$(KUBERNETES_SERVICE_PORT)"); err != nil {
			return err
		}
	}
	// Outside the host network, kube-proxy's host name is the pod's name, and it would spend 30 s looking for a Node
	// of that name.
	if node != "" {
		if err := setFlag(copied.template, "hostname-override", node); err != nil {
			return err
		}
	}
	rehearsal := &step.Rehearse{Timeout: c.Timeout()}
	if copied.file != nil {
		scratch := frozenConfigMap("kubetend-rehearsal-"+Name+"-"+workload.Hash(*copied.file), *copied.file)
		rehearsal.ConfigMaps = []*corev1.ConfigMap{scratch}
		if err := readFrom(copied.template, scratch); err != nil {
			return err
		}
	}
	expect, err := copied.configuration()
	if err != nil {
		return err
	}
	rehearsal.Proof = step.Proof{Addon: Name, Container: c.template.ContainerName, Expect: object.JSON(expect)}
	rehearsal.Pod = copied.template.RehearsalPod(namespace, Name)
	dropHostPreparation(&rehearsal.Pod.Spec)
	rehearsal.Pod.Spec.NodeName = node
	c.stage.Rehearse.Add(rehearsal)
	return nil
}

// reachesAPIOnLoopback reports whether kube-proxy talks to a relay on its node, as on Talos and kubespray.
func (c *change) reachesAPIOnLoopback(values schema.Config) bool {
	// If the kubeconfig changes, the rehearsal must test the new one, so the server's address is not overridden.
	const kubeconfig = "clientConnection.kubeconfig"
	if values.Text(kubeconfig) != c.before.effective(nil).Text(kubeconfig) {
		return false
	}
	if line, err := lineOf(c.template); err == nil {
		if master, ok := line.Get("master"); ok {
			return isLoopback(master.Value)
		}
	}
	config, err := clientcmd.Load([]byte(c.template.Files(c.cluster.ConfigMaps)[c.template.Absolute(values.Text(kubeconfig))]))
	if err != nil {
		return false
	}
	for _, cluster := range config.Clusters {
		if isLoopback(cluster.Server) {
			return true
		}
	}
	return false
}

func isLoopback(server string) bool {
	parsed, err := url.Parse(server)
	return err == nil && (strings.EqualFold(parsed.Hostname(), "localhost") || net.ParseIP(parsed.Hostname()).IsLoopback())
}
