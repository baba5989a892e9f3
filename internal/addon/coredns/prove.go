package coredns

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubetend/kubetend/internal/addon/coredns/config"
	parser "github.com/kubetend/kubetend/internal/corefile"
	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/plan"
	"github.com/kubetend/kubetend/internal/probe"
)

// queryTimeout outlasts the forward plugin's own, so that a dead target shows as SERVFAIL.
const queryTimeout = 8 * time.Second

// expectation is what a CoreDNS pod must show.
type expectation struct {
	Port   int    `json:"port"`
	Domain string `json:"domain"`
	// Digests are what the reload plugin logs for these files, and Outdated what it logs for the ones before.
	Digests   []string   `json:"digests,omitempty"`
	Outdated  []string   `json:"outdated,omitempty"`
	Questions []question `json:"questions,omitempty"`
}

// question is the query that shows one setting at work.
type question struct {
	Setting string `json:"setting"`
	Port    int    `json:"port"`
	Name    string `json:"name"`
	// IP is a host's address. Without one, Name is a zone whose servers must answer.
	IP string `json:"ip,omitempty"`
	// Target names the one server that this port forwards to.
	Target string `json:"target,omitempty"`
}

func basics(expanded *config.Expanded) expectation {
	return expectation{Port: expanded.DNSPort(), Domain: cmp.Or(expanded.ClusterDomain(), "cluster.local"), Digests: expanded.Digests()}
}

// replacing is basics for pods that may have loaded the other files, at their start or by a reload.
func replacing(wanted, other *config.Expanded) expectation {
	expect := basics(wanted)
	expect.Outdated = slices.DeleteFunc(other.Digests(), func(digest string) bool { return slices.Contains(expect.Digests, digest) })
	return expect
}

func questionFor(name string, port int) (question, bool) {
	group, subject := parseName(name)
	host, ip, _ := strings.Cut(subject, "=")
	switch group {
	case "hosts":
		return question{Setting: name, Port: port, Name: host, IP: ip}, true
	case "forwardZones", "upstreams":
		return question{Setting: name, Port: port, Name: cmp.Or(parser.ParseAddress(subject).Zone, ".")}, true
	}
	return question{}, false
}

// Prove implements addon.Addon. It holds when the pod resolves a Service, each host and each zone.
func (Addon) Prove(ctx context.Context, client *kube.Client, pod *corev1.Pod, proof plan.Proof) (probe.Evidence, error) {
	var expect expectation
	if err := json.Unmarshal(proof.Expect, &expect); err != nil {
		return probe.Evidence{}, probe.Disprove("the journal's expectation is damaged: %v", err)
	}
	tunnel := probe.NewTunnel(client, pod)
	defer tunnel.Close()
	// The kubernetes plugin starts serving after 5 s at the latest, synced or not.
	running := kube.ContainerStatus(pod, proof.Container).State.Running
	settled := running != nil && time.Since(running.StartedAt.Time) > 15*time.Second
	if err := resolvesServices(ctx, tunnel, expect); err != nil {
		if errors.As(err, new(*wrongAnswer)) && settled {
			return probe.Evidence{}, probe.Disprove("%v", err)
		}
		return probe.Evidence{}, err
	}
	evidence := probe.Evidence{Summary: "resolving Services"}
	for _, q := range expect.Questions {
		switch err := q.ask(ctx, tunnel); {
		case err == nil:
		case q.IP == "" && !errors.Is(err, probe.ErrUnreachable):
			evidence.Doubt = err.Error()
		case errors.As(err, new(*wrongAnswer)):
			return evidence, probe.Disprove("%v", err)
		default:
			return evidence, err
		}
	}
	if len(expect.Questions) > 0 && evidence.Doubt == "" {
		evidence.Summary += " and the declared names"
	}
	if running == nil {
		return evidence, nil // the kubelet has no log yet; a rehearsal's files are its own
	}
	switch digest := loggedDigest(ctx, client, pod, proof.Container); {
	case slices.Contains(expect.Digests, digest):
		evidence.Summary = "running the expected Corefile, " + evidence.Summary
	case slices.Contains(expect.Outdated, digest):
		return evidence, errors.New("it has yet to reload the Corefile that is stored now")
	}
	return evidence, nil
}

