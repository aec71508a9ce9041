package main

import (
	"slices"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

// A procedure is a function of the table, as Fortran sees it.
type procedure struct{ *api.Function }

// A style is one of the ways in which a program declares MPI's procedures.
type style int

const (
	classic style = iota // mpif.h and the mpi module
	f08
)

// procedures returns the functions that have generated bindings. The conversions of a status are
// written by hand, in support.f90 and fortran_only.c.
func procedures(functions []*api.Function) []procedure {
	var all []procedure
	for _, f := range functions {
		if f.InFortran() && !f.Native {
			all = append(all, procedure{f})
		}
	}
	return all
}

// isLargeForm reports whether C calls p Name_c, which only mpi_f08 has.
func (p procedure) isLargeForm() bool { return strings.HasSuffix(p.Name, "_c") }

func (p procedure) isIn(s style) bool {
	if s == f08 {
		return !p.NoF08
	}
	return !p.isLargeForm()
}

// isFunction reports whether p returns a value. The others are subroutines.
func (p procedure) isFunction() bool { return p.Result.Name != "errorcode" }

func (p procedure) hasIerror() bool { return !p.isFunction() && p.Name != "Pcontrol" }

func (p procedure) has(is func(*api.Param) bool) bool { return slices.ContainsFunc(p.Params, is) }

// direction is q's in Fortran. C passes the request of MPI_Cancel by pointer, but leaves it alone.
func (p procedure) direction(q *api.Param) api.Direction {
	if p.Name == "Cancel" {
		return api.In
	}
	return q.Direction
}

// isBuffer reports whether q takes an argument of any type and rank.
func isBuffer(q *api.Param) bool { return q.Kind.Shape == api.Memory && q.Kind.Name != "logical" }

// isDetached reports whether q returns a buffer that was attached. Only mpi_f08 learns its address.
func isDetached(q *api.Param) bool { return q.Name == "buffer_addr" }

// isAllocated reports whether q returns memory: as an integer or a C_PTR, which look alike in C.
func isAllocated(q *api.Param) bool { return q.Kind.Name == "pointer" && !isDetached(q) }

func isText(q *api.Param) bool { return q.Kind.Shape == api.Text || q.Kind.Shape == api.Texts }

// specific returns the name of p's specific procedure in mpi_f08, without MPI_.
func (p procedure) specific() string {
	if p.has(isBuffer) {
		return p.Name + "_f08ts"
	}
	return p.Name + "_f08"
}
