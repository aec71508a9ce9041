package main

import (
	"context"

	"github.com/highball-mpi/highball/bench/timing"
	"github.com/highball-mpi/highball/mpi"
)

const sides = 6

func (b *bench) measureMessages() {
	for bytes := 128; bytes <= 1<<17; bytes *= 32 {
		b.Measure("halo", b.halo, bytes, 1)
	}
	b.Measure("halo-sends-first", b.haloSendsFirst, 1024, 1)
	for s := range sides {
		b.held[s] = must(mpi.RecvInit(b.world, b.in[s*128:][:128], b.left, s))
		b.held[sides+s] = must(mpi.SendInit(b.world, b.out[s*128:][:128], b.right, s))
	}
	b.Measure("halo-persistent", b.haloPersistent, 1024, 1)
	for s := range b.held {
		timing.Check(b.held[s].Free())
	}
	b.Measure("testall", b.polled, 64, 1)
	b.Measure("sendrecv", b.sendrecv, 64, 1)
	b.Measure("sendrecv", b.sendrecv, 16384, 1)
	b.Measure("any-source", b.anySource, 16, 2)
	b.Measure("mprobe", b.probed, 200, 2)
	b.Measure("issend", b.synchronous, 64, 1)
	b.Measure("self", b.toSelf, 256, 1)
	b.Measure("iprobe", b.emptyProbe, 0, 1)
}

func (b *bench) halo(bytes int) {
	n, neighbors := b.fill(bytes, sides), [2]int{b.right, b.left}
	for s := range sides {
		b.pending.Add(mpi.Irecv(b.world, b.in[s*n:][:n], neighbors[s%2], s))
	}
	for s := range sides {
		b.pending.Add(mpi.Isend(b.world, b.out[s*n:][:n], neighbors[1-s%2], s))
	}
	timing.Check(b.pending.Wait())
	b.arrived(sides*n, "halo")
}

func (b *bench) haloSendsFirst(bytes int) {
	n, receives := b.fill(bytes, sides), b.held[:sides]
	for s := range sides {
		b.pending.Add(mpi.Isend(b.world, b.out[s*n:][:n], b.right, s))
	}
	for s := sides - 1; s >= 0; s-- {
		receives[s] = must(mpi.Irecv(b.world, b.in[s*n:][:n], b.left, s))
	}
	for range sides {
		_, _, err := mpi.WaitAny(context.Background(), receives)
		timing.Check(err)
	}
	timing.Check(b.pending.Wait())
	b.arrived(sides*n, "halo, sends first")
}

func (b *bench) haloPersistent(bytes int) {
	n := b.fill(bytes, sides)
	timing.Check(mpi.StartAll(b.held[:]...))
	timing.Check(mpi.WaitAll(b.held[:]...))
	b.arrived(sides*n, "persistent halo")
}

func (b *bench) polled(bytes int) {
	n := b.fill(bytes, 1)
	b.held[0] = must(mpi.Irecv(b.world, b.in[:n], b.left, 0))
	b.held[1] = must(mpi.Isend(b.world, b.out[:n], b.right, 0))
	for done := false; !done; {
		done = must(mpi.TestAll(b.held[:2]...))
	}
	b.arrived(n, "TestAll")
}

func (b *bench) sendrecv(bytes int) {
	n := b.fill(bytes, 1)
	must(mpi.Sendrecv(b.ring, b.out[:n], b.right, 0, b.in[:n], b.left, 0))
	b.arrived(n, "Sendrecv")
}

func (b *bench) anySource(bytes int) {
	n := b.fill(bytes, 1)
	if b.peer < 0 {
		return
	}
	if b.rank == 0 {
		timing.Check(mpi.Send(b.world, b.out[:n], b.peer, 5))
	}
	status := must(mpi.Recv(b.world, b.in[:n], mpi.AnySource, mpi.AnyTag))
	if b.rank != 0 {
		timing.Check(mpi.Send(b.world, b.out[:n], status.Source, 5))
	}
	b.arrived(n, "any source")
}

// probed receives a message of unknown length.
func (b *bench) probed(bytes int) {
	n := b.fill(bytes, 1)
	if b.peer < 0 {
		return
	}
	if b.rank == 0 {
		timing.Check(mpi.Send(b.world, b.out[:n], b.peer, 0))
	}
	message := must(b.world.Mprobe(context.Background(), b.peer, 0))
	count := message.Bytes / 8
	must(mpi.Mrecv(message, b.in[:count]))
	if b.rank != 0 {
		timing.Check(mpi.Send(b.world, b.out[:n], b.peer, 0))
	}
	b.arrived(count, "Mprobe")
}

func (b *bench) synchronous(bytes int) {
	n := b.fill(bytes, 1)
	send := must(mpi.Issend(b.world, b.out[:n], b.right, 0))
	must(mpi.Recv(b.world, b.in[:n], b.left, 0))
	must(send.Wait())
	b.arrived(n, "Issend")
}

func (b *bench) toSelf(bytes int) {
	n := b.fill(bytes, 1)
	must(mpi.Sendrecv(b.world, b.out[:n], b.rank, 0, b.in[:n], b.rank, 0))
	b.arrived(n, "self")
}

func (b *bench) emptyProbe(int) {
	_, found, err := b.world.Iprobe(mpi.AnySource, 99)
	timing.Check(err)
	timing.Require(!found, "Iprobe")
}
