package memcopy

import (
	"bytes"
	"testing"
	"unsafe"
)

func TestAgreesWithCopy(t *testing.T) {
	src := make([]byte, 5*ByStringFrom)
	for i := range src {
		src[i] = byte(i%251 + 1)
	}
	lengths := []int{0, 1, 7, 8, 11, 16, 17, 32, 33, wideFrom - 1, wideFrom, 100, 128, 129, 200, 256, 257, 320, 512, 577, ByStringFrom - 1, ByStringFrom, wideTo - 1, wideTo, 2*ByStringFrom + 7, 4*ByStringFrom + 1}
	for _, room := range lengths {
		for _, length := range lengths {
			for at := range 64 { // every place in a cache line
				want := make([]byte, len(src))
				copy(want[at:at+room], src[1:1+length])
				for i, way := range []func(dst, src []byte){Copy, CopyOut, CopyPrefetched, move} {
					got := make([]byte, len(src))
					if way(got[at:at+room], src[1:1+length]); !bytes.Equal(got, want) {
						t.Errorf("way %d: %d bytes into %d at %d", i, length, room, at)
					}
				}
			}
		}
	}
}

func TestMoveAgreesWithCopyOnOverlaps(t *testing.T) {
	for _, length := range []int{wideFrom + 7, wideTo + 7} {
		for _, to := range []int{0, 1, length - 1, length, length + 1, 2*length - 1, 2 * length} {
			got := make([]byte, 3*length)
			for i := range got {
				got[i] = byte(i % 251)
			}
			want := bytes.Clone(got)
			move(got[to:], got[length:2*length])
			if copy(want[to:], want[length:2*length]); !bytes.Equal(got, want) {
				t.Errorf("from %d to %d", length, to)
			}
		}
	}
}

func move(dst, src []byte) {
	if n := min(len(dst), len(src)); n > 0 {
		Move(unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), n)
	}
}
