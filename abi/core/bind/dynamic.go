package bind

import (
	"slices"
	"unsafe"

	"github.com/highball-mpi/highball/abi/core/arg"
	"github.com/highball-mpi/highball/abi/core/program"
	. "github.com/highball-mpi/highball/abi/standard"
	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/dynamic"
)

func Dynamic() *dynamic.Manager { return started.Load().Dynamic }

// asArgv puts a command before its arguments, which may be MPI_ARGV_NULL.
func asArgv(name string, command, arguments address) []string {
	argv := []string{arg.String(name, command)}
	for next := arg.Pointer[address](arguments); next != nil && *next != 0; {
		argv = append(argv, arg.String("an argument", *next))
		next = (*address)(unsafe.Add(unsafe.Pointer(next), unsafe.Sizeof(*next)))
	}
	return argv
}

func MPI_Comm_spawn(command, argv address, maxprocs int, hints handle, root int, c *comm.Comm, errcodes address) (*comm.Comm, error) {
	return spawn(c, root, errcodes, func() []dynamic.Program {
		return []dynamic.Program{{Argv: asArgv("command", command, argv), Count: maxprocs, Info: AsInfo("info", hints).Map()}}
	})
}

func MPI_Comm_spawn_multiple(count int, commands, argvs, maxprocs, hints address, root int, c *comm.Comm, errcodes address) (*comm.Comm, error) {
	return spawn(c, root, errcodes, func() (programs []dynamic.Program) {
		names := arg.View[address]("array_of_commands", commands, arg.Length("count", count))
		counts, infos := arg.Ints[int32]("array_of_maxprocs", maxprocs, count), arg.View[handle]("array_of_info", hints, count)
		arguments := make([]address, count)
		if arg.Pointer[address](argvs) != nil {
			arguments = arg.View[address]("array_of_argv", argvs, count)
		}
		for i, name := range names {
			programs = append(programs, dynamic.Program{
				Argv:  asArgv(arg.Element("array_of_commands", i), name, arguments[i]),
				Count: counts[i], Info: AsInfo(arg.Element("array_of_info", i), infos[i]).Map(),
			})
		}
		return programs
	})
}

func spawn(c *comm.Comm, root int, errcodes address, programs func() []dynamic.Program) (*comm.Comm, error) {
	children, tallies, err := Dynamic().Spawn(c, root, func() (launch dynamic.Launch, err error) {
		launch = dynamic.Launch{Mpirun: program.Current.Mpirun(), Environ: program.Current.Environ()}
		err = arg.Try(func() { launch.Programs = programs() })
		return launch, err
	})
	if to := arg.Pointer[int32](errcodes); to != nil {
		var codes []int32
		for _, t := range tallies {
			codes = slices.Concat(codes, make([]int32, t.Started), slices.Repeat([]int32{MPI_ERR_SPAWN}, t.Asked-t.Started))
		}
		c.Spawned = copy(unsafe.Slice(to, len(codes)), codes)
	}
	return children, err
}

func MPI_Comm_get_parent() (*comm.Comm, error) {
	if parent := started.Load().Parent; parent != nil && !parent.Freed() {
		return parent, nil
	}
	return nil, nil
}

func portArguments(name address, hints handle) dynamic.PortArguments {
	return func() (port string, pairs dynamic.Info, err error) {
		err = arg.Try(func() { port, pairs = arg.String("port_name", name), AsInfo("info", hints).Map() })
		return port, pairs, err
	}
}

func MPI_Comm_accept(port address, hints handle, root int, c *comm.Comm) (*comm.Comm, error) {
	return Dynamic().Accept(c, root, portArguments(port, hints))
}

func MPI_Comm_connect(port address, hints handle, root int, c *comm.Comm) (*comm.Comm, error) {
	return Dynamic().Connect(c, root, portArguments(port, hints))
}

func MPI_Comm_disconnect(h *handle) error { return endComm(h, (*comm.Comm).Disconnect) }
