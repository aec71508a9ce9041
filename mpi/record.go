package mpi

import (
	"runtime"
	"sync"

	"github.com/highball-mpi/highball/internal/coll"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/trace"
)

// recorder is nil unless mpirun wants a trace or a summary. Init sets it.
var recorder *trace.Recorder

// A span is a call that is being recorded, and is zero if none is. Traced and untraced calls run
// the same code, since record and end are inlined, and then cost an untraced call a test each.
// Go evaluates calls from left to right, so a call that returns only an error needs no defer:
//
//	return record().endWith(c.core.Barrier())
type span struct{ recorded trace.Span }

const none = trace.None

// A stackTop is deep enough to reach the program from any call of record.
type stackTop [10]uintptr

// sites has the recorder's number for the stacks seen lately.
var sites struct {
	sync.Mutex
	numbers map[stackTop]uint16
}

// record begins the span of the program's call. One inside another is part of that one.
func record() span { return recordWith(none, none, none) }

func recordWith(peer, tag, bytes int) span {
	if recorder == nil {
		return span{}
	}
	return begin(peer, tag, bytes)
}

func begin(peer, tag, bytes int) span {
	var top stackTop
	depth := runtime.Callers(2, top[:])
	return span{recorder.Begin(siteNumber(top, depth), trace.Details{Peer: peer, Tag: tag, Bytes: bytes})}
}

func (s span) end() {
	if s.recorded.IsOpen() {
		s.recorded.End()
	}
}

// endWith is end, and returns the call's error as [located] does.
func (s span) endWith(err error) error {
	if err == nil && !s.recorded.IsOpen() {
		return nil
	}
	return s.endAndLocate(err)
}

func (s span) endAndLocate(err error) error {
	s.end()
	return located(err)
}

func siteNumber(top stackTop, depth int) uint16 {
	const remembered = 1 << 14
	sites.Lock()
	defer sites.Unlock()
	number, known := sites.numbers[top]
	if !known {
		if sites.numbers == nil || len(sites.numbers) == remembered {
			sites.numbers = map[stackTop]uint16{}
		}
		call := append(stack{}, top[:depth]...)
		number = recorder.Site(call.Name(), call.Site(), 0)
		sites.numbers[top] = number
	}
	return number
}

// recordCollective is recordWith, but spares an untraced call the work of finding the details.
func recordCollective(call *coll.Call) span {
	if recorder == nil {
		return span{}
	}
	return beginCollective(call)
}

func beginCollective(call *coll.Call) span {
	root, bytes := none, none
	if call.Kind.Rooted() {
		root = call.Root
	}
	for _, b := range []datatype.Buffer{call.Receive, call.Send} {
		if bufferBytes(b) > 0 {
			bytes = b.Size()
		}
	}
	return begin(root, none, bytes)
}

func bufferBytes(b datatype.Buffer) int {
	if b.Type == nil {
		return none
	}
	return b.Size()
}
