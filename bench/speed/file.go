package main

import (
	"bytes"
	"os"

	"github.com/highball-mpi/highball/bench/timing"
	"github.com/highball-mpi/highball/mpi"
)

// measureFile has each rank write 2 MiB, in runs that take turns with those of the others. Only
// the last step's data is checked, since a read would cost as much as the write.
func (b *bench) measureFile() {
	const written = 2 << 20
	name := make([]byte, 4096)
	if b.rank == 0 {
		temporary, err := os.CreateTemp("", "speed-")
		timing.Check(err)
		timing.Check(temporary.Close())
		copy(name, temporary.Name())
	}
	timing.Check(mpi.Bcast(b.world, name, 0))
	f, err := mpi.OpenFile[byte](b.world, string(bytes.TrimRight(name, "\x00")), os.O_RDWR, 0, mpi.DeleteOnClose())
	timing.Check(err)
	out, in := b.out[:written], b.in[:written]
	for run := 64; run <= 1<<16; run *= 32 {
		timing.Check(f.SetView(0, mpi.Cyclic(run, b.rank, b.size)))
		for i := range out {
			out[i] = byte(i%251 + b.rank)
		}
		b.Measure("write_all", func(int) {
			out[written-1]++
			_, err := f.WriteAtAll(out, 0)
			timing.Check(err)
		}, run, 1)
		_, err = f.ReadAtAll(in, 0)
		timing.Check(err)
		timing.Require(bytes.Equal(in, out), "write_all")
	}
	timing.Check(f.Close())
}
