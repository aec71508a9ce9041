package main

/*
#include "invokers.h"

typedef const struct hb_invokers *front;
typedef struct hb_callback callback;

// What a callback writes is on C's stack, since Go's moves if the callback calls MPI.
struct copied { int code, flag; uintptr_t value; };
struct measured { intptr_t extent; int code; };
struct queried { int status[8]; int code; };

static uintptr_t current_frame(front i) { return i->current_frame(); }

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
*/
import "C"

import (
	"math"
	"runtime"
	"unsafe"

	"github.com/highball-mpi/highball/abi/crossing"
	"github.com/highball-mpi/highball/internal/datatype"
)

// invokers is set by the front before its first call.
var invokers C.front

// An owner is the kind of object that a callback is given.
type owner = C.int

const (
	ownerComm     owner = C.HB_COMM
	ownerCommMPI1 owner = C.HB_COMM_MPI1
	ownerLentComm owner = C.HB_LENT_COMM
	ownerDatatype owner = C.HB_DATATYPE
	ownerSession  owner = C.HB_SESSION
	ownerFile     owner = C.HB_FILE
	ownerWin      owner = C.HB_WIN
)

// currentFrame returns the call that this thread is in. It costs a call into C.
func currentFrame() *crossing.Frame {
	return pointerTo[crossing.Frame](address(C.current_frame(invokers)))
}

func calledFromFortran() bool { return currentFrame().FromFortran() }

// A callback is a function of the program's. No lock is held while it runs, so it may call MPI.
type callback struct {
	function address
	fortran  bool
	large    bool // its counts are MPI_Count
}

func asCallback(name string, function address, large bool) callback {
	if function < lowestAddress {
		refuseNull(name)
	}
	return asOptionalCallback(function, large)
}

// asOptionalCallback also takes the predefined callbacks, which are small numbers.
func asOptionalCallback(function address, large bool) callback {
	return callback{function, calledFromFortran(), large}
}

func (c callback) inC() C.callback {
	f := C.callback{function: C.uintptr_t(c.function), language: C.HB_C}
	if c.fortran {
		f.language = C.HB_FORTRAN
	}
	return f
}

// reduce calls an MPI_User_function, more than once if an int cannot hold the count.
// The reduction named object by t.
func (c callback) reduce(in, inout datatype.Buffer, object *typeObject, t handle) {
	if object.predefined == 0 {
		t = lentTypes.borrow(object, t)
		defer lentTypes.giveBack(object)
	}
	if c.large {
		C.reduce_c(invokers, c.inC(), cAddress(in), cAddress(inout), C.int64_t(in.Count), C.uintptr_t(t))
	} else {
		for first := 0; first < in.Count; first += math.MaxInt32 {
			count := min(in.Count-first, math.MaxInt32)
			C.reduce(invokers, c.inC(), cAddress(in.Slice(first, count)), cAddress(inout.Slice(first, count)),
				C.int(count), C.uintptr_t(t))
		}
	}
	runtime.KeepAlive(in)
	runtime.KeepAlive(inout)
}

func cAddress(b datatype.Buffer) C.uintptr_t { return C.uintptr_t(addressOf(b)) }

// handleError has the front call an error handler once the call has left Go, so that it may throw or longjmp.
func (c callback) handleError(kind owner, h handle, err error) {
	C.defer_handler(invokers, C.struct_hb_handler_call{function: c.inC(), owner: kind, handle: C.uintptr_t(h), code: C.int(codeForHandler(err))})
}

func (c callback) copyAttribute(kind owner, h handle, key int, state, in address) (out address, keep bool, code int) {
	copied := C.copy_attr(invokers, c.inC(), kind, C.uintptr_t(h), C.int(key), C.uintptr_t(state), C.uintptr_t(in))
	return address(copied.value), copied.flag != 0, int(copied.code)
}

func (c callback) deleteAttribute(kind owner, h handle, key int, state, value address) (code int) {
	return int(C.delete_attr(invokers, c.inC(), kind, C.uintptr_t(h), C.int(key), C.uintptr_t(value), C.uintptr_t(state)))
}

func (c callback) queryRequest(state address) (s status, code int) {
	var q C.struct_queried
	(*status)(unsafe.Pointer(&q.status)).setEmpty()
	q = C.query_request(invokers, c.inC(), C.uintptr_t(state), q)
	return *(*status)(unsafe.Pointer(&q.status)), int(q.code)
}

func (c callback) freeRequest(state address) (code int) {
	return int(C.free_request(invokers, c.inC(), C.uintptr_t(state)))
}

func (c callback) cancelRequest(state address, complete bool) (code int) {
	var flag int32
	putBool(&flag, complete)
	return int(C.cancel_request(invokers, c.inC(), C.uintptr_t(state), C.int(flag)))
}

func (c callback) convert(user datatype.Buffer, t handle, count int, inFile []byte, position int, state address) (code int) {
	var large int32
	putBool(&large, c.large)
	return int(C.convert(invokers, c.inC(), C.int(large), cAddress(user), C.uintptr_t(t), C.int64_t(count),
		unsafe.Pointer(&inFile[0]), C.int64_t(position), C.uintptr_t(state)))
}

func (c callback) fileExtent(t handle, state address) (extent, code int) {
	m := C.file_extent(invokers, c.inC(), C.uintptr_t(t), C.uintptr_t(state))
	return int(m.extent), int(m.code)
}

// serveStart takes the front's struct hb_invokers.
func serveStart(f *crossing.Frame) error {
	invokers = pointerTo[C.struct_hb_invokers](f.Args[0])
	return nil
}
