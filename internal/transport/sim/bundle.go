package sim

import (
	"errors"
	"slices"
	"time"

	"github.com/highball-mpi/highball/internal/transport"
	"github.com/highball-mpi/highball/internal/transport/rails"
)

// A bundle is one end of a link made of rails. It does for them what package tcp does.
type bundle struct {
	*rails.Bundle
	transport.NoDirectCopy
	process  *Process
	far      *bundle
	cable    *cable
	fresh    []*wire // connected, and not yet added
	notified bool
	closed   bool
}

// A cable is what the two ends share. Each of its rails has one connection at a time.
type cable struct {
	railIDs  []uint64 // the ID of each one's connection; 0 while it has none
	lastID   uint64
	cutsLeft int
}

func (p *Process) bundleTo(peer *Process) *bundle {
	if i := slices.IndexFunc(p.bundles, func(b *bundle) bool { return b.far.process == peer }); i >= 0 {
		return p.bundles[i]
	}
	c := &cable{railIDs: make([]uint64, p.world.config.Rails), cutsLeft: p.world.config.Cuts}
	near := &bundle{Bundle: rails.NewBundle(peer.id), process: p, cable: c}
	near.far = &bundle{Bundle: rails.NewBundle(p.id), process: peer, cable: c, far: near}
	p.bundles, peer.bundles = append(p.bundles, near), append(peer.bundles, near.far)
	for rail := range c.railIDs {
		near.connect(rail)
	}
	return near
}

// CloseRails stops all traffic on the rails to a peer, which would else go on to and from the program's buffers.
func (p *Process) CloseRails(peer int) {
	for _, b := range p.bundles {
		b.closed = b.closed || b.far.process.id == peer
	}
}

// connect makes a connection, which each end takes up at its own time.
func (b *bundle) connect(rail int) {
	w, c := b.process.world, b.cable
	c.lastID++
	c.railIDs[rail] = c.lastID
	room := max(w.config.Room, 1000) << w.random.IntN(4)
	slowness := time.Duration(10) << w.random.IntN(10)
	ends := [2]*wire{{owner: b}, {owner: b.far}}
	for i, end := range ends {
		end.other, end.rail, end.id, end.room, end.perKB, end.lifetime = ends[1-i], rail, c.lastID, room, slowness, -1
		w.after(w.delay(), func() {
			end.owner.fresh = append(end.owner.fresh, end)
			end.owner.notify()
		})
	}
	if c.cutsLeft > 0 {
		c.cutsLeft--
		ends[w.random.IntN(2)].lifetime = w.random.IntN(64 << w.random.IntN(14))
	}
}

// notify gives the process news of this bundle. If it does not poll, its background goroutine will.
func (b *bundle) notify() {
	const nap = time.Millisecond
	p, w := b.process, b.process.world
	if b.notified = true; len(p.roomAt) == 0 {
		p.roomAt = append(p.roomAt, w.now)
	}
	p.expect(news, w.now)
	if p.watched {
		return
	}
	p.watched = true
	w.after(nap, func() {
		if p.watched = false; len(p.roomAt) > 0 {
			p.wakeAt = append(p.wakeAt, w.now)
			p.expect(wakeRequest, w.now)
		}
	})
}

func (b *bundle) poll(sink transport.Sink) {
	if !b.notified || b.closed {
		return
	}
	b.notified = false
	for _, c := range b.fresh {
		b.adopt(c)
	}
	b.fresh = nil
	all := b.Rails()
	for _, i := range b.process.world.random.Perm(len(all)) {
		if b.Receive(all[i], sink.(transport.LandingSink)); all[i].Wire.(*wire).other.arrived > 0 {
			b.notify()
		}
	}
	b.flush()
}

// adopt adds a connection, in place of an older one on its rail.
func (b *bundle) adopt(c *wire) {
	if i := slices.IndexFunc(b.Rails(), func(r *rails.Rail) bool { return r.Wire.(*wire).rail == c.rail }); i >= 0 {
		other := b.Rails()[i]
		if other.ID > c.id {
			c.close()
			return
		}
		b.drop(other, false)
	}
	b.Add(c, c.id)
}

func (b *bundle) flush() {
	for {
		b.Flush(b.process.world.now)
		i := slices.IndexFunc(b.Rails(), func(r *rails.Rail) bool { return r.Err != nil })
		if i < 0 {
			return
		}
		r := b.Rails()[i]
		if errors.Is(r.Err, rails.ErrProtocol) {
			panic(r.Err)
		}
		b.drop(r, r.Err != rails.ErrRetired)
	}
}

// drop gives up a rail. The first always comes back, and the others mostly do.
func (b *bundle) drop(r *rails.Rail, tell bool) {
	w, c := b.process.world, r.Wire.(*wire)
	c.close()
	b.Drop(r, tell)
	if b.cable.railIDs[c.rail] != c.id {
		return
	}
	b.cable.railIDs[c.rail] = 0
	if w.counts.Cuts++; c.rail == 0 || w.random.IntN(4) > 0 {
		w.after(w.aWhile(), func() { b.connect(c.rail) })
	}
}

func (b *bundle) MaxWhole() int { return b.process.world.config.MaxWhole }

// Reserve grants long data in pieces of uneven length.
func (b *bundle) Reserve(least, most int) (*transport.Header, []byte) {
	w := b.process.world
	return b.Bundle.Reserve(least, min(most, max(least+1, most/8+w.random.IntN(w.config.MaxWhole))))
}

// Commit writes the frame at once, or leaves it to join others.
func (b *bundle) Commit() {
	w := b.process.world
	w.lastFrame = w.now
	if b.Bundle.Commit(); w.random.IntN(2) == 0 {
		b.flush()
	} else {
		b.notify()
	}
}

func (b *bundle) Wake() {
	b.Ping()
	b.flush()
}
