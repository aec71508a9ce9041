package coll

import (
	"fmt"
	"strings"

	"github.com/highball-mpi/highball/internal/p2p/stall"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A Signature is what all ranks must agree on in a call, sizes apart. It is never zero.
//
//	| root: 20 bits | operation: 5 bits | form: 2 bits | kind + 1: 5 bits |
//
// The kinds from firstWideKind on have no operation, and use its bits to tell each other apart.
type Signature uint32

// A form is one of the ways to make a call. They do not match each other.
type form uint8

const (
	blocking form = iota
	nonBlocking
	persistent
	settingUp // a blocking call that is first agreeing on boards
)

const (
	barrierSignature = Signature(Barrier + 1)

	kindMask = 1<<CallFormShift - 1
	formMask = 1<<CallOpShift - 1<<CallFormShift
	opMask   = 1<<CallRootShift - 1<<CallOpShift

	firstWideKind = kindMask - 1

	rootedKinds   = 1<<Bcast | 1<<Gather | 1<<Gatherv | 1<<Scatter | 1<<Scatterv | 1<<Reduce
	reducingKinds = 1<<Reduce | 1<<Allreduce | 1<<ReduceScatterBlock | 1<<ReduceScatter | 1<<Scan | 1<<Exscan
)

func (k Kind) in(set uint32) bool { return set>>min(k, firstWideKind)&1 != 0 }

// A callID is a call's place among those of its team, and its signature.
type callID struct {
	tag       int32
	signature Signature
}

func (c *Call) signature(f form) Signature {
	kind := max(c.Kind, c.For)
	l := Signature(min(kind, firstWideKind)+1) | Signature(f)<<CallFormShift
	if kind > firstWideKind {
		l |= Signature(kind-firstWideKind) << CallOpShift
	}
	if kind.in(rootedKinds) {
		l |= Signature(c.Root) << CallRootShift
	}
	if kind.in(reducingKinds) {
		l |= opNumber(c.Op) << CallOpShift
	}
	return l
}

// opNumber is 0 for all of the user's operations, which can't be compared between processes. The
// others are numbered as the standard ABI's handles are, from MPI_OP_NULL, for the C front's sake.
func opNumber(op *reduce.Op) Signature {
	switch op {
	case reduce.Sum:
		return 1
	case reduce.Min:
		return 2
	case reduce.Max:
		return 3
	case reduce.Prod:
		return 4
	case reduce.BitAnd:
		return 8
	case reduce.BitOr:
		return 9
	case reduce.BitXor:
		return 10
	case reduce.LogicalAnd:
		return 16
	case reduce.LogicalOr:
		return 17
	case reduce.LogicalXor:
		return 18
	case reduce.MinLoc:
		return 24
	case reduce.MaxLoc:
		return 25
	}
	return 0
}

func (l Signature) opName() string {
	for _, op := range []*reduce.Op{
		reduce.Sum, reduce.Min, reduce.Max, reduce.Prod, reduce.BitAnd, reduce.BitOr, reduce.BitXor,
		reduce.LogicalAnd, reduce.LogicalOr, reduce.LogicalXor, reduce.MinLoc, reduce.MaxLoc,
	} {
		if opNumber(op)<<CallOpShift == l&opMask {
			return op.String()
		}
	}
	return "a user's operation"
}

func (l Signature) kind() Kind {
	kind := Kind(l&kindMask) - 1
	if kind == firstWideKind {
		kind += Kind(l & opMask >> CallOpShift)
	}
	return kind
}

func (l Signature) form() form                { return form(l & formMask >> CallFormShift) }
func (l Signature) withForm(f form) Signature { return l&^formMask | Signature(f)<<CallFormShift }
func (l Signature) reduces() bool             { return l.kind().in(reducingKinds) }

// standsBy reports whether the root was given as [Bystander].
func (l Signature) standsBy() bool {
	return l.kind().in(rootedKinds) && int32(l)>>CallRootShift == Bystander
}

// Root returns -1 for a call that has none, or that does not know it.
func (l Signature) Root() int {
	if !l.kind().in(rootedKinds) || l.standsBy() {
		return -1
	}
	return int(l >> CallRootShift)
}

// Name returns the call's name in C, or nothing if l is no signature.
func (l Signature) Name() string {
	names := [...]string{
		"Barrier", "Bcast", "Gather", "Gatherv", "Scatter", "Scatterv", "Allgather", "Allgatherv", "Alltoall",
		"Alltoallv", "Alltoallw", "Reduce", "Allreduce", "Reduce_scatter_block", "Reduce_scatter", "Scan", "Exscan",
		"Neighbor_allgather", "Neighbor_allgatherv", "Neighbor_alltoall", "Neighbor_alltoallv", "Neighbor_alltoallw",
		"Comm_dup", "Comm_split", "Comm_create", "Intercomm_create", "Intercomm_merge", "Finalize",
		"Comm_split_type", "Cart_create", "Cart_sub", "Graph_create", "Dist_graph_create", "Dist_graph_create_adjacent",
		"Win_create", "Win_fence", "Win_free",
		"File_open", "File_close", "File_set_size", "File_preallocate", "File_set_view", "File_seek_shared", "File_set_atomicity",
		"File_sync", "File_read_all", "File_write_all", "File_read_ordered", "File_write_ordered",
	}
	switch kind := l.kind(); {
	case int(kind) >= len(names):
		return ""
	case l.form() == nonBlocking && kind == CommDup:
		return "MPI_Comm_idup"
	case l.form() == nonBlocking && (kind == FileReadAll || kind == FileWriteAll):
		return "MPI_" + strings.Replace(names[kind], "_", "_i", 1)
	case l.form() == nonBlocking:
		return "MPI_I" + strings.ToLower(names[kind])
	case l.form() == persistent:
		return "MPI_" + names[kind] + "_init"
	default:
		return "MPI_" + names[kind]
	}
}

// against describes l, with its operation only if that is where it differs from other.
func (l Signature) against(other Signature) string {
	text := l.Name()
	if root := l.Root(); root >= 0 {
		text += fmt.Sprintf(" (root %d)", root)
	} else if l.standsBy() {
		return text + " (root MPI_PROC_NULL)"
	}
	if l.kind() == other.kind() && l&opMask != other&opMask {
		text += " with " + l.opName()
	}
	return text
}

// Identify returns the call that something pending in a team's context belongs to. Calls that
// belong together have the same number: from 1 up, with a high bit for non-blocking or persistent ones.
func Identify(p stall.Need) (number int, l Signature) {
	if p.Kind == stall.Word {
		return int(p.Tag), Signature(p.Source)
	}
	return int(p.Tag), Signature(p.Signature)
}
