package main

import (
	"bytes"

	"github.com/highball-mpi/highball/bench/timing"
	"github.com/highball-mpi/highball/mpi"
)

// measureWindow has the first rank reach the last, and flush each operation.
func (b *bench) measureWindow() {
	const longest = 1 << 16
	w, err := mpi.AllocateWindow[byte](b.world, longest)
	timing.Check(err)
	counter, err := mpi.AllocateWindow[int64](b.world, 1)
	timing.Check(err)
	timing.Check(w.LockAll())
	timing.Check(counter.LockAll())
	for n := 8; n <= longest; n *= 8192 {
		out, in := b.out[:n], b.in[:n]
		b.Measure("put", func(int) {
			if b.rank == 0 {
				out[n-1]++
				timing.Check(w.Put(out, b.peer, 0))
				timing.Check(w.Flush(b.peer))
			}
		}, n, 1)
		b.Measure("get", func(int) {
			if b.rank == 0 {
				in[n-1] = ^out[n-1]
				timing.Check(w.Get(in, b.peer, 0))
				timing.Check(w.Flush(b.peer))
				timing.Require(in[n-1] == out[n-1], "get")
			}
		}, n, 1)
		timing.Require(b.rank != 0 || bytes.Equal(in, out), "put")
	}
	var count int64
	b.Measure("fetch_op", func(int) {
		if b.rank == 0 {
			old, err := counter.FetchAndOp(1, mpi.Sum, b.peer, 0)
			timing.Check(err)
			timing.Check(counter.Flush(b.peer))
			timing.Require(old == count, "fetch_op")
			count++
		}
	}, 8, 1)
	timing.Check(w.UnlockAll())
	timing.Check(counter.UnlockAll())
	timing.Check(w.Free())
	timing.Check(counter.Free())
}
