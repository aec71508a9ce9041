package main

import (
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
)

var infos = table[*info.Info]{kind: infoKind, indexBits: objectBits}

// asInfo takes MPI_INFO_NULL, as every call does that only reads hints.
func asInfo(name string, h handle) *info.Info {
	switch h {
	case MPI_INFO_NULL:
		return nil
	case MPI_INFO_ENV:
		i := environment()
		i.ReadOnly = true
		return i
	}
	return infos.get(name, h).value
}

func putInfo(to *handle, i *info.Info) {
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

// readable is for the calls that work on the object itself, and so need one.
func readable(i *info.Info) *info.Info {
	if i == nil {
		infos.refuse("info", MPI_INFO_NULL)
	}
	return i
}

func writable(i *info.Info) *info.Info {
	if readable(i).ReadOnly {
		infos.refuse("info", MPI_INFO_ENV)
	}
	return i
}

func mpiInfoCreate() (*info.Info, error)          { return new(info.Info), nil }
func mpiInfoDup(i *info.Info) (*info.Info, error) { return readable(i).Clone(), nil }

func mpiInfoFree(h *handle) error {
	infos.remove(infos.get("info", *h))
	*h = MPI_INFO_NULL
	return nil
}

func mpiInfoSet(i *info.Info, key, value string) error {
	if len(value) > MPI_MAX_INFO_VAL {
		return mpierr.New(mpierr.InfoValue, "value has %d bytes, but the limit is %d", len(value), MPI_MAX_INFO_VAL)
	}
	writable(i).Set(key, value)
	return nil
}

func mpiInfoDelete(i *info.Info, key string) error {
	if !writable(i).Delete(key) {
		return mpierr.New(mpierr.InfoNokey, "info has no key %q", key)
	}
	return nil
}

func mpiInfoGetString(i *info.Info, key string, size int, to address) (int, bool, error) {
	value, found := readable(i).Get(key)
	if !found {
		return size, false, nil
	}
	if size > 0 {
		putString(reference[byte]("value", to), size, value)
	}
	return len(value) + 1, true, nil
}

func mpiInfoGet(i *info.Info, key string, length int, to address) (bool, error) {
	_, found, err := mpiInfoGetString(i, key, length+1, to)
	return found, err
}

func mpiInfoGetValuelen(i *info.Info, key string, length int) (int, bool, error) {
	if value, found := readable(i).Get(key); found {
		return len(value), true, nil
	}
	return length, false, nil
}

func mpiInfoGetNkeys(i *info.Info) (int, error) {
	_, count := readable(i).Key(0)
	return count, nil
}

func mpiInfoGetNthkey(i *info.Info, n int) (string, error) {
	key, count := readable(i).Key(n)
	if key == "" {
		return "", mpierr.New(mpierr.Arg, "n is %d, but info has %d keys", n, count)
	}
	return key, nil
}
