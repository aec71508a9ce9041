package python

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"
)

// memory is a descriptor of this process's. What can't be read counts as zero, or as empty.
type memory int

// Offsets that all known versions share.
const (
	objectType   = 8
	objectLength = 16
	bytesData    = 32
	textState    = 32
)

const (
	maxBytes = 1 << 20
	maxText  = unix.PathMax
)

func (m memory) read(address, size uint64) []byte {
	data := make([]byte, size)
	if n, _ := unix.Pread(int(m), data, int64(address)); n != len(data) {
		return nil
	}
	return data
}

func littleEndian(data []byte) uint64 {
	var word [8]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint64(word[:])
}

func (m memory) number(address, size uint64) uint64 { return littleEndian(m.read(address, size)) }

// bytes returns the contents of a bytes object, or the start of a huge one.
func (m memory) bytes(object uint64) []byte {
	return m.read(object+bytesData, min(m.number(object+objectLength, 8), maxBytes))
}

// text returns the contents of a str, whose characters all take 1, 2 or 4 bytes.
func (m memory) text(object uint64, l layout) string {
	const compact, ascii = 1 << 5, 1 << 6
	length, state := m.number(object+objectLength, 8), m.number(object+textState, 1)
	width, start := state>>2&7, l.otherText
	if state&compact == 0 || width == 0 || length > maxText {
		return ""
	}
	if state&ascii != 0 {
		start = l.asciiText
	}
	var text []rune
	for character := range slices.Chunk(m.read(object+start, length*width), int(width)) {
		text = append(text, rune(littleEndian(character)))
	}
	return string(text)
}
