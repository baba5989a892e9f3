package nodecache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/setting"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/traffic"
)

// startPatience is how long a running process gets to log that it listens.
const startPatience = 15 * time.Second

// expectation is what a cache's pod must show.
type expectation struct {
	// Zones are those of the blocks that kubetend has added.
	Zones []string `json:"zones,omitempty"`
}

// listenerLine is what CoreDNS logs for each zone once it listens.
var listenerLine = regexp.MustCompile(`^(\S*\.):\d+(?: on \S+)?$`)

// provePod goes by the start of the log, because the cache does not listen on loopback, which is all that a
// port-forward reaches. The traffic checks send the queries.
func provePod(ctx context.Context, client *kube.Client, pod *corev1.Pod, proof step.Proof) (probe.Evidence, error) {
	var expect expectation
	if err := json.Unmarshal(proof.Expect, &expect); err != nil {
		return probe.Evidence{}, probe.Disprove("the journal's expectation is damaged: %v", err)
	}
	listening := map[string]bool{}
	for _, line := range probe.Log(ctx, client, pod, corev1.PodLogOptions{Container: proof.Container}) {
		if match := listenerLine.FindStringSubmatch(line); match != nil {
			listening[match[1]] = true
		}
	}
	if len(listening) == 0 {
		if running := object.ContainerStatus(pod, proof.Container).State.Running; running == nil || time.Since(running.StartedAt.Time) < startPatience {
			return probe.Evidence{}, errors.New("it has not logged that it listens")
		}
		return probe.Evidence{Summary: "running", Gap: "the cache's log cannot be read, or does not show that it listens"}, nil
	}
	for _, zone := range expect.Zones {
		if !listening[dns.Fqdn(zone)] {
			return probe.Evidence{}, fmt.Errorf("it has started without a block for %s", zone)
		}
	}
	return probe.Evidence{Summary: "listening"}, nil
}

// questionsOf returns the cache's addresses, and the zones that it passes on for kubetend.
func questionsOf(c addon.Cluster, _ plan.Stage, holds []setting.Hold, _ []setting.Change) (q traffic.Questions) {
	n := Find(c)
	if own, _ := n.addresses(); len(own) > 0 {
		q.Cache = traffic.Address(own[0])
	}
	if _, targets := n.clusterBlock(); len(targets) > 0 {
		q.Behind = traffic.Address(targets[0])
		if service := n.serviceAt(targets[0]); service != nil && q.Behind == "" {
			q.Behind = traffic.Address(service.Spec.ClusterIP)
		}
	}
	for _, hold := range holds {
		q.Zones = append(q.Zones, traffic.Zone{Setting: hold.Name, Name: zoneOf(hold.Name)})
	}
	return q
}
