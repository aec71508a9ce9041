package progtest

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"github.com/highball-mpi/highball/internal/datatype"
)

// A layout says where in memory the bytes of a buffer lie.
type layout int

const (
	contiguous layout = iota
	strided           // at every second place
	swapped           // the second half before the first
)

func (g *generator) layout() layout {
	if g.calm {
		return contiguous
	}
	return pick(g.chance, contiguous, contiguous, contiguous, contiguous, strided, swapped)
}

// A buffer is memory and a datatype over it. It finds its bytes without the datatype's help.
type buffer struct {
	datatype.Buffer
	layout layout
	size   int
	memory []byte
}

// blank is what memory holds where nothing has been written.
const blank = 0xee

func newBuffer(l layout, size int) *buffer {
	const guard = 8
	b, span := &buffer{layout: l, size: size}, size
	if l == strided {
		span *= 2
	}
	b.memory = bytes.Repeat([]byte{blank}, span+guard)
	b.Buffer = datatype.Bytes(b.memory[:size])
	switch half := size / 2; l {
	case strided:
		b.Count, b.Type = 1, must(datatype.Vector(size, 1, 2, datatype.Byte))
	case swapped:
		b.Count, b.Type = 1, must(datatype.Indexed([]int{half, size - half}, []int{size - half, 0}, datatype.Byte))
	}
	return b
}

// image returns what the memory is like when the buffer starts with data, and is otherwise blank.
func (b *buffer) image(data []byte) []byte {
	image := bytes.Repeat([]byte{blank}, len(b.memory))
	switch b.layout {
	case contiguous:
		copy(image, data)
	case strided:
		for i, value := range data {
			image[2*i] = value
		}
	case swapped:
		copy(image, data[copy(image[b.size-b.size/2:b.size], data):])
	}
	return image
}

func (b *buffer) set(data []byte) *buffer {
	copy(b.memory, b.image(data))
	return b
}

func (b *buffer) holds(data []byte) bool { return bytes.Equal(b.memory, b.image(data)) }

// randomWords returns numbers that follow from the key.
func randomWords(key uint64, count int) []uint64 {
	words, source := make([]uint64, count), newChance(key, 0)
	for i := range words {
		words[i] = source.Uint64()
	}
	return words
}

func randomBytes(key uint64, count int) []byte {
	data := make([]byte, 0, count+8)
	for _, word := range randomWords(key, count/8+1) {
		data = binary.LittleEndian.AppendUint64(data, word)
	}
	return data[:count]
}

// wordBuffer describes the first count of words.
func wordBuffer(words []uint64, count int) datatype.Buffer {
	return datatype.Buffer{Base: unsafe.Pointer(unsafe.SliceData(words)), Count: count, Type: datatype.Uint64}
}
