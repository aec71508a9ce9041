package libfabric

// #cgo LDFLAGS: -ldl -lm
// #include <stdlib.h>
// #include "binding.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
	"github.com/highball-mpi/highball/internal/transport/ofi"
)

// leastMessage is what a provider must carry in one send: package ofi's longest packet.
const leastMessage = 65 << 10

// Open returns an endpoint for each NIC of one provider. It fails if there is none.
func Open(options Options) (endpoints []ofi.Endpoint, err error) {
	const providersOwn = 32 // descriptors, at most, before it has any peer
	if err := descriptor.Expect(providersOwn); err != nil {
		return nil, err
	}
	if err := load(options); err != nil {
		return nil, err
	}
	// A provider hides from one who asks for a longer queue than it has. With 0, it names its own.
	for _, options.NoRMA = range slices.Compact([]bool{options.NoRMA, true}) {
		for _, queue := range []int{options.QueueSize, 0} {
			if endpoints, err = open(options, queue); err == nil {
				return endpoints, nil
			}
		}
	}
	return nil, err
}

func load(options Options) error {
	runtime.LockOSThread() // the linker's message is the thread's
	defer runtime.UnlockOSThread()
	sockets := !HasHardware() || options.Provider != "" && !candidate{provider: options.Provider}.isHardware()
	if complaint := C.hb_fabric_load(C.bool(sockets)); complaint != nil {
		return fmt.Errorf("can't load libfabric: %s", C.GoString(complaint))
	}
	return nil
}

func open(options Options, queue int) (endpoints []ofi.Endpoint, err error) {
	provider := C.CString(options.Provider)
	defer C.free(unsafe.Pointer(provider))
	var found *C.struct_lf_info
	status := C.hb_fabric_find(provider, C.bool(!options.NoRMA), C.bool(!options.OneHost), C.size_t(queue), &found)
	if status != 0 && status != -C.int(unix.ENODATA) {
		return nil, fmt.Errorf("libfabric can't list its providers: %w", errorOf(status))
	}
	defer C.hb_fabric_forget(found)
	var infos []*C.struct_lf_info
	var candidates []candidate
	for info := found; info != nil; info = info.next {
		if info.ep_attr.max_msg_size >= leastMessage {
			infos, candidates = append(infos, info), append(candidates, candidateOf(info))
		}
	}
	chosen := options.choose(candidates)
	if len(chosen) > 0 && candidates[chosen[0]].isRxD() && queue > 0 {
		return open(options, 0) // for its longest queue
	}
	for _, i := range chosen {
		if len(endpoints) == ofi.MaxRails {
			break
		}
		if e, failure := newEndpoint(infos[i], candidates[i], options); failure == nil {
			endpoints = append(endpoints, candidates[i].guardSockets(e, options.Peers*(len(endpoints)+1)))
		} else { // a port that is down should not cost the others
			err = errors.Join(err, fmt.Errorf("libfabric's %s can't open %s: %w", candidates[i].provider, candidates[i].device, failure))
		}
	}
	switch {
	case len(endpoints) > 0:
		return endpoints, nil
	case options.Provider != "":
		return nil, cmp.Or(err, fmt.Errorf("libfabric has no provider %q that reaches the job's ranks; `fi_info -t FI_EP_RDM` lists those it has", options.Provider))
	}
	return nil, cmp.Or(err, errors.New("libfabric has no provider for this host's hardware"))
}

func candidateOf(info *C.struct_lf_info) candidate {
	c := candidate{provider: C.GoString(info.fabric_attr.prov_name), fabric: C.GoString(info.fabric_attr.name), device: C.GoString(info.domain_attr.name)}
	switch {
	case info.src_addr == nil:
	case info.addr_format == C.LF_SOCKADDR_IN:
		c.address = netip.AddrFrom4((*unix.RawSockaddrInet4)(info.src_addr).Addr)
	case info.addr_format == C.LF_SOCKADDR_IN6:
		c.address = netip.AddrFrom16((*unix.RawSockaddrInet6)(info.src_addr).Addr)
	}
	return c
}

func newEndpoint(info *C.struct_lf_info, c candidate, options Options) (*endpoint, error) {
	const sendsPerReceive = 8 // each receive has a long buffer, and is posted again at once
	traits := ofi.Traits{
		Provider: c.provider, Fabric: c.fabric, Device: c.device,
		Sends:          min(options.QueueSize, int(info.tx_attr.size)),
		Receives:       min(max(options.QueueSize/sendsPerReceive, 1), int(info.rx_attr.size)),
		MaxInject:      int(info.tx_attr.inject_size),
		Immediates:     info.domain_attr.cq_data_size >= 4,
		RegistersLocal: info.domain_attr.mr_mode&C.LF_MR_LOCAL != 0,
	}
	if !options.NoRMA {
		traits.MaxWrite = int(min(info.ep_attr.max_msg_size, 1<<30))
	}
	c.correct(&traits)
	e := &endpoint{operations: traits.Sends + traits.Receives, regions: map[uintptr]int{}}
	e.keyMask = ^uint64(0) >> (64 - 8*min(max(info.domain_attr.mr_key_size, 1), 8)) >> 1 // all ones means no key
	e.c = (*C.struct_hb_fabric_endpoint)(C.calloc(1, C.size_t(C.sizeof_struct_hb_fabric_endpoint+e.operations*contextSize)))
	if status := C.hb_fabric_open(e.c, info, C.size_t(e.operations), C.bool(options.Oversubscribed || c.waitsCheaply())); status != 0 {
		return nil, errors.Join(errorOf(status), e.Close())
	}
	traits.Name, traits.WaitFD = C.GoBytes(unsafe.Pointer(&e.c.name), C.int(e.c.name_length)), int(e.c.wait_fd)
	e.traits = traits
	return e, nil
}
