// Package traffic shows what clients get. Short-lived probe pods send real packets from a
// pod's network, before a change and after it, and what passed before must pass after.
//
// A probe is CoreDNS with a Corefile of its own. kubetend sends it a query over a
// port-forward, and the port that the query arrives on decides where the probe forwards it.
package traffic

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Kind is what an add-on does for clients, and so which checks it gets.
type Kind string

// The kinds.
const (
	// Rules is for an add-on that routes Service traffic on each node, such as kube-proxy.
	Rules Kind = "rules"
	// Addresses is for an add-on that gives new pods their network, such as the VPC CNI.
	Addresses Kind = "addresses"
	// Names is for the cluster's DNS.
	Names Kind = "names"
	// Cache is for a resolver on each node, which pods ask before the cluster's DNS.
	Cache Kind = "cache"
)

// Plan says how the change of one add-on is checked. The journal stores it.
type Plan struct {
	Addon string `json:"addon"`
	Kind  Kind   `json:"kind"`
	Probe Probe  `json:"probe"`
	// Nodes are the sample, the canary first.
	Nodes []Node `json:"nodes"`
	// UpFront is set if kubetend does not control when each node changes. All nodes of the sample are then measured
	// before the first write.
	UpFront bool `json:"upFront,omitempty"`
	// Fresh is set where the add-on is being installed, so that there is nothing to measure before.
	Fresh bool `json:"fresh,omitempty"`
	// Optional is set if a check that cannot run must not block the change, as in a rollback.
	Optional bool `json:"optional,omitempty"`
	// AtEnd asks for one more check after the last step, because some steps run after the rollout.
	AtEnd bool `json:"atEnd,omitempty"`
	// Exclusive is set where the add-on's new pods could not be scheduled beside a probe with their labels.
	Exclusive bool `json:"exclusive,omitempty"`
	// Mended is set if the revision may repair a path that fails before the change.
	Mended bool `json:"mended,omitempty"`
	// Cached belongs to the kind Names.
	Cached Cached `json:"cached,omitempty"`

	Questions Questions `json:"questions"`
	Closes    []Closure `json:"closes,omitempty"`
	// FromHosts asks each NodePort from another node's own network too, since a firewall may admit only pods.
	FromHosts bool `json:"fromHosts,omitempty"`
	// KeepsConnections lists the nodes on which an open connection must last through the change.
	KeepsConnections []string `json:"keepsConnections,omitempty"`
	// AllowsOutage is set if the operator passed --allow-outage. Outage says which failing checks the flag accepts.
	AllowsOutage bool   `json:"allowsOutage,omitempty"`
	Outage       Outage `json:"outage,omitempty"`
	// BriefOutage is set if that flag accepts only the restart of the DNS cache.
	BriefOutage bool `json:"briefOutage,omitempty"`
	// Earlier is set for a rollback. It has the checks that failed before the change being rolled back, which are
	// therefore allowed to fail again.
	Earlier Grades `json:"earlier,omitempty"`

	// Lag and NextLag are how long kube-proxy may put off a change of a Service, before and after.
	Lag     time.Duration `json:"lag,omitempty"`
	NextLag time.Duration `json:"nextLag,omitempty"`
	Soak    time.Duration `json:"soak,omitempty"`
	Timeout time.Duration `json:"timeout"`

	// Before has each node's grades before the change. They are stored because a resumed revision cannot measure them
	// again.
	Before map[string]Grades `json:"before,omitempty"`
	// Rehearsed has the grades that the rehearsal pod got for the zones that change.
	Rehearsed Grades `json:"rehearsed,omitempty"`
}

// Cached says how a cache on the nodes bears on a change of the cluster's DNS.
type Cached string

// The cases.
const (
	NotCached Cached = ""
	// CachePasses means that it asks the cluster's DNS for the changed names, once its earlier answers have expired.
	CachePasses Cached = "passes"
	// CacheLags means that it may not ask for them yet, so only the rehearsal pod is asked.
	CacheLags Cached = "lags"
)

