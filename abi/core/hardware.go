package main

import (
	"strconv"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
)

const resourceKey = "mpi_hw_resource_type"

// Open MPI's own split types come from its front as splitByLevel plus a comm.Resource. They leave
// no rank without a communicator.
const splitByLevel = 0x1000

func mpiCommSplitType(c *comm.Comm, splitType, key int, hints *info.Info) (*comm.Comm, error) {
	resource, alone := comm.NoResource, false
	switch splitType {
	case MPI_UNDEFINED:
	case MPI_COMM_TYPE_SHARED:
		resource = comm.HostResource
	case MPI_COMM_TYPE_HW_UNGUIDED:
		resource = comm.AnyResource
	case MPI_COMM_TYPE_HW_GUIDED, MPI_COMM_TYPE_RESOURCE_GUIDED:
		if set, found := hints.Get("mpi_pset_name"); found && splitType == MPI_COMM_TYPE_RESOURCE_GUIDED {
			return c.SplitBySet(set, key)
		}
		if name, found := hints.Get(resourceKey); found {
			resource = comm.ResourceNamed(name)
		}
	default:
		if resource, alone = comm.Resource(splitType-splitByLevel), true; resource < 0 || resource >= comm.Resources {
			return nil, mpierr.New(mpierr.Arg, "split_type is %d, which is neither MPI_UNDEFINED nor an MPI_COMM_TYPE_ constant", splitType)
		}
	}
	part, chosen, err := c.SplitByHardware(resource, alone, key)
	if part != nil && resource == comm.AnyResource && hints != nil && !hints.ReadOnly {
		err = mpiInfoSet(hints, resourceKey, chosen.String())
	}
	return part, err
}

func mpiGetHwResourceInfo() (*info.Info, error) {
	hardware := new(info.Info)
	for resource, confined := range orRefuse(process().Confinement()) {
		hardware.Set(comm.Resource(resource).String(), strconv.FormatBool(confined))
	}
	return hardware, nil
}
