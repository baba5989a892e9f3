package schema

import (
	"slices"
	"strings"
)

// ProblemKind classifies a Problem.
type ProblemKind string

// The kinds of Problem.
const (
	UnknownField ProblemKind = "unknown-field"
	RemovedField ProblemKind = "removed-field"
	FutureField  ProblemKind = "future-field"
	WrongType    ProblemKind = "wrong-type"
	BadValue     ProblemKind = "bad-value"
	UnknownGate  ProblemKind = "unknown-gate" // removed, not there yet, or never existed
	LockedGate   ProblemKind = "locked-gate"
	UnknownFlag  ProblemKind = "unknown-flag" // removed, not there yet, or never existed
)

// Problem is one fault in a configuration or a command line.
type Problem struct {
	// Path is the field, or "--name" for a flag.
	Path string
	Kind ProblemKind
	// Message names the field or flag and says what is wrong; Fix says what to do.
	Message, Fix string
	// Fatal means that kube-proxy of that version would refuse to start.
	Fatal bool
}

func sortByPath(problems []Problem) []Problem {
	slices.SortStableFunc(problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(problems)
}
