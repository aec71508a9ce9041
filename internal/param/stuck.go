package param

// This file holds the parameters of jobs that are stuck.

import "time"

const (
	shortestStall = time.Millisecond
	longestStall  = 365 * 24 * time.Hour
)

func stuckParams() []Param {
	return []Param{{
		Name:    "stall_report_after",
		Scope:   Launcher,
		Default: "30",
		Help:    "How long ranks wait for each other before that is reported, where a deadlock can't be proved. The job goes on.",
		kind:    interval{min: shortestStall, max: longestStall, field: func(v *Values) *time.Duration { return &v.StallReportAfter }},
	}, {
		Name:    "unexpected_cap",
		Scope:   AnyRank,
		Default: "2g",
		Help: "Bytes to which a rank's unexpected_limit may grow, for a program that can't go on unless its sends are buffered. " +
			"At or below unexpected_limit, it never grows.",
		kind: size{max: 1024 << 30, field: func(v *Values) *int { return &v.UnexpectedCap }},
	}}
}
