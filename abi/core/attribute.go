package main

import (
	"sync/atomic"
	"unsafe"

	"github.com/highball-mpi/highball/internal/attr"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

// A keyval is a key for attributes on the handles of one kind.
type keyval struct {
	attr.Keyval
	kind uint32
}

var keyvals = table[*keyval]{kind: keyvalKind, indexBits: objectBits}

func createKeyval(kind uint32, o owner, copier, deleter callback, state address) (int, error) {
	if copier.function > MPI_COMM_DUP_FN && copier.function < lowestAddress || deleter.function > 0 && deleter.function < lowestAddress {
		return MPI_KEYVAL_INVALID, mpierr.New(mpierr.Arg, "a callback is neither a function nor one of the predefined ones for its place")
	}
	k := &keyval{kind: kind}
	k.Key, k.Fortran = int(keyvals.add(k)), copier.fortran
	k.End = func() { keyvals.remove(keyvals.find(handle(k.Key))) }
	if copier.function == MPI_COMM_DUP_FN {
		k.Copy = func(_ handle, value address) (address, bool, error) { return value, true, nil }
	} else if copier.function != MPI_COMM_NULL_COPY_FN {
		k.Copy = func(h handle, value address) (address, bool, error) {
			copied, keep, code := copier.copyAttribute(o, h, k.Key, state, value)
			return copied, keep, callbackError("an attribute's copy function", code)
		}
	}
	if deleter.function != MPI_COMM_NULL_DELETE_FN {
		k.Delete = func(h handle, value address) error {
			return callbackError("an attribute's delete function", deleter.deleteAttribute(o, h, k.Key, state, value))
		}
	}
	return k.Key, nil
}

func asKeyval(key int, kind uint32) *attr.Keyval {
	switch s := keyvals.find(handle(key)); {
	case s != nil && s.value.kind == kind:
		return &s.value.Keyval
	case s != nil:
		refuse(mpierr.Keyval, "the key is for %s, but must be for %s", kindInfo[s.value.kind].noun, kindInfo[kind].noun)
	case key == MPI_KEYVAL_INVALID:
		refuse(mpierr.Keyval, "the key is MPI_KEYVAL_INVALID")
	case key >= MPI_TAG_UB && key <= MPI_UNIVERSE_SIZE, key >= MPI_WIN_BASE && key <= MPI_WIN_MODEL:
		refuse(mpierr.Keyval, "the key is predefined: it can only be read, and only from its own kind of object")
	}
	refuse(mpierr.Keyval, "the key is %d, which has been freed, or was never created", key)
	return nil
}

func freeKeyval(key int, kind uint32) (int, error) {
	asKeyval(key, kind).Free()
	return MPI_KEYVAL_INVALID, nil
}

// getAttribute checks the key only if no attribute has it, since one that does keeps it valid.
func getAttribute(cache *attr.Cache, kind uint32, key int, to *address) (bool, error) {
	a := cache.Get(key)
	if a == nil {
		asKeyval(key, kind)
		return false, nil
	}
	*to = a.Value(a.Integer && calledFromFortran())
	return true, nil
}

// putPredefined gives Fortran the value of a predefined attribute, and C a pointer to it.
func putPredefined(to *address, value int64, place unsafe.Pointer) (bool, error) {
	if *to = address(place); calledFromFortran() {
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
func mpiCommGetAttr(c *comm.Comm, key int, to *address) (bool, error) {
	if key < MPI_TAG_UB || key > MPI_UNIVERSE_SIZE {
		return getAttribute(&c.Attributes, commKind, key, to)
	}
	value := worldAttribute(key)
	if key == MPI_UNIVERSE_SIZE && value.Load() == 0 { // the launcher does not say
		return false, nil
	}
	return putPredefined(to, int64(value.Load()), unsafe.Pointer(value))
}

func mpiCommSetAttr(c *comm.Comm, key int, value address) error {
	return c.Attributes.Set(c.Handle, asKeyval(key, commKind), value, calledFromFortran())
}

func mpiCommDeleteAttr(c *comm.Comm, key int) error {
	return c.Attributes.Delete(c.Handle, asKeyval(key, commKind))
}

func mpiTypeGetAttr(t *typeObject, key int, to *address) (bool, error) {
	return getAttribute(&t.attributes, datatypeKind, key, to)
}

func mpiTypeSetAttr(t *typeObject, key int, value address) error {
	return t.attributes.Set(t.handle, asKeyval(key, datatypeKind), value, calledFromFortran())
}

func mpiTypeDeleteAttr(t *typeObject, key int) error {
	return t.attributes.Delete(t.handle, asKeyval(key, datatypeKind))
}

func mpiCommCreateKeyval(copier, deleter callback, state address) (int, error) {
	return createKeyval(commKind, ownerComm, copier, deleter, state)
}

func mpiTypeCreateKeyval(copier, deleter callback, state address) (int, error) {
	return createKeyval(datatypeKind, ownerDatatype, copier, deleter, state)
}

func mpiKeyvalCreate(copier, deleter callback, state address) (int, error) {
	return createKeyval(commKind, ownerCommMPI1, copier, deleter, state)
}

func mpiCommFreeKeyval(key int) (int, error) { return freeKeyval(key, commKind) }
func mpiTypeFreeKeyval(key int) (int, error) { return freeKeyval(key, datatypeKind) }
func mpiKeyvalFree(key int) (int, error)     { return freeKeyval(key, commKind) }

func mpiAttrGet(c *comm.Comm, key int, to *address) (bool, error) { return mpiCommGetAttr(c, key, to) }
func mpiAttrPut(c *comm.Comm, key int, value address) error       { return mpiCommSetAttr(c, key, value) }
func mpiAttrDelete(c *comm.Comm, key int) error                   { return mpiCommDeleteAttr(c, key) }
