package bind

import (
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	_ "github.com/highball-mpi/highball/internal/p2p" // or the compiler would not inline the methods of comm.Status
)

// A Status is MPI_Status. A nil one is MPI_STATUS_IGNORE.
type Status struct {
	Source, Tag, Code int32
	sizeLow, sizeHigh uint32 // in bytes; C aligns the struct only to 4
	cancelled         int32
	_                 [2]int32
}

func AsStatuses(a address, length int) []Status {
	if first := arg.Pointer[Status](a); first != nil {
		return unsafe.Slice(first, length)
	}
	return nil
}

// set fills in all but MPI_ERROR, which only MPI_ERR_IN_STATUS may touch, and passes err on.
func (s *Status) set(from comm.Status, err error) error {
	if s != nil {
		s.Source, s.Tag = from.Source, from.Tag
		s.setSize(from.Bytes())
		arg.PutBool(&s.cancelled, from.Cancelled())
	}
	return err
}

// setIf is set for calls that may have found nothing.
func (s *Status) setIf(from comm.Status, found bool, err error) (bool, error) {
	if found {
		return true, s.set(from, err)
	}
	return false, err
}

// setEmpty gives the standard's answer for a null or inactive request.
func (s *Status) setEmpty() {
	if s != nil {
		*s = Status{Source: MPI_ANY_SOURCE, Tag: MPI_ANY_TAG}
	}
}

func (s *Status) size() int        { return int(s.sizeHigh)<<32 | int(s.sizeLow) }
func (s *Status) setSize(size int) { s.sizeLow, s.sizeHigh = uint32(size), uint32(size>>32) }

func MPI_Get_count(s *Status, t *typeObject) (int, error)    { return t.CountIn(s.size()), nil }
func MPI_Get_elements(s *Status, t *typeObject) (int, error) { return t.ElementsIn(s.size()), nil }

func MPI_Status_set_elements(s *Status, t *typeObject, count int) error {
	size, err := t.SizeOfElements(count)
	if err == nil {
		s.setSize(size)
	}
	return err
}

func MPI_Test_cancelled(s *Status) (bool, error) { return s.cancelled != 0, nil }
func MPI_Status_set_cancelled(s *Status, cancelled bool) error {
	arg.PutBool(&s.cancelled, cancelled)
	return nil
}

// A status has one layout in C and in both of Fortran's forms.
func MPI_Status_c2f(from, to *Status) error {
	if to == nil {
		arg.RefuseNull("the status to be written")
	}
	*to = *from
	return nil
}
