package main

import (
	"github.com/highball-mpi/highball/bench/timing"
	"github.com/highball-mpi/highball/mpi"
)

// A windowBench has the steps on one window.
type windowBench struct {
	*bench
	window  *mpi.Window[float64]
	exposed []float64 // this rank's part of it
}

func (b *bench) measureWindows() {
	const length = 1024
	b.measureWindow(must(mpi.AllocateWindow[float64](b.world, length)), "")
	b.measureWindow(must(mpi.NewWindow(b.world, make([]float64, length))), "-own-memory")
}

func (b *bench) measureWindow(window *mpi.Window[float64], suffix string) {
	w := &windowBench{b, window, window.Local()}
	timing.Check(window.Fence())
	b.Measure("fence"+suffix, w.fenced, 512, 1)
	timing.Check(window.Fence())
	b.Measure("lock"+suffix, w.locked, 512, 1)
	timing.Check(window.LockAll())
	b.Measure("accumulate"+suffix, w.accumulate, 8192, 1)
	timing.Check(window.UnlockAll())
	timing.Check(window.Free())
}

func (w *windowBench) fenced(bytes int) {
	n := w.fill(bytes, 1)
	timing.Check(w.window.Put(w.out[:n], w.right, 0))
	timing.Check(w.window.Fence())
	timing.Require(w.exposed[n-1] == w.stamp, "Fence")
	timing.Check(w.window.Fence())
}

func (w *windowBench) locked(bytes int) {
	n := w.fill(bytes, 1)
	timing.Check(w.window.Lock(w.right))
	timing.Check(w.window.Put(w.out[:n], w.right, 0))
	timing.Check(w.window.Flush(w.right))
	timing.Check(w.window.Get(w.in[:n], w.right, 0))
	timing.Check(w.window.Unlock(w.right))
	w.arrived(n, "Lock")
}

func (w *windowBench) accumulate(bytes int) {
	n := w.fill(bytes, 1)
	timing.Check(w.window.Accumulate(w.out[:n], mpi.Max, w.right, 0))
	timing.Check(w.window.GetAccumulate(nil, w.in[:1], mpi.NoOp, w.right, n-1))
	timing.Check(w.window.Flush(w.right))
	w.arrived(1, "Accumulate")
}
