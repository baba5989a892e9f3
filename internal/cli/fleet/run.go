package fleet

import (
	"errors"
	"fmt"
	"slices"
	"time"

	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/kubetend/kubetend/internal/engine"
	"github.com/kubetend/kubetend/internal/journal"
)

// NewRun returns a name for one command's revisions on a fleet. Later names sort after earlier ones.
func NewRun() string {
	return time.Now().UTC().Format("20060102-150405.000") + "-" + utilrand.String(4)
}

// ToUndo returns the run that a rollback takes back, and the members where it is in effect or unfinished. Without a
// wanted name that is the latest such run. histories are the members', in order.
func ToUndo(members []Member, histories []Entry[[]engine.Entry], wanted string) (run string, changed []Member, err error) {
	stands := func(revision engine.Entry) bool {
		return revision.Run != "" && (revision.InEffect || revision.Status == journal.Running || revision.Status == journal.Undoing)
	}
	run, known := wanted, false
	for _, history := range histories {
		if history.Result == nil {
			return "", nil, fmt.Errorf("context %s: %s\nSo it is not known what was changed there. To roll the others back, leave it out, as in --contexts '*,!name'", history.Context, history.Error)
		}
		for _, revision := range *history.Result {
			known = known || revision.Run == wanted
			if wanted == "" && stands(revision) {
				run = max(run, revision.Run)
			}
		}
	}
	for i, history := range histories {
		if slices.ContainsFunc(*history.Result, func(revision engine.Entry) bool { return stands(revision) && revision.Run == run }) {
			changed = append(changed, members[i])
		}
	}
	switch {
	case run == "":
		return "", nil, errors.New("no apply to several contexts is in effect on these; to undo one cluster's own last apply, use --context")
	case len(changed) == 0 && !known:
		return "", nil, fmt.Errorf("none of these contexts has a revision of run %q; history lists the runs, with the same --contexts", run)
	}
	return run, changed, nil
}
