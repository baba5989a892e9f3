package traffic

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/probe"
	"github.com/kubetend/kubetend/internal/program/task"
)

const (
	// servicePort is not 53, so that a firewall rule that blocks DNS is not mistaken for a failure of all Services.
	servicePort = 5300
	backendName = "backend.kubetend.test"
)

// nodeProbes are the probes that check one node's Service rules. client runs on the node's pod network and host on
// its host network. peer runs on another node: it is the backend of a new Service, and also queries the NodePort.
type nodeProbes struct {
	*launcher
	node    Node
	service *corev1.Service
	// generation is the index in backendPorts of the port that the Service targets.
	generation int
	// renewed is set once the Service has changed for the node's new process.
	renewed bool
	kept    *openConnection
	// host is nil where the namespace admits no pod on the host's network.
	client, host, peer *pod
	// peerHost runs on the network of peer's node, if the plan has FromHosts.
	peerHost *pod
}

func backendService(backend string, generation int) corev1.ServiceSpec {
	// A probe never becomes ready, so that no other Service sends traffic to it. This Service must therefore include
	// pods that are not ready.
	spec := corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Selector: map[string]string{backendLabel: backend}, PublishNotReadyAddresses: true}
	for name, protocol := range map[string]corev1.Protocol{"udp": corev1.ProtocolUDP, "tcp": corev1.ProtocolTCP} {
		spec.Ports = append(spec.Ports, corev1.ServicePort{Name: name, Protocol: protocol, Port: servicePort, TargetPort: intstr.FromInt(backendPorts[generation])})
	}
	slices.SortFunc(spec.Ports, func(a, b corev1.ServicePort) int { return cmp.Compare(a.Name, b.Name) })
	return spec
}

// noClientError means that the Service and its backend were created, but the client probe did not start on the node.
type noClientError struct{ error }

func (e noClientError) Unwrap() error { return e.error }

// startNodeProbes starts a node's probes. On an error it stops those that it has started.
func (l *launcher) startNodeProbes(ctx context.Context, p *Plan, node Node) (s *nodeProbes, err error) {
	s = &nodeProbes{launcher: l, node: node}
	backend := newName()
	if s.service, err = l.createService(ctx, backendService(backend, 0)); err != nil {
		return nil, err
	}
	peer := task.Go(func() (peer *pod, err error) {
		for _, name := range node.Peers {
			if peer, err = l.start(ctx, p, role{node: name, backend: backend, routes: s.nodePortRoutes()}); err == nil {
				break
			}
			l.stop(ctx, peer)
		}
		return peer, err
	})
	host := task.Go(func() (*pod, error) {
		if p.Kind != Rules {
			return nil, nil
		}
		return l.start(ctx, p, role{node: node.Name, hostNetwork: true, routes: both(s.address())})
	})
	var clientErr, hostErr error
	routes := both(s.address(), resolvConf)
	if slices.Contains(p.KeepsConnections, node.Name) {
		routes = append(routes, route{s.address(), keptTCP})
	}
	s.client, clientErr = l.start(ctx, p, role{node: node.Name, routes: routes})
	s.host, hostErr = host.Wait()
	if hostErr != nil {
		l.stop(ctx, s.host)
		s.host = nil
	}
	if s.peer, err = peer.Wait(); err == nil && clientErr != nil {
		err = noClientError{clientErr}
	}
	if err == nil && p.FromHosts {
		s.peerHost, err = l.start(ctx, p, role{node: s.peer.node, hostNetwork: true, routes: s.nodePortRoutes()})
	}
	if err != nil {
		s.close(ctx)
		return nil, err
	}
	return s, nil
}

func (s *nodeProbes) close(ctx context.Context) {
	if s != nil {
		_ = s.endConnection() // nothing is left to judge
		s.stop(ctx, s.client, s.host, s.peer, s.peerHost)
		_ = s.deleteService(ctx, s.service) // RemoveProbes tries again, and reports it
	}
}

func (s *nodeProbes) address() string {
	return net.JoinHostPort(s.service.Spec.ClusterIP, strconv.Itoa(servicePort))
}

// nodePortRoutes lead to the node's first address of the Service's IP family, if it has one.
func (s *nodeProbes) nodePortRoutes() (routes []route) {
	isIPv4 := func(address string) bool { return net.ParseIP(address).To4() != nil }
	i := slices.IndexFunc(s.node.Addresses, func(address string) bool { return isIPv4(address) == isIPv4(s.service.Spec.ClusterIP) })
	if i < 0 {
		return nil
	}
	for _, port := range s.service.Spec.Ports {
		routes = append(routes, route{net.JoinHostPort(s.node.Addresses[i], strconv.Itoa(int(port.NodePort))), Protocol(port.Protocol)})
	}
	return routes
}

