package reduce

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unsafe"
)

// The target differs from both, as if a put had come since the old value was read.
func TestStoreChangedWritesOnlyTheElementsThatDiffer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{2, 4, 8} {
		for count := 1; count < 100; count++ {
			old, updated := make([]byte, count*size), make([]byte, count*size)
			for range count / 2 {
				updated[random.IntN(len(updated))] = 1
			}
			got, want := bytes.Repeat([]byte{9}, len(old)), bytes.Repeat([]byte{9}, len(old))
			done := StoreChanged(unsafe.Pointer(&got[0]), old, updated, size)
			for at := 0; at < done; at += size {
				if element := updated[at : at+size]; !bytes.Equal(element, old[at:at+size]) {
					copy(want[at:], element)
				}
			}
			if !bytes.Equal(got, want) || storeChangedKernel(size) != nil && len(old)-done >= vectorSize {
				t.Fatalf("%d elements of %d bytes: did %d bytes, giving %v, want %v", count, size, done, got, want)
			}
		}
	}
}
