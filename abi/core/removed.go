package main

import "github.com/highball-mpi/highball/internal/comm"

// MPI 3.0 removed these, but old programs still call them.

func mpiAddress(location address) (int, error) { return mpiGetAddress(location) }

func mpiTypeHvector(count, length, stride int, old *typeObject) (*typeObject, error) {
	return mpiTypeCreateHvector(count, length, stride, old)
}

func mpiTypeHindexed[L, D integer](lengths []L, displacements []D, old *typeObject) (*typeObject, error) {
	return mpiTypeCreateHindexed(lengths, displacements, old)
}

func mpiTypeStruct[L, D integer](lengths []L, displacements []D, types []handle) (*typeObject, error) {
	return mpiTypeCreateStruct(lengths, displacements, types)
}

func mpiTypeExtent(t *typeObject) (int, error) { return t.Extent(), nil }
func mpiTypeLb(t *typeObject) (int, error)     { return t.LowerBound(), nil }
func mpiTypeUb(t *typeObject) (int, error)     { return t.LowerBound() + t.Extent(), nil }

func mpiErrhandlerCreate(f callback) (*comm.ErrorHandler, error) { return mpiCommCreateErrhandler(f) }
func mpiErrhandlerGet(c *comm.Comm) (*comm.ErrorHandler, error)  { return mpiCommGetErrhandler(c) }

func mpiErrhandlerSet(c *comm.Comm, handler *comm.ErrorHandler) error {
	return mpiCommSetErrhandler(c, handler)
}
