package main

import (
	"unsafe"

	"github.com/highball-mpi/highball/internal/comm"
)

// A status is MPI_Status. A nil one is MPI_STATUS_IGNORE.
type status struct {
	source, tag, code int32
	sizeLow, sizeHigh uint32 // in bytes; C aligns the struct only to 4
	cancelled         int32
	_                 [2]int32
}

func asStatuses(a address, length int) []status {
	if first := pointerTo[status](a); first != nil {
		return unsafe.Slice(first, length)
	}
	return nil
}

// set fills in all but MPI_ERROR, which only MPI_ERR_IN_STATUS may touch, and passes err on.
func (s *status) set(from comm.Status, err error) error {
	return s.setReceipt(comm.ReceiptOf(&from), err)
}

func (s *status) setReceipt(from comm.Receipt, err error) error {
	if s != nil {
		s.source, s.tag = from.Source, from.Tag
		s.setSize(from.Size)
		putBool(&s.cancelled, from.Cancelled)
	}
	return err
}

// setIf is set for calls that may have found nothing.
func (s *status) setIf(from comm.Status, found bool, err error) (bool, error) {
	if found {
		return true, s.set(from, err)
	}
	return false, err
}

// setEmpty gives the standard's answer for a null or inactive request.
func (s *status) setEmpty() {
	if s != nil {
		*s = status{source: MPI_ANY_SOURCE, tag: MPI_ANY_TAG}
	}
}

func (s *status) size() int        { return int(s.sizeHigh)<<32 | int(s.sizeLow) }
func (s *status) setSize(size int) { s.sizeLow, s.sizeHigh = uint32(size), uint32(size>>32) }

func mpiGetCount(s *status, t *typeObject) (int, error)    { return t.CountIn(s.size()), nil }
func mpiGetElements(s *status, t *typeObject) (int, error) { return t.ElementsIn(s.size()), nil }

func mpiStatusSetElements(s *status, t *typeObject, count int) error {
	size, err := t.SizeOfElements(count)
	if err == nil {
		s.setSize(size)
	}
	return err
}

func mpiTestCancelled(s *status) (bool, error)  { return s.cancelled != 0, nil }
func mpiStatusGetSource(s *status) (int, error) { return int(s.source), nil }
func mpiStatusGetTag(s *status) (int, error)    { return int(s.tag), nil }
func mpiStatusGetError(s *status) (int, error)  { return int(s.code), nil }

func mpiStatusSetSource(s *status, source int) error {
	s.source = int32(source)
	return nil
}

func mpiStatusSetTag(s *status, tag int) error {
	s.tag = int32(tag)
	return nil
}

func mpiStatusSetError(s *status, code int) error {
	s.code = int32(code)
	return nil
}

func mpiStatusSetCancelled(s *status, cancelled bool) error {
	putBool(&s.cancelled, cancelled)
	return nil
}

// A status has one layout in C and in both of Fortran's forms.
func copyStatus(from, to *status) error {
	if to == nil {
		refuseNull("the status to be written")
	}
	*to = *from
	return nil
}

func mpiStatusC2f(from, to *status) error   { return copyStatus(from, to) }
func mpiStatusF2c(from, to *status) error   { return copyStatus(from, to) }
func mpiStatusC2f08(from, to *status) error { return copyStatus(from, to) }
func mpiStatusF082c(from, to *status) error { return copyStatus(from, to) }
func mpiStatusF2f08(from, to *status) error { return copyStatus(from, to) }
func mpiStatusF082f(from, to *status) error { return copyStatus(from, to) }
