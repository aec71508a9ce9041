package rma

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/cpu"
)

// A mappedState is the part of a one-sided window that plain operations on mapped memory read. They
// take no lock, so its changing words are atomic.
type mappedState struct {
	Epoch uint32
	Used  uint32 // 1 once an operation has been issued since the last fence

	// Ranks from First on are Targets. The front knows only windows where they are in a row.
	First, Count int32
	Targets      *Target
	Rank         int32  // this process's
	Whole        uint32 // 1 if they are all the window's ranks, and all mapped

	// Inside is 1 while a thread of this process is between its look at a Gate and the end of its
	// atomic instruction. Another that comes meanwhile shuts the gate instead.
	Inside *uint32

	_         [cpu.Line]byte // every call reads the words above
	CallsLeft int32          // until one makes a turn of progress; the front counts apart, and sets it to 0
}

// WindowCallsPerTurn is how many window calls may complete between two turns of progress.
const WindowCallsPerTurn = 1024

// The access epochs of a Window. From EpochStart on, only Targets that are Open may be reached.
const (
	EpochFence = iota
	EpochLockAll
	EpochStart
	EpochLock
	EpochNone
)

// A Target is a rank of a Window on this host.
type Target struct {
	Base       unsafe.Pointer // nil unless its memory is mapped
	Size, Unit uint64
	Gate       *uint32 // 1 while somebody accumulates into it with plain instructions; nil if all must
	Open       uint32
}
