// Package api describes MPI's C interface as data: the functions, in calls/, and the
// constants of the standard ABI, in standard.txt. Every binding is generated from it.
package api

import (
	"slices"
	"strings"
)

// A Function is one public C function. One line of the table may stand for several.
type Function struct {
	Name    string // without MPI_, as in Ibcast_c; MPIX_Comm_agree is X_Comm_agree
	Base    string // the table's line, as in Bcast: all its functions share one Go body
	Like    string // another line, whose body serves this one too
	Chapter string // the name of its file in calls/
	Section string
	Params  []*Param
	Result  *Kind
	Form    Form
	Large   bool   // kinds have their large-count types
	Anytime bool   // it needs no MPI_Init
	Front   bool   // it is written by hand in the front
	Hot     bool   // programs call it in tight loops
	Crosses bool   // the core has an entry point for it
	Value   string // if set, the C expression that is all of the function
	Body    string // if set, the Go expression that stands for a body

	Published   bool // the front answers from the facts about its first parameter, if the core has published those
	Unsupported bool // the core only raises MPI_ERR_UNSUPPORTED_OPERATION
	Infallible  bool // its Body yields no error
	Async       bool // it keeps its buffers' addresses after it returns
	Uncopied    bool // its body reads the program's own arrays of integers
	OnFile      bool // its errors are raised on MPI_FILE_NULL
	NoF08       bool // mpif.h and the mpi module have it, but mpi_f08 does not
	Native      bool // it converts between C and Fortran, in each ABI's own way
}

// IsHot reports whether programs call f in tight loops, and it takes little time.
func (f *Function) IsHot() bool {
	return f.Hot && (f.Form == "" || f.Form == Blocking) || f.Published || f.Front || f.Value != "" || f.Chapter == "requests" || f.Base == "Iprobe" || f.Base == "Improbe"
}

// Symbol returns f's name in C. Its name in the profiling interface has a P in front.
func (f *Function) Symbol() string {
	if f.IsExtension() {
		return "MPI" + f.Name
	}
	return "MPI_" + f.Name
}

// IsExtension reports whether f is an MPIX_ function.
func (f *Function) IsExtension() bool { return strings.HasPrefix(f.Name, "X_") }

// IsTool reports whether f is in the tool interface, which returns errors and raises none,
// and where any output may be a null pointer.
func (f *Function) IsTool() bool { return strings.HasPrefix(f.Name, "T_") }

// InFortran reports whether f has a Fortran form.
func (f *Function) InFortran() bool {
	return !f.IsExtension() && !f.IsTool() && (!f.Native || f.Name == "Status_f2f08" || f.Name == "Status_f082f")
}

// Subject returns the parameter whose error handler deals with f's errors, or nil.
func (f *Function) Subject() *Param {
	for _, choices := range [][]string{{"win", "file", "session", "comm"}, {"errhandler"}} {
		for _, p := range f.Params {
			if slices.Contains(choices, p.Kind.Name) && (p.Direction == In || p.Direction == InOut && p.Kind.Name != "errhandler") {
				return p
			}
		}
	}
	return nil
}

// A Form is one of the three ways to call a collective.
type Form string

// The forms. Functions other than collectives have none.
const (
	Blocking    Form = "blocking"
	Nonblocking Form = "nonblocking"
	Persistent  Form = "persistent"
)

// A Direction says which way a parameter's value goes.
type Direction string

// The directions.
const (
	In    Direction = ""
	Out   Direction = "out"
	InOut Direction = "inout"
)

// A Param is one parameter of a C function.
type Param struct {
	Name          string
	Kind          *Kind
	Direction     Direction
	Parts         []string // the parameters that its kind reads as well
	Length        string   // of an array or an output string: see calls/README.md
	RootOnly      bool     // other ranks may pass anything for it and for its parts
	InvolvedOnly  bool     // likewise those that pass MPI_PROC_NULL as the root
	LeaderOnly    bool     // likewise all but the local leader
	InPlace       bool     // it may be MPI_IN_PLACE, and its parts are then ignored
	InPlaceAtRoot bool     // likewise, at the root alone
	OrNull        bool     // it may be the null handle
}

// CommLengths are the lengths of arrays that follow from the parameter comm. The core's
// array_length takes an index into them.
var CommLengths = []string{"comm", "members", "inedges", "outedges", "cartdims", "spawned"}

// LengthSource returns the parameter that p's length follows from, and "sum" or "last" if that is an array.
func (p *Param) LengthSource() (param, reduction string) {
	if reduction, param, found := strings.Cut(p.Length, ":"); found {
		return param, reduction
	}
	if slices.Contains(CommLengths, p.Length) {
		return "comm", ""
	}
	return p.Length, ""
}

// IsArray reports whether p is an array of its kind.
func (p *Param) IsArray() bool { return p.Length != "" && p.Kind.Shape != Text }

// Param returns the parameter of that name, or nil.
func (f *Function) Param(name string) *Param {
	return first(f.Params, func(p *Param) bool { return p.Name == name })
}

// StrlenOf returns the parameter that gets the length of the output string p, or nil.
func (f *Function) StrlenOf(p *Param) *Param {
	return first(f.Params, func(q *Param) bool { return q.Kind.Name == "strlen" && q.Parts[0] == p.Name })
}

// InPlaceBufferOf returns the buffer that may be MPI_IN_PLACE and has p as a part, or nil.
func (f *Function) InPlaceBufferOf(p *Param) *Param {
	return first(f.Params, func(q *Param) bool { return q.InPlace && slices.Contains(q.Parts, p.Name) })
}

func first[T any](all []*T, wanted func(*T) bool) *T {
	if i := slices.IndexFunc(all, wanted); i >= 0 {
		return all[i]
	}
	return nil
}

// CoreParams returns the parameters that go on to the core. They are also those that Fortran has, apart from ierror.
func (f *Function) CoreParams() []*Param {
	return slices.DeleteFunc(slices.Clone(f.Params), func(p *Param) bool { return p.Kind.Shape == Local })
}

// Absorbed reports whether p is only a part of some buffer's description.
func (f *Function) Absorbed(p *Param) bool {
	return slices.ContainsFunc(f.Params, func(q *Param) bool {
		return q.Kind.Shape == Memory && slices.Contains(q.Parts, p.Name)
	})
}

// Type returns the C type of one value of p's kind in f.
func (f *Function) Type(p *Param) string {
	if f.Large && p.Kind.Large != "" {
		return p.Kind.Large
	}
	return p.Kind.C
}

// MeasuresArray reports whether p is the length of an array that is always there.
func (f *Function) MeasuresArray(p *Param) bool {
	return p.Kind.Shape == Number && slices.ContainsFunc(f.Params, func(q *Param) bool {
		return q.Length == p.Name && q.Kind.Instead == "" && !q.RootOnly
	})
}
