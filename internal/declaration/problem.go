package declaration

import (
	"errors"
	"fmt"
)

// maxProblems keeps the report on a hopeless file readable.
const maxProblems = 20

// problem is a fault at a dotted path. Its text gives the cause and the next step.
type problem struct{ path, text string }

type problems []problem

func (ps *problems) addf(path, format string, args ...any) {
	*ps = append(*ps, problem{path, fmt.Sprintf(format, args...)})
}

// explain returns an error with a line for each problem, or nil if there are none.
func (ps problems) explain(where func(path string) string) error {
	var errs []error
	for i, p := range ps {
		if i == maxProblems {
			errs = append(errs, fmt.Errorf("and %d more", len(ps)-i))
			break
		}
		origin := where(p.path)
		if origin == "" {
			origin = "the last applied declaration"
		}
		errs = append(errs, fmt.Errorf("%s: %s: %s", origin, p.path, p.text))
	}
	return errors.Join(errs...)
}
