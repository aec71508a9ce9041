// Package coll runs MPI's collective operations over point-to-point messages and shared memory.
//
// A process has one [Runner] and each communicator one [Team]. A [Call] describes a collective,
// which [Team.Run], [Team.Start] or [Team.Prepare] performs in its blocking, non-blocking or
// persistent form. All of them need the engine's lock, and trust their arguments.
// [Team.Perform] is the blocking form that takes the lock itself, and uses shared memory where it can.
//
// # Algorithms
//
// Each has a file named for its collective. The allreduce is in allreduce_doubling.go, _halving.go,
// _ring.go and _tiers.go by messages, and in allreduce_shm.go on shared memory. There the reduce
// shares that file, the scatter is in bcast_shm.go, and the gather and alltoall in allgather_shm.go.
// Team.choose picks among those by messages: by the hierarchy, else by the network's model (model.go),
// else by sizes (choose.go). shm_choose.go picks on shared memory.
//
// An algorithm by messages is straight-line code that sends, receives, waits, copies and combines
// through a view of the team. In a blocking call each step happens at once. In the other forms the
// steps are recorded, and played as messages arrive; so an algorithm never looks at the data, nor
// touches it except by a step. A long message is handled in passes of about a chunk each, and only
// one pass is on record at a time.
//
// Every algorithm keeps these rules:
//
//   - It completes even if every send is synchronous and only two transfers may be open.
//   - Ranks may describe the same data by different types, so whatever they must agree on follows
//     from sizes in bytes, never from extents or contiguity.
//   - Its scratch space is a few chunks. One that stages a whole message is chosen only for
//     messages that fit in a chunk.
//   - The order in which it combines operands is fixed by the call and the size of the team, not by
//     timing, and all ranks that get a result get the same bits. Operands stay in rank order, unless
//     its comment says that it needs a commutative operation.
//
// Costs are stated for p ranks and n bytes, where a message takes α, moving a byte β, and
// combining a byte γ.
//
// A team with a [Neighbourhood] also makes neighbour collectives. They are counted and checked like
// the others, but use neither shared memory nor the hierarchy, and involve no rank but the neighbours.
//
// # Mismatches
//
// Ranks must make the same calls in the same order, though the non-blocking ones are numbered apart
// from the rest. Every message carries its call's number as its tag, and the call's [Signature].
// A receive that meets another signature abandons its collective with an error.
// A message that no receive wants stays in the engine, where [Team.Conclude] finds it in the
// end. On shared memory each slot has a stamp, which sums up all of its writer's calls. So a mismatch
// between ranks that only published shows when one next reads the other, or else when they leave.
//
// # Hierarchy
//
// A team's ranks nest in groups by host, package, NUMA node and cache. A rank belongs to those that
// hold its whole binding, and a group that adds nothing to the one around or within it is left out.
// The parts of a group meet in a tier, each through a leader, and a hierarchical algorithm runs the
// flat ones over views of the tiers. See [Machine] for what ranks know, and so can agree on.
//
// # Intercommunicators
//
// The team of an intercommunicator is that of its local group, with the remote ranks numbered after
// it. An algorithm between the groups takes its phases within one by whichever algorithm the group
// would use alone, hierarchy included, and they cross through rank 0 of each unless blocks go direct.
//
// # Shared memory
//
// A team of up to 32 ranks on one host becomes a node group once it has made a few blocking
// collectives, and then does the regular ones without messages. In a larger team, or one that spans
// hosts, each largest group of up to 32 ranks on a host is a node group, and a blocking call does the
// tiers within it in one phase.
//
// Each member takes a segment from its own arena; if any cannot, none does. Members then go through
// numbered rounds, and in each every member publishes one slot of its segment: the round's number,
// the call's kind and size, and a short payload. A longer payload lies in one of a few buffers, and
// one longer than a buffer takes several rounds. Every word has one writer, so the engine's lock is
// taken only to wait for longer than a spin. A freed team's segment is used again once every member
// has marked it as left.
//
// The sizes in the first round's slots decide what follows, so ranks whose counts differ get an
// error and stay in step. Operands are always combined in the order of the cubes that the message
// algorithms use, so the bits of a result do not depend on whether there was room for segments.
// Where ranks are oversubscribed, a round costs each a switch of context: there they never spin,
// and fill whole buffers. Otherwise chunks are shorter, so that writing one overlaps with reading
// the last.
//
// # The cost of a short call
//
// In a loop of short collectives each rank waits for what the others do between seeing a slot and
// publishing their next. So that way has no defer, allocation, lock, division or interface call, and its
// one indirect call is a reduction's kernel. Doorbells, and the copy of a rank's own block, come after
// the slot is out. This is the budget for 8 bytes between two ranks, in amd64 instructions from
// [Team.Perform] down, as counted by stepping in gdb. An EPYC runs about 25 in a nanosecond.
//
//	             to publish   while the slot travels   from the wait to the return
//	barrier         120                 90                        80
//	bcast, leaf     190                 70                       200
//	allreduce       320                 90                       250
//	alltoall        350                230                       200
package coll
