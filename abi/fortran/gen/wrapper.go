package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

// wrapperFiles returns the C sources of an ABI's library: the calls of inner loops, which are
// worth optimizing, and the rest.
func wrapperFiles(a abi, all []procedure) (hot, cold *output) {
	hot, cold = new(output), new(output)
	for _, o := range []*output{hot, cold} {
		o.Line("/* %s */\n#include \"section.h\"", notice)
	}
	for _, p := range all {
		o := cold
		if p.Hot && !p.Large && (p.Form == "" || p.Form == api.Blocking) {
			o = hot
		}
		for _, prefix := range []string{"mpi_", "pmpi_"} {
			var classicNames, f08Names []string
			if p.isIn(classic) {
				classicNames = a.classicSymbols(prefix, p)
			}
			if p.isIn(f08) && (a.descriptors || !p.isLargeForm()) {
				f08Names = a.f08Symbols(prefix, p)
			}
			w := wrapper{procedure: p, callee: strings.ToUpper(prefix) + p.Name}
			if p.has(isDetached) || a.descriptors && p.has(isBuffer) {
				w.write(o, classicNames)
				w.style, w.descriptors = f08, a.descriptors
				w.write(o, f08Names)
			} else {
				w.write(o, slices.Concat(classicNames, f08Names))
			}
		}
	}
	return hot, cold
}

// A wrapper is a C function that Fortran calls, and that calls MPI's.
type wrapper struct {
	procedure
	callee      string
	style       style
	descriptors bool // buffers arrive as struct hb_array

	before, after []string          // statements around the call
	refusals      []refusal         // tried in place of the call
	arguments     map[string]string // for the callee's parameters
}

// A refusal is a reason not to take an array section.
type refusal struct{ condition, buffer, reason string }

func (w *wrapper) first(format string, args ...any) {
	w.before = append(w.before, fmt.Sprintf(format, args...))
}

func (w *wrapper) then(format string, args ...any) {
	w.after = append(w.after, fmt.Sprintf(format, args...))
}

// write defines the wrapper under all the given symbols.
func (w wrapper) write(o *output, symbols []string) {
	if len(symbols) == 0 {
		return
	}
	w.arguments = map[string]string{}
	var arguments []string
	for _, p := range w.Params {
		if w.arguments[p.Name] == "" { // else an earlier parameter has converted it
			w.arguments[p.Name] = w.convert(p)
		}
	}
	for _, p := range w.Params {
		if p.Kind.Name != "varargs" {
			arguments = append(arguments, w.arguments[p.Name])
		}
	}
	call := fmt.Sprintf("%s(%s)", w.callee, strings.Join(arguments, ", "))

	switch {
	case w.isFunction():
		o.Line("\n%s %s(%s)\n{\n\treturn %s;\n}", w.Result.C, symbols[0], w.parameters(), call)
	case !w.hasIerror():
		o.Line("\nvoid %s(%s)\n{\n\t%s;\n}", symbols[0], w.parameters(), call)
	default:
		o.Line("\nvoid %s(%s)\n{\n\t%s\n}", symbols[0], w.parameters(), strings.Join(w.body(call), "\n\t"))
	}
	for _, symbol := range symbols[1:] {
		o.Line("HB_ALIAS(%s, %s);", symbol, symbols[0])
	}
}

func (w *wrapper) body(call string) []string {
	var lines []string
	if strings.Contains(strings.Join(w.before, "")+call, "&scratch") {
		lines = append(lines, "HB_SCRATCH;")
	}
	lines = append(append(lines, w.before...), "int code;")
	kind, object := "Comm", "MPI_COMM_SELF"
	if p := w.Subject(); p != nil && w.refusals != nil {
		kind, object = handleWord(p.Kind), w.arguments[p.Name]
	}
	for _, r := range w.refusals {
		lines = append(lines, fmt.Sprintf("if (%s) HB_REFUSE(%s, %s, %q, %q, %s); else",
			r.condition, kind, object, w.Symbol(), r.buffer, r.reason))
	}
	lines = append(lines, fmt.Sprintf("{ HB_BEGIN_FORTRAN_CALL(%s); code = %s; HB_END_FORTRAN_CALL(); }", w.Name, call))
	return append(append(lines, w.after...), "if (ierror) *ierror = code;")
}

// parameters returns the wrapper's parameter list. The lengths of strings come last.
func (w *wrapper) parameters() string {
	var list, lengths []string
	for _, p := range w.CoreParams() {
		list = append(list, w.pointee(p)+" *"+p.Name)
		if isText(p) {
			lengths = append(lengths, "size_t "+p.Name+"_length")
		}
	}
	if w.hasIerror() {
		list = append(list, "int *ierror")
	}
	return cmp.Or(strings.Join(append(list, lengths...), ", "), "void")
}

// pointee returns the C type of what Fortran passes for p.
func (w *wrapper) pointee(p *api.Param) string {
	switch shape := p.Kind.Shape; {
	case p.Kind.Narrow, shape == api.Handle, shape == api.Status:
		return "int"
	case shape == api.Number:
		return w.Type(p)
	case shape == api.Word, p.Kind.Name == "attribute":
		return "MPI_Aint"
	case isText(p):
		return "char"
	case isBuffer(p) && w.descriptors:
		return "const struct hb_array"
	}
	return "void"
}
