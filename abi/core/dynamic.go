package main

/*
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <limits.h>

// The origin is absolute, so it holds after a chdir.
static int core_directory(char *directory)
{
	static char mark;
	Dl_info info;
	void *handle;

	return dladdr1(&mark, &info, &handle, RTLD_DL_LINKMAP) && dlinfo(handle, RTLD_DI_ORIGIN, directory) == 0;
}
*/
import "C"

import (
	"path/filepath"
	"slices"
	"unsafe"

	"github.com/highball-mpi/highball/internal/comm"
	"github.com/highball-mpi/highball/internal/dynamic"
	"github.com/highball-mpi/highball/internal/info"
)

func dynamicManager() *dynamic.Manager { return started.Load().Dynamic }

// mpirunPath returns the mpirun of the prefix whose lib/highball holds the core.
func mpirunPath() string {
	var directory [C.PATH_MAX]C.char
	C.core_directory(&directory[0]) // if it fails, the error names a path that is plainly wrong
	return filepath.Join(C.GoString(&directory[0]), "../../bin/mpirun")
}

// asArgv puts a command before its arguments, which may be MPI_ARGV_NULL.
func asArgv(name string, command, arguments address) []string {
	argv := []string{asString(name, command)}
	for next := pointerTo[address](arguments); next != nil && *next != 0; {
		argv = append(argv, asString("an argument", *next))
		next = (*address)(unsafe.Add(unsafe.Pointer(next), unsafe.Sizeof(*next)))
	}
	return argv
}

func mpiCommSpawn(command, argv address, maxprocs int, hints handle, root int, c *comm.Comm, errcodes address) (*comm.Comm, error) {
	return spawn(c, root, errcodes, func() []dynamic.Program {
		return []dynamic.Program{{Argv: asArgv("command", command, argv), Count: maxprocs, Info: asInfo("info", hints).Map()}}
	})
}

func mpiCommSpawnMultiple(count int, commands, argvs, maxprocs, hints address, root int, c *comm.Comm, errcodes address) (*comm.Comm, error) {
	return spawn(c, root, errcodes, func() (programs []dynamic.Program) {
		names := view[address]("array_of_commands", commands, asLength("count", count))
		counts, infos := asInts[int32]("array_of_maxprocs", maxprocs, count), view[handle]("array_of_info", hints, count)
		arguments := make([]address, count)
		if pointerTo[address](argvs) != nil {
			arguments = view[address]("array_of_argv", argvs, count)
		}
		for i, name := range names {
			programs = append(programs, dynamic.Program{
				Argv:  asArgv(element("array_of_commands", i), name, arguments[i]),
				Count: counts[i], Info: asInfo(element("array_of_info", i), infos[i]).Map(),
			})
		}
		return programs
	})
}

func spawn(c *comm.Comm, root int, errcodes address, programs func() []dynamic.Program) (*comm.Comm, error) {
	children, tallies, err := dynamicManager().Spawn(c, root, func() (launch dynamic.Launch, err error) {
		launch = dynamic.Launch{Mpirun: mpirunPath(), Environ: guestEnviron()}
		err = refusalOf(func() { launch.Programs = programs() })
		return launch, err
	})
	if to := pointerTo[int32](errcodes); to != nil {
		var codes []int32
		for _, t := range tallies {
			codes = slices.Concat(codes, make([]int32, t.Started), slices.Repeat([]int32{MPI_ERR_SPAWN}, t.Asked-t.Started))
		}
		c.Spawned = copy(unsafe.Slice(to, len(codes)), codes)
	}
	return children, err
}

func mpiCommGetParent() (*comm.Comm, error) {
	if parent := started.Load().Parent; parent != nil && !parent.Freed() {
		return parent, nil
	}
	return nil, nil
}

func portArguments(name address, hints handle) dynamic.PortArguments {
	return func() (port string, pairs dynamic.Info, err error) {
		err = refusalOf(func() { port, pairs = asString("port_name", name), asInfo("info", hints).Map() })
		return port, pairs, err
	}
}

func mpiCommAccept(port address, hints handle, root int, c *comm.Comm) (*comm.Comm, error) {
	return dynamicManager().Accept(c, root, portArguments(port, hints))
}

func mpiCommConnect(port address, hints handle, root int, c *comm.Comm) (*comm.Comm, error) {
	return dynamicManager().Connect(c, root, portArguments(port, hints))
}

func mpiCommDisconnect(h *handle) error { return endComm(h, (*comm.Comm).Disconnect) }

func mpiOpenPort(hints *info.Info) (string, error) { return dynamicManager().OpenPort(hints.Map()) }
func mpiClosePort(port string) error               { return dynamicManager().ClosePort(port) }
func mpiCommJoin(fd int) (*comm.Comm, error)       { return dynamicManager().Join(fd) }

func mpiPublishName(service string, hints *info.Info, port string) error {
	return dynamicManager().Publish(service, port, hints.Map())
}

func mpiUnpublishName(service string, hints *info.Info, port string) error {
	return dynamicManager().Unpublish(service, port, hints.Map())
}

func mpiLookupName(service string, hints *info.Info) (string, error) {
	return dynamicManager().Lookup(service, hints.Map())
}
