package main

/*
#include "invokers.h"

typedef const struct hb_invokers *front;
typedef struct hb_callback callback;

// What a callback writes is on C's stack, since Go's moves if the callback calls MPI.
struct copied { int code, flag; uintptr_t value; };
struct measured { intptr_t extent; int code; };
struct queried { int status[8]; int code; };

static uintptr_t current_fiber(front i) { return i->current_fiber(); }

static void reduce(front i, callback f, uintptr_t in, uintptr_t inout, int count, uintptr_t datatype)
{
	i->reduce(f, in, inout, count, datatype);
}

static void reduce_c(front i, callback f, uintptr_t in, uintptr_t inout, int64_t count, uintptr_t datatype)
{
	i->reduce_c(f, in, inout, count, datatype);
}

static void defer_handler(front i, struct hb_handler_call call) { i->defer_handler(call); }

static struct copied copy_attr(front i, callback f, int owner, uintptr_t handle, int keyval, uintptr_t state, uintptr_t in)
{
	struct copied c = {0};
	c.code = i->copy_attr(f, owner, handle, keyval, state, in, &c.value, &c.flag);
	return c;
}

static int delete_attr(front i, callback f, int owner, uintptr_t handle, int keyval, uintptr_t value, uintptr_t state)
{
	return i->delete_attr(f, owner, handle, keyval, value, state);
}

static struct queried query_request(front i, callback f, uintptr_t state, struct queried q)
{
	q.code = i->query_request(f, state, q.status);
	return q;
}

static int convert(front i, callback f, int large, uintptr_t user, uintptr_t datatype, int64_t count, void *file, int64_t position, uintptr_t state)
{
	if (large)
		return i->convert_c(f, user, datatype, count, (uintptr_t)file, position, state);
	return i->convert(f, user, datatype, (int)count, (uintptr_t)file, position, state);
}

static struct measured file_extent(front i, callback f, uintptr_t datatype, uintptr_t state)
{
	struct measured m = {0};
	m.code = i->file_extent(f, datatype, &m.extent, state);
	return m;
}

static int free_request(front i, callback f, uintptr_t state) { return i->free_request(f, state); }
static int cancel_request(front i, callback f, uintptr_t state, int complete) { return i->cancel_request(f, state, complete); }

static void event(front i, callback f, uintptr_t event, uintptr_t registration, int safety, uintptr_t state)
{
	i->event(f, event, registration, safety, state);
}

static void event_free(front i, callback f, uintptr_t registration, int safety, uintptr_t state)
{
	i->event_free(f, registration, safety, state);
}

static void event_dropped(front i, callback f, int64_t count, uintptr_t registration, int safety, uintptr_t state)
{
	i->event_dropped(f, count, registration, 0, safety, state);
}
*/
import "C"

import (
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/program"
	"github.com/highball-mpi/highball/abi/crossing"
)

// invokers is set by the front before its first call.
var invokers C.front

// The compiler checks that the two lists of owners are as long.
var _ = [1]struct{}{}[program.Win-C.HB_WIN]

func (cProgram) Fiber() *crossing.Fiber {
	return arg.Pointer[crossing.Fiber](uintptr(C.current_fiber(invokers)))
}

func (cProgram) Callback(function uintptr, large, fortran bool) program.Callback {
	c := &callback{C.callback{function: C.uintptr_t(function), language: C.HB_C}, large}
	if fortran {
		c.inC.language = C.HB_FORTRAN
	}
	return c
}

// A callback calls a function of the program's through the front's invokers.
type callback struct {
	inC   C.callback
	large bool
}

func (c callback) Address() uintptr { return uintptr(c.inC.function) }
func (c callback) Large() bool      { return c.large }

func (c callback) Reduce(in, inout uintptr, count int, t uintptr) {
	if c.large {
		C.reduce_c(invokers, c.inC, C.uintptr_t(in), C.uintptr_t(inout), C.int64_t(count), C.uintptr_t(t))
	} else {
		C.reduce(invokers, c.inC, C.uintptr_t(in), C.uintptr_t(inout), C.int(count), C.uintptr_t(t))
	}
}

func (c callback) HandleError(kind program.Owner, h uintptr, code int32) {
	C.defer_handler(invokers, C.struct_hb_handler_call{function: c.inC, owner: C.int(kind), handle: C.uintptr_t(h), code: C.int(code)})
}

func (c callback) CopyAttribute(kind program.Owner, h uintptr, key int, state, in uintptr) (out uintptr, keep bool, code int) {
	copied := C.copy_attr(invokers, c.inC, C.int(kind), C.uintptr_t(h), C.int(key), C.uintptr_t(state), C.uintptr_t(in))
	return uintptr(copied.value), copied.flag != 0, int(copied.code)
}

func (c callback) DeleteAttribute(kind program.Owner, h uintptr, key int, state, value uintptr) (code int) {
	return int(C.delete_attr(invokers, c.inC, C.int(kind), C.uintptr_t(h), C.int(key), C.uintptr_t(value), C.uintptr_t(state)))
}

func (c callback) QueryRequest(state uintptr, status *[8]int32) (code int) {
	inC := (*[8]C.int)(unsafe.Pointer(status))
	q := C.query_request(invokers, c.inC, C.uintptr_t(state), C.struct_queried{status: *inC})
	*inC = q.status
	return int(q.code)
}

func (c callback) FreeRequest(state uintptr) (code int) {
	return int(C.free_request(invokers, c.inC, C.uintptr_t(state)))
}

func (c callback) CancelRequest(state uintptr, complete bool) (code int) {
	var flag int32
	arg.PutBool(&flag, complete)
	return int(C.cancel_request(invokers, c.inC, C.uintptr_t(state), C.int(flag)))
}

func (c callback) Convert(user, t uintptr, count int, inFile []byte, position int, state uintptr) (code int) {
	var large int32
	arg.PutBool(&large, c.large)
	return int(C.convert(invokers, c.inC, C.int(large), C.uintptr_t(user), C.uintptr_t(t), C.int64_t(count),
		unsafe.Pointer(&inFile[0]), C.int64_t(position), C.uintptr_t(state)))
}

func (c callback) FileExtent(t uintptr, state uintptr) (extent, code int) {
	m := C.file_extent(invokers, c.inC, C.uintptr_t(t), C.uintptr_t(state))
	return int(m.extent), int(m.code)
}

func (c callback) Event(event, registration uintptr, safety int, state uintptr) {
	C.event(invokers, c.inC, C.uintptr_t(event), C.uintptr_t(registration), C.int(safety), C.uintptr_t(state))
}

func (c callback) EventFree(registration uintptr, safety int, state uintptr) {
	C.event_free(invokers, c.inC, C.uintptr_t(registration), C.int(safety), C.uintptr_t(state))
}

func (c callback) EventsDropped(count int, registration uintptr, safety int, state uintptr) {
	C.event_dropped(invokers, c.inC, C.int64_t(count), C.uintptr_t(registration), C.int(safety), C.uintptr_t(state))
}

// serveStart takes the front's struct hb_invokers.
func serveStart(f *crossing.Frame) error {
	invokers = arg.Pointer[C.struct_hb_invokers](f.Args[0])
	return nil
}
