package ofi

import (
	"slices"

	"github.com/highball-mpi/highball/internal/transport"
)

// zeroCopySends are the long data that a link sends from where it lies.
type zeroCopySends struct {
	adverts     map[uint32]advert // by the id of the receive
	rdmaSends   []*rdmaSend       // no more than the peer has advertised
	framedSends []framedSend
}

// A framedSend is long data for which the peer has advertised no buffer, and so goes in frames.
type framedSend struct {
	header transport.Header
	data   []byte
}

// An advert is what the sender knows of a peer's rdmaBuffer.
type advert struct {
	handle    uint32
	chunkSize int
	targets   [MaxRails]Target // by the peer's rail
}

// An rdmaSend writes into a buffer of the peer's. It lasts until EndZeroCopySend,
// since a write that has completed may still be lost with its path.
type rdmaSend struct {
	id   uint32
	data []byte
	advert
	regions    [MaxRails]Region
	unwritable bool

	carriers   []*path // for each chunk that has been begun, the path that it was written on, if any
	unreported []int   // chunks written with no immediate data, which the peer must be told of
	inline     []int   // chunks to send in records
	cursor     int     // bytes done of the first of those
	suspected  []*path // whose chunks go inline once no write is open

	writes       int // open ones
	ended        bool
	firstCarrier [1]*path // spares most sends an allocation
}

// writesPerPath keeps a rail busy, and leaves the rest for whichever is free first.
const writesPerPath = 4

func advertOf(h *transport.Header, payload []byte) advert {
	in := advert{handle: uint32(h.Source), chunkSize: int(h.Word)}
	copy(in.targets[:], targetsOf(payload))
	return in
}

func (l *link) takeAdvert(h *transport.Header, payload []byte) {
	if l.adverts == nil {
		l.adverts = map[uint32]advert{}
	}
	l.adverts[h.ID] = advertOf(h, payload)
}

func (l *link) SendZeroCopy(h transport.Header, data []byte) {
	l.t.markDirty(l)
	in, advertised := l.adverts[h.ID]
	if !advertised {
		l.framedSends = append(l.framedSends, framedSend{h, data})
		return
	}
	delete(l.adverts, h.ID)
	n := l.t.freeSends.get()
	*n = rdmaSend{id: h.ID, data: data, advert: in}
	n.carriers = n.firstCarrier[:0]
	n.unwritable = l.t.config.NoRMA || register(l.t.rails, data, false, &n.regions) != nil
	l.rdmaSends = append(l.rdmaSends, n)
}

func (l *link) hasZeroCopySends() bool { return len(l.rdmaSends) > 0 || len(l.framedSends) > 0 }

func (l *link) EndZeroCopySend(id uint32) {
	l.rdmaSends = slices.DeleteFunc(l.rdmaSends, func(n *rdmaSend) bool {
		if n.id != id {
			return false
		}
		n.ended = true
		l.advances++
		l.releaseIfIdle(n)
		return true
	})
}

// releaseIfIdle waits for the completions of writes, which may trail the peer's word that all has come.
func (l *link) releaseIfIdle(n *rdmaSend) {
	if n.ended && n.writes == 0 {
		deregister(l.t.rails, &n.regions)
		l.t.freeSends.put(n)
	}
}

func (n *rdmaSend) chunk(i int) []byte {
	return n.data[i*n.chunkSize : min((i+1)*n.chunkSize, len(n.data))]
}

// progressSends reports whether it has added a record, and whether the provider has refused a write.
// It adds few at a time, so that the peer can start on them.
func (l *link) progressSends() (added, refused bool) {
	for _, n := range l.rdmaSends {
		refused = l.write(n) || refused
		if l.addWritten(n) || l.addInline(n) {
			return true, refused
		}
	}
	return l.addFramed(), refused
}

// addFramed adds about a packet's worth.
func (l *link) addFramed() (added bool) {
	for bytes := 0; len(l.framedSends) > 0 && bytes < shortPacket; added = true {
		p := &l.framedSends[0]
		r, payload := l.addRecord(recordFrame, min(len(p.data), maxPayload))
		if r == nil {
			break
		}
		n := copy(payload, p.data)
		r.Header, bytes = p.header, bytes+recordSize+n
		if p.header.Word, p.data = p.header.Word+uint64(n), p.data[n:]; len(p.data) == 0 {
			*p, l.framedSends = framedSend{}, l.framedSends[1:]
		}
	}
	return added
}

