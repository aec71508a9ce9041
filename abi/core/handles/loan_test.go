package handles

import (
	"strings"
	"testing"

	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
)

func TestAHandleOutlivesItsFreeWhileItIsLent(t *testing.T) {
	words := Table[string]{Kind: Comm, IndexBits: ObjectBits}
	l := NewLender(&words)
	h := words.Add("ring")
	first, second := l.Borrow("ring", h), l.Borrow("ring", h)
	l.Remove(h)
	if l.GiveBack("ring"); first != h || second != h || words.Find(h) != "ring" {
		t.Fatalf("%#x was lent as %#x and %#x, and names %q", h, first, second, words.Find(h))
	}
	if l.GiveBack("ring"); words.Find(h) != "" {
		t.Fatal("the handle outlived its last loan")
	}
	temporary := l.Borrow("ring", h)
	if temporary == h || words.Find(temporary) != "ring" {
		t.Fatalf("a freed object was lent as %#x", temporary)
	}
	if l.GiveBack("ring"); words.Find(temporary) != "" {
		t.Error("the temporary handle outlived its loan")
	}
}

func TestARefusalSaysWhatTheHandleIs(t *testing.T) {
	comms, groups := Table[int]{Kind: Comm, IndexBits: ObjectBits}, Table[int]{Kind: Group, IndexBits: ObjectBits}
	h := comms.Add(1)
	stale := h
	if comms.Peek(h) != 1 || comms.Free("comm", &h) != 1 || h != MPI_COMM_NULL {
		t.Fatalf("freeing left %#x", h)
	}
	comms.Add(2) // in the same slot
	for h, want := range map[handle]string{
		MPI_COMM_NULL: "is MPI_COMM_NULL, but must be a communicator",
		MPI_INT:       "is MPI_INT, which this call does not take",
		stale:         "is a communicator that no longer exists",
		groups.Add(3): "looks like a group",
		0:             "was it ever set?",
	} {
		if err := arg.Try(func() { comms.Get("comm", h) }); err == nil || !strings.Contains(err.Error(), want) || comms.Peek(h) != 0 {
			t.Errorf("%#x: got %v, want %q", h, err, want)
		}
	}
}
