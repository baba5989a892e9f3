package engine

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubetend/kubetend/internal/addon/builtin"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/kube/object"
	"github.com/kubetend/kubetend/internal/step"
	"github.com/kubetend/kubetend/internal/text/redact"
)

// Entry is a revision prepared for display, with secrets masked.
type Entry struct {
	Revision int            `json:"revision"`
	Kind     journal.Kind   `json:"kind"`
	Status   journal.Status `json:"status"`
	// InEffect marks an apply that has not been rolled back.
	InEffect bool      `json:"inEffect"`
	Time     time.Time `json:"time"`
	By       string    `json:"by"`
	// Run is set for a revision that was made on several clusters at once.
	Run      string        `json:"run,omitempty"`
	Changes  []EntryChange `json:"changes"`
	Unproven []string      `json:"unproven,omitempty"`
	Failure  string        `json:"failure,omitempty"`
	// Declaration is the spec, with secrets masked.
	Declaration json.RawMessage `json:"declaration"`
}

// EntryChange is one setting's change. Before or After is omitted if the setting had no value at that point.
type EntryChange struct {
	Path   string          `json:"path"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// Revisions lists the journal, oldest first.
func (e *Engine) Revisions(ctx context.Context) ([]Entry, error) {
	if err := e.connect(ctx); err != nil {
		return nil, err
	}
	history, err := e.History(ctx)
	if err != nil {
		return nil, err
	}
	entries := []Entry{}
	for _, r := range history {
		declaration := &unstructured.Unstructured{}
		if err := json.Unmarshal(object.JSON(r.After.Declaration), &declaration.Object); err != nil {
			return nil, err
		}
		entry := Entry{
			Revision: r.Number, Kind: r.Kind, Status: r.Status, InEffect: slices.Contains(history.Chain(), r), Time: r.Started.UTC(), By: r.By, Run: r.Run,
			Changes: []EntryChange{}, Unproven: r.Unproven, Failure: r.Failure, Declaration: object.JSON(redact.Object(declaration).Object),
		}
		for _, a := range builtin.Addons() {
			for _, change := range r.Changes[a.Name] {
				entry.Changes = append(entry.Changes, EntryChange{
					a.Field + "." + change.Name, redact.Value(change.Name, change.Before.Value), redact.Value(change.Name, change.After),
				})
			}
		}
		for _, name := range slices.Sorted(maps.Keys(r.Operations)) {
			entry.Changes = append(entry.Changes, EntryChange{Path: name, After: object.JSON(r.Operations[name].Kind)})
		}
		if rolls := step.EffectsOf(r.Steps...).Rolls; r.Kind == journal.Restart && len(rolls) > 0 {
			entry.Changes = append(entry.Changes, EntryChange{Path: rolls[0].Proof.Addon, After: object.JSON("restarted")})
		}
		for _, name := range r.Reversed {
			entry.Changes = append(entry.Changes, EntryChange{Path: name, After: object.JSON("as before")})
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
