package bind

import (
	"strings"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/handles"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
)

var infos = handles.Table[*info.Info]{Kind: handles.Info, IndexBits: handles.ObjectBits}

// AsInfo takes MPI_INFO_NULL, as every call does that only reads hints.
func AsInfo(name string, h handle) *info.Info {
	switch h {
	case MPI_INFO_NULL:
		return nil
	case MPI_INFO_ENV:
		i := environment()
		i.ReadOnly = true
		return i
	}
	return infos.Get(name, h)
}

func PutInfo(to *handle, i *info.Info) {
	if *to = MPI_INFO_NULL; i != nil {
		*to = infos.Add(i)
	}
}

// AsInfokey makes no copy, since most calls only look the key up.
func AsInfokey(name string, a address) string {
	key := arg.ViewString(name, a)
	if key == "" || len(key) >= MPI_MAX_INFO_KEY {
		arg.Refuse(mpierr.InfoKey, "%s has %d bytes, but must have 1 to %d", name, len(key), MPI_MAX_INFO_KEY-1)
	}
	return key
}

// readable is for the calls that work on the object itself, and so need one.
func readable(i *info.Info) *info.Info {
	if i == nil {
		infos.Refuse("info", MPI_INFO_NULL)
	}
	return i
}

func writable(i *info.Info) *info.Info {
	if readable(i).ReadOnly {
		infos.Refuse("info", MPI_INFO_ENV)
	}
	return i
}

func MPI_Info_create() (*info.Info, error)          { return new(info.Info), nil }
func MPI_Info_dup(i *info.Info) (*info.Info, error) { return readable(i).Clone(), nil }

func MPI_Info_free(h *handle) error {
	infos.Free("info", h)
	return nil
}

func MPI_Info_set(i *info.Info, key, value string) error {
	if len(value) > MPI_MAX_INFO_VAL {
		return mpierr.New(mpierr.InfoValue, "value has %d bytes, but the limit is %d", len(value), MPI_MAX_INFO_VAL)
	}
	writable(i).Set(strings.Clone(key), value)
	return nil
}

func MPI_Info_delete(i *info.Info, key string) error {
	if !writable(i).Delete(key) {
		return mpierr.New(mpierr.InfoNokey, "info has no key %q", key)
	}
	return nil
}

func MPI_Info_get_string(i *info.Info, key string, size int, to address) (int, bool, error) {
	value, found := readable(i).Get(key)
	if !found {
		return size, false, nil
	}
	if size > 0 {
		arg.PutString(arg.Reference[byte]("value", to), size, value)
	}
	return len(value) + 1, true, nil
}

func MPI_Info_get(i *info.Info, key string, length int, to address) (bool, error) {
	_, found, err := MPI_Info_get_string(i, key, length+1, to)
	return found, err
}

func MPI_Info_get_valuelen(i *info.Info, key string, length int) (int, bool, error) {
	if value, found := readable(i).Get(key); found {
		return len(value), true, nil
	}
	return length, false, nil
}

func MPI_Info_get_nkeys(i *info.Info) (int, error) {
	_, count := readable(i).Key(0)
	return count, nil
}

func MPI_Info_get_nthkey(i *info.Info, n int) (string, error) {
	key, count := readable(i).Key(n)
	if key == "" {
		return "", mpierr.New(mpierr.Arg, "n is %d, but info has %d keys", n, count)
	}
	return key, nil
}
