package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
	"github.com/highball-mpi/highball/internal/datatype"
)

// sharedWith names the kind whose translation a kind borrows. A wildcard in the wrong place then
// reaches the core as a wildcard, and the refusal can say so.
var sharedWith = map[string]string{"dest": "rank", "source": "rank", "root": "rank", "tag": "anytag"}

// enumerations returns the kinds of int that have named values.
func enumerations() []*api.Kind {
	all := []*api.Kind{
		{Name: "class", Named: "ERR_* T_ERR_*"}, // the part of errorcode that is a plain enumeration
		{Name: "flavor", Named: "WIN_FLAVOR_*"}, // these two are values of attributes
		{Name: "model", Named: "WIN_UNIFIED WIN_SEPARATE"},
	}
	for _, k := range api.Kinds() {
		if k.Shape == api.Number && k.Named != "" && sharedWith[k.Name] == "" && !isErrorCode(k) && k.C != "MPI_Offset" {
			all = append(all, k)
		}
	}
	return all
}

func isErrorCode(k *api.Kind) bool { return k.Names("MPI_ERR_OTHER") }

// translation returns the name, without _in or _out, of the functions that translate an int of
// kind k, or "" if it needs none.
func (f *front) translation(k *api.Kind) string {
	name := cmp.Or(sharedWith[k.Name], k.Name)
	if isErrorCode(k) {
		return "hb_errorcode"
	}
	for _, e := range enumerations() {
		if e.Name != name {
			continue
		}
		in, _ := f.mappings(e)
		for from, to := range in {
			if from != to {
				return "hb_" + name
			}
		}
	}
	return ""
}

// mappings returns e's translations. A value that is in neither map stays as it is.
func (f *front) mappings(e *api.Kind) (in, out map[int]int) {
	in, out = map[int]int{}, map[int]int{}
	for _, c := range f.Constants {
		if _, bare, _ := strings.Cut(c.Name, "_"); e.Names("MPI_"+bare) && bare != "ERR_LASTCODE" && bare != "UNDEFINED" {
			in[c.Value] = c.Standard
			if _, taken := out[c.Standard]; !taken || !c.Extra {
				out[c.Standard] = c.Value
			}
		}
	}
	if e.Name == "darg" && f.translates() {
		in[datatype.DefaultBlock], out[datatype.LiteralBlock] = datatype.LiteralBlock, datatype.DefaultBlock
	}
	if e.Bits {
		return in, out
	}

	// What means nothing here must not mean something there. So such values trade places with
	// those for which the opposite holds, and every number can be translated back.
	spare := slices.DeleteFunc(slices.Sorted(maps.Keys(in)), func(v int) bool { _, used := out[v]; return used })
	for _, v := range slices.Sorted(maps.Keys(out)) {
		if _, used := in[v]; !used {
			in[v], out[spare[0]] = spare[0], v
			spare = spare[1:]
		}
	}
	for name, other := range f.Substitutes {
		if e.Names(name) {
			lacking, _ := f.standard.Constant(name)
			substitute, _ := f.Constant(other)
			out[lacking.Value] = substitute.Value
		}
	}
	return in, out
}

func (f *front) writeEnumerations() {
	for _, e := range enumerations() {
		in, out := f.mappings(e)
		write := f.writeSwitch
		if e.Bits {
			write = f.writeMask
		}
		f.Line("\nstatic inline int hb_%s_in(int value)\n{", e.Name)
		write(in)
		f.Line("}\n\nstatic inline int hb_%s_out(int value)\n{", e.Name)
		write(out)
		f.Line("}")
	}
}

func (f *front) writeSwitch(mapping map[int]int) {
	values := slices.Sorted(maps.Keys(mapping))
	if len(values) > 0 && slices.Max(values) < 0 { // ranks and tags, which are in the hottest calls
		f.Line("    if (__builtin_expect(value >= 0, 1))\n        return value;")
	}
	f.Line("    switch (value) {")
	for _, from := range values {
		if from != mapping[from] {
			f.Line("    case %d: return %d;", from, mapping[from])
		}
	}
	f.Line("    default: return value;\n    }")
}

// writeMask turns any unknown bit into the sign, which no ABI uses.
func (f *front) writeMask(mapping map[int]int) {
	var terms []string
	known := 0
	for _, from := range slices.Sorted(maps.Keys(mapping)) {
		terms = append(terms, fmt.Sprintf("(value & %d ? %d : 0)", from, mapping[from]))
		known |= from
	}
	f.Line("    return %s | (value & ~%d ? INT32_MIN : 0);", strings.Join(terms, " | "), known)
}
