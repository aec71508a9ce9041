package multipath

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
)

const (
	headerSize = 4 + 8 + 8 + 2 + 1 // checksum of the rest, offset, ack, length, flags
	maxData    = 32 << 10
)

const (
	flagNotHearing = 1 << iota // the sender has heard nothing on this path lately
	flagClose                  // the sender has closed the connection
)

// errGarbled is what comes of a login script's background job writing to the shell's output.
var errGarbled = errors.New("garbled")

// A frame with no data is a heartbeat.
type frame struct {
	offset uint64 // the number of data's first byte
	ack    uint64 // how many bytes its sender has read
	flags  byte
	data   []byte
}

// encode overwrites buffer.
func (f frame) encode(buffer []byte) []byte {
	b := binary.BigEndian.AppendUint64(append(buffer[:0], 0, 0, 0, 0), f.offset)
	b = binary.BigEndian.AppendUint64(b, f.ack)
	b = binary.BigEndian.AppendUint16(b, uint16(len(f.data)))
	b = append(append(b, f.flags), f.data...)
	binary.BigEndian.PutUint32(b, crc32.ChecksumIEEE(b[4:]))
	return b
}

// readFrame returns a frame whose data lies in b.
func readFrame(r io.Reader, b *[headerSize + maxData]byte) (frame, error) {
	if _, err := io.ReadFull(r, b[:headerSize]); err != nil {
		return frame{}, err
	}
	end := headerSize + int(binary.BigEndian.Uint16(b[20:]))
	if end > len(b) || b[22] > flagNotHearing|flagClose {
		return frame{}, errGarbled
	}
	if _, err := io.ReadFull(r, b[headerSize:end]); err != nil {
		return frame{}, err
	}
	if binary.BigEndian.Uint32(b[:]) != crc32.ChecksumIEEE(b[4:end]) {
		return frame{}, errGarbled
	}
	return frame{binary.BigEndian.Uint64(b[4:]), binary.BigEndian.Uint64(b[12:]), b[22], b[headerSize:end]}, nil
}
