package schema

import (
	"slices"
	"strings"

	"github.com/kubetend/kubetend/internal/suggest"
)

// Other versions may take flags that their libraries register and the table lacks.
var flagsComplete = span{first: 29, last: 34}

// CheckFlags returns the flags and feature gates that a version does not accept, sorted by flag.
// It leaves other values to Check.
func CheckFlags(flags []Flag, minor int) []Problem {
	var problems []Problem
	gatesSet := Config{}
	for _, flag := range flags {
		path := "--" + flag.Name
		spec, known := lookupFlag(flag.Name)
		switch {
		case !known:
			problems = append(problems, unknownFlag(flag.Name, minor))
		case !spec.lifetime().has(minor):
			problems = append(problems, Problem{Path: path, Kind: UnknownFlag, Message: path + " " + spec.lifetime().absence(minor), Fix: "remove it", Fatal: true})
		case spec.role == setsGates:
			if err := gatesSet.setGates(flag.Value); err != nil {
				problems = append(problems, Problem{Path: path, Kind: BadValue, Message: err.Error(), Fix: "correct the entry", Fatal: true})
			}
		}
	}
	// Beside --config the gates are parsed, but never applied.
	applied := !slices.ContainsFunc(flags, func(flag Flag) bool { return flag.Name == "config" })
	for _, path := range gatesSet.paths() {
		for _, problem := range checkGate("--feature-gates", strings.TrimPrefix(path, gatePrefix), decoded[bool](gatesSet[path]), minor) {
			if problem.Kind != LockedGate || !HasVariable(gatesSet.Text(path)) {
				problem.Fatal = problem.Fatal && applied
				problems = append(problems, problem)
			}
		}
	}
	return sortByPath(problems)
}

func unknownFlag(name string, minor int) Problem {
	problem := Problem{
		Path: "--" + name, Kind: UnknownFlag, Message: "--" + name + " is not a known flag of kube-proxy", Fix: "remove it",
		Fatal: minor != 0 && flagsComplete.has(minor),
	}
	var names []string
	for _, spec := range flagSpecs {
		if spec.lifetime().has(minor) {
			names = append(names, spec.name)
		}
	}
	if meant, ok := suggest.Closest(name, names); ok {
		problem.Fix = "did you mean --" + meant + "?"
	}
	return problem
}
