//go:build linux

package harness

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Fault is something that a client of a node did not get.
type Fault struct {
	Node, Path string
	Err        error
	// At is when the exchange began.
	At time.Time
}

// Faults is the prober's verdict: none means that clients are served.
type Faults []Fault

// Nodes names the nodes that have a fault, in order.
func (f Faults) Nodes() (nodes []string) {
	for _, fault := range f {
		nodes = append(nodes, fault.Node)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// Err sums the faults up, and is nil if there are none.
func (f Faults) Err() error {
	if len(f) == 0 {
		return nil
	}
	return fmt.Errorf("%d faults on %v, such as %s on %s: %w", len(f), f.Nodes(), f[0].Path, f[0].Node, f[0].Err)
}

// Check tries cluster DNS, the declared records and the Service that has been there all along, from every node.
// It writes nothing, so it gives no kube-proxy a reason to mend its rules.
func (p *Prober) Check(declared ...Record) Faults {
	var probes []probe
	for _, c := range p.clients {
		probes = slices.Concat(probes, c.dnsProbes(ClusterDNS, slices.Concat(p.records, declared)), c.serviceProbes(p.web, p.offNode))
	}
	return sendAll(probes, sendAgainIfLost)
}

// CheckOverUDP asks cluster DNS from every node for a name whose server lacks TCP. A query over TCP would fail, and a
// node's cache would then give that failure over UDP too.
func (p *Prober) CheckOverUDP(record Record) Faults {
	var probes []probe
	for _, c := range p.clients {
		probes = append(probes, c.dnsProbe("udp", ClusterDNS, record))
	}
	return sendAll(probes, sendAgainIfLost)
}

// CheckServer asks one DNS server, such as a pod outside the Service, for all that Check asks cluster DNS.
func (p *Prober) CheckServer(ip string, declared ...Record) Faults {
	return sendAll(p.clients[0].dnsProbes(net.JoinHostPort(ip, "53"), slices.Concat(p.records, declared)), sendAgainIfLost)
}

// NewServiceWait is how long a kube-proxy on a busy machine may take over a new Service.
const NewServiceWait = 30 * time.Second

// CheckNewService creates a Service and tries it from every node. Old rules outlast a broken kube-proxy; this does not.
func (p *Prober) CheckNewService(tb testing.TB, wait time.Duration) Faults {
	tb.Helper()
	service, err := p.createService("new-"+strings.ToLower(rand.Text()[:8]), corev1.ServiceSpec{})
	p.lab.For(tb).Must(err)
	var probes []probe
	for _, c := range p.clients {
		probes = append(probes, c.serviceProbes(service, p.offNode)...)
	}
	deadline := time.Now().Add(wait)
	faults := sendAll(probes, func(probe probe) error {
		err := probe.send(300 * time.Millisecond)
		for errors.As(err, new(*net.OpError)) && time.Now().Before(deadline) {
			time.Sleep(100 * time.Millisecond)
			err = probe.send(time.Second)
		}
		return err
	})
	p.lab.For(tb).Must(p.lab.Client.CoreV1().Services(shop).Delete(context.Background(), service.Name, metav1.DeleteOptions{}))
	return faults
}

// WantServed fails the test unless every path works now, a new Service included.
func (p *Prober) WantServed(tb testing.TB, declared ...Record) {
	tb.Helper()
	if err := slices.Concat(p.Check(declared...), p.CheckNewService(tb, NewServiceWait)).Err(); err != nil {
		tb.Errorf("clients are not served: %v", err)
	}
}

// AwaitServed waits until Check finds no fault.
func (p *Prober) AwaitServed(tb testing.TB) {
	tb.Helper()
	Eventually(tb, "clients to be served", func() error { return p.Check().Err() })
}

// During runs do while every node's clients send five times a second with no retry, and returns what they lost.
// One exchange that is lost alone does not count, as in WithoutDNSOutage.
func (p *Prober) During(do func()) (lost Faults) {
	var probes []probe
	for _, c := range p.clients {
		probes = append(probes, c.dnsProbe("udp", ClusterDNS, p.records[0]), c.dnsProbe("udp", ClusterDNS, p.records[len(p.records)-1]))
		probes = append(probes, c.serviceProbes(p.web, p.offNode)[:3]...) // those over TCP
	}
	ctx, stop := context.WithTimeout(context.Background(), 2*Patience)
	var rounds sync.WaitGroup
	var mu sync.Mutex
	rounds.Go(func() {
		ticker := time.NewTicker(200 * time.Millisecond)
		defer ticker.Stop()
		for ; ctx.Err() == nil; <-ticker.C {
			rounds.Go(func() {
				faults := sendAll(probes, func(probe probe) error { return probe.send(lossTimeout) })
				mu.Lock()
				defer mu.Unlock()
				lost = append(lost, faults...)
			})
		}
	})
	func() {
		defer rounds.Wait()
		defer stop()
		do()
	}()
	perNode := map[string]int{}
	for _, fault := range lost {
		perNode[fault.Node]++
	}
	return slices.DeleteFunc(lost, func(fault Fault) bool { return perNode[fault.Node] == 1 })
}

// sendAgainIfLost takes a wrong answer or a refusal at once, and silence only the second time.
func sendAgainIfLost(probe probe) error {
	err := probe.send(time.Second)
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return probe.send(3 * time.Second)
	}
	return err
}

func sendAll(probes []probe, send func(probe) error) Faults {
	faults := make(Faults, len(probes))
	var all sync.WaitGroup
	for i, probe := range probes {
		all.Go(func() {
			at := time.Now()
			faults[i] = Fault{probe.node, probe.path, send(probe), at}
		})
	}
	all.Wait()
	return slices.DeleteFunc(faults, func(fault Fault) bool { return fault.Err == nil })
}
