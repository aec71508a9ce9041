// Package trace records what a rank does, for mpirun's --trace and --summary.
//
// A rank writes into a trace buffer: shared memory that its agent made, and reads once the rank is gone.
// So nothing is sent while the job runs, and a rank that is killed loses nothing. A buffer has totals,
// which cover the whole run, and a fixed number of events. Package report presents them.
package trace

import (
	"bytes"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// None stands for a peer, a tag or a size that a call does not have.
const None = -1

// A Kind says what an event is.
type Kind uint8

// The kinds.
const (
	Call Kind = iota
	Send
	Receive   // a message has met its receive
	cancelled // a send that no log shows
)

// Background is the track of what happens in no call.
const Background = -1

// An Event is a call or one end of a message. Times are those of Now.
type Event struct {
	Start, End time.Duration // End is 0 until a call returns
	Bytes      int64
	Context    uint64 // of a message
	Peer, Tag  int32  // a call's peer is a rank of its communicator, and a message's one of the world
	Repeats    uint32 // further polls that the call stands for
	Track      int32
	Site       uint16
	Kind       Kind
	Collective bool
}

// Totals are those of the calls from one place.
type Totals struct {
	Calls, Bytes int64
	Time         time.Duration
}

const (
	magic    = 0x3265636172746268 // changes with the layout
	maxSites = 4096
	maxRails = 64
)

// A header is the fixed part of a buffer. Each count grows only once its entry is written.
type header struct {
	magic           uint64
	ranks, capacity int64 // the lengths of waits and events

	first, last          time.Duration // of the rank's calls
	inside, insideSince  time.Duration // some thread is in a call; 0 if none is now
	insideSite           uint16
	finalized            bool
	waitSince            time.Duration // 0 unless a thread waits for waitPeer
	waitPeer             int32
	used, dropped        int64
	siteCount, railCount int64

	rails [maxRails]struct {
		name [56]byte
		sent uint64
	}
	sites [maxSites]siteEntry
}

type siteEntry struct {
	Totals
	offset uint64 // of the return address in the file that where names; 0 if where is for people
	name   [64]byte
	where  [416]byte
}

type buffer struct {
	*header
	waits  []time.Duration // by the rank that was waited for
	events []Event
}

func bufferSize(ranks, capacity int64) int64 {
	const alignment = 64 << 10 // a whole number of pages anywhere
	size := int64(unsafe.Sizeof(header{})) + ranks*8 + capacity*int64(unsafe.Sizeof(Event{}))
	return (size + alignment - 1) &^ (alignment - 1)
}

func bufferIn(memory []byte, ranks, capacity int64) buffer {
	start := unsafe.Pointer(unsafe.SliceData(memory))
	b := buffer{header: (*header)(start)}
	waits := unsafe.Add(start, unsafe.Sizeof(header{}))
	if b.waits = unsafe.Slice((*time.Duration)(waits), ranks); capacity > 0 {
		b.events = unsafe.Slice((*Event)(unsafe.Add(waits, ranks*8)), capacity)
	}
	return b
}

func text(field []byte) string {
	before, _, _ := bytes.Cut(field, []byte{0})
	return string(before)
}

// Now reads the clock that all processes of a host share.
func Now() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // every Linux has this clock
	return time.Duration(now.Nano())
}
