package bind

import (
	"slices"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/datatype"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
)

func asPartitions(a address, partitions, count int, t *datatype.Type) data {
	return dataAt("buf", a, arg.Must(comm.Partitioned(data{Count: count, Type: t}, partitions)).Count, t)
}

func MPI_Psend_init(a address, partitions, count int, t *datatype.Type, dest, tag int, c *comm.Comm, _ *info.Info) (comm.Request, error) {
	return c.PsendInit(asPartitions(a, partitions, count, t), partitions, dest, tag)
}

func MPI_Precv_init(a address, partitions, count int, t *datatype.Type, source, tag int, c *comm.Comm, _ *info.Info) (comm.Request, error) {
	return c.PrecvInit(asPartitions(a, partitions, count, t), partitions, source, tag)
}

func MPI_Pready(partition int, r comm.Request) error {
	return MPI_Pready_range(partition, partition, r)
}

func MPI_Pready_range(low, high int, r comm.Request) error {
	if low > high {
		return r.Blame(mpierr.New(mpierr.Arg, "partition_low is %d, which is above partition_high, %d", low, high))
	}
	return r.Ready(func(yield func(int) bool) {
		for partition := low; partition <= high && yield(partition); partition++ {
		}
	})
}

func MPI_Pready_list(partitions []int, r comm.Request) error {
	return r.Ready(slices.Values(partitions))
}
