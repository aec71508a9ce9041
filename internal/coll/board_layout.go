package coll

import "github.com/highball-mpi/highball/internal/cpu"

// The dimensions of the boards on which a team's members post in a collective.
const (
	BoardRanks = 32 // the most members
	BoardSlots = 32 // posts on a board, which bounds how far a member runs ahead
	PostBytes  = 40 // the payload that shares a cache line with its post
)

// A post is what a member says in one round. It also says that the member has finished reading
// the rounds before.
type post struct {
	Round   uint64 // written last
	Label   label
	Stamp   uint64 // of the call; see Rounds
	Payload [PostBytes]byte
	_       [cpu.Line]byte // processors fetch lines in pairs
}

// A label packs the size in bytes of a call's block, its root and kind, and the payload's tray.
type label uint64

// The layout of a label.
const (
	LabelSizeShift = 16
	LabelRootShift = 8
	LabelKindShift = 3
	InlineTray     = 7 // the tray of a payload that is in the post
)

// Size returns the size of the call's block.
func (l label) Size() int { return int(l >> LabelSizeShift) }

// Tray returns where the payload is.
func (l label) Tray() int { return int(l & InlineTray) }

// Rounds is how far one member has come. Only that member touches it.
type Rounds struct {
	Round   uint64 // the current one
	Reached uint64 // one in which every member is known to have posted
	Calls   uint64 // on the team, whether by posts or by messages
	Stamp   uint64 // a digest of the earlier calls, the low bits of Calls, and the current call's label
}

// The layout of a stamp, whose low 32 bits are a label.
const (
	StampDigestShift = 44
	StampCallsShift  = 32
	StampMultiplier  = 0x1e3779b97f4a7c15
	CallRootShift    = 12
	CallOpShift      = 7
	CallFormShift    = 5 // below it is one more than the kind
)

// Enter counts a call.
func (r *Rounds) Enter(label uint32) {
	const callsMask = 1<<(StampDigestShift-StampCallsShift) - 1
	r.Calls++
	r.Stamp = r.Stamp*StampMultiplier>>StampDigestShift<<StampDigestShift | r.Calls&callsMask<<StampCallsShift | uint64(label)
}

// CombineTop is the step of a fold that replaces the last two operands by their result.
const CombineTop = -1