// wrongAnswer is a reply that arrived, and is not the one wanted.
type wrongAnswer struct{ what string }

func (w *wrongAnswer) Error() string { return w.what }

func resolvesServices(ctx context.Context, tunnel *probe.Tunnel, expect expectation) error {
	name := "kubernetes.default.svc." + expect.Domain
	reply, err := query(ctx, tunnel, expect.Port, name, dns.TypeA)
	if err == nil && reply.Rcode == dns.RcodeSuccess && len(reply.Answer) == 0 {
		reply, err = query(ctx, tunnel, expect.Port, name, dns.TypeAAAA)
	}
	if err == nil && len(reply.Answer) == 0 {
		return &wrongAnswer{fmt.Sprintf("it answers %s for %s", dns.RcodeToString[reply.Rcode], name)}
	}
	return err
}

func (q question) ask(ctx context.Context, tunnel *probe.Tunnel) error {
	if q.IP == "" {
		reply, err := query(ctx, tunnel, q.Port, q.Name, dns.TypeSOA)
		servers := "its target"
		if q.Target != "" {
			servers = "target " + q.Target
		}
		switch {
		case errors.Is(err, probe.ErrUnreachable):
			return err
		case err != nil || reply.Rcode == dns.RcodeServerFailure:
			return &wrongAnswer{fmt.Sprintf("%s: %s does not answer over TCP", q.Setting, servers)}
		// A resolver may refuse the root and still serve every name below it.
		case reply.Rcode == dns.RcodeRefused && q.Name != ".":
			return &wrongAnswer{fmt.Sprintf("%s: %s refuses the zone", q.Setting, servers)}
		}
		return nil
	}
	want, kind := net.ParseIP(q.IP), dns.TypeAAAA
	if want.To4() != nil {
		kind = dns.TypeA
	}
	reply, err := query(ctx, tunnel, q.Port, q.Name, kind)
	if err != nil {
		return err
	}
	for _, record := range reply.Answer {
		if want.Equal(net.ParseIP(dns.Field(record, 1))) {
			return nil
		}
	}
	return &wrongAnswer{fmt.Sprintf("%s does not resolve to %s (%s); does another server block or plugin answer for it first?", q.Name, q.IP, dns.RcodeToString[reply.Rcode])}
}

// query asks over TCP, which is all that a port-forward carries.
func query(ctx context.Context, tunnel *probe.Tunnel, port int, name string, kind uint16) (*dns.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	packed, err := new(dns.Msg).SetQuestion(dns.Fqdn(name), kind).Pack()
	if err != nil {
		return nil, err
	}
	reply := new(dns.Msg)
	return reply, tunnel.Exchange(ctx, port, func(conn io.ReadWriter) error {
		if _, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(packed))), packed...)); err != nil {
			return err
		}
		var length uint16
		if err := binary.Read(conn, binary.BigEndian, &length); err != nil {
			return err
		}
		answer := make([]byte, length)
		if _, err := io.ReadFull(conn, answer); err != nil {
			return err
		}
		return reply.Unpack(answer)
	})
}

var digestLine = regexp.MustCompile(`plugin/reload: Running configuration (?:SHA512|MD5) = ([0-9a-f]+)`)

// loggedDigest returns the digest of the files that the process last said it runs, or "".
func loggedDigest(ctx context.Context, client *kube.Client, pod *corev1.Pod, container string) string {
	// From the end, as with the log plugin on, the start may tell of a file long replaced.
	for _, line := range slices.Backward(probe.Log(ctx, client, pod, corev1.PodLogOptions{Container: container, TailLines: new(int64(5000))})) {
		if match := digestLine.FindStringSubmatch(line); match != nil {
			return match[1]
		}
	}
	return ""
}
