// Package files tests MPI-IO: the engine against a plain reference, and C programs on real file systems.
package files

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/file"
	"github.com/highball-mpi/highball/internal/rank"
)

var seeds = flag.Int("seeds", 150, "random cases for each size of job")

// runJob ends the test program at an error, since the other ranks would wait for ever.
func runJob(t *testing.T, size int, body func(*comm.Comm) error) {
	t.Helper()
	ranks, err := rank.StartLocal(size)
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for _, r := range ranks {
		group.Go(func() {
			if err := body(r.World()); err != nil {
				panic(fmt.Sprintf("%s: rank %d: %v", t.Name(), r.ID(), err))
			}
			if err := r.Process.Finalize(); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for _, r := range ranks {
		r.Discard()
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A shape is a datatype of longs, and the reference's idea of it: the place of each, in longs.
type shape struct {
	*datatype.Type
	places []int
	extent int
}

func randomShape(r *rand.Rand, depth int) shape {
	if depth == 0 {
		return shape{datatype.Long, []int{0}, 1}
	}
	old := randomShape(r, depth-1)
	var starts []int // of the copies of old, in its extents
	var s shape
	switch r.IntN(4) {
	case 0:
		count, length := 1+r.IntN(max(2, 200/len(old.places)/depth)), 1+r.IntN(3)
		stride := length + r.IntN(4)
		for i := range count * length {
			starts = append(starts, i/length*stride+i%length)
		}
		s.Type = must(datatype.Vector(count, length, stride, old.Type))
		s.extent = starts[len(starts)-1] + 1
	case 1:
		var lengths, displacements []int
		for i := range 1 + r.IntN(12) {
			length := r.IntN(4)
			if i == 0 {
				length++
			} else {
				s.extent += r.IntN(3) * min(length, 1)
			}
			lengths, displacements = append(lengths, length), append(displacements, s.extent)
			for range length {
				starts, s.extent = append(starts, s.extent), s.extent+1
			}
		}
		s.Type = must(datatype.Indexed(lengths, displacements, old.Type))
	default:
		rows, columns := 1+r.IntN(4), 1+r.IntN(8)
		row, column := r.IntN(rows), r.IntN(columns)
		height, width := 1+r.IntN(rows-row), 1+r.IntN(columns-column)
		for i := range height * width {
			starts = append(starts, (row+i/width)*columns+column+i%width)
		}
		s.Type = must(datatype.Subarray([]int{rows, columns}, []int{height, width}, []int{row, column}, datatype.OrderC, old.Type))
		s.extent = rows * columns
	}
	for _, start := range starts {
		for _, place := range old.places {
			s.places = append(s.places, start*old.extent+place)
		}
	}
	s.extent *= old.extent
	return s
}

func (s shape) place(i int) int { return i/len(s.places)*s.extent + s.places[i%len(s.places)] }

// A part is one rank's view and buffer. All numbers are in longs.
type part struct {
	tile, memory                shape
	displacement, offset, count int
}

func (p part) length() int      { return p.count * len(p.memory.places) }
func (p part) inFile(i int) int { return p.displacement + p.tile.place(p.offset+i) }

// A scene is the same on all ranks. What is written depends only on its place, so ranks may overlap.
type scene struct {
	parts          []part
	form           *file.Representation
	width          int // of a long in the file
	hints          file.Info
	atomic         bool
	style, initial int
}

func newScene(seed, ranks int) scene {
	r := rand.New(rand.NewPCG(uint64(seed), uint64(ranks)))
	s := scene{form: file.Native(), width: 8, atomic: r.IntN(10) == 0, style: r.IntN(6), initial: r.IntN(3000), hints: file.Info{
		"cb_buffer_size": strconv.Itoa(200 << r.IntN(12)), "cb_nodes": strconv.Itoa(1 + r.IntN(ranks)),
	}}
	if r.IntN(3) == 0 {
		s.form, s.width = file.External32(), 4
	}
	for range ranks {
		p := part{tile: randomShape(r, r.IntN(4)), memory: randomShape(r, r.IntN(3)), displacement: r.IntN(20), offset: r.IntN(20)}
		p.count = r.IntN(2 + 1500/len(p.memory.places))
		s.parts = append(s.parts, p)
	}
	return s
}

const (
	header = 3 // bytes, so that stripes cut numbers
	unread = -7
)

func valueAt(place int) int64 { return int64(place*31 - 1000) }

func (s scene) encode(value int64) []byte {
	b := slices.Clone(unsafe.Slice((*byte)(unsafe.Pointer(&value)), s.width))
	if s.width == 4 {
		slices.Reverse(b)
	}
	return b
}

func (s scene) background() []byte { return bytes.Repeat([]byte{0xee}, s.initial) }

// written is the reference: what the file should hold.
func (s scene) written() []byte {
	content := s.background()
	for _, p := range s.parts {
		for i := range p.length() {
			at := header + p.inFile(i)*s.width
			content = append(content, make([]byte, max(at+s.width-len(content), 0))...)
			copy(content[at:], s.encode(valueAt(p.inFile(i))))
		}
	}
	return content
}

func (s scene) move(f *file.File, direction file.Way, p part, memory []int64) (int, error) {
	buf := datatype.At(unsafe.Pointer(&memory[0]), p.count, p.memory.Type)
	switch way := direction | file.Explicit | file.All; s.style {
	case 0:
		return f.Do(direction|file.Explicit, p.offset, buf, nil)
	case 1:
		r := must(f.Start(way, p.offset, buf, nil))
		status, err := r.Wait()
		return status.Size, err
	case 2:
		if err := f.Begin(way, p.offset, buf, nil); err != nil {
			return 0, err
		}
		return f.End(way)
	default:
		return f.Do(way, p.offset, buf, nil)
	}
}

func (s scene) play(world *comm.Comm, name string) error {
	if world.Rank() == 0 {
		if err := os.WriteFile(name, s.background(), 0o600); err != nil {
			return err
		}
	}
	p := s.parts[world.Rank()]
	f := must(file.Open(world, name, file.ReadWrite|file.DeleteOnClose, s.hints, nil))
	view := file.View{Displacement: header + p.displacement*s.width, Elementary: datatype.Long, Tile: p.tile.Type, Representation: s.form}
	if err := errors.Join(f.SetView(view, nil, nil), f.SetAtomic(s.atomic)); err != nil {
		return err
	}
	if got, want := must(f.ByteOffset(p.offset)), header+p.inFile(0)*s.width; got != want {
		return fmt.Errorf("offset %d is at byte %d, want %d", p.offset, got, want)
	}
	memory := slices.Repeat([]int64{unread}, p.count*p.memory.extent+1)
	for i := range p.length() {
		memory[p.memory.place(i)] = valueAt(p.inFile(i))
	}
	if n, err := s.move(f, file.Write, p, memory); err != nil || n != 8*p.length() {
		return fmt.Errorf("wrote %d of %d bytes: %v", n, 8*p.length(), err)
	}
	want := s.written()
	if err := world.Barrier(); err != nil || !bytes.Equal(must(os.ReadFile(name)), want) {
		return fmt.Errorf("the file differs from the reference (%v)", err)
	}

	// Read back, from a file that may end early.
	end := header + (len(want)-header)/s.width*(2+s.initial%3)/4*s.width
	if err := f.SetSize(end); err != nil {
		return err
	}
	present := 0
	for i := range p.length() {
		if header+p.inFile(i)*s.width < end {
			present++
		} else {
			memory[p.memory.place(i)] = unread
		}
	}
	got := slices.Repeat([]int64{unread}, len(memory))
	if n, err := s.move(f, file.Read, p, got); err != nil || n != 8*present || !slices.Equal(got, memory) {
		return fmt.Errorf("read %d of %d bytes, right: %t (%v)", n, 8*present, slices.Equal(got, memory), err)
	}
	return f.Close()
}

func TestRandomViewsAgreeWithAPlainReference(t *testing.T) {
	for _, ranks := range []int{1, 2, 5} {
		name := filepath.Join(t.TempDir(), "data")
		runJob(t, ranks, func(world *comm.Comm) error {
			for seed := range *seeds {
				if err := newScene(seed, ranks).play(world, name); err != nil {
					return fmt.Errorf("seed %d: %w", seed, err)
				}
			}
			return nil
		})
	}
}

func TestAHugeViewIsNeverFlattened(t *testing.T) {
	name := filepath.Join(t.TempDir(), "data")
	runJob(t, 2, func(world *comm.Comm) error {
		tile := must(datatype.Vector(1<<20, 1, 2, must(datatype.Vector(1<<20, 1, 2, datatype.Int32))))
		f := must(file.Open(world, name, file.ReadWrite|file.Create, nil, nil))
		view := file.View{Displacement: 4 * world.Rank(), Elementary: datatype.Int32, Tile: tile, Representation: file.External32()}
		if err := f.SetView(view, nil, nil); err != nil {
			return err
		}
		if got, want := must(f.ByteOffset(1<<40-1)), view.Displacement+tile.Extent()-4; got != want {
			return fmt.Errorf("the last element is at %d, want %d", got, want)
		}
		must(f.Do(file.Write|file.All, 0, datatype.Bytes(bytes.Repeat([]byte{byte('a' + world.Rank())}, 8)), nil))
		return f.Close()
	})
	if got := string(must(os.ReadFile(name))); got != "aaaabbbbaaaabbbb" {
		t.Errorf("the file holds %q", got)
	}
}
