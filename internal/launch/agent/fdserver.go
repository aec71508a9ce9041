package agent

import (
	"net"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/bootstrap/pmi"
	"github.com/highball-mpi/highball/internal/launch/orphans"
	"github.com/highball-mpi/highball/internal/ownsocket"
)

// An fdServer keeps each rank's end of its PMI socket, for a program whose wrapper has closed the one
// that it inherited. The program is then just where it would have been, so the PMI server still
// admits only one at a time.
type fdServer struct {
	address string
	callers chan net.Conn // of this user's
	size    int           // of the job
	sockets map[int]int   // by rank
}

func newFDServer(size int) (fdServer, error) {
	l := fdServer{address: "@highball-agent-" + bootstrap.NewName(), callers: make(chan net.Conn), size: size, sockets: make(map[int]int)}
	listener, err := net.Listen("unix", l.address)
	if err == nil {
		go ownsocket.Accept(listener, func(conn net.Conn) { l.callers <- conn })
	}
	return l, err
}

func (l fdServer) keep(rank int, socket uintptr) (err error) {
	l.sockets[rank], err = unix.FcntlInt(socket, unix.F_DUPFD_CLOEXEC, 0)
	return err
}

// serve passes a rank's descriptors to a descendant of its process, and hangs up on any other caller.
// An orphan of the rank gets none, since it could not tell that its rank has joined already.
func (l fdServer) serve(conn net.Conn, running map[int]int, recording *recording) {
	defer func() { _ = conn.Close() }()
	for pid, _ := ownsocket.Peer(conn); pid > 0; pid = orphans.Describe(pid).Parent {
		if rank, ok := running[pid]; ok {
			fds := []int{pmi.PassedPMI: l.sockets[rank]}
			if recording != nil {
				fds = append(fds, recording.buffers.FD)
			}
			// A new connection has room, so this does not wait. If it fails, the caller says so.
			_, _, _ = conn.(*net.UnixConn).WriteMsgUnix([]byte(pmi.Owner(rank, l.size)), unix.UnixRights(fds...), nil)
			return
		}
	}
}
