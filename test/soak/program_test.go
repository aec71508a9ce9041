package soak

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/highball-mpi/highball/mpi"
)

// play is a rank of a random correct program. All ranks draw the same steps, and check all that they get.
func play(world *mpi.Comm, seed uint64, duration time.Duration) error {
	random, started, settled := rand.New(rand.NewPCG(seed, 0)), time.Now(), 0
	for step := int64(0); ; step++ {
		steps := []func(*mpi.Comm, *rand.Rand, int64) error{shift, shift, flood, sum, broadcast, transpose, divide, put}
		if err := steps[random.IntN(len(steps))](world, random, step); err != nil {
			return fmt.Errorf("step %d: %w", step, err)
		}
		if step%16 > 0 {
			continue
		}
		elapsed, err := mpi.AllreduceValue(world, time.Since(started), mpi.Max)
		switch {
		case err != nil:
			return err
		case step == 0 && world.Rank() == 0:
			fmt.Println("running")
		case elapsed > duration:
			return checkHeap(settled)
		case duration == steadyDuration && elapsed > duration/2 && settled == 0:
			settled = liveHeapKiB()
		}
	}
}

func liveHeapKiB() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc >> 10)
}

// checkHeap sees a smaller leak than watchGrowth can from outside.
func checkHeap(settled int) error {
	const slack = 4 << 10
	if now := liveHeapKiB(); settled > 0 && now > settled+slack {
		return fmt.Errorf("the live heap grew from %d to %d KiB in the second half", settled, now)
	}
	return nil
}

func drawLength(random *rand.Rand) int { return random.IntN(1 << random.IntN(18)) }

func pattern(length int, key int64) []int64 {
	data := make([]int64, length)
	for i := range data {
		data[i] = key*1_000_003 + int64(i)
	}
	return data
}

func expect(err error, got, want []int64) error {
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("wrong data in %d elements", len(want))
	}
	return err
}

func shift(c *mpi.Comm, random *rand.Rand, step int64) error {
	length, distance := drawLength(random), random.IntN(c.Size())
	from, in := (c.Rank()+c.Size()-distance)%c.Size(), make([]int64, length)
	_, err := mpi.Sendrecv(c, pattern(length, step+int64(c.Rank())), (c.Rank()+distance)%c.Size(), 1, in, from, 1)
	return expect(err, in, pattern(length, step+int64(from)))
}

// flood has all ranks send to one that comes late, and takes them from any source.
func flood(c *mpi.Comm, random *rand.Rand, step int64) error {
	root, count, length := random.IntN(c.Size()), random.IntN(200), drawLength(random)/64
	var sends mpi.Batch
	for i := range count {
		sends.Add(mpi.Isend(c, pattern(length, step+int64(10*i+c.Rank())), root, 2))
	}
	if err := c.Barrier(); err != nil {
		return err
	}
	next := make([]int64, c.Size())
	for i := 0; c.Rank() == root && i < count*c.Size(); i++ {
		in, status, err := mpi.RecvAlloc[int64](c, mpi.AnySource, 2)
		if err := expect(err, in, pattern(length, step+10*next[max(status.Source, 0)]+int64(status.Source))); err != nil {
			return err
		}
		next[status.Source]++
	}
	if err := sends.Wait(); err != nil {
		return err
	}
	return c.Barrier()
}

func sum(c *mpi.Comm, random *rand.Rand, step int64) error {
	length := drawLength(random)
	data, want := pattern(length, step+1<<c.Rank()), make([]int64, length)
	for other := range c.Size() {
		for i, term := range pattern(length, step+1<<other) {
			want[i] += term
		}
	}
	if random.IntN(2) == 0 {
		return expect(mpi.Allreduce(c, data, data, mpi.Sum), data, want)
	}
	var batch mpi.Batch
	batch.Add(mpi.Iallreduce(c, data, data, mpi.Sum))
	return expect(batch.Wait(), data, want)
}

func broadcast(c *mpi.Comm, random *rand.Rand, step int64) error {
	length, root := drawLength(random), random.IntN(c.Size())
	data := pattern(length, step+int64(c.Rank()))
	return expect(mpi.Bcast(c, data, root), data, pattern(length, step+int64(root)))
}

func transpose(c *mpi.Comm, random *rand.Rand, step int64) error {
	length := drawLength(random) / c.Size()
	var out, want []int64
	for other := range c.Size() {
		out = append(out, pattern(length, step+int64(10*c.Rank()+other))...)
		want = append(want, pattern(length, step+int64(10*other+c.Rank()))...)
	}
	in := make([]int64, len(out))
	return expect(mpi.Alltoall(c, out, in), in, want)
}

func divide(c *mpi.Comm, random *rand.Rand, step int64) error {
	part, err := c.Split(c.Rank()%(1+random.IntN(3)), -c.Rank())
	if err != nil {
		return err
	}
	for range random.IntN(12) {
		if err := sum(part, random, step); err != nil {
			return err
		}
	}
	return part.Free()
}

func put(c *mpi.Comm, random *rand.Rand, step int64) error {
	data := make([]int64, drawLength(random))
	window, err := mpi.NewWindow(c, data)
	if err != nil {
		return err
	}
	next, previous := (c.Rank()+1)%c.Size(), (c.Rank()+c.Size()-1)%c.Size()
	if err := cmp.Or(window.Fence(), window.Put(pattern(len(data), step+int64(c.Rank())), next, 0), window.Fence()); err != nil {
		return err
	}
	return expect(window.Free(), data, pattern(len(data), step+int64(previous)))
}
