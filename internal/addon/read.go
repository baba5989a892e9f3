package addon

import (
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kubetend/kubetend/internal/snapshot"
)

const readersAtOnce = 32

// ReadAll asks many processes, a bounded number at a time, and sorts the answers by node.
func ReadAll[T any](processes []T, read func(T) snapshot.Reading) []snapshot.Reading {
	readings := make([]snapshot.Reading, len(processes))
	var group errgroup.Group
	group.SetLimit(readersAtOnce)
	for i, process := range processes {
		group.Go(func() error {
			readings[i] = read(process)
			return nil
		})
	}
	_ = group.Wait() // a failure is part of its reading
	slices.SortStableFunc(readings, func(a, b snapshot.Reading) int { return strings.Compare(a.Node, b.Node) })
	return readings
}

// AllUnreachable returns why no process could be asked, or "" if one could or there are none.
func AllUnreachable(readings []snapshot.Reading) string {
	why := ""
	for _, reading := range readings {
		if !reading.Unreachable {
			return ""
		}
		why = reading.Fault
	}
	return why
}
