package ofi

import (
	"slices"

	"github.com/highball-mpi/highball/internal/transport"
)

// lending is the long data that a link sends from where it lies.
type lending struct {
	invitations map[uint32]invitation // by the id of the receive
	loans       []*loan               // no more than the peer has windows
	parcels     []parcel
}

// A parcel is lent data that has no window, and so goes in frames.
type parcel struct {
	header transport.Header
	data   []byte
}

// An invitation is what the sender knows of a window.
type invitation struct {
	handle    uint32
	pieceSize int
	targets   [MaxRails]Target // by the peer's rail
}

// A loan goes into the peer's window. It lasts until the engine
// reclaims it, since a write that has completed may still be lost with its path.
type loan struct {
	id   uint32
	data []byte
	invitation
	regions    [MaxRails]Region
	unwritable bool

	carriers []*path // for each piece that has been begun, the path that it was written on, if any
	placed   []int   // pieces that the peer must be told of
	spares   []int   // pieces to send in records
	cursor   int     // bytes done of the first of those
	doubted  []*path // whose pieces become spares once no write is open

	writes       int // open ones
	reclaimed    bool
	firstCarrier [1]*path // spares most loans an allocation
}

// writesPerPath keeps a rail busy, and leaves the rest for whichever is free first.
const writesPerPath = 4

func invitationOf(h *transport.Header, payload []byte) invitation {
	in := invitation{handle: uint32(h.Source), pieceSize: int(h.Word)}
	copy(in.targets[:], targetsOf(payload))
	return in
}

func (l *link) takeWindow(h *transport.Header, payload []byte) {
	if l.invitations == nil {
		l.invitations = map[uint32]invitation{}
	}
	l.invitations[h.ID] = invitationOf(h, payload)
}

func (l *link) SendZeroCopy(h transport.Header, data []byte) {
	l.t.markDirty(l)
	in, invited := l.invitations[h.ID]
	if !invited {
		l.parcels = append(l.parcels, parcel{h, data})
		return
	}
	delete(l.invitations, h.ID)
	n := l.t.spareLoans.get()
	*n = loan{id: h.ID, data: data, invitation: in}
	n.carriers = n.firstCarrier[:0]
	n.unwritable = l.t.config.NoRMA || register(l.t.rails, data, false, &n.regions) != nil
	l.loans = append(l.loans, n)
}

func (l *link) isLending() bool { return len(l.loans) > 0 || len(l.parcels) > 0 }

func (l *link) EndZeroCopySend(id uint32) {
	l.loans = slices.DeleteFunc(l.loans, func(n *loan) bool {
		if n.id != id {
			return false
		}
		n.reclaimed = true
		l.advances++
		l.releaseIfIdle(n)
		return true
	})
}

// releaseIfIdle waits for the completions of writes, which may trail the peer's word that all has come.
func (l *link) releaseIfIdle(n *loan) {
	if n.reclaimed && n.writes == 0 {
		deregister(l.t.rails, &n.regions)
		l.t.spareLoans.put(n)
	}
}

func (n *loan) piece(i int) []byte {
	return n.data[i*n.pieceSize : min((i+1)*n.pieceSize, len(n.data))]
}

// serveLoans reports whether it has added a record, and whether the provider has refused a write.
// It adds few at a time, so that the peer can start on them.
func (l *link) serveLoans() (added, refused bool) {
	for _, n := range l.loans {
		refused = l.write(n) || refused
		if l.addPlaced(n) || l.addSpare(n) {
			return true, refused
		}
	}
	return l.addParcels(), refused
}

// addParcels adds about a packet's worth.
func (l *link) addParcels() (added bool) {
	for bytes := 0; len(l.parcels) > 0 && bytes < shortPacket; added = true {
		p := &l.parcels[0]
		r, payload := l.addRecord(recordFrame, min(len(p.data), maxPayload))
		if r == nil {
			break
		}
		n := copy(payload, p.data)
		r.Header, bytes = p.header, bytes+recordSize+n
		if p.header.Word, p.data = p.header.Word+uint64(n), p.data[n:]; len(p.data) == 0 {
			*p, l.parcels = parcel{}, l.parcels[1:]
		}
	}
	return added
}

func (l *link) addPlaced(n *loan) bool {
	if len(n.placed) == 0 {
		return false
	}
	r, _ := l.addRecord(recordPlaced, 0)
	if r != nil {
		r.Header, n.placed = transport.Header{Source: int32(n.handle), Tag: int32(n.placed[0])}, n.placed[1:]
	}
	return r != nil
}

func (l *link) addSpare(n *loan) bool {
	if len(n.spares) == 0 {
		return false
	}
	i := n.spares[0]
	rest := n.piece(i)[n.cursor:]
	r, payload := l.addRecord(recordSpare, min(len(rest), maxPayload))
	if r == nil {
		return false
	}
	r.Header = transport.Header{Source: int32(n.handle), Tag: int32(i), Word: uint64(i*n.pieceSize + n.cursor)}
	if n.cursor += copy(payload, rest); len(payload) == len(rest) {
		n.cursor, n.spares = 0, n.spares[1:]
	}
	return true
}

// write begins as many pieces as the paths have room for.
func (l *link) write(n *loan) (refused bool) {
	for i := len(n.carriers); i*n.pieceSize < len(n.data); i++ {
		p := l.freestPath()
		if p == nil {
			return false
		}
		if n.unwritable || n.pieceSize > p.rail.MaxWrite {
			n.carriers, n.spares = append(n.carriers, nil), append(n.spares, i)
			continue
		}
		switch p.write(n, i) {
		case ErrBusy:
			return true
		case nil:
			n.carriers = append(n.carriers, p)
		default:
			n.carriers, n.spares = append(n.carriers, nil), append(n.spares, i)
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

func (p *path) write(n *loan, piece int) error {
	r, at, notice := p.rail, n.targets[p.far], uint32(0)
	at.Offset += uint64(piece * n.pieceSize)
	if r.Notices {
		notice = n.handle<<pieceBits | uint32(piece)
	}
	err := r.begin(send{path: p, loan: n, piece: piece, silent: notice == 0}, func(op int) error {
		return r.Write(op, p.address, n.piece(piece), n.regions[r.index], at, notice)
	})
	if err == nil {
		p.writes++
		n.writes++
	} else if err != ErrBusy {
		r.Notices = false // some providers take notices on sends alone, and say so only now
	}
	return err
}

// written ends a write.
func (l *link) written(s send, err error) {
	s.path.writes--
	s.loan.writes--
	l.advances++
	if err != nil {
		s.loan.doubt(s.path)
		s.path.lose(err)
	} else if s.silent {
		s.loan.placed = append(s.loan.placed, s.piece)
	}
	s.loan.settleDoubts()
	if l.releaseIfIdle(s.loan); len(l.loans) > 0 {
		l.t.markDirty(l)
	}
}

// doubt has the pieces that went by p sent again, in records: a second write could land after the window has closed.
func (n *loan) doubt(p *path) {
	if !slices.Contains(n.doubted, p) {
		n.doubted = append(n.doubted, p)
	}
	n.settleDoubts()
}

// settleDoubts waits for open writes to end. Records could overtake one and complete the receive, and
// deregistering would not stop it: a provider's cache keeps the key alive.
func (n *loan) settleDoubts() {
	if n.writes > 0 || len(n.doubted) == 0 {
		return
	}
	for i, carrier := range n.carriers {
		if slices.Contains(n.doubted, carrier) {
			n.carriers[i], n.spares = nil, append(n.spares, i)
		}
	}
	n.doubted = nil
}
