package bind

import (
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/mpierr"
)

func Attach(b *comm.SendBuffer, a address, size int) error {
	switch {
	case a == MPI_BUFFER_AUTOMATIC:
		return b.Attach(comm.Attachment{Automatic: true})
	case a < arg.LowestAddress && size > 0:
		return mpierr.New(mpierr.Buffer, "buffer is a null pointer, but must hold %d bytes", size)
	}
	return b.Attach(comm.Attachment{Address: unsafe.Pointer(arg.Pointer[byte](a)), Size: arg.Length("size", size)})
}

func Detach(b *comm.SendBuffer, to *address) (int, error) {
	attached := b.Detach()
	if *to = address(attached.Address); attached.Automatic {
		*to = MPI_BUFFER_AUTOMATIC
	}
	return attached.Size, nil
}

func MPI_Buffer_attach(a address, size int) error { return Attach(process().SendBuffer(), a, size) }
func MPI_Buffer_detach(to *address) (int, error)  { return Detach(process().SendBuffer(), to) }
func MPI_Buffer_iflush() (comm.Request, error)    { return process().SendBuffer().Iflush(), nil }

func MPI_Buffer_flush() error {
	process().SendBuffer().Flush()
	return nil
}
