package fakeeks

import "time"

// Behaviour chooses where AWS's documents are silent, or disagree with what its users report.
type Behaviour struct {
	// WaitsForUpdatedPods makes an operation wait until every pod has the new template, and not only until all are
	// available.
	WaitsForUpdatedPods bool
	// WaitsWithoutNodes keeps an operation on a Deployment in progress while the cluster has no nodes.
	WaitsWithoutNodes bool
	// Patience is how long an operation waits for pods before it fails. With 0 it waits for ever.
	Patience time.Duration
	// Reverts makes an update that runs out of Patience restore the earlier version and values. Otherwise it keeps the
	// change, and the add-on is DEGRADED until its pods are healthy.
	Reverts bool
	// StaysFailed leaves an add-on that keeps such a change as UPDATE_FAILED, in place of DEGRADED.
	StaysFailed bool
	// ResetsStrategy makes PRESERVE overwrite a hand edit of a workload's update strategy.
	ResetsStrategy bool
	// ValuesWin makes PRESERVE overwrite a hand edit of a field that the update's own values change.
	ValuesWin bool
	// ShowsValuesEarly makes DescribeAddon show the new version and values while the update is in progress.
	ShowsValuesEarly bool
}

// Behaviours returns two that differ in every choice but those about time.
func Behaviours() map[string]Behaviour {
	return map[string]Behaviour{
		"available pods": {ValuesWin: true, ResetsStrategy: true},
		"updated pods":   {WaitsForUpdatedPods: true, ShowsValuesEarly: true, StaysFailed: true},
	}
}

// Behave sets the behaviour from now on.
func (s *Server) Behave(behaviour Behaviour) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.behaviour = behaviour
}
