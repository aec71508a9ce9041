// Package crossjob finds jobs that wait for each other, such as a parent and those it has spawned.
//
// Each job has a monitor of its own, so they are asked through their query sockets, as a user would ask. That
// reaches the jobs whose monitors are on this host. It is no proof, and never ends a job.
package crossjob

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/highball-mpi/highball/internal/diagnose"
	"github.com/highball-mpi/highball/internal/diagnose/query"
)

type member struct {
	*query.Job
	overview *diagnose.Finding
}

// A jobSet is the jobs that one job waits for, those that they wait for, and so on.
type jobSet struct {
	members  []member
	complete bool // all of them have answered
	at       time.Time
}

// gather asks the named jobs and those that they wait for, except the one called known.
func gather(names []string, known string, request query.Request) jobSet {
	if len(names) == 0 {
		return jobSet{}
	}
	jobs, _ := query.List() // without a list, none is found
	c := jobSet{complete: true}
	for seen := map[string]bool{known: true}; len(names) > 0; names = names[1:] {
		if seen[names[0]] {
			continue
		}
		seen[names[0]] = true
		var f *diagnose.Finding
		i := slices.IndexFunc(jobs, func(j *query.Job) bool { return j.Name == names[0] })
		if i >= 0 {
			f, _ = jobs[i].Ask(request) // it may have just ended
		}
		if f == nil {
			c.complete = false
			continue
		}
		c.members, names = append(c.members, member{jobs[i], f}), append(names, f.Awaited()...)
	}
	c.at = time.Now()
	return c
}

// Awaited returns the reports of the jobs that a job waits for, given its name and its overview.
func Awaited(name string, overview *diagnose.Finding, details bool) string {
	return gather(overview.Awaited(), name, query.Why).text(details)
}

func (c jobSet) text(details bool) string {
	var text strings.Builder
	for _, m := range c.members {
		fmt.Fprintf(&text, "job %d (%.200s): %s", m.ID, m.CommandLine(), strings.TrimPrefix(m.overview.Text(details), "highball: "))
	}
	return text.String()
}

func (c jobSet) halted() bool {
	return c.complete && !slices.ContainsFunc(c.members, func(m member) bool { return !m.overview.Halted() })
}

// stillSince reports whether no job has done anything since before. Both sets must be halted.
func (c jobSet) stillSince(before jobSet) bool {
	return slices.EqualFunc(c.members, before.members, func(now, was member) bool {
		return now.Name == was.Name && now.overview.StillSince(was.overview, c.at.Sub(before.at))
	})
}

// relieve raises the budgets that block another job, and reports whether there were any.
func (c jobSet) relieve() (some bool) {
	for _, m := range c.members {
		if m.overview.BlockedByBudget() != nil {
			_, err := m.Ask(query.Relieve)
			some = some || err == nil
		}
	}
	return some
}

// firstReports says whether the first member is the one to print the report: the oldest job in a
// cycle. A job that only waits for a cycle prints none.
func (c jobSet) firstReports() bool {
	first := c.members[0]
	return c.leads(first, first.Name) &&
		!slices.ContainsFunc(c.members, func(m member) bool { return m.Started.Before(first.Started) && c.leads(m, first.Name) })
}

// leads reports whether waits lead from a member to the named one.
func (c jobSet) leads(from member, to string) bool {
	reached := from.overview.Awaited()
	for i := 0; i < len(reached); i++ {
		m := c.members[slices.IndexFunc(c.members, func(m member) bool { return m.Name == reached[i] })]
		reached = append(reached, slices.DeleteFunc(m.overview.Awaited(), func(name string) bool { return slices.Contains(reached, name) })...)
	}
	return slices.Contains(reached, to)
}
