// Package stall finds the waits that last, and the loops that poll in vain, and keeps a description
// of each for the diagnosis.
//
// A wait that ends soon never comes here. One that lasts, or that the diagnosis asks about,
// describes itself on its own thread, where the program's call can be found.
//
// The engine's lock guards everything. R is the engine's type of request.
package stall

import (
	"slices"
	"time"
)

// A Stall describes a blocked call, or a loop that polls in vain. It ends when one of Requests, one of
// Probes or all of Needs have happened, and all of Also are complete.
type Stall[R comparable] struct {
	Requests []R
	Probes   []Need
	Also     []R // may be only some of them

	// Needs, if not nil, returns those that have yet to happen. They may only get fewer.
	Needs func() []Need

	// Open says that something else may end it: a deadline, or another thread.
	Open bool

	// AllSends says that it ends when all open sends are complete.
	AllSends bool

	// The Tracker sets the rest.
	Polling bool
	Serial  uint64
	Since   time.Duration
	Caller  any
}

// merge adds what one more poll of a loop asks for.
func (s *Stall[R]) merge(poll *Stall[R]) {
	const mostCompared, mostRequests = 64, 1024
	for _, r := range poll.Requests {
		if !slices.Contains(s.Requests[:min(len(s.Requests), mostCompared)], r) && len(s.Requests) < mostRequests {
			s.Requests = append(s.Requests, r)
		}
	}
	for _, p := range poll.Probes {
		if !slices.Contains(s.Probes, p) {
			s.Probes = append(s.Probes, p)
		}
	}
	if poll.Needs != nil {
		s.Needs = poll.Needs
	}
}
