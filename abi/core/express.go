package main

import "C"

import (
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/abi/api"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/lane"
	"github.com/highball-mpi/highball/internal/reduce"
)

// expressLane is nil unless the front has opened it.
var expressLane atomic.Pointer[lane.Express]

// hb_express_open returns the address of the express lane, or 0 if the front is to do without.
//
//export hb_express_open
func hb_express_open() uintptr {
	if !running.Load() || !started.Load().Params.ExpressLane {
		return 0
	}
	if x := expressLane.Load(); x != nil {
		return uintptr(unsafe.Pointer(x))
	}
	x, err := lane.NewExpress()
	if err != nil {
		return 0 // only speed is lost
	}
	// Memcheck would report the front's look at an unset element, as it does not the core's.
	mayFold := !underValgrind()
	for i := range predefinedTypes {
		if t := predefinedTypes[i].Type; t != nil && t.Dense() {
			x.Sizes[i] = uint8(t.Size())
			x.Operations[i] = operationsOn(t)
			if mayFold {
				x.Numbers[i] = numberOf(t)
			}
			if reduce.BitAnd.Check(t) == nil {
				x.Integers[i] = 1
			}
		}
	}
	process().OpenExpress(x)
	expressLane.Store(x)
	return uintptr(unsafe.Pointer(x))
}

// operationsOn returns a bit for each predefined operation that a collective can apply to t.
func operationsOn(t *datatype.Type) (bits uint32) {
	for i := range predefinedOps {
		if op := predefinedOps[i].predefined; op != nil && !op.OneSided() && op.Check(t) == nil {
			bits |= 1 << i
		}
	}
	return bits
}

func numberOf(t *datatype.Type) uint8 {
	switch t.Basic() {
	case datatype.BasicInt32:
		return lane.NumberInt32
	case datatype.BasicInt64:
		return lane.NumberInt64
	case datatype.BasicFloat64:
		return lane.NumberFloat64
	}
	return 0
}

//export hb_express_attend
func hb_express_attend(peer int32, sent bool) { process().AttendExpress(int(peer), sent) }

//export hb_express_await
func hb_express_await(slot uint32, later uintptr, count int32, width, mark uintptr) {
	process().AwaitExpress(int(slot), int(count), func(i int) uintptr {
		// The requests are in the program's ABI, which gives them a width and sets a mark.
		at := later + uintptr(i)*width
		if width == unsafe.Sizeof(uint32(0)) {
			return uintptr(*pointerTo[uint32](at)) ^ mark - api.FirstReceiveRequest
		}
		return *pointerTo[uintptr](at) ^ mark - api.FirstReceiveRequest
	})
}

// expressRequest returns the request for a handle that the front has made.
func expressRequest(h handle) (comm.Request, bool) {
	if h == api.SentRequest {
		return process().Sent(), true
	}
	if slot := h - api.FirstReceiveRequest; slot < lane.ReceiveCount {
		return process().ExpressRequest(int(slot))
	}
	return comm.Request{}, false
}

// noteLull tells the front of a test that found nothing complete.
func noteLull(handles ...handle) {
	if x := expressLane.Load(); x != nil {
		key := uint64(1)
		for _, h := range handles {
			key = key*lane.LullFactor + uint64(h)
		}
		x.Lull.Key = key
	}
}
