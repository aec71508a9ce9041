package libfabric

// #include <stdlib.h>
// #include "binding.h"
import "C"

import (
	"errors"
	"math/rand/v2"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/transport/ofi"
)

// An endpoint passes buffers by address. Its caller holds each until its operation has completed.
type endpoint struct {
	c           *C.struct_hb_fabric_endpoint
	traits      ofi.Traits
	operations  int
	keyMask     uint64
	regions     map[uintptr]int // a provider's cache may give one handle twice
	completions [C.HB_FABRIC_BATCH]ofi.Completion
}

const contextSize = C.sizeof_struct_hb_fabric_context

func errorOf(status C.int) error {
	switch status {
	case 0:
		return nil
	case -C.int(unix.EAGAIN):
		return ofi.ErrBusy
	case -C.int(unix.EBUSY):
		return errInUse
	case -C.LF_ETRUNC:
		return ofi.ErrTruncated
	}
	return errors.New(C.GoString(C.hb_fabric_describe(-status)))
}

func addressOf(b []byte) C.uintptr_t {
	return C.uintptr_t(uintptr(unsafe.Pointer(unsafe.SliceData(b))))
}

func (e *endpoint) Traits() ofi.Traits { return e.traits }

func (e *endpoint) Resolve(name []byte) (ofi.Address, error) {
	var whole [C.HB_FABRIC_NAME + 1]byte // the provider reads as much as its format has
	copy(whole[:C.HB_FABRIC_NAME], name)
	var address C.uint64_t
	err := errorOf(C.hb_fabric_resolve(e.c, unsafe.Pointer(&whole), &address))
	return ofi.Address(address), err
}

func (e *endpoint) Register(memory []byte, exposed bool) (ofi.Region, error) {
	// Where the key is ours to choose, a stranger should not guess it.
	key := C.uint64_t(rand.Uint64() & e.keyMask)
	if status := C.hb_fabric_register(e.c, addressOf(memory), C.size_t(len(memory)), C.bool(exposed), key); status != 0 {
		return ofi.Region{}, errorOf(status)
	}
	region := ofi.Region{Handle: uintptr(unsafe.Pointer(e.c.region)), Target: ofi.Target{Key: uint64(e.c.region.key)}}
	if e.c.mr_mode&C.LF_MR_VIRT_ADDR != 0 {
		region.Offset = uint64(addressOf(memory))
	}
	e.regions[region.Handle]++
	return region, nil
}

func (e *endpoint) Deregister(r ofi.Region) {
	if e.regions[r.Handle]--; e.regions[r.Handle] == 0 {
		delete(e.regions, r.Handle)
	}
	C.hb_fabric_release(C.uintptr_t(r.Handle))
}

func (e *endpoint) Receive(op int, room []byte, in ofi.Region) error {
	return errorOf(C.hb_fabric_receive(e.c, C.int(op), addressOf(room), C.size_t(len(room)), C.uintptr_t(in.Handle)))
}

func (e *endpoint) Inject(to ofi.Address, data []byte) error {
	return errorOf(C.hb_fabric_inject(e.c, C.uint64_t(to), addressOf(data), C.size_t(len(data))))
}

func (e *endpoint) Send(op int, to ofi.Address, data []byte, in ofi.Region, confirm bool) error {
	return errorOf(C.hb_fabric_send(e.c, C.int(op), C.uint64_t(to), addressOf(data), C.size_t(len(data)), C.uintptr_t(in.Handle), C.bool(confirm)))
}

func (e *endpoint) Write(op int, to ofi.Address, data []byte, in ofi.Region, at ofi.Target, immediate uint32) error {
	return errorOf(C.hb_fabric_write(e.c, C.int(op), C.uint64_t(to), addressOf(data), C.size_t(len(data)), C.uintptr_t(in.Handle),
		C.uint64_t(at.Offset), C.uint64_t(at.Key), C.uint32_t(immediate)))
}

func (e *endpoint) Poll() []ofi.Completion {
	completions := e.completions[:C.hb_fabric_poll(e.c)]
	contexts := uintptr(unsafe.Pointer(e.c)) + C.sizeof_struct_hb_fabric_endpoint
	for i := range completions {
		entry := &e.c.entries[i]
		c := ofi.Completion{Op: ofi.Unknown, Length: int(entry.len), Immediate: uint32(entry.data), Err: errorOf(-e.c.error)}
		if op := (uintptr(entry.op_context) - contexts) / contextSize; entry.flags&C.LF_REMOTE_WRITE != 0 {
			c.Op = ofi.Written
		} else if op < uintptr(e.operations) {
			c.Op = int(op)
		}
		completions[i] = c
	}
	return completions
}

func (e *endpoint) Arm() bool { return C.hb_fabric_arm(e.c) != -C.int(unix.EAGAIN) }

func (e *endpoint) Close() error {
	defer C.free(unsafe.Pointer(e.c))
	return closeInOrder(func(object uintptr) error { return errorOf(C.hb_fabric_release(C.uintptr_t(object))) },
		uintptr(unsafe.Pointer(e.c.ep)), e.regions,
		uintptr(unsafe.Pointer(e.c.cq)), uintptr(unsafe.Pointer(e.c.av)), uintptr(unsafe.Pointer(e.c.domain)), uintptr(unsafe.Pointer(e.c.fabric)))
}
