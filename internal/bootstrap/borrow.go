package bootstrap

import (
	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
	"github.com/highball-mpi/highball/internal/ownsocket"
)

// BorrowShelf returns a copy of the descriptor that this rank records through, for when a wrapper
// has closed it. A rank's child gets none, or it would write in its parent's book.
func BorrowShelf(environ []string) (fd int, ok bool) {
	var rank, size int
	if number(environ, "PMI_RANK", &rank) != nil || number(environ, "PMI_SIZE", &size) != nil || descendsFromRank(environ) {
		return 0, false
	}
	return borrow(getenv(environ, pmi.AgentVariable), rank, size, pmi.LentShelf)
}

// borrow asks mpirun's agent for a descriptor that a wrapper has closed. The copy is close-on-exec.
func borrow(agent string, rank, size, which int) (fd int, ok bool) {
	if agent == "" || hasJoined("self") {
		return 0, false
	}
	label := make([]byte, 64)
	n, lent, _ := ownsocket.Ask(ownsocket.Namespace{}, agent, label, pmi.MostLent) // the caller says what it lacks
	for i, copied := range lent {
		// The label differs if another launcher, run as a rank, has passed the variable on.
		if i == which && string(label[:n]) == pmi.Label(rank, size) {
			fd, ok = copied, true
		} else {
			_ = unix.Close(copied)
		}
	}
	return fd, ok
}
