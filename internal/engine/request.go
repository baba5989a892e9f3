package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kubetend/kubetend/api/v1alpha1"
	"github.com/kubetend/kubetend/internal/declaration"
	"github.com/kubetend/kubetend/internal/journal"
	"github.com/kubetend/kubetend/internal/setting"
)

// Request is a declaration as the operator gave it.
type Request struct {
	Input *declaration.Input
	Sets  []string
}

// Clone returns a request for another goroutine, as resolving one notes where its values came from.
func (r Request) Clone() Request { return Request{Input: new(*r.Input), Sets: r.Sets} }

var errNothingDeclared = errors.New("nothing is declared: name an add-on with -f FILE or --set, as in --set kubeProxy.config.metricsBindAddress=0.0.0.0:10249")

// resolve returns the declaration, and what of the request has no effect here.
func (r Request) resolve(history journal.History) (spec v1alpha1.Spec, ignored []string, err error) {
	spec, err = r.Input.Resolve(history.State().Declaration, r.Sets)
	if ignored = r.Input.Ignored; holdsBack(spec.Control) {
		ignored = append(slices.Clone(ignored), "suspend and mode hold back only the controller, and not this command")
	}
	spec.Control = v1alpha1.Control{} // no part of what is in force
	return spec, ignored, err
}

// Place puts the file and line in front of each mistake in the declaration.
func (r Request) Place(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var placed []error
		for _, each := range joined.Unwrap() {
			placed = append(placed, r.Place(each))
		}
		return errors.Join(placed...)
	}
	var invalid *setting.Invalid
	if errors.As(err, &invalid) && r.Input.Where(invalid.Path) != "" {
		return fmt.Errorf("%s: %w", r.Input.Where(invalid.Path), err)
	}
	return err
}
