package ofi

import "errors"

// An Endpoint is one NIC's reliable-datagram endpoint. No method blocks. It promises no order,
// and any transfer may end in an error, whether or not its data arrived.
//
// An operation has a number below Traits.Receives + Traits.Sends, which its completion carries.
type Endpoint interface {
	Traits() Traits

	// Resolve makes an address of another endpoint's Traits.Name.
	Resolve(name []byte) (Address, error)

	// Register opens memory to local transfers and, if exposed, to peers' writes.
	Register(memory []byte, exposed bool) (Region, error)
	Deregister(Region)

	Receive(op int, room []byte, in Region) error

	// Inject is done with data on return, and has a completion only if it fails.
	Inject(to Address, data []byte) error

	// Send completes when data may be used again or, with confirm, once the peer has it.
	Send(op int, to Address, data []byte, in Region, confirm bool) error

	// Write copies data to a peer's exposed memory, and the peer gets a Written completion with the
	// immediate data. If that is 0 it gets none, and the write completes only once the data is there.
	Write(op int, to Address, data []byte, in Region, at Target, immediate uint32) error

	// Poll makes progress. The result is good until the next Poll.
	Poll() []Completion

	// Arm reports whether Traits.WaitFD will become readable at the next event.
	Arm() bool

	Close() error
}

// Traits are an endpoint's identity and limits.
type Traits struct {
	Provider string
	Fabric   string // equal for NICs that may reach each other; that is no promise
	Device   string
	Name     []byte

	Receives, Sends int // operations that may be open at once
	MaxInject       int
	MaxWrite        int  // 0 if it has no RMA
	Immediates      bool // a write may carry 32 bits of immediate data
	EndsWrites      bool // even on a dead path a write completes, and then no more of it can land
	RegistersLocal  bool // local buffers need a Region too
	WaitFD          int  // -1 if it has none
}

// An Address stands for a peer's endpoint at one of ours.
type Address uint64

// A Region is registered memory. The zero Region serves where none is needed.
type Region struct {
	Handle uintptr
	Target // of its first byte
}

// A Target is a place in a peer's exposed memory.
type Target struct{ Key, Offset uint64 }

// A Completion ends an operation, or tells of something that had none.
type Completion struct {
	Op        int
	Length    int    // of a receive
	Immediate uint32 // for Written
	Err       error
}

// The Op of a completion that has none.
const (
	Unknown = -1 - iota // an error, such as that of an Inject
	Written             // a peer's Write has arrived
)

// Errors that are not the fault of a path.
var (
	ErrBusy      = errors.New("the provider has no room just now")
	ErrTruncated = errors.New("a message was too long for its buffer")
)
