package attr

import (
	"testing"
	"unsafe"
)

func TestPublishedAttributesAreWhereCLooksForThem(t *testing.T) {
	if unsafe.Offsetof(Cache{}.published) != 0 || unsafe.Sizeof(published{}) != 16*16 {
		t.Error("the layout is not that of abi/front/facts.h")
	}
}

func TestAPlaceShowsTheKeySetLastAndNeverRepeatsAStamp(t *testing.T) {
	var c Cache
	first, rival := &Keyval{Key: 3}, &Keyval{Key: 3 + len(published{})}
	seen := map[uint64]bool{}
	expect := func(key int, value uint64) {
		t.Helper()
		r := *c.published.Load().place(first.Key)
		if int(uint32(r.stamp)) != key || key != 0 && r.value != value || seen[r.stamp] {
			t.Errorf("got %+v, want a new stamp for key %d with %d", r, key, value)
		}
		seen[r.stamp] = true
	}
	must(t, c.Set(object, first, 1, false))
	expect(first.Key, 1)
	must(t, c.Set(object, rival, 2, false))
	must(t, c.Delete(object, first))
	expect(rival.Key, 2)
	must(t, c.Set(object, first, 3, true))
	expect(first.Key, uint64(c.Get(first.Key).Value(false)))
	must(t, c.Clear(object))
	expect(0, 0)
}
