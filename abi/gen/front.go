package main

import (
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

// isInteger reports whether p crosses as a number. All else crosses as a uintptr,
// because Go dies on a pointer that holds a handle or a sentinel.
func isInteger(p *api.Param) bool { return p.ByValue() && p.Kind.Shape == api.Number }

// writeCoreHeader writes core.h, the front's view of the core.
func writeCoreHeader(o *output, t tables) {
	o.line("%s\n#ifndef HB_CORE_H\n#define HB_CORE_H\n\n#include \"mpi.h\"\n", cNotice)
	o.line("/* The rules of array_length. */\nenum { HB_LENGTH_%s };\n", strings.ToUpper(strings.Join(api.CommLengths, ", HB_LENGTH_")))
	o.line("/* The core's entry points, which it exports as hb_<name>. */\nstruct hb_core {")
	o.line("    int (*array_length)(uintptr_t comm, int rule); /* raises no error, and is 0 for a bad comm */")
	names := []string{"X(array_length)"}
	for _, f := range t.functions {
		if !f.Crosses {
			continue
		}
		var params []string
		for _, p := range f.CoreParams() {
			if isInteger(p) {
				params = append(params, f.Type(p)+" "+p.Name)
			} else {
				params = append(params, "uintptr_t "+p.Name)
			}
		}
		o.line("    int (*%s)(%s);", f.Name, strings.Join(append(params, "uintptr_t caller"), ", "))
		names = append(names, "X("+f.Name+")")
	}
	o.line("};\n\n#define HB_CROSSINGS(X) \\\n    %s\n\n#endif", strings.Join(names, " \\\n    "))
}
