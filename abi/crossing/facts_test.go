package crossing

import "testing"

func TestAPredefinedHandleAndAnotherWithItsLowBitsHaveAFactEach(t *testing.T) {
	table := new(FactTable)
	handles := []uintptr{0x101, 1<<27 | 0x101, 1<<27 | 1<<FactBits - 1}
	for i, h := range handles {
		table.Publish(h, Fact{Size: i})
	}
	table.Retract(handles[1])
	for i, want := range []Fact{{handle: handles[0]}, {}, {handle: handles[2], Size: 2}} {
		if got := *table.place(handles[i]); got != want {
			t.Errorf("%#x: got %+v, want %+v", handles[i], got, want)
		}
	}
}
