package comm

import (
	"strings"

	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
)

// A Session is one user of MPI in a process. It owns the groups that it hands out, and so every
// group and communicator that is derived from them. Those of the world model have none.
//
// Opening one involves no other process, and closing one waits only for its own sends. What the
// standard lets MPI_Session_finalize wait for besides is left to [Process.FinalizeAtExit].
type Session struct {
	process *Process
	buffer  SendBuffer
}

// The names of the process sets.
const (
	WorldSet = "mpi://WORLD"
	SelfSet  = "mpi://SELF"
	HostSet  = "mpix://SHARED" // the ranks on this host, under the name that Open MPI has for them
)

// ProcessSets returns the names of the process sets.
func ProcessSets() []string { return []string{WorldSet, SelfSet, HostSet} }

// NewSession opens a session.
func (p *Process) NewSession() *Session {
	return &Session{process: p, buffer: SendBuffer{process: p}}
}

// Session returns the session that the communicator is derived from, or nil.
func (c *Comm) Session() *Session {
	s, _ := c.group.Owner().(*Session)
	return s
}

// SendBuffer returns the buffer that serves the session's communicators without one of their own.
func (s *Session) SendBuffer() *SendBuffer { return &s.buffer }

// Group returns the members of a process set.
func (s *Session) Group(set string) (*group.Group, error) {
	p, g := s.process, s.process.world.group
	switch {
	case strings.EqualFold(set, WorldSet):
	case strings.EqualFold(set, SelfSet):
		g = p.self.group
	case strings.EqualFold(set, HostSet):
		if hostOf := p.machine.HostOf; hostOf != nil {
			g = g.Filter(func(process int) bool { return hostOf(process) == hostOf(p.id) })
		}
	default:
		return nil, mpierr.New(mpierr.Arg, "there is no process set %.200q; there are %s", set, strings.Join(ProcessSets(), ", "))
	}
	return g.OwnedBy(s), nil
}

// Close delivers the sends of the session, also buffered ones and those whose requests were freed.
func (s *Session) Close() {
	p := s.process
	p.engine.Lock()
	p.deliver(s)
	p.engine.Unlock()
}

// deliver waits for the sends of one session, or with nil of the world model. The lock is held.
func (p *Process) deliver(s *Session) {
	p.engine.Drain(func(r *p2p.Request) bool {
		if !r.IsSend() {
			return false
		}
		traffic := p.TrafficOf(r.Context())
		if traffic.Comm == nil {
			return p.freedSessions.sessions[traffic.ID] == s
		}
		return traffic.Comm.Session() == s
	})
}

// freedSessions remembers the sessions of freed communicators, by context, since closing a session
// must also wait for the sends that those have left open.
type freedSessions struct {
	sessions map[uint64]*Session
	room     int // how many more may be added before those without open sends are dropped
}

// rememberSession is for a communicator that is being freed.
func (c *Comm) rememberSession() {
	p := c.process
	if c.Session() == nil {
		return
	}
	p.engine.Lock()
	defer p.engine.Unlock()
	if p.freedSessions.room == 0 {
		p.pruneFreedSessions()
	}
	p.freedSessions.room--
	p.freedSessions.sessions[c.context] = c.Session()
}

// pruneFreedSessions looks at every open request, so it leaves room for as many entries, which share the cost.
func (p *Process) pruneFreedSessions() {
	kept := freedSessions{sessions: map[uint64]*Session{}, room: 64}
	for r := range p.engine.View().Requests {
		id := p.TrafficOf(r.Context()).ID
		if s := p.freedSessions.sessions[id]; s != nil && r.IsSend() {
			kept.sessions[id] = s
		}
		kept.room++
	}
	p.freedSessions = kept
}