// renew replaces the Service with one that targets the backend's other port. The cluster IP and node ports stay the
// same, because they are in the probes' Corefiles. Stale rules left by an earlier process still reach the backend,
// but on the old port, so they give the wrong answer.
func (s *nodeProbes) renew(ctx context.Context) error {
	spec := backendService(s.peer.backend, 1-s.generation)
	spec.ClusterIP = s.service.Spec.ClusterIP
	for i := range spec.Ports {
		spec.Ports[i].NodePort = s.service.Spec.Ports[i].NodePort
	}
	if err := s.deleteService(ctx, s.service); err != nil {
		return &Inconclusive{err}
	}
	// The cluster IP and node ports become free only a moment after the old Service is deleted, so retry briefly.
	for start := time.Now(); ; {
		service, err := s.createService(ctx, spec)
		if err == nil {
			s.service, s.generation, s.renewed = service, 1-s.generation, true
		}
		if !apierrors.IsInvalid(err) && !apierrors.IsForbidden(err) || time.Since(start) > 5*time.Second {
			return err
		}
		if err := kube.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}

// measure waits up to patience for the node to serve the Service, and then runs all checks.
func (s *nodeProbes) measure(ctx context.Context, kind Kind, q Questions, patience time.Duration, tries int, wanted func(Result) Grade) []Result {
	checks := s.serviceChecks(kind)
	if !s.awaitAnswer(ctx, checks[0], patience) {
		tries = 1
	}
	names := &nameChecks{client: s.launcher.client, from: s.client, server: resolvConf}
	names.services(q.Services)
	return measure(ctx, s.launcher.client, append(checks, names.resolve(q)...), tries, wanted)
}

func (s *nodeProbes) serviceChecks(kind Kind) (checks []*check) {
	reaches := func(ask asker) (Grade, string, error) {
		grade, _, err := resolvesTo(backendName, backendAnswer(s.generation))(ask)
		if err != nil || grade == Expected {
			return grade, "", err
		}
		return grade, "it does not reach the backend", nil
	}
	add := func(path Path, from *pod, routes []route) {
		for _, r := range routes {
			checks = append(checks, &check{node: s.node.Name, path: path, from: from, route: r, judge: reaches, passes: Expected, essential: path == PathService})
		}
	}
	add(PathService, s.client, both(s.address()))
	if kind != Rules {
		return checks
	}
	// This check is quiet, because many clusters masquerade the client's address on purpose.
	checks = append(checks, &check{node: s.node.Name, path: PathClientAddress, from: s.client, route: route{s.address(), TCP}, judge: s.seesClient, passes: Expected, quiet: true})
	add(PathNodePort, s.peer, s.nodePortRoutes())
	if first := len(checks); s.peerHost != nil {
		add(PathNodePort, s.peerHost, s.nodePortRoutes())
		for _, c := range checks[first:] {
			c.subject = "a client outside the pods' network"
		}
	}
	if s.host != nil {
		add(PathHost, s.host, both(s.address()))
	}
	return checks
}

func (s *nodeProbes) seesClient(ask asker) (Grade, string, error) {
	reply, err := ask(backendName, dns.TypeTXT)
	if err != nil {
		return Nothing, "", err
	}
	if len(reply.Answer) == 0 {
		return Nothing, "the backend does not say which address it sees", nil
	}
	seen := dns.Field(reply.Answer[0], 1)
	if slices.ContainsFunc(s.client.object.Status.PodIPs, func(own corev1.PodIP) bool { return net.ParseIP(own.IP).Equal(net.ParseIP(seen)) }) {
		return Expected, "", nil
	}
	return Nothing, "the backend sees " + seen + ", not the client's " + s.client.object.Status.PodIP, nil
}

// awaitAnswer repeats a check until it passes, or until patience runs out. A packet that is sent before its rule
// exists is lost, so the first tries use a short timeout.
func (l *launcher) awaitAnswer(ctx context.Context, c *check, patience time.Duration) bool {
	tunnel := probe.NewTunnel(l.client, c.from.object)
	defer tunnel.Close()
	for start := time.Now(); ; {
		timeout := min(150*time.Millisecond+time.Since(start)/8, queryTimeout)
		grade, _, err := c.judge(func(name string, kind uint16) (*dns.Msg, error) {
			return tunnel.Query(ctx, c.from.port(c.route), name, kind, timeout)
		})
		if err == nil && grade >= c.passes {
			return true
		}
		if time.Since(start) > patience || ctx.Err() != nil {
			return false
		}
		if !errors.Is(err, probe.ErrNoReply) {
			_ = kube.Sleep(ctx, min(40*time.Millisecond+time.Since(start)/20, time.Second)) // the next query fails with ctx
		}
	}
}
