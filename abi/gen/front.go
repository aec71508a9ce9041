package main

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
)

// isInteger reports whether p crosses as a number. All else crosses as an address or a handle.
func isInteger(p *api.Param) bool { return p.ByValue() && p.Kind.Shape == api.Number }

// A numbered is a row of the core's table of entries, as a front sees it.
type numbered struct {
	name, symbol string
	params       []string
	types        []string // in C; words if nil
}

// numbering returns the table's rows, in order.
func numbering(t tables) (rows []numbered) {
	for _, s := range api.Services {
		rows = append(rows, numbered{name: s.Name, symbol: s.Call, params: s.Params})
	}
	for _, f := range t.functions {
		if !f.HasEntry() {
			continue
		}
		row := numbered{name: f.Name, symbol: f.Symbol()}
		for _, p := range f.CoreParams() {
			ctype := "uintptr_t"
			if isInteger(p) {
				ctype = f.Type(p)
			}
			row.params, row.types = append(row.params, p.Name), append(row.types, ctype)
		}
		rows = append(rows, row)
	}
	return rows
}

// checksum lets a front tell that a core numbers its entries alike.
func checksum(t tables) uint32 { return crc32.ChecksumIEEE(fmt.Append(nil, numbering(t))) }

// writeCoreHeader writes core.h, the front's view of the core.
func writeCoreHeader(o *output, t tables) {
	o.Line("%s\n/* The core's entries. front.h includes this. */\n\n#define HB_CHECKSUM %#x\n", cNotice, checksum(t))
	o.Line("/* The rules of array_length. */\nenum { HB_LENGTH_%s };\n", strings.ToUpper(strings.Join(api.CommLengths, ", HB_LENGTH_")))
	var symbols []string
	for number, row := range numbering(t) {
		var params []string
		for i, name := range row.params {
			if row.types == nil {
				params = append(params, "uintptr_t "+name)
			} else {
				params = append(params, row.types[i]+" "+name)
			}
		}
		caller := "0"
		if row.symbol != "" {
			caller, params = "caller", append(params, "uintptr_t caller")
		}
		o.Line("HB_INLINE int hb_core_%s(%s) { return HB_CROSS(%s); }", row.name, cmp.Or(strings.Join(params, ", "), "void"),
			strings.Join(slices.Concat([]string{fmt.Sprint(number), caller}, row.params), ", "))
		symbols = append(symbols, cmp.Or(row.symbol, "the MPI library"))
	}
	o.Line("\n/* Each entry's name for messages, in order. */\n#define HB_NAMES \\\n    \"%s\\0\"", strings.Join(symbols, "\\0\" \\\n    \""))
}
