package bind

import (
	"sync/atomic"

	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/diagnose/snapshot"
	"github.com/highball-mpi/highball/internal/threads"
)

// users counts the open sessions, and the world once it has been opened.
var users struct {
	all, threaded atomic.Int32
	sessions      atomic.Bool // there has been one
}

func countUser(threadLevel int, change int32) {
	users.all.Add(change)
	if threadLevel == MPI_THREAD_MULTIPLE {
		users.threaded.Add(change)
	}
}

// promisesOneCaller reports whether the thread levels keep two threads from calling at once.
// Each level speaks for one session only.
func promisesOneCaller() bool { return users.all.Load() <= 1 && users.threaded.Load() == 0 }

// whoCanCall decides whether a deadlock can be proved. Whatever the thread level, any thread may open
// a session of its own. So the waiting thread must be the only one, or the only one that can run.
func whoCanCall() snapshot.Callers {
	promised := promisesOneCaller()
	if !promised && !users.sessions.Load() {
		return snapshot.AnyThread
	}
	all, awake, err := threads.Census()
	switch {
	case err == nil && (all == 1 || promised && awake <= 1):
		return snapshot.OneThread
	case promised:
		return snapshot.OneButForSessions
	}
	return snapshot.AnyThread
}
