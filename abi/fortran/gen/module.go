package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

func mpiModule(constants []api.Constant, all []procedure) *output {
	o := new(output)
	o.Line("! %s\nmodule mpi\n  use highball_mpi_handles\n  use highball_mpi_support\n  implicit none\n", notice)
	o.classicDeclarations(constants)
	for _, p := range all {
		switch {
		case !p.isIn(classic):
		case p.has(isAllocated):
			o.generic(p.Name, []specific{{p, p.Name, classic, false}, {p, p.Name + "_cptr", classic, true}})
		default:
			o.Line("\n  interface")
			o.body(specific{p, p.Name, classic, false})
			o.Line("  end interface\n  procedure(MPI_%s) :: PMPI_%[1]s", p.Name)
		}
	}
	o.Line("end module")
	return o
}

func f08Module(constants []api.Constant, all []procedure) *output {
	o := new(output)
	o.Line("! %s\nmodule mpi_f08\n  use highball_mpi_callbacks\n  implicit none\n", notice)
	o.declare(styledConstants(constants, f08)...)
	o.Line(`  type(MPI_Status), bind(C, name="highball_f08_status_ignore") :: MPI_STATUS_IGNORE`)
	o.Line(`  type(MPI_Status), bind(C, name="highball_f08_statuses_ignore") :: MPI_STATUSES_IGNORE(1)`)

	var names []string
	generics := map[string][]specific{}
	for _, p := range all {
		if !p.isIn(f08) {
			continue
		}
		s, name := specific{p, p.specific(), f08, true}, p.Name
		// Fortran can't tell two specifics apart by their callbacks.
		if !p.has(func(q *api.Param) bool { return q.Kind.Shape == api.Callback }) {
			name = strings.TrimSuffix(name, "_c")
		}
		if generics[name] == nil {
			names = append(names, name)
		}
		if !slices.ContainsFunc(generics[name], s.looksLike) {
			generics[name] = append(generics[name], s)
		}
	}
	for _, name := range names {
		o.generic(name, generics[name])
	}
	o.Line("end module")
	return o
}

// A specific is one interface of a procedure.
type specific struct {
	procedure
	name     string // without MPI_
	style    style
	pointers bool // addresses of memory are C_PTR
}

// looksLike reports whether a call would fit both. An address is as wide as a count.
func (s specific) looksLike(other specific) bool {
	width := func(s specific, p *api.Param) string { return strings.Replace(s.typeOf(p), "ADDRESS", "COUNT", 1) }
	return slices.EqualFunc(s.CoreParams(), other.CoreParams(), func(p, q *api.Param) bool { return width(s, p) == width(other, q) })
}

// generic writes a generic interface, and its twin in the profiling interface.
func (o *output) generic(name string, specifics []specific) {
	o.Line("\n  interface MPI_%s", name)
	var twins []string
	for _, s := range specifics {
		o.body(s)
		twins = append(twins, "PMPI_"+s.name)
	}
	o.Line("  end interface")
	for _, s := range specifics {
		o.Line("  procedure(MPI_%s) :: PMPI_%[1]s", s.name)
	}
	o.Line("  interface PMPI_%s\n    procedure %s\n  end interface", name, strings.Join(twins, ", "))
}

// keywords has the dummy arguments whose names in Fortran are not those in the table.
var keywords = map[string]string{"indx": "index", "assertion": "assert", "File_call_errhandler file": "fh"}

func (s specific) keyword(p *api.Param) string {
	return cmp.Or(keywords[p.Name], keywords[s.Name+" "+p.Name], p.Name)
}

func (o *output) body(s specific) {
	var names, imports []string
	var declarations output
	for _, p := range s.CoreParams() {
		names = append(names, s.keyword(p))
		if s.takesAnything(p) && s.style == classic {
			declarations.Line("      !GCC$ ATTRIBUTES NO_ARG_CHECK :: %s", s.keyword(p))
		}
		declarations.Line("      %s%s :: %s%s", s.typeOf(p), s.attributes(p), s.keyword(p), s.shape(p))
	}
	if s.hasIerror() {
		names = append(names, "ierror")
		declarations.Line("      integer%s :: ierror", map[style]string{f08: ", optional, intent(out)"}[s.style])
	}
	what := "subroutine"
	if s.isFunction() {
		what = "function"
		declarations.Line("      %s :: MPI_%s", numberTypes[s.Result.C], s.name)
	}
	if strings.Contains(declarations.String(), "(c_ptr)") {
		imports = append(imports, "use, intrinsic :: iso_c_binding, only: c_ptr")
	}
	o.Line("    %s MPI_%s(%s)", what, s.name, strings.Join(names, ", "))
	o.Line("      %s\n%s    end %s", strings.Join(append(imports, "import"), "\n      "), declarations.String(), what)
}

var numberTypes = map[string]string{
	"int":        "integer",
	"double":     "real(8)",
	"MPI_Aint":   "integer(MPI_ADDRESS_KIND)",
	"MPI_Count":  "integer(MPI_COUNT_KIND)",
	"MPI_Offset": "integer(MPI_OFFSET_KIND)",
}

func (s specific) takesAnything(p *api.Param) bool {
	return isBuffer(p) || isDetached(p) && s.style == classic
}

func (s specific) typeOf(p *api.Param) string {
	switch shape := p.Kind.Shape; {
	case s.takesAnything(p):
		return "type(*)"
	case p.Kind.Name == "bool", p.Kind.Name == "logical":
		return "logical"
	case p.Kind.Name == "pointer" && s.pointers:
		return "type(c_ptr)"
	case p.Kind.Narrow:
		return "integer"
	case shape == api.Number:
		return numberTypes[s.Type(p)]
	case shape == api.Address, shape == api.Word:
		return numberTypes["MPI_Aint"]
	case isText(p):
		return "character(len=*)"
	case shape == api.Callback && s.style == f08:
		return "procedure(" + s.Type(p) + ")"
	case shape == api.Callback:
		return "external"
	case s.style == f08:
		return "type(" + p.Kind.C + ")"
	}
	return "integer"
}

func (s specific) attributes(p *api.Param) string {
	var attributes string
	if isBuffer(p) && s.Async {
		// Without TARGET, gfortran assumes that no later call reads or writes the buffer.
		attributes = map[style]string{classic: ", target", f08: ", target, asynchronous"}[s.style]
	}
	// An output that may be a sentinel, or that may be left as it is, has no intent.
	partly := s.takesAnything(p) || p.Kind.Shape == api.Status || p.Kind.Instead != "" || p.Kind.Name == "chars"
	switch direction := s.direction(p); {
	case p.Kind.Shape == api.Callback:
	case direction == api.In:
		attributes += ", intent(in)"
	case s.style == f08 && !partly && p.Kind.Name != "logical":
		attributes += ", intent(" + string(direction) + ")"
	}
	return attributes
}

func (s specific) shape(p *api.Param) string {
	var bounds []string
	switch {
	case s.takesAnything(p):
		return map[style]string{classic: "(*)", f08: "(..)"}[s.style]
	case p.Kind.Shape == api.Status && s.style == classic:
		bounds = []string{"MPI_STATUS_SIZE"}
	case p.Kind.Name == "range":
		bounds = []string{"3"}
	case p.Kind.Name == "argslist":
		bounds = []string{p.Length}
	}
	if p.IsArray() || p.Kind.Shape == api.Texts {
		bounds = append(bounds, "*")
	}
	if bounds == nil {
		return ""
	}
	return "(" + strings.Join(bounds, ", ") + ")"
}
