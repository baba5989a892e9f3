package traffic

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/kubetend/kubetend/internal/kube"
	"github.com/kubetend/kubetend/internal/kube/object"
)

const (
	container = "probe"
	// backendLabel is how a probe's Service finds its backend.
	backendLabel = "kubetend.dev/backend"
	// corefileAnnotation reaches the pod as a file, so that there is no ConfigMap to leave behind.
	corefileAnnotation = "kubetend.dev/corefile"
	// resolvConf is where a pod finds the cluster's DNS, or a node's cache in front of it.
	resolvConf = "/etc/resolv.conf"
	// With a host name and a subdomain, the kubelet writes its cluster domain into the pod's /etc/hosts.
	hostname, subdomain = "probe", "kubetend"
)

// backendPorts are the ports on which the backend listens. The probe Service targets the first before the change and
// the second after it, so the answer shows whether the node's rules were updated.
var backendPorts = [2]int{5301, 5302}

// Protocol is the transport over which a probe forwards a query.
type Protocol string

// The protocols.
const (
	UDP Protocol = "UDP"
	TCP Protocol = "TCP"
)

var protocols = []Protocol{UDP, TCP}

// route is where a probe forwards the queries that arrive on one of its ports.
type route struct {
	to       string
	protocol Protocol
}

// both returns the routes to each address over UDP and TCP.
func both(addresses ...string) (routes []route) {
	for _, address := range addresses {
		routes = append(routes, route{address, UDP}, route{address, TCP})
	}
	return routes
}

// role is what one probe pod is for.
type role struct {
	node   string
	routes []route
	// backend is the value of backendLabel, for a pod that answers a probe Service.
	backend     string
	hostNetwork bool
}

// pod is a probe.
type pod struct {
	role
	object *corev1.Pod
	// firstPort is the port that answers from the pod's /etc/hosts. The next port serves metrics, and after that
	// there is one port for each route.
	firstPort int
	// sample is its node's name in the plan, which is empty where the scheduler chose.
	sample string
	// domain is the cluster domain that its kubelet gave it.
	domain string
}

func (p *pod) hostsPort() int   { return p.firstPort }
func (p *pod) metricsPort() int { return p.firstPort + 1 }
func (p *pod) port(r route) int { return p.firstPort + 2 + slices.Index(p.routes, r) }

// newPod returns a probe that passes Pod Security's restricted level, unless it is on the host's network.
func newPod(from Probe, r role, lifetime time.Duration) *pod {
	p := &pod{role: r, firstPort: 5310}
	if r.hostNetwork {
		p.firstPort = 20000 + rand.IntN(9000) // below the usual NodePorts and ephemeral ports
	}
	labels := object.TemporaryLabels(from.Labels)
	if r.backend != "" {
		labels[backendLabel] = r.backend
	}
	p.object = &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: newName(), Namespace: namespace, Labels: labels, Annotations: map[string]string{corefileAnnotation: p.corefile()},
		},
		Spec: corev1.PodSpec{
			NodeName: r.node, HostNetwork: r.hostNetwork, Hostname: hostname, Subdomain: subdomain,
			Containers: []corev1.Container{newContainer(from)}, ImagePullSecrets: from.PullSecrets,
			Volumes: []corev1.Volume{{Name: container, VolumeSource: corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{
				Items: []corev1.DownwardAPIVolumeFile{{
					Path: "Corefile", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + corefileAnnotation + "']"},
				}},
			}}}},
			Tolerations:                   []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			ReadinessGates:                []corev1.PodReadinessGate{{ConditionType: object.NeverReady}},
			RestartPolicy:                 corev1.RestartPolicyNever,
			ActiveDeadlineSeconds:         new(int64(lifetime.Seconds())),
			TerminationGracePeriodSeconds: new(int64(kube.GraceSeconds)),
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(int64(65532)), RunAsGroup: new(int64(65532)),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		},
	}
	return p
}

func newName() string { return "kubetend-probe-" + utilrand.String(6) }

func newContainer(from Probe) corev1.Container {
	c := corev1.Container{
		Name: container, Image: from.Image, ImagePullPolicy: corev1.PullIfNotPresent,
		Args:         []string{"-conf", "/etc/probe/Corefile"},
		VolumeMounts: []corev1.VolumeMount{{Name: container, MountPath: "/etc/probe", ReadOnly: true}},
		// A ResourceQuota may require requests and limits to be set. Requests of 0 let the probe fit on a full node.
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("0"), corev1.ResourceMemory: resource.MustParse("0")},
			Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("128Mi")},
		},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			// The official image's program has this capability set on its file, and cannot be started without it.
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: []corev1.Capability{"NET_BIND_SERVICE"}},
		},
	}
	if from.Program != "" {
		c.Command = []string{from.Program}
	}
	return c
}

// These are the server blocks of a probe's Corefile. A client block listens only on loopback, so that the probe is
// not an open resolver. It does not reuse connections, because conntrack would pin a reused one to its first backend.
// It also stops retrying quickly when a server refuses.
const (
	hostsBlock = `.:%d {
    bind 127.0.0.1
    hosts
    prometheus 127.0.0.1:%d
}
`
	clientBlock = `.:%d {
    bind 127.0.0.1
    errors
    forward . %s {
        %s
        expire %s
        max_fails 1
        health_check 200ms
    }
}
`
	// The A record names the port that the query came to, and the TXT record the address that it came from.
	backendBlock = `.:%d {
    template IN A {
        answer "{{ .Name }} 0 IN A %s"
    }
    template IN TXT {
        answer "{{ .Name }} 0 IN TXT {{ .Remote }}"
    }
}
`
)

// backendAnswer is what the backend answers on one of backendPorts.
func backendAnswer(generation int) string { return fmt.Sprint("127.0.0.", generation+1) }

func (p *pod) corefile() string {
	var text strings.Builder
	fmt.Fprintf(&text, hostsBlock, p.hostsPort(), p.metricsPort())
	written := map[route]bool{}
	for _, r := range p.routes {
		option, expire := "force_tcp", "1ms"
		switch r.protocol {
		case UDP:
			option = "prefer_udp"
		case keptTCP:
			expire = "1m"
		case TCP:
		}
		if !written[r] {
			fmt.Fprintf(&text, clientBlock, p.port(r), r.to, option, expire)
		}
		written[r] = true
	}
	if p.backend != "" {
		for generation, port := range backendPorts {
			fmt.Fprintf(&text, backendBlock, port, backendAnswer(generation))
		}
	}
	return text.String()
}

// newService returns a temporary Service.
func newService(spec corev1.ServiceSpec) *corev1.Service {
	spec.Selector = maps.Clone(spec.Selector)
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: newName(), Namespace: namespace, Labels: object.TemporaryLabels(nil)}, Spec: spec}
}
