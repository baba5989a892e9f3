//go:build e2e && linux

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubetend/kubetend/test/harness"
)

// TestGoodChangesPass covers changes that a check could take for harmful.
func TestGoodChangesPass(t *testing.T) {
	runScenarios(t, scenario{"with no flag", false, trials(
		trial{"zones whose servers fail the SOA or lack TCP", false, modestZoneServers},
		trial{"a cache answers over TCP for servers that lack it", true, cacheHidesMissingTCP},
		trial{"a NetworkPolicy admits CoreDNS by label", true, underNetworkPolicy},
		trial{"a quota leaves no room to keep the old pods", true, noRoomToKeep},
		trial{"the probes are evicted", true, probesAreEvicted},
		trial{"a rollback past a listed name", true, rollsBackPastResolve},
		trial{"a Fargate profile selects by label", true, underFargateProfile},
		trial{"anti-affinity is declared, and no node is free", false, declaresOnePodPerNode("coreDNS.workload.affinity=" + antiAffinity)},
		trial{"a hard spread is declared, and no node is free", true, declaresOnePodPerNode("coreDNS.workload.topologySpreadConstraints=" + hardSpread)},
		trial{"anti-affinity is there, and no node is free", true, hasOnePodPerNode("affinity: " + antiAffinity)},
		trial{"a hard spread is there, and no node is free", true, hasOnePodPerNode("topologySpreadConstraints: " + hardSpread)},
	)})
}

// appliesAndRollsBack has inEffect look at the cluster between the two.
func (l trafficLab) appliesAndRollsBack(inEffect func(), settings ...string) (seen harness.Sightings) {
	l.t.Helper()
	before := l.State()
	seen = l.Watching(func() {
		l.served(func() {
			l.apply(settings...).Exits(0)
			inEffect()
			l.rollback().Exits(0)
		})
	})
	l.SameAs(before)
	l.clients.WantServed(l.t)
	return seen
}

func (l trafficLab) wantHostEntry() { l.clients.WantServed(l.t, hostRecord) }

func modestZoneServers(lab trafficLab) {
	seen := lab.appliesAndRollsBack(func() {
		lab.clients.WantServed(lab.t, harness.Record{Name: "www.no-soa.example", Answer: harness.WWWAnswer})
		lab.wantAnswer("www.no-tcp.example", harness.WWWAnswer)
	}, `coreDNS.forwardZones=[{zone: no-soa.example, to: ["`+harness.AddressOnlyServer+`"]}, {zone: no-tcp.example, to: ["`+harness.UDPOnlyServer+`"]}]`)
	lab.wantSelected(seen, dnsPods)
}

// cacheHidesMissingTCP has several zones, since it is chance whether a query over TCP finds its name in a pod's cache.
func cacheHidesMissingTCP(lab trafficLab) {
	var zones, names, findings []string
	for i := range 6 {
		zones = append(zones, fmt.Sprintf("{zone: udp%d.example, to: [%q]}", i, harness.UDPOnlyServer))
		names = append(names, fmt.Sprintf("www.udp%d.example", i))
		findings = append(findings, fmt.Sprintf("[udp%d.example] is answered over UDP alone", i))
	}
	lab.apply("coreDNS.forwardZones=["+strings.Join(zones, ", ")+"]", "rollout.resolve=["+strings.Join(names, ", ")+"]").Exits(0).Says(findings...)
	lab.apply(hostEntry).Exits(0)
	lab.apply(openMetrics, allAtOnce).Exits(0)
	lab.wantAnswer(names[0], harness.WWWAnswer)
	for range 3 {
		lab.rollback().Exits(0)
	}
}

func noRoomToKeep(lab trafficLab) {
	lab.editCorefile("lameduck 5s", "")
	lab.awaitDNSPods()
	// Room for three pods that request 100m. Probes request nothing.
	lab.create(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: dns, namespace: kube-system}, spec: {hard: {requests.cpu: 300m},
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}]}}}`)
	lab.Kubectl("wait", "resourcequota/dns", `--for=jsonpath={.status.used.requests\.cpu}=200m`)
	apply := lab.Start("kubetend", applyArgs(hostEntry)...)
	lab.lengthenBackoff()
	apply.Wait().Exits(0).Says("no room to keep the old pods")
	lab.wantHostEntry()
	lab.rollback().Exits(0)
}

// lengthenBackoff waits for a ReplicaSet whose pod is refused, and has its controller try again and again. Each refusal
// doubles the controller's wait, and on a busy cluster any update of the ReplicaSet's pods causes one.
func (l trafficLab) lengthenBackoff() {
	l.t.Helper()
	sets := l.Client.AppsV1().ReplicaSets(harness.Namespace)
	var name string
	harness.Eventually(l.t, "the quota to refuse a pod", func() error {
		all, err := sets.List(l.t.Context(), metav1.ListOptions{LabelSelector: dnsPods})
		l.Must(err)
		i := slices.IndexFunc(all.Items, func(set appsv1.ReplicaSet) bool { return len(set.Status.Conditions) > 0 && set.Status.Replicas > 0 })
		if i < 0 {
			return errors.New("no ReplicaSet reports a failure")
		}
		name = all.Items[i].Name
		return nil
	})
	for try := range 20 {
		_, err := sets.Patch(l.t.Context(), name, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{"try":"%d"}}}`, try), metav1.PatchOptions{})
		l.Must(err)
		time.Sleep(100 * time.Millisecond) // or the controller would take several updates for one
	}
}