func (l *link) addWritten(n *rdmaSend) bool {
	if len(n.unreported) == 0 {
		return false
	}
	r, _ := l.addRecord(recordWritten, 0)
	if r != nil {
		r.Header, n.unreported = transport.Header{Source: int32(n.handle), Tag: int32(n.unreported[0])}, n.unreported[1:]
	}
	return r != nil
}

func (l *link) addInline(n *rdmaSend) bool {
	if len(n.inline) == 0 {
		return false
	}
	i := n.inline[0]
	rest := n.chunk(i)[n.cursor:]
	r, payload := l.addRecord(recordInline, min(len(rest), maxPayload))
	if r == nil {
		return false
	}
	r.Header = transport.Header{Source: int32(n.handle), Tag: int32(i), Word: uint64(i*n.chunkSize + n.cursor)}
	if n.cursor += copy(payload, rest); len(payload) == len(rest) {
		n.cursor, n.inline = 0, n.inline[1:]
	}
	return true
}

// write begins as many chunks as the paths have room for.
func (l *link) write(n *rdmaSend) (refused bool) {
	for i := len(n.carriers); i*n.chunkSize < len(n.data); i++ {
		p := l.freestPath()
		if p == nil {
			return false
		}
		if n.unwritable || n.chunkSize > p.rail.MaxWrite {
			n.carriers, n.inline = append(n.carriers, nil), append(n.inline, i)
			continue
		}
		switch p.write(n, i) {
		case ErrBusy:
			return true
		case nil:
			n.carriers = append(n.carriers, p)
		default:
			n.carriers, n.inline = append(n.carriers, nil), append(n.inline, i)
		}
	}
	return false
}

func (l *link) freestPath() (best *path) {
	for _, p := range l.paths {
		if p.proved && p.writes < writesPerPath && (best == nil || p.writes < best.writes || p.writes == best.writes && p == l.main) {
			best = p
		}
	}
	return best
}

func (p *path) write(n *rdmaSend, chunk int) error {
	r, at, immediate := p.rail, n.targets[p.far], uint32(0)
	at.Offset += uint64(chunk * n.chunkSize)
	if r.Immediates {
		immediate = n.handle<<chunkBits | uint32(chunk)
	}
	err := r.begin(send{path: p, rdmaSend: n, chunk: chunk, silent: immediate == 0}, func(op int) error {
		return r.Write(op, p.address, n.chunk(chunk), n.regions[r.index], at, immediate)
	})
	if err == nil {
		p.writes++
		n.writes++
	} else if err != ErrBusy {
		r.Immediates = false // some providers take immediate data on sends alone, and say so only now
	}
	return err
}

// written ends a write.
func (l *link) written(s send, err error) {
	s.path.writes--
	s.rdmaSend.writes--
	l.advances++
	if err != nil {
		s.rdmaSend.suspect(s.path)
		s.path.lose(err)
	} else if s.silent {
		s.rdmaSend.unreported = append(s.rdmaSend.unreported, s.chunk)
	}
	s.rdmaSend.resendSuspected()
	if l.releaseIfIdle(s.rdmaSend); len(l.rdmaSends) > 0 {
		l.t.markDirty(l)
	}
}

// suspect has the chunks that went by p sent again, inline: a second write could land after the receive has ended.
func (n *rdmaSend) suspect(p *path) {
	if !slices.Contains(n.suspected, p) {
		n.suspected = append(n.suspected, p)
	}
	n.resendSuspected()
}

// resendSuspected waits for open writes to end. Records could overtake one and complete the receive, and
// deregistering would not stop it: a provider's cache keeps the key alive.
func (n *rdmaSend) resendSuspected() {
	if n.writes > 0 || len(n.suspected) == 0 {
		return
	}
	for i, carrier := range n.carriers {
		if slices.Contains(n.suspected, carrier) {
			n.carriers[i], n.inline = nil, append(n.inline, i)
		}
	}
	n.suspected = nil
}
