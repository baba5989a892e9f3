// Package step defines the actions that a change consists of. Each kind of step has its own file, and knows how to run
// and how to be undone. A kind that only one add-on or owner uses is in that add-on's or owner's package.
package step

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubetend/kubetend/internal/kube/object"
)

// Step is one action. A crash may leave it half done, so it must be safe to run again.
type Step interface {
	// Key names the kind in the journal. It never changes.
	Key() string
	// Describe adds what the step does and needs to the Effects of the steps before it.
	Describe(*Effects)
	Run(context.Context, *Env) error
	// Undo returns the steps that reverse this one. The journal records an undo's progress as an index into these
	// steps, so their number and order must never change once a kind has been released.
	Undo() List
}

// Concluder is a step with work that is left until all steps have run, such as reading back what it wrote.
type Concluder interface {
	Conclude(context.Context, *Env) error
}

// LastUndoer is a step whose undo has a part that must wait until all other steps have been undone, so that a slow owner
// does not keep clients waiting. The rule for Undo's number and order holds for UndoLast too.
type LastUndoer interface {
	UndoLast() List
}

// DryRunner is a step that needs its own dry run, because its Effects do not show everything that the cluster might
// reject.
type DryRunner interface {
	DryRun(context.Context, Objects) error
}

// List is steps in the order that they run.
type List []Step

// Add appends steps.
func (l *List) Add(steps ...Step) { *l = append(*l, steps...) }

// Undo returns the steps that take back all of l.
func (l List) Undo() (undo List) {
	var last List
	for _, s := range slices.Backward(l) {
		undo.Add(s.Undo()...)
		if undoer, ok := s.(LastUndoer); ok {
			last.Add(undoer.UndoLast()...)
		}
	}
	return append(undo, last...)
}

// Between returns the step, if any, that turns before into after. Either may be a nil pointer.
func Between(before, after runtime.Object) List {
	switch {
	case isNil(before) && isNil(after) || reflect.DeepEqual(before, after):
		return nil
	case isNil(before):
		return List{&Create{object.Manifest(after)}}
	case isNil(after):
		return List{&Delete{object.Manifest(before)}}
	}
	edits := object.Diff(before, after)
	if len(edits) == 0 {
		return nil
	}
	return List{&Write{Object: object.RefOf(before), Edits: edits}}
}

func isNil(obj runtime.Object) bool { return obj == nil || reflect.ValueOf(obj).IsNil() }