// Outage is how much of what worked may stop working.
type Outage int

// The outages.
const (
	NoOutage Outage = iota
	// SomeOutage accepts any loss, except that Services or cluster DNS stop working altogether.
	SomeOutage
	AnyOutage
)

// Probe is what probe pods are made from.
type Probe struct {
	Image string `json:"image"`
	// Program is CoreDNS's path in the image, where the image's own entry point is not used.
	Program     string                        `json:"program,omitempty"`
	PullSecrets []corev1.LocalObjectReference `json:"pullSecrets,omitempty"`
	// Labels are those by which a NetworkPolicy or a Fargate profile selects CoreDNS.
	Labels map[string]string `json:"labels,omitempty"`
}

// Node is one node of the sample.
type Node struct {
	// Name is empty where the scheduler must choose, as on Fargate.
	Name      string   `json:"name"`
	Addresses []string `json:"addresses,omitempty"`
	// Peers are other nodes that can run the backend and query this node's NodePort. The first one on which a probe
	// starts is used.
	Peers []string `json:"peers,omitempty"`
	// Unasked is set if no kube-proxy can be asked whether the node's rules follow changes to Services.
	Unasked bool `json:"unasked,omitempty"`
}

// Questions are the names to ask for. Their answers come from the API and the declaration.
type Questions struct {
	// Services are read just before the first check.
	Services []Service `json:"services,omitempty"`
	// Outside is a name beyond the cluster that no setting mentions.
	Outside string   `json:"outside,omitempty"`
	Hosts   []Host   `json:"hosts,omitempty"`
	Zones   []Zone   `json:"zones,omitempty"`
	Aliases []Alias  `json:"aliases,omitempty"`
	Resolve []string `json:"resolve,omitempty"`
	// Cache is the address that only a node's cache has, if there is one. Behind is where it reaches the cluster's DNS.
	Cache  string `json:"cache,omitempty"`
	Behind string `json:"behind,omitempty"`
	// Servers are the CoreDNS pods before the change.
	Servers []Server `json:"servers,omitempty"`
	// Port is the port on which the CoreDNS pods listen after the change.
	Port int `json:"port,omitempty"`
	// Front is the spec of a temporary Service that selects the same pods as the DNS Service. It is set if the change
	// terminates some of those pods.
	Front *corev1.ServiceSpec `json:"front,omitempty"`
}

// Server is a pod of the cluster's DNS.
type Server struct {
	Pod     string `json:"pod"`
	Node    string `json:"node"`
	Address string `json:"address"`
}

// Host is a declared name with its address.
type Host struct {
	Name    string `json:"name"`
	IP      string `json:"ip"`
	Changed bool   `json:"changed,omitempty"`
}

// Alias is a declared name that is rewritten to Target.
type Alias struct {
	Name    string `json:"name"`
	Target  string `json:"target"`
	Changed bool   `json:"changed,omitempty"`
}

// Zone is a declared zone with the servers that it is forwarded to. The upstreams are the zone ".".
type Zone struct {
	// Setting names it in messages.
	Setting string   `json:"setting"`
	Name    string   `json:"name"`
	Targets []string `json:"targets"`
	Changed bool     `json:"changed,omitempty"`
}

func (p *Plan) closes(path Path, node string) bool {
	return slices.ContainsFunc(p.Closes, func(c Closure) bool {
		return c.Path == path && (len(c.Nodes) == 0 || slices.Contains(c.Nodes, node))
	})
}

// FailedBefore returns, for each check that fell short on some node before the change, its lowest grade.
func (p *Plan) FailedBefore() Grades {
	lowest := Grades{}
	for _, grades := range p.Before {
		for id, grade := range grades {
			lowest[id] = min(lowest.of(id), grade)
		}
	}
	return lowest
}
