package main

import (
	"sync"

	"github.com/highball-mpi/highball/internal/mpierr"
)

// An info is a set of hints, in the order in which their keys were first set.
// A nil one is MPI_INFO_NULL.
type info struct {
	sync.Mutex
	pairs    orderedMap[string, string]
	readOnly bool // it is MPI_INFO_ENV
}

type pair struct{ key, value string }

func newInfo(pairs ...pair) *info {
	i := new(info)
	for _, p := range pairs {
		i.pairs.set(p.key, p.value)
	}
	return i
}

var infos = table[*info]{kind: infoKind, indexBits: objectBits}

// asInfo takes MPI_INFO_NULL, as every call does that only reads hints.
func asInfo(name string, h handle) *info {
	switch h {
	case MPI_INFO_NULL:
		return nil
	case MPI_INFO_ENV:
		environment := newInfo(environmentPairs()...)
		environment.readOnly = true
		return environment
	}
	return infos.get(name, h).value
}

func putInfo(to *handle, i *info) {
	if *to = MPI_INFO_NULL; i != nil {
		*to = infos.add(i)
	}
}

func asInfokey(name string, a address) string {
	key := asString(name, a)
	if key == "" || len(key) >= MPI_MAX_INFO_KEY {
		refuse(mpierr.InfoKey, "%s has %d bytes, but must have 1 to %d", name, len(key), MPI_MAX_INFO_KEY-1)
	}
	return key
}

// lock is for the calls that work on the object itself, and so need one.
func (i *info) lock() *info {
	if i == nil {
		infos.refuse("info", MPI_INFO_NULL)
	}
	i.Lock()
	return i
}

func (i *info) lockToChange() *info {
	if i != nil && i.readOnly {
		infos.refuse("info", MPI_INFO_ENV)
	}
	return i.lock()
}

func (i *info) get(key string) (string, bool) {
	defer i.lock().Unlock()
	return i.pairs.get(key)
}

func (i *info) set(key, value string) {
	defer i.lockToChange().Unlock()
	i.pairs.set(key, value)
}

// asMap returns a copy of the pairs, of which MPI_INFO_NULL has none.
func (i *info) asMap() map[string]string {
	pairs := map[string]string{}
	if i != nil {
		defer i.lock().Unlock()
		for _, p := range i.pairs.entries {
			pairs[p.key] = p.value
		}
	}
	return pairs
}

func mpiInfoCreate() (*info, error) { return new(info), nil }

func mpiInfoDup(i *info) (*info, error) {
	defer i.lock().Unlock()
	duplicate := new(info)
	for _, p := range i.pairs.entries {
		duplicate.pairs.set(p.key, p.value)
	}
	return duplicate, nil
}

func mpiInfoFree(h *handle) error {
	infos.remove(infos.get("info", *h))
	*h = MPI_INFO_NULL
	return nil
}

func mpiInfoSet(i *info, key, value string) error {
	if len(value) > MPI_MAX_INFO_VAL {
		return mpierr.New(mpierr.InfoValue, "value has %d bytes, but the limit is %d", len(value), MPI_MAX_INFO_VAL)
	}
	i.set(key, value)
	return nil
}

func mpiInfoDelete(i *info, key string) error {
	defer i.lockToChange().Unlock()
	if !i.pairs.delete(key) {
		return mpierr.New(mpierr.InfoNokey, "info has no key %q", key)
	}
	return nil
}

func mpiInfoGetString(i *info, key string, size int, to address) (int, bool, error) {
	value, found := i.get(key)
	if !found {
		return size, false, nil
	}
	if size > 0 {
		putString(reference[byte]("value", to), size, value)
	}
	return len(value) + 1, true, nil
}

func mpiInfoGet(i *info, key string, length int, to address) (bool, error) {
	_, found, err := mpiInfoGetString(i, key, length+1, to)
	return found, err
}

func mpiInfoGetValuelen(i *info, key string, length int) (int, bool, error) {
	if value, found := i.get(key); found {
		return len(value), true, nil
	}
	return length, false, nil
}

func mpiInfoGetNkeys(i *info) (int, error) {
	defer i.lock().Unlock()
	return len(i.pairs.entries), nil
}

func mpiInfoGetNthkey(i *info, n int) (string, error) {
	defer i.lock().Unlock()
	if n < 0 || n >= len(i.pairs.entries) {
		return "", mpierr.New(mpierr.Arg, "n is %d, but info has %d keys", n, len(i.pairs.entries))
	}
	return i.pairs.entries[n].key, nil
}
