// Package plan describes a change as plain data: what people are shown, and the
// steps that the executor runs and the journal stores.
package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/kubetend/kubetend/internal/plan/risk"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/traffic"
)

// Plan is everything that one command would do.
type Plan struct {
	Distribution string  `json:"distribution"`
	Stages       []Stage `json:"addons"`
	// Recovery says what must first happen to an unfinished revision. Until then nothing else can be planned.
	Recovery string   `json:"recovery,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// CannotTell says why the plan may lack a change.
	CannotTell string `json:"cannotTell,omitempty"`
	// Restores is set if the declaration is already in force, so that the plan is a repair. Drift then lists the
	// settings that no longer match it.
	Restores bool    `json:"-"`
	Drift    []Drift `json:"-"`
}

// Drift is a setting that someone has changed from its declared value.
type Drift struct {
	// Field is the add-on's key below spec, and Path the setting's.
	Field, Path string
	// By is the last other field manager of the objects concerned, if any, and At the time of its write.
	By string
	At time.Time
	// Lasting is the distribution's own way to set it, if there is one.
	Lasting *Hint
}

// Stage is one add-on's part of a plan.
type Stage struct {
	Addon    string    `json:"name"`
	Version  string    `json:"version,omitempty"`
	Location string    `json:"location,omitempty"`
	Settings []Setting `json:"settings"`
	Objects  []Object  `json:"objects,omitempty"`
	Restarts *Restarts `json:"restarts,omitempty"`
	Lasts    *Lifetime `json:"lasts,omitempty"`
	// Native is the owner's own setting for what has the native route.
	Native *Hint  `json:"native,omitempty"`
	Needs  []Need `json:"needs,omitempty"`
	// Refusals are the reasons why apply will not run, whatever flags it is given.
	Refusals []string `json:"refusals,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// Closes lists the paths that the change is meant to close, which the traffic checks then leave out.
	Closes []traffic.Closure `json:"-"`
	// RulesLag is how long kube-proxy may put off a change of a Service once this stage has run, or 0 if that stays as it is.
	RulesLag time.Duration `json:"-"`
	// MetricsAddress is where kube-proxy serves its metrics once this stage has run, or "".
	MetricsAddress string `json:"-"`
	// KeepsConnections lists the nodes on which an open connection is watched while they change.
	KeepsConnections []string `json:"-"`
	// Schedule holds whole files, which may hold secrets, so it is never printed.
	Schedule `json:"-"`

	// blamed has the path of the declared value that causes a refusal, by the refusal's text.
	blamed map[string]string
}

// Route is the way a setting reaches the process.
type Route string

// The routes.
const (
	// Direct edits the object in place.
	Direct Route = "direct"
	// Hook writes where the owner invites changes.
	Hook Route = "hook"
	// Overlay adds what the owner's file does not mention.
	Overlay Route = "overlay"
	// Native writes nothing: only the owner's own setting works.
	Native Route = "native"
)

// Setting is one declared, restored or reverted setting. An omitted value is absent.
type Setting struct {
	// Path is below spec.
	Path   string          `json:"path"`
	Route  Route           `json:"route"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
	// Changes is false where the value is stored already or, on the native route, runs already.
	Changes bool `json:"changes"`
	// Unknown marks a native setting whose present value cannot be seen.
	Unknown bool `json:"beforeUnknown,omitempty"`
}

// Restarts says which pods are replaced, and how.
type Restarts struct {
	Pods      int    `json:"pods"`
	Canary    string `json:"canary,omitempty"`
	Rehearsal bool   `json:"rehearsal"`
	// AtOnce is the most pods that are out of service together.
	AtOnce          int `json:"atOnce"`
	ExpectedSeconds int `json:"expectedSeconds"`
}

// Lifetime says how long a change lasts.
type Lifetime struct {
	Survives string `json:"survives,omitempty"`
	EndedBy  string `json:"endedBy,omitempty"`
	// Fails names an upgrade that would fail on the add-on after this change.
	Fails string `json:"fails,omitempty"`
	// Summary says it in a sentence, where the fields above would not tell all.
	Summary string `json:"summary,omitempty"`
	// MakeItLast is the owner's own setting that would make the change permanent.
	MakeItLast *Hint `json:"makeItLast,omitempty"`
}

// Hint is a setting in another tool's terms.
type Hint struct {
	// Why says what keeps kubetend from making the change itself.
	Why   string `json:"why,omitempty"`
	Where string `json:"where"`
	Text  string `json:"text,omitempty"`
}

// Need is a risk that a stage carries.
type Need struct {
	Flag risk.Flag `json:"flag"`
	Why  string    `json:"why"`
	// Brief marks an outage that lasts only while pods restart. Accepting it accepts no other, and a repair or a
	// rollback goes by the consent that was given for the setting.
	Brief bool `json:"-"`
}

// Steps returns every stage's steps in order, with those that vacate something ahead of all others.
func (p *Plan) Steps() step.List {
	var first, rest step.List
	for _, stage := range p.Stages {
		first.Add(stage.Vacate...)
		rest.Add(stage.Steps()[len(stage.Vacate):]...)
	}
	return append(first, rest...)
}

// UnmetNative lists the settings that only their owner can make, and that do not run yet.
func (p *Plan) UnmetNative() []string {
	var paths []string
	for _, stage := range p.Stages {
		for _, s := range stage.Settings {
			if s.Route == Native && s.Changes {
				paths = append(paths, s.Path)
			}
		}
	}
	return paths
}

// Empty reports whether the cluster is already as declared.
func (p *Plan) Empty() bool {
	return p.Recovery == "" && len(p.UnmetNative()) == 0 && !slices.ContainsFunc(p.Stages, func(s Stage) bool { return s.HasSteps() || len(s.Refusals) > 0 })
}

// Refused reports whether no flag would let the plan run.
func (p *Plan) Refused() bool {
	return slices.ContainsFunc(p.Stages, func(s Stage) bool { return len(s.Refusals) > 0 })
}

// Note adds a note.
func (s *Stage) Note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// Warn adds a warning.
func (s *Stage) Warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// Refuse adds a reason that stops apply whatever its flags.
func (s *Stage) Refuse(format string, args ...any) {
	s.Refusals = append(s.Refusals, fmt.Sprintf(format, args...))
}

// Blame names the declared value that causes the latest refusal, by its path below spec.
func (s *Stage) Blame(path string) {
	if s.blamed == nil {
		s.blamed = map[string]string{}
	}
	s.blamed[s.Refusals[len(s.Refusals)-1]] = path
}

// Place prefixes each refusal with where its cause was declared, if that is known.
func (p *Plan) Place(where func(path string) string) {
	for _, stage := range p.Stages {
		for i, refusal := range stage.Refusals {
			if path, blamed := stage.blamed[refusal]; blamed && where(path) != "" {
				stage.Refusals[i] = where(path) + ": " + refusal
			}
		}
	}
}

// Need adds a risk that the operator must accept.
func (s *Stage) Need(flag risk.Flag, why string) {
	s.Needs = append(s.Needs, Need{Flag: flag, Why: why})
}

// HasNeed reports whether the stage carries a risk.
func (s *Stage) HasNeed(flag risk.Flag) bool {
	return slices.ContainsFunc(s.Needs, func(need Need) bool { return need.Flag == flag })
}

// Unproven lists why the stages need --allow-unproven.
func (p *Plan) Unproven() (reasons []string) {
	for _, stage := range p.Stages {
		for _, need := range stage.Needs {
			if need.Flag == risk.Unproven {
				reasons = append(reasons, need.Why)
			}
		}
	}
	return reasons
}
