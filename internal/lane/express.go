package lane

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/memcopy"
)

// Express is what the C front needs to move small messages without entering Go. It is guarded
// by the Lane's Owner, but for a Receive's State.
//
// The front keeps its pending receives in Receives[First:End], in the order posted, and
// completes them from the heads of rings. The engine adopts them all whenever it takes the lock.
//
// A message that is not for the first receive finds its own in ByTag. That lists the pending
// receives before Indexed, none of which has a wildcard or shares its entry with another.
type Express struct {
	Lane        *Lane
	Held        uint32 // the engine has receives, messages or work that a receive in the lane might pass
	NeedsCaller uint32 // not 0 while a task waits for a turn on a caller's thread; read with no lock
	Spins       uint32 // how often to look at an empty ring before leaving the wait to the engine
	First, End  uint32
	Indexed     uint32
	Claims      bool // see ClaimsPay
	ByString    bool // see package memcopy
	Lull        Lull
	Sizes       [256]uint8  // of the predefined datatypes that have no gaps, by handle
	Operations  [256]uint32 // for each of them, a bit for every predefined reduction that takes it
	Integers    [256]uint8  // for each of them, 1 if it is an integer
	Numbers     [256]uint8  // for each of them, the arithmetic with which the front may fold it, or 0
	Teams       [TeamCount]Team
	Windows     [WindowCount]*Window
	Routes      [RouteCount]Route
	Receives    [ReceiveCount]Receive
	ByTag       [ReceiveCount]uint16
}

// The kinds of number that the front can add and compare.
const (
	NumberInt32 = iota + 1
	NumberInt64
	NumberFloat64
)

// A Lull lets the front repeat a test's answer of "not yet" for about a microsecond, unless a frame
// comes or the engine runs. Loops that test after every small step then seldom enter Go.
type Lull struct {
	Key   uint64 // of the requests that were tested in vain, or 0
	Since uint64 // the front's clock when it last asked the core
	Count uint32 // above LullPeers if Peers can't show all that may come
	Peers [LullPeers]*Peer
}

// LullFactor folds the next request's handle into a key, which starts as 1.
const LullFactor = 0x1e3779b97f4a7c15

// The capacities of an Express.
const (
	LullPeers    = 16
	RouteCount   = 1 << 10
	ReceiveCount = 1 << 14
)

// A Route is the way to one rank of one communicator. The engine's side fills routes in as the
// program uses them, each at RouteIndex.
type Route struct {
	Comm    uint64 // the handle; 0 if the route is unused
	Context uint64
	Peer    *Peer // nil if that rank is not reached through rings
	Rank    int32
	Own     int32 // this process's rank
}

// RouteSpread keeps the routes of communicators with neighbouring handles apart.
const RouteSpread = 37

// RouteIndex returns the place of a route.
func RouteIndex(comm uint64, rank int) int {
	return int((comm*RouteSpread + uint64(rank)) % RouteCount)
}

// A Receive is a non-blocking receive that the front has posted.
type Receive struct {
	Buffer uintptr
	Size   uint64 // its room; once done, what was received
	Tag    int32
	Source int32 // once done
	Route  uint32
	State  uint32
}

// The states of a Receive. One that fails or is cancelled stays adopted, for the core to report.
const (
	ReceiveFree = iota
	ReceivePosted
	ReceiveAdopted
	ReceiveDone
)

// The frames that the lane understands. The engine numbers its others from FrameKinds.
const (
	FrameMessage = iota + 1
	FrameCredit
	FrameKinds
)

// AnyTag is the wildcard, as in the standard ABI.
const AnyTag = -2

// NewExpress returns an empty Express that lasts as long as the process.
func NewExpress() (*Express, error) {
	mapped, err := unix.Mmap(-1, 0, int(unsafe.Sizeof(Express{})), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, fmt.Errorf("mapping the express lane: %w", err)
	}
	x := (*Express)(unsafe.Pointer(&mapped[0]))
	x.Claims, x.ByString = claimsPay, memcopy.ByString()
	return x, nil
}
