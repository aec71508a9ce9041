package diagnose

import (
	"slices"
	"strings"
)

// A report's own words name calls and constants as C does, and are translated for a Go program.
// Names that come from snapshots are not: a user's may hold anything.

// goNames pairs each name that a report may use with Go's.
var goNames = []string{
	"MPI_ANY_SOURCE", "mpi.AnySource",
	"MPI_ANY_TAG", "mpi.AnyTag",
	"MPI_Finalize", "mpi.Finalize",
	"MPI_Irecv", "mpi.Irecv",
	"MPI_Sendrecv", "mpi.Sendrecv",
	"MPI_Win_complete", "Window.Complete",
	"MPI_Win_post", "Window.Post",
	"MPI_Win_start", "Window.Start",
	"MPI_Win_wait", "Window.Wait",
}

// inGo reports whether a wait is a call of the Go API, or of a package on top of it.
func (w Wait) inGo() bool {
	return strings.HasPrefix(w.Call, "mpi.") || strings.HasPrefix(w.Call, "mpigob.")
}

// chooseLanguage takes Go's names unless some rank waits in a call of C's or Fortran's.
func (r *report) chooseLanguage() {
	var waits []Wait
	for _, s := range r.Snapshots {
		waits = append(waits, s.Waits...)
	}
	r.names = strings.NewReplacer()
	if slices.ContainsFunc(waits, Wait.inGo) && !slices.ContainsFunc(waits, func(w Wait) bool { return strings.HasPrefix(w.Call, "MPI_") }) {
		r.names = strings.NewReplacer(goNames...)
	}
}

// spell puts the names in a report's own words into the program's language.
func (r *report) spell(words string) string { return r.names.Replace(words) }
