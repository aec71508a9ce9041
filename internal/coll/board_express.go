package coll

import "github.com/highball-mpi/highball/internal/lane"

// HasBoards reports whether the whole team works in shared memory.
func (t *Team) HasBoards() bool { return t.boards != nil }

// Describe tells the C front where a team's boards are, so that it can make the short posts
// of board_short.go itself.
func (t *Team) Describe(to *lane.Team) {
	b := t.boards
	*to = lane.Team{Rounds: b.Rounds, Rank: int32(b.rank), Size: int32(b.size)}
	if b.crowded {
		to.Crowded = 1
	}
	copy(to.Order[:], b.order)
	for rank, m := range b.members {
		if to.Posts[rank] = &m.head.posts[0]; rank != b.rank {
			to.Sleeps[rank] = b.engine.Neighbour(m.process).SleepWord()
		}
	}
}
