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
	if in.taken[m.Port.Rank] += m.Bytes; m.Bytes == 0 {
		delete(in.taken, m.Port.Rank)
	}
	if len(in.taken) > 0 {
		slowest := slices.Min(slices.Collect(maps.Values(in.taken)))
		in.credit.Return(slowest - in.returned)
		in.returned = slowest
	}
}
