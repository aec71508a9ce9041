package ofi

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/transport"
)

// A preamble opens every packet. All numbers are in the host's byte order, as providers need anyway.
type preamble struct {
	Token        uint64
	From         int32
	Kind         uint8
	Rail         uint8  // the sender's, in a hello or a hello-ack
	Words        uint16 // the length in 8 bytes, of a packet sent by eager RDMA
	Number       uint32 // of a packet of records
	Acknowledged uint32 // the number that the sender awaits next
}

// The kinds of packet.
const (
	packetOfRecords = iota
	packetHello     // then the name of the sender's endpoint
	packetHelloAck
	packetAcknowledgement
)

// A record is followed by its payload, padded to 8 bytes.
type record struct {
	Length uint32
	Kind   uint32
	transport.Header
}

// The kinds of record.
const (
	recordFrame       = iota
	recordAdvert      // ID: the receive; Source: the buffer's handle; Word: bytes in a chunk. Payload: a Target for each rail
	recordEagerAdvert // likewise, with no ID
	recordInline      // bytes of a chunk that was not written. Source: the handle; Tag: the chunk; Word: their place in the buffer
	recordWritten     // a chunk was written with no immediate data. Source: the handle; Tag: the chunk
	recordLeave
)

const (
	preambleSize = int(unsafe.Sizeof(preamble{}))
	recordSize   = int(unsafe.Sizeof(record{}))

	maxPayload = 64 << 10
	maxPacket  = preambleSize + recordSize + maxPayload
)

func padded(n int) int { return (n + 7) &^ 7 }

func preambleOf(b []byte) *preamble { return (*preamble)(unsafe.Pointer(&b[:preambleSize][0])) }
func recordOf(b []byte) *record     { return (*record)(unsafe.Pointer(&b[:recordSize][0])) }

func targetsOf(payload []byte) []Target {
	return unsafe.Slice((*Target)(unsafe.Pointer(unsafe.SliceData(payload))), len(payload)/targetSize)
}

const targetSize = int(unsafe.Sizeof(Target{}))
