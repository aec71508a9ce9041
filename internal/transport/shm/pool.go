package shm

import (
	"github.com/highball-mpi/highball/internal/cpu"
	"github.com/highball-mpi/highball/internal/memcopy"
	"github.com/highball-mpi/highball/internal/ring"
	"github.com/highball-mpi/highball/internal/transport"
)

// A pool allocates the cells of this process's segment to its links, for long data. A cell is free
// again once the record that points to it is released, so returning one takes no frame.
type pool struct {
	free    []uint16
	unused  int // the first cell that has never been used, and so takes no memory yet
	cells   int
	holders []*link // the links that may hold cells
}

func newPool(s *segment) pool { return pool{cells: s.cells} }

// cellsPerLink keeps a pipeline full, and its cells in the cache.
const cellsPerLink = 8

// A cellQueue holds the cells that a link has in flight, oldest first.
type cellQueue struct {
	entries [cellsPerLink]struct {
		cell uint16
		end  uint64 // the position after its record
	}
	first, count int
	listed       bool // in pool.holders
}

// reserveLong finds room for as much of a long payload as it can. A link that holds cells waits
// for its own peer to return them. One that can get none writes into its ring, so no link
// depends on another's peer.
func (l *link) reserveLong(most int) (*transport.Header, []byte) {
	if !l.Out.Fits(cpu.Line) && !l.findRoom(cpu.Line) {
		return nil, nil
	}
	cell, ok := l.allocCell()
	if !ok && l.cells.count > 0 {
		l.askForRoom()
		if cell, ok = l.allocCell(); !ok && l.cells.count > 0 {
			return nil, nil
		}
	}
	if !ok {
		return l.Reserve(min(most, l.maxWhole), min(most, l.maxWhole))
	}
	header, _ := l.Reserve(0, 0)
	entry := &l.cells.entries[(l.cells.first+l.cells.count)%cellsPerLink]
	entry.cell, entry.end = cell, l.Out.Written+cpu.Line
	l.cells.count++
	if !l.cells.listed {
		l.cells.listed = true
		l.t.pool.holders = append(l.t.pool.holders, l)
	}
	length := min(most, cellSize)
	l.cellAndLength = uint32(cell+1)<<ring.CellShift | uint32(length)
	return header, l.t.own.cell(int(cell), length)
}

func (l *link) allocCell() (cell uint16, ok bool) {
	if l.freeCells(); l.cells.count == cellsPerLink {
		return 0, false
	}
	p := &l.t.pool
	if len(p.free) == 0 {
		p.collect()
	}
	if last := len(p.free) - 1; last >= 0 {
		cell, p.free = p.free[last], p.free[:last]
		return cell, true
	}
	if p.unused == p.cells {
		return 0, false
	}
	memcopy.Populate(l.t.own.cell(p.unused, cellSize))
	p.unused++
	return uint16(p.unused - 1), true
}

func (l *link) freeCells() {
	q := &l.cells
	if q.count == 0 {
		return
	}
	for released := l.Out.Refresh(); q.count > 0 && q.entries[q.first].end <= released; q.count-- {
		l.t.pool.free = append(l.t.pool.free, q.entries[q.first].cell)
		q.first = (q.first + 1) % cellsPerLink
	}
}

// returnCell has the ring released at once, which frees the peer's cell that was just read. A release costs
// several cache misses, so a reader that has more cells waiting returns half a link's worth at a time.
func (l *link) returnCell() {
	in := &l.In
	if next, ready := in.Peek(); !ready || next>>ring.CellShift == 0 || in.Read/cpu.Line%(cellsPerLink/2) == 0 {
		in.ReleaseAt = in.Read
	}
}

func (p *pool) collect() {
	kept := p.holders[:0]
	for _, l := range p.holders {
		l.freeCells()
		if l.cells.listed = l.cells.count > 0; l.cells.listed {
			kept = append(kept, l)
		}
	}
	p.holders = kept
}
