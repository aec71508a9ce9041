package bind

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/program"
	"github.com/highball-mpi/highball/internal/comm"
)

// MPI 3.0 removed these, but old programs still call them.

func MPI_Address(location address) (int, error) { return MPI_Get_address(location) }

func MPI_Type_hvector(count, length, stride int, old *typeObject) (*typeObject, error) {
	return MPI_Type_create_hvector(count, length, stride, old)
}

func MPI_Type_hindexed[L, D arg.Integer](lengths []L, displacements []D, old *typeObject) (*typeObject, error) {
	return MPI_Type_create_hindexed(lengths, displacements, old)
}

func MPI_Type_struct[L, D arg.Integer](lengths []L, displacements []D, types []handle) (*typeObject, error) {
	return MPI_Type_create_struct(lengths, displacements, types)
}

func MPI_Type_extent(t *typeObject) (int, error) { return t.Extent(), nil }
func MPI_Type_lb(t *typeObject) (int, error)     { return t.LowerBound(), nil }
func MPI_Type_ub(t *typeObject) (int, error)     { return t.LowerBound() + t.Extent(), nil }

func MPI_Errhandler_create(f program.Callback) (*comm.ErrorHandler, error) {
	return MPI_Comm_create_errhandler(f)
}
func MPI_Errhandler_get(c *comm.Comm) (*comm.ErrorHandler, error) { return MPI_Comm_get_errhandler(c) }

func MPI_Errhandler_set(c *comm.Comm, handler *comm.ErrorHandler) error {
	return MPI_Comm_set_errhandler(c, handler)
}