func probesAreEvicted(lab trafficLab) {
	apply, gateway := lab.startUntil(1, "PUT /api/v1/namespaces/kube-system/configmaps/coredns", applyArgs(hostEntry)...)
	lab.Kubectl("delete", "pods", "-l", temporaryLabel)
	gateway.Release()
	apply.Wait().Exits(0).Says("through the Service").Omits("unproven")
	lab.rollback().Exits(0)
}

func rollsBackPastResolve(lab trafficLab) {
	before := lab.State()
	lab.apply(hostEntry).Exits(0)
	lab.apply("rollout.resolve=" + hostRecord.Name).Exits(0)
	lab.Kubetend("rollback", "0", "--yes").Exits(0)
	lab.SameAs(before)
}

// wantSelected stands in for what the lab lacks: a network that enforces policies, and Fargate's scheduler.
func (l trafficLab) wantSelected(seen harness.Sightings, selector string) {
	l.t.Helper()
	parsed, err := labels.Parse(selector)
	l.Must(err)
	for _, pod := range l.ownPods(seen) {
		if !pod.Spec.HostNetwork && !parsed.Matches(labels.Set(pod.Labels)) {
			l.t.Errorf("%s does not select pod %s, whose labels are %v", selector, pod.Name, pod.Labels)
		}
	}
}

const onlyDNSIsAdmitted = `
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: deny, namespace: kube-system}
spec: {podSelector: {}, policyTypes: [Ingress, Egress]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: dns, namespace: kube-system}
spec: {podSelector: {matchLabels: {k8s-app: kube-dns}}, policyTypes: [Ingress, Egress], ingress: [{}], egress: [{}]}
`

func underNetworkPolicy(lab trafficLab) {
	lab.create(onlyDNSIsAdmitted)
	lab.wantSelected(lab.appliesAndRollsBack(lab.wantHostEntry, hostEntry), dnsPods)
	lab.wantSelected(lab.appliesAndRollsBack(func() { lab.wantOpen(lab.Nodes...) }, openMetrics, allAtOnce), dnsPods)
}

func underFargateProfile(lab trafficLab) {
	lab.patchTemplate("deployment/coredns", "{metadata: {labels: {eks.amazonaws.com/component: coredns}}}")
	lab.wantSelected(lab.appliesAndRollsBack(lab.wantHostEntry, hostEntry), dnsPods+",eks.amazonaws.com/component=coredns")
}

const (
	antiAffinity = "{podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {k8s-app: kube-dns}}}]}}"
	// With more domains asked for than there are nodes, the skew is counted from zero, so a node takes one pod.
	hardSpread = "[{maxSkew: 1, minDomains: 4, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {k8s-app: kube-dns}}}]"
)

func (l trafficLab) wantDNSOnEveryNode() {
	l.t.Helper()
	nodes := map[string]bool{}
	for _, pod := range l.Pods(servingDNSPods) {
		if pod.DeletionTimestamp == nil && pod.Status.PodIP != "" {
			nodes[pod.Spec.NodeName] = true
		}
	}
	if len(nodes) != len(l.Nodes) {
		l.t.Errorf("CoreDNS runs on %v only", nodes)
	}
}

func declaresOnePodPerNode(rule string) func(trafficLab) {
	return func(lab trafficLab) {
		lab.appliesAndRollsBack(lab.wantDNSOnEveryNode, rule, "coreDNS.workload.replicas=3")
	}
}

func hasOnePodPerNode(rule string) func(trafficLab) {
	return func(lab trafficLab) {
		scale := func(replicas string) {
			lab.Kubectl("scale", "deployment/coredns", "--replicas="+replicas)
			lab.awaitDNSPods()
		}
		lab.patchTemplate("deployment/coredns", "{spec: {"+rule+"}}")
		lab.t.Cleanup(func() { scale("2") })
		scale("3")
		lab.wantDNSOnEveryNode()
		lab.appliesAndRollsBack(lab.wantHostEntry, hostEntry)
	}
}
