package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/highball-mpi/highball/mpi"
)

// This file is the twin of timing.h, which describes the output and $GATE.
const (
	batches       = 7
	shortestBatch = 0.004 // seconds
)

func (b *bench) openGate() {
	if folder := os.Getenv("GATE"); folder != "" {
		var err error
		b.gate, err = os.Open(filepath.Join(folder, strconv.Itoa(b.rank)))
		check(err)
	}
}

func (b *bench) awaitTurn() {
	if b.gate != nil {
		_, err := b.gate.Read(make([]byte, 1))
		check(err)
	}
}

// batch returns the seconds that the slowest rank took.
func (b *bench) batch(step func(int), n, steps int) float64 {
	check(b.world.Barrier())
	start := time.Now()
	for range steps {
		step(n)
	}
	slowest, err := mpi.AllreduceValue(b.world, time.Since(start).Seconds(), mpi.Max)
	check(err)
	return slowest
}

// calibrate finds how many steps fill a batch. It asks twice, since one batch may have been interrupted.
func (b *bench) calibrate(step func(int), n int) int {
	step(n)
	for steps := 1; ; steps *= 2 {
		if once := b.batch(step, n, steps); once >= shortestBatch && b.batch(step, n, steps) >= shortestBatch {
			return steps
		}
	}
}

// measure prints, for each batch, the time of one of the per operations in step(n).
func (b *bench) measure(name string, step func(int), n, per int) {
	var steps int
	for i := range batches {
		b.awaitTurn()
		if i == 0 {
			steps = b.calibrate(step, n)
		}
		b.batch(step, n, 1+steps/4) // refills the caches after the other jobs' turns
		took := b.batch(step, n, steps)
		if b.rank == 0 {
			fmt.Printf("%s/%d %.5f\n", name, n, took/float64(steps*per)*1e6)
		}
	}
}

func (b *bench) finish() {
	b.awaitTurn()
	if b.rank == 0 {
		fmt.Println("end")
	}
}
