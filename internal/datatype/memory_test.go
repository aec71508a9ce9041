package datatype

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"unsafe"
)

// unmapped is in the kernel's half of the address space, so the CPU faults on it.
const unmapped = -1 << 50

// onDevice returns the twin of a host buffer in a model of a device, whose memory is a copy of the host's.
func onDevice(b Buffer, host []byte) (twin Buffer, device []byte) {
	device = slices.Clone(host)
	memory := &Memory{
		Read:  func(dst []byte, address int) { copy(dst, device[address-unmapped:][:len(dst)]) },
		Write: func(address int, src []byte) { copy(device[address-unmapped:][:len(src)], src) },
	}
	return memory.At(unmapped+b.offset(), b.Count, b.Type), device
}

func TestEveryKindOfMemoryIsCopiedAlike(t *testing.T) {
	eachRandomType(t, func(c chooser, typ *Type, m model) error {
		src, srcMemory, _ := c.buffer(typ, m, c.count(typ))
		other, otherModel := c.pick(c.between(0, 1))
		dst, dstMemory, _ := c.buffer(other, otherModel, c.count(other))
		if overlaps(otherModel.offsets(dst.Count)) {
			return nil
		}
		deviceSrc, _ := onDevice(src, srcMemory)
		deviceDst, device := onDevice(dst, dstMemory)
		first := c.between(0, src.Count)
		src, deviceSrc = src.Slice(first, src.Count-first), deviceSrc.Slice(first, src.Count-first)
		if _, contiguous := deviceSrc.Contiguous(); src.Size() > 0 && (contiguous || deviceSrc.Address() != 0) {
			return errors.New("a slice of a device's buffer offers its bytes to the CPU")
		}
		sources := []Buffer{src, deviceSrc}
		Copy(dst, sources[c.IntN(2)])
		Copy(deviceDst, sources[c.IntN(2)])
		from := c.between(0, src.Size())
		want, got := make([]byte, src.Size()-from), make([]byte, src.Size()-from)
		src.Pack(want, from)
		if deviceSrc.Pack(got, from); !bytes.Equal(got, want) || !bytes.Equal(device, dstMemory) {
			return fmt.Errorf("the device and the host differ after a copy to %d of %s", dst.Count, otherModel.recipe)
		}
		return nil
	})
}

func TestTheCPUIsRefusedOtherMemory(t *testing.T) {
	b, _ := onDevice(Bytes(nil), nil)
	if b = b.Shift(-3); b.Memory() == nil || int(b.Start()) != unmapped-3 || Bytes(nil).Shift(-3).Memory() != nil {
		t.Errorf("a shift changed the kind of memory, or went to %#x", b.Start())
	}
	defer func() {
		if recover() == nil {
			t.Error("Pointer gave the CPU a device's address")
		}
	}()
	b.Pointer(0)
}

func TestKindsCostTheHostNothing(t *testing.T) {
	if fields, size := reflect.TypeFor[Buffer]().NumField(), unsafe.Sizeof(Buffer{}); fields > 4 || size > 32 {
		t.Errorf("a Buffer of %d fields and %d bytes does not stay in registers", fields, size)
	}
	column, err := Vector(4, 1, 2, Byte)
	if err != nil {
		t.Fatal(err)
	}
	if allocations := testing.AllocsPerRun(10, func() {
		var memory, packed [8]byte
		b := At(unsafe.Pointer(&memory), 1, column)
		b.Pack(packed[:], 0)
		b.Unpack(packed[:], 0)
	}); allocations != 0 {
		t.Errorf("packing moves %v arrays to the heap", allocations)
	}
}
