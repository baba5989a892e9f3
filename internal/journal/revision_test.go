package journal

import (
	"fmt"
	"strings"
	"testing"
)

func revision(number int, kind Kind, status Status, before, after int) *Revision {
	return &Revision{Number: number, Kind: kind, Status: status, Before: State{Head: before}, After: State{Head: after}}
}

func numbers(h History) string {
	var all []int
	for _, r := range h {
		all = append(all, r.Number)
	}
	return fmt.Sprint(all)
}

// branched has lost 1 to pruning; 3 was rolled back by 4, and 5 failed.
var branched = History{
	revision(2, Apply, Applied, 1, 2), revision(3, Apply, Applied, 2, 3), revision(4, Rollback, Applied, 3, 2),
	revision(5, Apply, Undone, 2, 5), revision(6, Apply, Applied, 2, 6), revision(7, Apply, Undone, 6, 7),
}

func TestChainSkipsWhatFailedOrWasRolledBack(t *testing.T) {
	if got := numbers(branched.Chain()); got != "[2 6]" || branched.InForce().Number != 6 || branched.Next() != 8 || branched.Unfinished() != nil {
		t.Errorf("chain %s, in force %d, next %d", got, branched.InForce().Number, branched.Next())
	}
}

func TestSince(t *testing.T) {
	for to, want := range []string{"no longer kept", "[2 6]", "[6]", "was rolled back", "[6]", "failed", "[]", "failed", "there is no revision 8"} {
		undone, err := branched.Since(to)
		got := numbers(undone)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("Since(%d) = %s, want %s", to, got, want)
		}
	}
}

func TestOnlyWhatLeftSomethingBehindIsInForce(t *testing.T) {
	for status, want := range map[Status]struct {
		head       int
		unfinished bool
	}{Running: {1, true}, Undoing: {1, true}, Undone: {1, false}, Applied: {2, false}, PartlyUndone: {2, false}} {
		h := History{revision(1, Apply, Applied, 0, 1), revision(2, Apply, status, 1, 2)}
		if h.State().Head != want.head || (h.Unfinished() != nil) != want.unfinished {
			t.Errorf("%s: head %d, unfinished %v", status, h.State().Head, h.Unfinished())
		}
	}
}
