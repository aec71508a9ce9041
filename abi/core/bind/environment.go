package bind

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/info"
	"github.com/highball-mpi/highball/internal/version"
)

func MPI_Get_library_version() (string, error) {
	return fmt.Sprintf("Highball (MPI %d.%d, standard ABI %d.%d), version %s, built with %s for %s/%s",
		MPI_VERSION, MPI_SUBVERSION, MPI_ABI_VERSION, MPI_ABI_SUBVERSION, version.Number,
		runtime.Version(), runtime.GOOS, runtime.GOARCH), nil
}

func MPI_Info_create_env() (*info.Info, error) { return environment(), nil }

func MPIX_GPU_query_support(int) (bool, error) { return false, nil }

// firstDirectory is where the process was at its first call, or "" if that has been removed.
var firstDirectory, _ = os.Getwd()

// environment returns what MPI_INFO_ENV holds: as much as is known of how the process started.
func environment() *info.Info {
	pairs := new(info.Info)
	add := func(key, value string) {
		if value != "" && len(value) <= MPI_MAX_INFO_VAL {
			pairs.Set(key, value)
		}
	}
	if len(os.Args) > 0 {
		add("command", os.Args[0])
		add("argv", strings.Join(os.Args[1:], " "))
	}
	if r := started.Load(); r != nil {
		add("maxprocs", strconv.Itoa(r.Job.Size))
	} else {
		add("maxprocs", os.Getenv("PMI_SIZE"))
	}
	if host, err := os.Hostname(); err == nil {
		add("host", host)
	}
	add("arch", runtime.GOARCH)
	add("wdir", firstDirectory)
	add("mpi_initial_errhandler", "mpi_errors_are_fatal")
	add(info.MemoryKindsKey, info.MemoryKinds)
	return pairs
}
