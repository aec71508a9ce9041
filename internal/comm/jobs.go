package comm

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/highball-mpi/highball/internal/group"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/p2p"
	"github.com/highball-mpi/highball/internal/transport"
)

// A Job is another job, as this process numbers it: its rank r has the id First+r. Ids are never
// used again, so groups stay right however often two jobs meet and part. They mean nothing to other
// processes, so whatever several jobs must agree on goes by a job's name and a rank in it.
type Job struct {
	Name        string
	First, Size int
}

func (j Job) holds(process int) bool { return j.First <= process && process < j.First+j.Size }

// jobs lists the jobs that a process has met.
type jobs struct {
	own     string
	outside Outside
	met     atomic.Bool

	mu     sync.Mutex
	others []Job // in the order of their ids
	byName map[string]int
}

// Outside is a process's means of reaching other jobs.
type Outside interface {
	// Card makes the process reachable from its own site and, with network, from others.
	Card(network bool) (Card, error)
	// Learn takes the card of an outsider, which may then call.
	Learn(job Job, process int, card Card)
	// Tie has the end of a job noticed from now on, by way of one of its processes.
	Tie(job Job, process int)
	// Describe names an outsider in a report.
	Describe(job Job, process int) string
	// HandOver waits until outsiders have all that was sent to them. The engine's lock is held.
	HandOver()
}

// SetOutside names the process's own job, and must come before it meets another.
func (p *Process) SetOutside(job string, outside Outside) { p.jobs.own, p.jobs.outside = job, outside }

// jobNamed gives a job its ids, unless it has some.
func (p *Process) jobNamed(name string, size int) Job {
	js := &p.jobs
	if name == js.own {
		return p.jobOf(p.id)
	}
	js.mu.Lock()
	defer js.mu.Unlock()
	if i, known := js.byName[name]; known {
		return js.others[i]
	}
	job := Job{name, p.world.group.Size(), size}
	if last := len(js.others) - 1; last >= 0 {
		job.First = js.others[last].First + js.others[last].Size
	} else {
		js.byName = map[string]int{}
	}
	js.byName[name], js.others = len(js.others), append(js.others, job)
	js.met.Store(true)
	return job
}

// IsRemote reports whether a process belongs to another job.
func (p *Process) IsRemote(process int) bool { return process >= p.engine.Size() }

func (p *Process) jobOf(process int) Job {
	js := &p.jobs
	if !p.IsRemote(process) {
		return Job{js.own, 0, p.world.group.Size()}
	}
	js.mu.Lock()
	defer js.mu.Unlock()
	i, _ := slices.BinarySearchFunc(js.others, process, func(j Job, process int) int { return cmp.Compare(j.First+j.Size-1, process) })
	return js.others[i]
}

// precedes orders two processes in the same way everywhere.
func (p *Process) precedes(a, b int) bool {
	if ours, theirs := p.jobOf(a), p.jobOf(b); ours != theirs {
		return ours.Name < theirs.Name
	}
	return a < b
}

// HasMetOthers reports whether the process has ever met another job.
func (p *Process) HasMetOthers() bool { return p.jobs.met.Load() }

// DescribeOutsider names a process of another job.
func (p *Process) DescribeOutsider(process int) string {
	return p.jobs.outside.Describe(p.jobOf(process), process)
}

// JobsBehind returns the names of the other jobs that have not ended, and that hold a process or,
// for any source, one of c's Senders. A nil c may have held any. The engine's lock is held.
func (p *Process) JobsBehind(process int, c *Comm) (names []string) {
	if !p.jobs.met.Load() {
		return nil
	}
	p.jobs.mu.Lock()
	defer p.jobs.mu.Unlock()
	for _, job := range p.jobs.others {
		behind := job.holds(process) || process == p2p.AnySource && (c == nil || c.Senders().FirstWhere(job.holds) != Undefined)
		if behind && p.engine.Failure(job.First) == nil {
			names = append(names, job.Name)
		}
	}
	return names
}

// HasOutsiders reports whether a group has a member of another job.
func (p *Process) HasOutsiders(g *group.Group) bool {
	return p.jobs.met.Load() && g.FirstWhere(p.IsRemote) != Undefined
}

// everyone returns all members, of both groups if there are two, in an order that they agree on.
func (c *Comm) everyone() *group.Group {
	switch {
	case !c.IsInter():
		return c.group
	case c.goesFirst():
		return c.group.Union(c.peers)
	}
	return c.peers.Union(c.group)
}

// ConnectedTo reports whether the process shares a communicator with a job.
func (p *Process) ConnectedTo(job Job) bool {
	p.registry.Lock()
	defer p.registry.Unlock()
	for _, c := range p.registry.comms {
		if !c.disconnecting.Load() && (c.group.FirstWhere(job.holds) != Undefined || c.peers.FirstWhere(job.holds) != Undefined) {
			return true
		}
	}
	return false
}

// RemoteJob returns the job of the first of the Senders.
func (c *Comm) RemoteJob() Job { return c.process.jobOf(c.peers.Process(0)) }

// Freed reports whether the communicator has been freed or disconnected.
func (c *Comm) Freed() bool { return c.freed }

// Forget fails whatever needs a job that has ended. hangUp closes its links. The lock is held.
func (p *Process) Forget(job Job, hangUp func(transport.Sink)) {
	p.engine.Fail(job.First, job.Size, mpierr.New(mpierr.ProcAborted, "the other process belongs to a job that has ended"), hangUp)
}

// Disconnect waits for all that is pending on c, and for its other members, and then frees it.
// Jobs that share no other communicator can then end without harm to each other.
func (c *Comm) Disconnect() error {
	p := c.process
	if !c.usable() || c == p.world || c == p.self {
		return c.Free() // which refuses
	}
	c.buffer.Detach()
	p.engine.Lock()
	p.engine.Drain(func(r *p2p.Request) bool { return r.Context()&^(1<<offsetBits-1) == c.context })
	p.engine.Unlock()
	c.disconnecting.Store(true)
	_ = c.gathering(disconnecting).barrier() // fails only if a job has ended, which parts from it too
	return c.Free()
}

// JobNumber is the same for the members of one job, and differs from that of any other job in c.
func (c *Comm) JobNumber() int {
	if p := c.process; p.jobs.met.Load() {
		return c.everyone().FirstWhere(p.jobOf(p.id).holds)
	}
	return 0
}
