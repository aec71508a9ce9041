package bind

import (
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/handles"
	"github.com/highball-mpi/highball/abi/core/program"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/attr"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A keyval is a key for attributes on the handles of one kind.
type keyval struct {
	attr.Keyval
	kind handles.Kind
}

var keyvals = handles.Table[*keyval]{Kind: handles.Keyval, IndexBits: handles.ObjectBits}

func isPredefined(f program.Callback) bool { return f != nil && f.Address() < arg.LowestAddress }

func createKeyval(kind handles.Kind, o program.Owner, copier, deleter program.Callback, state address) (int, error) {
	if isPredefined(copier) && copier.Address() != MPI_COMM_DUP_FN || isPredefined(deleter) {
		return MPI_KEYVAL_INVALID, mpierr.New(mpierr.Arg, "a callback is neither a function nor one of the predefined ones for its place")
	}
	k := &keyval{kind: kind}
	k.Key, k.Fortran = int(keyvals.Add(k)), program.Current.Fiber().Frame.FromFortran()
	k.End = func() { keyvals.Remove(handle(k.Key)) }
	if isPredefined(copier) {
		k.Copy = func(_ handle, value address) (address, bool, error) { return value, true, nil }
	} else if copier != nil {
		k.Copy = func(h handle, value address) (address, bool, error) {
			copied, keep, code := copier.CopyAttribute(o, h, k.Key, state, value)
			return copied, keep, callbackError("an attribute's copy function", code)
		}
	}
	if deleter != nil {
		k.Delete = func(h handle, value address) error {
			return callbackError("an attribute's delete function", deleter.DeleteAttribute(o, h, k.Key, state, value))
		}
	}
	return k.Key, nil
}

func asKeyval(key int, kind handles.Kind) *attr.Keyval {
	switch s := keyvals.Find(handle(key)); {
	case s != nil && s.kind == kind:
		return &s.Keyval
	case s != nil:
		arg.Refuse(mpierr.Keyval, "the key is for %s, but must be for %s", s.kind, kind)
	case key == MPI_KEYVAL_INVALID:
		arg.Refuse(mpierr.Keyval, "the key is MPI_KEYVAL_INVALID")
	case key >= MPI_TAG_UB && key <= MPI_UNIVERSE_SIZE, key >= MPI_WIN_BASE && key <= MPI_WIN_MODEL:
		arg.Refuse(mpierr.Keyval, "the key is predefined: it can only be read, and only from its own kind of object")
	}
	arg.Refuse(mpierr.Keyval, "the key is %d, which has been freed, or was never created", key)
	return nil
}

func freeKeyval(key int, kind handles.Kind) (int, error) {
	asKeyval(key, kind).Free()
	return MPI_KEYVAL_INVALID, nil
}

// getAttribute checks the key only if no attribute has it, since one that does keeps it valid.
func getAttribute(cache *attr.Cache, kind handles.Kind, key int, to *address, fortran bool) (bool, error) {
	a := cache.Get(key)
	if a == nil {
		asKeyval(key, kind)
		return false, nil
	}
	*to = a.Value(fortran)
	return true, nil
}

// putPredefined gives Fortran the value of a predefined attribute, and C a pointer to it.
func putPredefined(to *address, fortran bool, value int64, place unsafe.Pointer) (bool, error) {
	if *to = address(place); fortran {
		*to = address(value)
	}
	return true, nil
}

// worldAttributes has the predefined attributes, from MPI_TAG_UB on. C may keep its pointers to them,
// since a global variable neither moves nor is collected.
var worldAttributes [MPI_UNIVERSE_SIZE - MPI_TAG_UB + 1]atomic.Int32

func worldAttribute(key int) *atomic.Int32 { return &worldAttributes[key-MPI_TAG_UB] }

func setAttributes(appNumber, universe int, oneHost bool) {
	worldAttribute(MPI_TAG_UB).Store(comm.MaxTag)
	facts.TagBound = worldAttribute(MPI_TAG_UB)
	worldAttribute(MPI_HOST).Store(MPI_PROC_NULL)
	worldAttribute(MPI_IO).Store(MPI_ANY_SOURCE)
	worldAttribute(MPI_APPNUM).Store(int32(appNumber))
	worldAttribute(MPI_UNIVERSE_SIZE).Store(int32(universe))
	worldAttribute(MPI_LASTUSEDCODE).CompareAndSwap(0, MPI_ERR_LASTCODE)
	if oneHost {
		worldAttribute(MPI_WTIME_IS_GLOBAL).Store(1)
	}
}

// The standard puts the predefined attributes on the world, but libraries ask their own communicators for MPI_TAG_UB.
func MPI_Comm_get_attr(c *comm.Comm, key int, to *address, fortran bool) (bool, error) {
	if key < MPI_TAG_UB || key > MPI_UNIVERSE_SIZE {
		return getAttribute(&c.Attributes, handles.Comm, key, to, fortran)
	}
	value := worldAttribute(key)
	if key == MPI_UNIVERSE_SIZE && value.Load() == 0 { // the launcher does not say
		return false, nil
	}
	return putPredefined(to, fortran, int64(value.Load()), unsafe.Pointer(value))
}

func MPI_Comm_set_attr(c *comm.Comm, key int, value address, fortran bool) error {
	return c.Attributes.Set(c.Handle, asKeyval(key, handles.Comm), value, fortran)
}

func MPI_Comm_delete_attr(c *comm.Comm, key int) error {
	return c.Attributes.Delete(c.Handle, asKeyval(key, handles.Comm))
}

func MPI_Type_get_attr(t *typeObject, key int, to *address, fortran bool) (bool, error) {
	return getAttribute(&t.attributes, handles.Datatype, key, to, fortran)
}

func MPI_Type_set_attr(t *typeObject, key int, value address, fortran bool) error {
	return t.attributes.Set(t.handle, asKeyval(key, handles.Datatype), value, fortran)
}

func MPI_Type_delete_attr(t *typeObject, key int) error {
	return t.attributes.Delete(t.handle, asKeyval(key, handles.Datatype))
}

func MPI_Comm_create_keyval(copier, deleter program.Callback, state address) (int, error) {
	return createKeyval(handles.Comm, program.Comm, copier, deleter, state)
}

func MPI_Type_create_keyval(copier, deleter program.Callback, state address) (int, error) {
	return createKeyval(handles.Datatype, program.Datatype, copier, deleter, state)
}

func MPI_Keyval_create(copier, deleter program.Callback, state address) (int, error) {
	return createKeyval(handles.Comm, program.CommMPI1, copier, deleter, state)
}

func MPI_Comm_free_keyval(key int) (int, error) { return freeKeyval(key, handles.Comm) }
func MPI_Type_free_keyval(key int) (int, error) { return freeKeyval(key, handles.Datatype) }
