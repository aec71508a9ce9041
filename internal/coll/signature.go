package coll

import (
	"fmt"
	"strings"

	"github.com/highball-mpi/highball/internal/p2p/stall"
	"github.com/highball-mpi/highball/internal/reduce"
)

// A Signature is what all ranks must agree on in a call, sizes apart. It is never zero.
//
//	| root: 20 bits | operation: 4 bits | form: 2 bits | kind + 1: 6 bits |
type Signature uint32

// A form is one of the ways to make a call. They do not match each other.
type form uint8

const (
	blocking form = iota
	nonBlocking
	persistent
	settingUp // a blocking call that is first agreeing on shared memory
)

const (
	barrierSignature = Signature(Barrier + 1)

	formShift = 6
	opShift   = 8
	rootShift = 12

	formMask = 1<<opShift - 1<<formShift
	opMask   = 1<<rootShift - 1<<opShift
)

// A callID is a call's place among those of its team, and its signature.
type callID struct {
	tag       int32
	signature Signature
}

func (c *Call) signature(f form) Signature {
	kind := max(c.Kind, c.For)
	s := Signature(kind+1) | Signature(f)<<formShift
	if kind.Rooted() {
		s |= Signature(c.Root) << rootShift
	}
	if kind.Reduces() && c.Op != nil {
		s |= Signature(c.Op.Code()) << opShift
	}
	return s
}

func (s Signature) kind() Kind                { return Kind(s%(1<<formShift)) - 1 }
func (s Signature) form() form                { return form(s & formMask >> formShift) }
func (s Signature) withForm(f form) Signature { return s&^formMask | Signature(f)<<formShift }

// standsBy reports whether the root was given as [Bystander].
func (s Signature) standsBy() bool {
	return s.kind().Rooted() && int32(s)>>rootShift == Bystander
}

// Root returns -1 for a call that has none, or that does not know it.
func (s Signature) Root() int {
	if !s.kind().Rooted() || s.standsBy() {
		return -1
	}
	return int(s >> rootShift)
}

// Name returns the call's name in C, or nothing if s is no signature.
func (s Signature) Name() string {
	names := [...]string{
		"Barrier", "Bcast", "Gather", "Gatherv", "Scatter", "Scatterv", "Allgather", "Allgatherv", "Alltoall",
		"Alltoallv", "Alltoallw", "Reduce", "Allreduce", "Reduce_scatter_block", "Reduce_scatter", "Scan", "Exscan",
		"Neighbor_allgather", "Neighbor_allgatherv", "Neighbor_alltoall", "Neighbor_alltoallv", "Neighbor_alltoallw",
		"Comm_dup", "Comm_split", "Comm_create", "Intercomm_create", "Intercomm_merge", "Finalize",
		"Comm_split_type", "Cart_create", "Cart_sub", "Graph_create", "Dist_graph_create", "Dist_graph_create_adjacent",
		"Win_create", "Win_fence", "Win_free",
		"File_open", "File_close", "File_set_size", "File_preallocate", "File_set_view", "File_seek_shared", "File_set_atomicity",
		"File_sync", "File_read_all", "File_write_all", "File_read_ordered", "File_write_ordered",
		"Comm_create_group", "Comm_create_from_group", "Intercomm_create_from_groups",
		"Comm_spawn", "Comm_accept", "Comm_connect", "Comm_join", "Comm_disconnect",
	}
	switch kind := s.kind(); {
	case int(kind) >= len(names):
		return ""
	case s.form() == nonBlocking && kind == CommDup:
		return "MPI_Comm_idup"
	case s.form() == nonBlocking && (kind == FileReadAll || kind == FileWriteAll):
		return "MPI_" + strings.Replace(names[kind], "_", "_i", 1)
	case s.form() == nonBlocking:
		return "MPI_I" + strings.ToLower(names[kind])
	case s.form() == persistent:
		return "MPI_" + names[kind] + "_init"
	default:
		return "MPI_" + names[kind]
	}
}

// against describes s, with its operation only if that is where it differs from other.
func (s Signature) against(other Signature) string {
	text := s.Name()
	if root := s.Root(); root >= 0 {
		text += fmt.Sprintf(" (root %d)", root)
	} else if s.standsBy() {
		return text + " (root MPI_PROC_NULL)"
	}
	if s.kind() == other.kind() && s&opMask != other&opMask {
		text += " with " + reduce.Code(s&opMask>>opShift).String()
	}
	return text
}

// Identify returns the call that something pending in a team's context belongs to. Calls that
// belong together have the same number: from 1 up, with a high bit for non-blocking or persistent ones.
func Identify(p stall.Need) (number int, s Signature) {
	if p.Kind == stall.Word {
		return int(p.Tag), Signature(p.Source)
	}
	return int(p.Tag), Signature(p.Signature)
}
