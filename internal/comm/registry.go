package comm

import "sync"

// A registry finds communicators by their contexts.
type registry struct {
	sync.Mutex
	comms   map[uint64]*Comm
	revoked map[uint64]bool // contexts that were revoked while they had no communicator here
}

func (r *registry) add(c *Comm) {
	r.Lock()
	defer r.Unlock()
	r.comms[c.context] = c
	if r.revoked[c.context] {
		delete(r.revoked, c.context)
		c.revoked.Store(true)
	}
}

func (r *registry) remove(c *Comm) {
	r.Lock()
	defer r.Unlock()
	delete(r.comms, c.context)
}

// revoke marks the communicator of a context. If there is none, it may be yet to open.
func (r *registry) revoke(context uint64) {
	r.Lock()
	defer r.Unlock()
	if c := r.comms[context]; c != nil {
		c.revoked.Store(true)
	} else {
		r.revoked[context] = true
	}
}

// A Traffic says what a context carries.
type Traffic struct {
	Comm       *Comm  // nil if it has been freed
	ID         uint64 // of the communicator, the same on all its members
	Collective bool   // the library's own messages, not the program's
	// Constructor says that those are a constructor's: their tag is not the number of a collective.
	Constructor bool
	Partitioned bool
}

// TrafficOf explains the context of an envelope. The engine's lock is held.
func (p *Process) TrafficOf(context uint64) Traffic {
	id := context &^ offsetMask
	p.registry.Lock()
	defer p.registry.Unlock()
	traffic := Traffic{Comm: p.registry.comms[id], ID: id, Collective: context != id}
	traffic.Constructor = traffic.Collective && !isTeamContext(context)
	if context == id|partitionOffset {
		traffic.Collective, traffic.Constructor, traffic.Partitioned = false, false, true
		if ch := p.channels.byContext[id]; ch != nil {
			traffic.Comm, traffic.ID = ch.comm, ch.comm.context
		}
	}
	if id == finalContext { // or a report would see two worlds
		traffic.ID = p.world.context
	}
	return traffic
}
