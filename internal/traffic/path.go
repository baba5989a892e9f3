package traffic

// Path is a kind of traffic that clients depend on.
type Path string

// The paths.
const (
	// PathService leads from a pod to a Service that was created for the check.
	PathService Path = "new Service"
	// PathHost leads from the node's own network to that Service.
	PathHost Path = "host to Service"
	// PathClientAddress works if that Service's backend sees the client pod's own address.
	PathClientAddress Path = "client address"
	// PathNodePort leads from another node to that Service's port on this one.
	PathNodePort Path = "NodePort"
	// PathConnection works if a connection through that Service lasts while the node changes.
	PathConnection Path = "open connection"
	// PathClusterDNS works if the names of Services resolve.
	PathClusterDNS Path = "cluster DNS"
	// PathOutside works if names outside the cluster get an answer.
	PathOutside Path = "outside names"
	// PathDeclared works if the declared zones, hosts and names resolve.
	PathDeclared Path = "declared names"
)

// Closure is a path that a change is meant to close.
type Closure struct {
	Path Path `json:"path"`
	// Nodes are those on which it closes. None means all.
	Nodes []string `json:"nodes,omitempty"`
}
