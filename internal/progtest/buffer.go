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

const (
	blank = 0xee // what memory holds where nothing has been written
	guard = 8    // bytes after a buffer, which must stay blank
)

func newBuffer(l layout, size int) *buffer {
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

// inPartitions describes a buffer that is not swapped as so many elements.
func (b *buffer) inPartitions(partitions int) datatype.Buffer {
	parts := b.Buffer
	if each := b.size / partitions; b.layout == strided {
		parts.Count, parts.Type = partitions, must(datatype.Resized(must(datatype.Vector(each, 1, 2, datatype.Byte)), 0, 2*each))
	}
	return parts
}

// partition returns the memory that one of those elements spans, in the buffer or in an image of it.
func (b *buffer) partition(memory []byte, index, partitions int) []byte {
	span := (len(b.memory) - guard) / partitions
	return memory[index*span:][:span]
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
	return datatype.At(unsafe.Pointer(unsafe.SliceData(words)), count, datatype.Uint64)
}
