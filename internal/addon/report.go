package addon

import (
	"github.com/kubetend/kubetend/internal/distro"
	"github.com/kubetend/kubetend/internal/object"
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
	// Error is broken now, or at the next restart.
	Error Severity = "error"
)

// NotWorking is the ID of the finding that a process has a fault.
const NotWorking = "not-working"

// Finding is one fault or risk. Its ID is stable.
type Finding struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
}

// Find adds a finding.
func (r *Report) Find(id string, severity Severity, message, fix string) {
	r.Findings = append(r.Findings, Finding{id, severity, message, fix})
}
