package api

import "slices"

// A Service is something that a front asks of the core for its own ends. It crosses like a function
// of the table, but its entry is written by hand, and raises no error.
type Service struct {
	Name   string
	Params []string // each is a word
	Call   string   // how a report names it, if it may wait; it then has a caller too
}

// Services take the first numbers in the core's table of entries.
var Services = []Service{
	{Name: "start", Params: []string{"invokers"}},
	{Name: "meet_thread", Params: []string{"callers"}},
	{Name: "lose_last_thread"},
	{Name: "job", Params: []string{"job"}},
	{Name: "exiting", Call: "the exit that follows MPI_Session_finalize"},
	{Name: "array_length", Params: []string{"comm", "rule", "length"}},
	{Name: "return_comm", Params: []string{"comm"}},
}

// HasEntry reports whether the core has an entry for f. If the front answers f by itself, the entry
// only refuses a null pointer for a result, since the core knows whose handler deals with that.
func (f *Function) HasEntry() bool {
	return f.Crosses || f.Front && slices.ContainsFunc(f.Params, func(p *Param) bool { return p.Direction == Out })
}
