package scratch

import "slices"

// Buffers of middling size are cut from slabs, since a mapping for each would cost two system calls,
// and a process may have only so many. A slab goes back to the pool when all its pieces have.

const (
	slabSize   = 4 * large
	pieceGrain = 1 << 10
)

// A slab is cut into pieces of one size.
type slab struct {
	memory []byte
	cut    int      // bytes from its start that have been lent at some time
	free   [][]byte // the pieces among those that are back
	place  int      // in its list of open slabs
}

type slabs struct {
	open  [large/pieceGrain + 1][]*slab // by size of piece: those with one to lend
	owner map[*byte]*slab               // by the first byte of a piece that is lent
}

func (s *slab) full(piece int) bool { return len(s.free) == 0 && s.cut+piece > slabSize }

func (p *Pool) getPiece(size int) ([]byte, error) {
	class := (size + pieceGrain - 1) / pieceGrain
	open, piece := &p.open[class], class*pieceGrain
	if len(*open) == 0 {
		memory, err := p.getMapping(slabSize)
		if err != nil {
			return nil, err
		}
		*open = append(*open, &slab{memory: memory})
	}
	s := (*open)[len(*open)-1]
	var b []byte
	if last := len(s.free) - 1; last >= 0 {
		b, s.free = s.free[last], s.free[:last]
	} else {
		b, s.cut = slices.Clip(s.memory[s.cut:s.cut+piece]), s.cut+piece
	}
	if s.full(piece) {
		s.leave(open)
	}
	if p.owner == nil {
		p.owner = map[*byte]*slab{}
	}
	p.owner[&b[0]] = s
	return b[:size], nil
}

func (p *Pool) putPiece(s *slab, b []byte) {
	delete(p.owner, &b[0])
	open := &p.open[len(b)/pieceGrain]
	if s.full(len(b)) {
		s.place, *open = len(*open), append(*open, s)
	}
	if (len(s.free)+1)*len(b) < s.cut {
		s.free = append(s.free, b)
		return
	}
	s.leave(open)
	p.putMapping(s.memory[:cap(s.memory)])
}

func (s *slab) leave(open *[]*slab) {
	last := len(*open) - 1
	moved := (*open)[last]
	moved.place, (*open)[s.place] = s.place, moved
	*open = slices.Delete(*open, last, last+1)
}
