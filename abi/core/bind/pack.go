package bind

import (
	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/mpierr"
)

func MPI_Pack_size(count int, t *typeObject, _ *comm.Comm) (int, error) {
	return datatype.PackSize(count, t.Type)
}

func needExternal32(datarep string) {
	if datarep != "external32" {
		arg.Refuse(mpierr.UnsupportedDatarep, "datarep is %q, but must be \"external32\"", datarep)
	}
}

func MPI_Pack_external(datarep string, in data, out []byte, position int) (int, error) {
	needExternal32(datarep)
	return datatype.PackExternalAt(out, position, in)
}

func MPI_Unpack_external(datarep string, in []byte, position int, out data) (int, error) {
	needExternal32(datarep)
	return datatype.UnpackExternalAt(in, position, out)
}

func MPI_Pack_external_size(datarep string, count int, t *typeObject) (int, error) {
	needExternal32(datarep)
	return datatype.ExternalSize(count, t.Type)
}
