package bind

import (
	"strconv"

	"github.com/highball-mpi/highball/abi/core/arg"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/mpierr"
	"github.com/highball-mpi/highball/internal/splittype"
)

const resourceKey = "mpi_hw_resource_type"

// Open MPI's own split types come from its front as splitByLevel plus a splittype.Resource. They leave
// no rank without a communicator.
const splitByLevel = 0x1000

func MPI_Comm_split_type(c *comm.Comm, splitType, key int, hints *info.Info) (*comm.Comm, error) {
	resource, alone := splittype.NoResource, false
	switch splitType {
	case MPI_UNDEFINED:
	case MPI_COMM_TYPE_SHARED:
		resource = splittype.HostResource
	case MPI_COMM_TYPE_HW_UNGUIDED:
		resource = splittype.AnyResource
	case MPI_COMM_TYPE_HW_GUIDED, MPI_COMM_TYPE_RESOURCE_GUIDED:
		if set, found := hints.Get("mpi_pset_name"); found && splitType == MPI_COMM_TYPE_RESOURCE_GUIDED {
			return splittype.ByProcessSet(c, set, key)
		}
		if name, found := hints.Get(resourceKey); found {
			resource = splittype.ResourceNamed(name)
		}
	default:
		if resource, alone = splittype.Resource(splitType-splitByLevel), true; resource < 0 || resource >= splittype.Resources {
			return nil, mpierr.New(mpierr.Arg, "split_type is %d, which is neither MPI_UNDEFINED nor an MPI_COMM_TYPE_ constant", splitType)
		}
	}
	part, chosen, err := splittype.ByHardware(c, resource, alone, key)
	if part != nil && resource == splittype.AnyResource && hints != nil && !hints.ReadOnly {
		err = MPI_Info_set(hints, resourceKey, chosen.String())
	}
	return part, err
}

func MPI_Get_hw_resource_info() (*info.Info, error) {
	hardware := new(info.Info)
	for resource, confined := range arg.Must(splittype.Confinement(process())) {
		hardware.Set(splittype.Resource(resource).String(), strconv.FormatBool(confined))
	}
	return hardware, nil
}
