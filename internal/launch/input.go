package launch

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/cmdline"
	"github.com/highball-mpi/highball/internal/launch/control"
	"github.com/highball-mpi/highball/internal/launch/stdio"
)

// input is the account of mpirun's standard input. Like tee, it goes at its slowest reader's pace.
type input struct {
	credit   *control.Credit
	taken    map[int]int // bytes, by rank that still reads
	ranksAt  map[int]int // how many have taken so many bytes
	returned int
	failed   chan error // delivers nil at the end of the input
}

func (c *controller) readsInput(rank int) bool {
	return c.command.InputRank == rank || c.command.InputRank == cmdline.AllRanks
}

// forwardInput leaves standard input unread if no rank wants it, as a shell loop round mpirun needs.
func (c *controller) forwardInput() {
	c.input = input{credit: control.NewCredit(), taken: make(map[int]int), failed: make(chan error, 1)}
	for rank := range c.agentOf {
		if c.readsInput(rank) {
			c.input.taken[rank] = 0
		}
	}
	c.input.ranksAt = map[int]int{0: len(c.input.taken)}
	if readers := slices.Collect(maps.Keys(c.input.taken)); len(readers) > 0 {
		go func() {
			c.input.failed <- stdio.ForwardInput(unix.Stdin, c.input.credit, func(chunk []byte) {
				for _, rank := range readers {
					c.sendTo(rank, control.Stdin, chunk)
				}
			})
		}()
	}
}

func (in *input) onTaken(m control.Taken) {
	if in.taken == nil { // the job failed to start
		return
	}
	before, reads := in.taken[m.Port.Rank]
	if !reads {
		return
	}
	if in.ranksAt[before]--; in.ranksAt[before] == 0 {
		delete(in.ranksAt, before)
	}
	if m.Bytes == 0 {
		delete(in.taken, m.Port.Rank)
	} else {
		in.taken[m.Port.Rank] += m.Bytes
		in.ranksAt[before+m.Bytes]++
	}
	if in.ranksAt[in.returned] == 0 && len(in.ranksAt) > 0 {
		slowest := slices.Min(slices.Collect(maps.Keys(in.ranksAt)))
		in.credit.Return(slowest - in.returned)
		in.returned = slowest
	}
}
