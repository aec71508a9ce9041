package datatype

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unsafe"
)

func TestRecordsWithFieldsInAnyOrderAreMoved(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for round := range 500 {
		var lengths, offsets []int
		var types []*Type
		extent := 0
		for range 2 + random.IntN(6) {
			length := 1 + random.IntN(12)
			extent += random.IntN(5)
			lengths, offsets, types = append(lengths, length), append(offsets, extent), append(types, Byte)
			extent += length
		}
		random.Shuffle(len(lengths), func(i, j int) {
			lengths[i], lengths[j], offsets[i], offsets[j] = lengths[j], lengths[i], offsets[j], offsets[i]
		})
		record, err := Struct(lengths, offsets, types)
		if err == nil {
			record, err = Resized(record, 0, extent)
		}
		if err != nil {
			t.Fatal(err)
		}
		count := 30 + random.IntN(10)
		memory, onlyFields := make([]byte, count*extent), make([]byte, count*extent)
		for i := range memory {
			memory[i] = byte(1 + random.IntN(255))
		}
		var want []byte
		for start := 0; start < len(memory); start += extent {
			for i, offset := range offsets {
				want = append(want, memory[start+offset:][:lengths[i]]...)
				copy(onlyFields[start+offset:], memory[start+offset:][:lengths[i]])
			}
		}
		stream, back := make([]byte, len(want)+1), make([]byte, len(memory))
		At(unsafe.Pointer(&memory[0]), count, record).Pack(stream, 0)
		At(unsafe.Pointer(&back[0]), count, record).Unpack(want, 0)
		if !bytes.Equal(stream, append(want, 0)) || !bytes.Equal(back, onlyFields) {
			t.Fatalf("round %d: fields of %v bytes at %v", round, lengths, offsets)
		}
	}
}
