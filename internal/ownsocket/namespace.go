package ownsocket

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// A Namespace is where the ranks of one host find each other's abstract sockets.
//
// An abstract name exists only in one network namespace: that in which its socket was made,
// whoever binds or connects it later. So a rank that a container has put in another asks mpirun's
// agent to make its sockets. No other launcher does that, and its ranks can only say what is wrong.
//
// The zero Namespace is whichever the calling thread is in.
type Namespace struct {
	id       uint64 // from CurrentNamespace, or 0 if that is not known
	launcher int    // the socket to the launcher, or -1
	agent    bool   // the launcher answers requests on it
	unmapped bool   // other users may look like this one
}

// CurrentNamespace returns a number for the calling thread's network namespace, or 0 without /proc.
func CurrentNamespace() uint64 { return inode("/proc/thread-self/ns/net") }

func inode(path string) uint64 {
	var status unix.Stat_t
	_ = unix.Stat(path, &status) // leaves 0
	return status.Ino
}

// AgentNamespace returns the namespace of the agent that is at the other end of a socket.
func AgentNamespace(id uint64, socket int) Namespace {
	return Namespace{id: id, launcher: socket, agent: true, unmapped: isUnmapped()}
}

// RankNamespace returns the calling thread's, for a rank of another launcher. Its socket to that may be -1.
func RankNamespace(socket int) Namespace { return Namespace{id: CurrentNamespace(), launcher: socket} }

// Socket returns a close-on-exec Unix stream socket, which blocks. Its error is ETOOMANYREFS while
// the user has too many descriptors in flight.
func (n Namespace) Socket() (int, error) {
	runtime.LockOSThread() // a program may have moved only some of its threads
	defer runtime.UnlockOSThread()
	switch {
	case n.id == 0 || n.id == CurrentNamespace():
		return newSocket()
	case n.agent:
		return requestSocket(n.launcher)
	}
	return -1, errors.New("this rank has left the network namespace in which it joined its job" + remedy)
}

// AwaitSocket is Socket for a caller that can wait until descriptors in flight have arrived.
func (n Namespace) AwaitSocket() (socket int, err error) {
	for socket, err = n.Socket(); errors.Is(err, unix.ETOOMANYREFS); socket, err = n.Socket() {
		time.Sleep(inFlightPause)
	}
	if err != nil {
		return -1, fmt.Errorf("making a Unix socket: %w", err)
	}
	return socket, nil
}

func newSocket() (int, error) {
	return descriptor.Socket(unix.AF_UNIX, unix.SOCK_STREAM)
}

// isUnmapped reports whether this user has the id that a user namespace shows for all that it does not map.
func isUnmapped() bool {
	const overflowUser, allUsers = 65534, " 4294967295\n"
	if os.Geteuid() != overflowUser {
		return false
	}
	ranges, _ := descriptor.ReadFile("/proc/self/uid_map")
	return !bytes.HasSuffix(ranges, []byte(allUsers))
}

// PeerOf is the function of that name, but also tells users apart that look alike from here.
func (n Namespace) PeerOf(socket int) (pid int, err error) {
	if pid, err = PeerOf(socket); err == nil && n.unmapped {
		err = requestCheck(n.launcher, socket)
	}
	return pid, err
}

const remedy = "; start the job with Highball's mpirun, or leave the ranks in one network namespace (as with --network=host)"

// Diagnose is for a name that has refused connections for some time. It returns an error if the
// reason is not just that its owner has yet to start.
func (n Namespace) Diagnose(name string, refusedFor time.Duration) error {
	// In a container that hides other processes there is no proof to be had, only time.
	const patience = 10 * time.Second
	switch {
	case n.agent || n.id == 0:
	case isBoundElsewhere(name):
		return errors.New("it is in another network namespace" + remedy)
	case refusedFor >= patience && n.isIsolated():
		return fmt.Errorf("it has not answered for %v, and this rank is in another network namespace than its launcher%s", patience, remedy)
	}
	return nil
}

// socketTable lists the Unix sockets of a process's network namespace. Each namespace's has an inode of its own.
const (
	socketTable    = "/net/unix"
	ownSocketTable = "/proc/thread-self" + socketTable
)

// isBoundElsewhere looks for a name in the other network namespaces of this user's processes.
func isBoundElsewhere(name string) bool {
	seen := map[uint64]bool{inode(ownSocketTable): true}
	processes, _ := descriptor.Make(func() ([]string, error) { return filepath.Glob("/proc/[1-9]*") })
	for _, process := range processes {
		var status unix.Stat_t
		if unix.Stat(process, &status) != nil || int(status.Uid) != os.Geteuid() {
			continue
		}
		if id := inode(process + socketTable); !seen[id] {
			table, err := descriptor.ReadFile(process + socketTable)
			if seen[id] = err == nil; bytes.Contains(table, []byte(" "+name+"\n")) {
				return true
			}
		}
	}
	return false
}

// isIsolated reports whether this process can't see its launcher, and is in another network namespace.
func (n Namespace) isIsolated() bool {
	var status unix.Stat_t
	maker, err := unix.GetsockoptUcred(n.launcher, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil || maker.Pid != 0 || unix.Fstat(n.launcher, &status) != nil {
		return false
	}
	table, err := descriptor.ReadFile(ownSocketTable)
	return err == nil && !bytes.Contains(table, fmt.Appendf(nil, " %d\n", status.Ino))
}
