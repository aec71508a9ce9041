package file

import (
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// sieveBelow is the spacing of runs up to which reading the holes too costs less than a system call for each.
const sieveBelow = 8 << 10

// independently moves this rank's data by itself.
func (a *access) independently() error {
	d := &a.file.disk
	switch {
	case a.size == 0:
		return nil
	case a.plain == nil || !a.view.tile.Dense() || d.locks(a.atomic) || d.keepsCache:
		return a.inRuns()
	}
	// The data is one run in memory and in the file, and needs no guard.
	n, err := d.transfer(a.write, a.plain, a.view.offsetOf(a.position))
	if err == nil || a.write {
		a.done = n
	}
	return err
}

func (a *access) inRuns() error {
	low, high := a.view.hull(a.position, a.size)
	return a.file.disk.guard(a.atomic, a.write, low, high, func() error {
		runs := a.view.runsIn(a.size)
		switch {
		case a.write:
			return a.writeRuns()
		case runs > 2 && (high-low)/runs < sieveBelow && a.view.ascendsOver(a.position, a.size):
			return a.sieve(high)
		}
		return a.readRuns()
	})
}

// piece returns how many bytes to move next, once some are moved.
func (a *access) piece(moved int) int {
	if a.plain != nil {
		return a.size - moved
	}
	return min(a.size-moved, pieceSize)
}

func (a *access) writeRuns() error {
	for moved := 0; moved < a.size; {
		done := a.done
		data, err := a.take(a.piece(moved))
		if err != nil {
			return a.named(err)
		}
		n, err := a.moveRuns(a.position+moved, data, a.file.disk.write)
		if err != nil {
			if a.done = done; a.form == nil {
				a.done += n
			}
			return err
		}
		moved += n
	}
	return nil
}

func (a *access) readRuns() error {
	for moved := 0; moved < a.size; {
		room := a.room(a.piece(moved))
		n, err := a.moveRuns(a.position+moved, room, a.file.disk.read)
		if err != nil {
			return err
		}
		if err := a.fill(n); err != nil || n < len(room) {
			return a.named(err)
		}
		moved += n
	}
	return nil
}

// moveRuns calls move for each run of data, joining those that touch, until one falls short.
func (a *access) moveRuns(position int, data []byte, move func([]byte, int) (int, error)) (moved int, err error) {
	var offset, length int // of the run that may yet grow
	flush := func() bool {
		var n int
		n, err = move(data[moved:][:length], offset)
		moved, length = moved+n, length-n
		return err == nil && length == 0
	}
	going := true
	a.view.visit(position, len(data), func(p datatype.Pattern) bool {
		for i := 0; i < p.Count && going; i++ {
			if start := p.Offset + i*p.Stride; start != offset+length {
				going = length == 0 || flush()
				offset = start
			}
			length += p.Size
		}
		return going
	})
	if going {
		flush()
	}
	return moved, err
}

// sieve reads up to an offset in chunks, holes and all, and picks the runs out.
func (a *access) sieve(high int) error {
	var chunk []byte
	for moved := 0; moved < a.size; {
		position := a.position + moved
		low := a.view.offsetOf(position)
		size := min(high-low, pieceSize)
		if chunk == nil {
			chunk = make([]byte, size)
		}
		got, err := a.file.disk.read(chunk[:size], low)
		if err != nil || got == 0 {
			return err
		}
		n := a.view.before(position, min(a.size-moved, got), low+got)
		room := a.room(n)
		a.view.visit(position, n, func(p datatype.Pattern) bool {
			p.Offset -= low
			p.Gather(room, chunk)
			room = room[p.Bytes():]
			return true
		})
		if err := a.fill(n); err != nil || got < size {
			return a.named(err)
		}
		moved += n
	}
	return nil
}

// named adds the file's name to an error of conversion, which may be nil.
func (a *access) named(err error) error {
	if err == nil {
		return nil
	}
	return mpierr.New(mpierr.ClassOf(err), "file %q: %w", a.file.name, err)
}
