package descriptor

import (
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"
)

// raising keeps one thread from lowering what another has raised.
var raising sync.Mutex

func limit() (l unix.Rlimit) {
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &l) // it fails only for bad arguments
	return l
}

// raise takes the soft limit to want, or as near as it may go, and reports whether it has risen.
func raise(want uint64) bool {
	raising.Lock()
	defer raising.Unlock()
	l := limit()
	// In a Go program the runtime has set it one below the hard limit, and gives children the
	// original as long as nobody sets it again.
	if l.Cur >= want || l.Cur+1 >= l.Max {
		return false
	}
	l.Cur = min(want, l.Max)
	return unix.Setrlimit(unix.RLIMIT_NOFILE, &l) == nil
}

func isShortage(err error) bool { return errors.Is(err, unix.EMFILE) }

func atHardLimit(err error) error {
	return fmt.Errorf("%w: the hard limit (ulimit -Hn) is %d; raise it in /etc/security/limits.conf or the batch system", err, limit().Max)
}

// Expect makes room for so many descriptors that another library will open, as far as the hard limit
// allows. It fails only if there is no room for any.
func Expect(count int) error {
	lowest, err := Make(openPlaceholder)
	if err != nil {
		return err
	}
	_ = unix.Close(lowest)
	if want := uint64(lowest + count); want > limit().Cur/2 { // the other half is the program's
		raise(2 * want)
	}
	return nil
}
