package addon

import (
	"slices"

	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/owner/distro"
	"github.com/kubetend/kubetend/internal/plan"
)

// Report is what inspect says of one add-on.
type Report struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Shape is how the add-on runs and reads its configuration.
	Shape    string     `json:"shape"`
	Location string     `json:"location"`
	Route    plan.Route `json:"route,omitempty"`
	Objects  []Owned    `json:"objects,omitempty"`
	Findings []Finding  `json:"findings,omitempty"`
}

// Owned is an object and its owner.
type Owned struct {
	object.Ref
	Owner distro.Owner `json:"owner"`
}

// Severity is how much a finding matters.
type Severity string

// The severities.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	// Error means that the add-on is broken now, or will be at its next restart.
	Error Severity = "error"
)

// Layer is the place at which clients lose service.
type Layer string

// The layers, in the order that a query passes them.
const (
	LayerService   Layer = "Service"
	LayerEndpoints Layer = "endpoints"
	LayerRules     Layer = "the node's rules"
	LayerCoreDNS   Layer = "CoreDNS"
	LayerUpstream  Layer = "the upstream"
)

// The IDs of the findings that plan and verify report too.
const (
	// NotWorking means that a process has a fault.
	NotWorking = "not-working"
	// ProxyMissing means that a node has no kube-proxy.
	ProxyMissing = "proxy-missing"
	// ServerDiffers means that kube-proxy talks to a different API server address than the cluster's endpoint.
	ServerDiffers = "server-differs"
	// ServiceMissing means that no Service leads to CoreDNS.
	ServiceMissing = "service-missing"
	// SelectorMismatch means that the DNS Service does not select the DNS pods.
	SelectorMismatch = "selector-mismatch"
	// NoEndpoints means that the DNS Service has no ready endpoint.
	NoEndpoints = "no-endpoints"
	// OneNode means that all CoreDNS pods run on the same node.
	OneNode = "one-node"
	// BudgetBlocks means that a disruption budget allows no eviction.
	BudgetBlocks = "budget-blocks"
	// AutoMode means that some nodes use none of the add-ons.
	AutoMode = "auto-mode"
)

// Finding is one fault or risk. Its ID is stable.
type Finding struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
	// Layer is set only where clients are not served.
	Layer Layer `json:"layer,omitempty"`
	// Nodes are those that the finding is about, if it is about some.
	Nodes []string `json:"nodes,omitempty"`
	// Evidence is a line of the process's log, or why its container ended.
	Evidence string `json:"evidence,omitempty"`
}

// Lost reports whether the finding means that clients are not served.
func (f Finding) Lost() bool { return f.Layer != "" }

// ConcernsService reports whether service is lost, or at risk from a process that fails or from how the add-on is deployed.
func (f Finding) ConcernsService() bool {
	return f.Lost() || f.Evidence != "" || slices.Contains([]string{ProxyMissing, SelectorMismatch, ServerDiffers, OneNode, BudgetBlocks, AutoMode}, f.ID)
}

// Summary is the message with its evidence, on one line.
func (f Finding) Summary() string {
	if f.Evidence == "" {
		return f.Message
	}
	return f.Message + " (" + f.Evidence + ")"
}

// Warning is the finding as a line of a plan.
func (f Finding) Warning() string { return "as the cluster stands, " + f.Summary() + "; " + f.Fix }

// Find adds a finding.
func (r *Report) Find(id string, severity Severity, message, fix string) {
	r.Add(Finding{ID: id, Severity: severity, Message: message, Fix: fix})
}

// Add adds a finding that has more to say than Find takes.
func (r *Report) Add(finding Finding) { r.Findings = append(r.Findings, finding) }
