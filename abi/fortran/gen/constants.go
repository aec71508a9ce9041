package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

// A parameter is a named constant of Fortran.
type parameter struct{ typ, name, value string }

// declare writes a declaration that is good in fixed and in free form.
func (o *output) declare(parameters ...parameter) {
	for _, p := range parameters {
		o.Line("      %s %s\n      PARAMETER (%[2]s=%s)", p.typ, p.name, p.value)
	}
}

// numbers returns the constants that are the same in all styles.
func numbers(constants []api.Constant) []parameter {
	all := []parameter{
		{"INTEGER", "MPI_INTEGER_KIND", "4"},
		{"INTEGER", "MPI_ADDRESS_KIND", "8"},
		{"INTEGER", "MPI_OFFSET_KIND", "8"},
		{"INTEGER", "MPI_COUNT_KIND", "8"},
		{"LOGICAL", "MPI_SUBARRAYS_SUPPORTED", ".FALSE."},
	}
	for _, c := range constants {
		typ, name, value := "INTEGER", c.Name, c.Value
		switch {
		case c.Type == "MPI_Offset":
			typ = "INTEGER(MPI_OFFSET_KIND)"
		case c.Type != "int", strings.HasPrefix(name, "MPI_T_"):
			continue
		case name == "MPI_F_STATUS_SIZE":
			name = "MPI_STATUS_SIZE"
		case strings.HasPrefix(name, "MPI_F_"): // C's index into a status
			name, value = "MPI_"+name[len("MPI_F_"):], value+1
		case strings.HasPrefix(name, "MPI_MAX_"): // C's includes the null
			value--
		}
		all = append(all, parameter{typ, name, fmt.Sprint(value)})
	}
	return all
}

// handleTypes returns the C types of the handles that Fortran has. mpi_f08 has the same names.
func handleTypes() []string {
	var types []string
	for _, k := range api.Kinds() {
		if k.Shape == api.Handle && !k.IsToolHandle() && !slices.Contains(types, k.C) {
			types = append(types, k.C)
		}
	}
	return types
}

// styledConstants returns the constants that depend on the style.
func styledConstants(constants []api.Constant, s style) []parameter {
	all := []parameter{{"LOGICAL", "MPI_ASYNC_PROTECTS_NONBLOCKING", strings.ToUpper(fmt.Sprintf(".%t.", s == f08))}}
	for _, c := range constants {
		switch {
		case !c.IsHandle():
		case s == f08:
			all = append(all, parameter{"TYPE(" + c.Type + ")", c.Name, fmt.Sprintf("%s(%d)", c.Type, c.Value)})
		default:
			all = append(all, parameter{"INTEGER", c.Name, fmt.Sprint(c.Value)})
		}
	}
	return all
}

// classicDeclarations writes what mpif.h and the mpi module have, and mpi_f08 has otherwise.
func (o *output) classicDeclarations(constants []api.Constant) {
	o.declare(styledConstants(slices.Concat(constants, api.RemovedConstants()), classic)...)
	o.Line("      INTEGER(4) MPI_STATUS_IGNORE(MPI_STATUS_SIZE)")
	o.Line("      INTEGER(4) MPI_STATUSES_IGNORE(MPI_STATUS_SIZE,1)")
	o.Line("      COMMON /HIGHBALLSTATUS/ MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE")
	for _, c := range constants {
		if strings.HasSuffix(c.Type, "_function *") {
			o.Line("      EXTERNAL %s", c.Name)
		}
	}
}

func includeFile(constants []api.Constant, all []procedure) *output {
	o := new(output)
	o.Line("! Highball's mpif.h, for fixed and free form.\n! %s", notice)
	o.declare(numbers(constants)...)
	o.sentinels()
	o.classicDeclarations(constants)
	for _, p := range all {
		if p.isFunction() {
			names := strings.ToUpper(p.Symbol() + ", P" + p.Symbol())
			o.Line("      %s %s\n      EXTERNAL %[2]s", strings.ToUpper(numberTypes[p.Result.C]), names)
		}
	}
	return o
}

// sentinels writes the common blocks that all styles share. abi/fortran/sentinels.h has their
// layout in C, which explicit kinds keep whatever the compiler's defaults are.
func (o *output) sentinels() {
	o.Line(`      INTEGER(4) MPI_BOTTOM, MPI_IN_PLACE, MPI_BUFFER_AUTOMATIC
      INTEGER(4) MPI_ERRCODES_IGNORE(1)
      INTEGER(4) MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1)
      COMMON /HIGHBALLMPI/ MPI_BOTTOM, MPI_IN_PLACE
      COMMON /HIGHBALLMPI/ MPI_BUFFER_AUTOMATIC, MPI_ERRCODES_IGNORE
      COMMON /HIGHBALLMPI/ MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY
      CHARACTER(LEN=1) MPI_ARGV_NULL(1), MPI_ARGVS_NULL(1,1)
      COMMON /HIGHBALLARGV/ MPI_ARGV_NULL, MPI_ARGVS_NULL`)
}

func constantsModule(constants []api.Constant) *output {
	o := new(output)
	o.Line("! %s\nmodule highball_mpi_constants\n  implicit none", notice)
	o.declare(numbers(constants)...)
	o.sentinels()
	o.Line("end module")
	return o
}

func handlesModule() *output {
	o := new(output)
	o.Line("! %s\nmodule highball_mpi_handles\n  use, intrinsic :: iso_c_binding, only: c_int\n  implicit none\n  private :: c_int", notice)
	var bodies output
	for _, typ := range handleTypes() {
		o.Line("\n  type, bind(C) :: %s\n    integer(c_int) :: MPI_VAL\n  end type", typ)
		for _, op := range []struct{ sign, word string }{{"==", "equal"}, {"/=", "unequal"}} {
			name := typ + "_" + op.word
			o.Line("  interface operator(%s)\n    module procedure %s\n  end interface\n  private :: %[2]s", op.sign, name)
			bodies.Line("\n  elemental logical function %s(a, b)\n    type(%s), intent(in) :: a, b", name, typ)
			bodies.Line("    %s = a%%MPI_VAL %s b%%MPI_VAL\n  end function", name, op.sign)
		}
	}
	o.Line("\ncontains\n%send module", bodies.String())
	return o
}
