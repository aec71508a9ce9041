package attr

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/highball-mpi/highball/internal/mpierr"
)

const object = 77

var errObjection = errors.New("the callback objects")

// A journal makes keyvals that write down what is done with them.
type journal struct{ lines []string }

func (j *journal) keyval(key int) *Keyval {
	note := func(format string, args ...any) { j.lines = append(j.lines, fmt.Sprintf(format, args...)) }
	return &Keyval{
		Key:    key,
		Copy:   func(_, value uintptr) (uintptr, bool, error) { note("copy %d", value); return value + 100, true, nil },
		Delete: func(_, value uintptr) error { note("delete %d", value); return nil },
		End:    func() { note("end %d", key) },
	}
}

func (j *journal) expect(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(j.lines, want) {
		t.Errorf("got %q, want %q", j.lines, want)
	}
	j.lines = nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCopiesGoOldestFirstAndDeletionsNewestFirst(t *testing.T) {
	var j journal
	var c, duplicate Cache
	a, b := j.keyval(9), j.keyval(3)
	must(t, errors.Join(c.Set(object, a, 1, false), c.Set(object, b, 2, false), c.Set(object, a, 3, false)))
	must(t, errors.Join(c.CopyTo(&duplicate, object), duplicate.Clear(object)))
	j.expect(t, "delete 1", "copy 2", "copy 3", "delete 103", "delete 102")
}

func TestAFreedKeyvalEndsWithItsLastAttribute(t *testing.T) {
	var j journal
	var c, other Cache
	k := j.keyval(5)
	must(t, errors.Join(c.Set(object, k, 1, false), other.Set(object, k, 2, false)))
	k.Free()
	k.Free()
	must(t, errors.Join(c.Delete(object, k), other.Set(object, k, 3, false), other.Clear(object)))
	j.expect(t, "delete 1", "delete 2", "delete 3", "end 5")
	if err := c.Set(object, k, 4, false); !errors.Is(err, mpierr.Keyval) {
		t.Errorf("setting with a key that has ended gave %v", err)
	}
}

func TestAnObjectionKeepsTheAttributeAndOlderOnes(t *testing.T) {
	var j journal
	var c Cache
	stubborn := j.keyval(2)
	stubborn.Delete = func(_, _ uintptr) error { return errObjection }
	must(t, errors.Join(c.Set(object, j.keyval(1), 1, false), c.Set(object, stubborn, 2, false), c.Set(object, j.keyval(3), 3, false)))
	if c.Set(object, stubborn, 4, false) != errObjection || c.Clear(object) != errObjection || c.Get(2).Value(false) != 2 {
		t.Error("the objection was passed over")
	}
	j.expect(t, "delete 3")
	stubborn.Free()
	c.Discard(object)
	j.expect(t, "end 2", "delete 1")
}

func TestAFailedCopyStopsAndReleasesEveryKeyval(t *testing.T) {
	var j journal
	var c, duplicate Cache
	failing, later := j.keyval(1), j.keyval(2)
	failing.Copy = func(_, _ uintptr) (uintptr, bool, error) { return 0, true, errObjection }
	must(t, errors.Join(c.Set(object, failing, 1, false), c.Set(object, later, 2, false)))
	if c.CopyTo(&duplicate, object) != errObjection || duplicate.Get(1) != nil {
		t.Error("the failure was passed over")
	}
	failing.Free()
	later.Free()
	must(t, c.Clear(object))
	j.expect(t, "delete 2", "end 2", "delete 1", "end 1")
}

func TestADeleteCallbackMayUseTheCache(t *testing.T) {
	var j journal
	var c Cache
	k := j.keyval(1)
	k.Delete = func(_, _ uintptr) error {
		k.Free()
		return errors.Join(c.Delete(object, k), c.Set(object, j.keyval(2), 2, false))
	}
	must(t, errors.Join(c.Set(object, k, 1, false), c.Clear(object)))
	j.expect(t, "end 1", "delete 2")
}

func TestCGetsAPointerToFortransInteger(t *testing.T) {
	var c, duplicate Cache
	passOn := &Keyval{Key: 1, Copy: func(_, value uintptr) (uintptr, bool, error) { return value, true, nil }}
	must(t, errors.Join(c.Set(object, passOn, 42, true), c.CopyTo(&duplicate, object)))
	if a := duplicate.Get(1); a.Value(true) != 42 || a.Value(false) != uintptr(unsafe.Pointer(&a.value)) {
		t.Errorf("the copy is %+v", a)
	}
}

func TestACacheAgreesWithAMapWhileAnotherThreadReads(t *testing.T) {
	var c Cache
	const steady = 1000
	must(t, c.Set(object, &Keyval{Key: steady}, 7, false))
	var reader sync.WaitGroup
	defer reader.Wait()
	reader.Go(func() {
		for range 100_000 {
			if c.Get(steady) == nil {
				t.Error("a reader missed an attribute that is always there")
				return
			}
		}
	})
	keyvals, model := make([]Keyval, 300), map[int]uintptr{}
	random := rand.New(rand.NewPCG(1, 2))
	for step := range 20_000 {
		key := random.IntN(1 + step%len(keyvals))
		if want, found := model[key]; found != (c.Get(key) != nil) || found && c.Get(key).Value(false) != want {
			t.Fatalf("step %d: key %d has %+v, want %d, %t", step, key, c.Get(key), want, found)
		}
		if keyvals[key].Key = key; random.IntN(2) == 0 {
			must(t, c.Delete(object, &keyvals[key]))
			delete(model, key)
		} else {
			must(t, c.Set(object, &keyvals[key], uintptr(step), false))
			model[key] = uintptr(step)
		}
	}
}

func TestSettingAKeyAgainFillsNoMoreSlots(t *testing.T) {
	var c Cache
	keyvals := make([]Keyval, 100)
	for i := range 3 * len(keyvals) {
		k := &keyvals[i%len(keyvals)]
		k.Key = i % len(keyvals)
		must(t, c.Set(object, k, 1, false))
	}
	if filled := c.table.Load().filled; filled != len(keyvals) {
		t.Errorf("%d attributes fill %d slots", len(keyvals), filled)
	}
}
