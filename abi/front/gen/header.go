package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
	"github.com/highball-mpi/highball/abi/foreign"
)

// A layout is how an ABI lays out the types that are not the same in all.
type layout struct {
	status      string // its members; none needs more alignment than Fortran's integers have
	intHandles  bool   // but for files
	mark        string // the bit that is set in handles that are not predefined
	bitsOfValue string // the bits of a handle that count
}

var layouts = map[string]layout{
	"standard": {status: "int MPI_SOURCE, MPI_TAG, MPI_ERROR, MPI_internal[5];"},
	"mpich": {
		status:     "uint32_t size_low, size_high_and_cancelled; int MPI_SOURCE, MPI_TAG, MPI_ERROR;",
		intHandles: true, mark: "0x80000000u", bitsOfValue: "UINT32_MAX",
	},
	// The mark lies above every address, and a double still holds the handle.
	"openmpi": {
		status: "int MPI_SOURCE, MPI_TAG, MPI_ERROR, cancelled; uint32_t size[2];",
		mark:   "((uintptr_t)1 << 48)", bitsOfValue: "UINTPTR_MAX",
	},
}

const handleNames = `Comm|Datatype|Errhandler|File|Group|Info|Message|Op|Request|Session|Win`

var (
	handleType     = regexp.MustCompile(`^MPI_(` + handleNames + `)$`)
	varyingType    = regexp.MustCompile(`\bMPI_(` + handleNames + `|Status|F08_status)\b`)
	varyingTypedef = regexp.MustCompile(`(?m)^typedef struct (\{[^}]*\} MPI_Status|\w+ \*MPI_(` + handleNames + `));\n`)
)

// own renames the types in a piece of C to those of abi.h.
func own(c string) string { return varyingType.ReplaceAllString(c, "abi_$1") }

func (f *front) writeVaryingTypes(prefix string) {
	l := layouts[f.Name]
	f.Line("typedef struct { %s } %sStatus;", l.status, prefix)
	for name := range strings.SplitSeq(handleNames, "|") {
		if l.intHandles && name != "File" {
			f.Line("typedef int %s%s;", prefix, name)
		} else {
			f.Line("typedef struct MPI_ABI_%s *%s%[1]s;", name, prefix)
		}
	}
}

func (f *front) writeTypesAndConstants() {
	f.Line("#include <stdint.h>\n")
	f.writeVaryingTypes("MPI_")
	f.Line("%s", varyingTypedef.ReplaceAllString(api.StandardTypes, ""))
	f.declareSymbols()
	for _, c := range f.Constants {
		f.Line("#define %s %s", c.Name, cValue(c))
	}
}

func (f *front) declareSymbols() {
	declared := map[string]bool{}
	for _, c := range f.Constants {
		switch {
		case c.Symbol == "" || declared[c.Symbol]:
		case c.Size > 0:
			f.Line("extern char %s[%d];", c.Symbol, c.Size)
		default: // under another name, since its definition has a type
			f.Line("extern void hb_%s(void) __asm__(%[1]q);", c.Symbol)
		}
		declared[c.Symbol] = true
	}
}

func cValue(c foreign.Constant) string {
	switch {
	case c.Size > 0:
		return fmt.Sprintf("((%s)%s)", c.Type, c.Symbol)
	case c.Symbol != "":
		return fmt.Sprintf("((%s)(void *)hb_%s)", c.Type, c.Symbol)
	case c.Type != "int":
		return fmt.Sprintf("((%s)%d)", c.Type, c.Value)
	}
	return fmt.Sprintf("(%d)", c.Value)
}

func (f *front) writeProgramHeader() {
	f.Line("#ifndef HB_PROGRAM_MPI_H\n#define HB_PROGRAM_MPI_H\n")
	if f.translates() {
		f.Line("#define HB_ABI_%s", strings.ToUpper(f.Name))
	}
	f.writeTypesAndConstants()
	for _, function := range f.functions {
		f.Line("%s;\n%s;", function.Prototype(""), function.Prototype("P"))
	}
	f.Line("\n#endif")
}

// writeStandardHeader leaves out the public functions, which each front declares in its own way.
// Its guard is that of mpi.h, which it stands in for.
func (f *front) writeStandardHeader() {
	f.Line("#ifndef MPI_H_ABI\n#define MPI_H_ABI\n")
	f.writeTypesAndConstants()
	f.Line("\n/* The calls that are written by hand. */\n#pragma GCC visibility push(hidden)")
	for _, function := range f.functions {
		if function.Front {
			var params []string
			for _, p := range function.CoreParams() {
				params = append(params, function.Declaration(p))
			}
			f.Line("%s hb_front_%s(%s);", function.Result.C, function.Name, strings.Join(append(params, "uintptr_t caller"), ", "))
		}
	}
	f.Line("#pragma GCC visibility pop\n\n#endif")
}

func (f *front) writeABIHeader() {
	f.Line("#ifndef HB_ABI_H\n#define HB_ABI_H\n\n#include \"standard.h\"\n\n#define HB_ABI_%s\n", strings.ToUpper(f.Name))
	if l := layouts[f.Name]; f.translates() {
		f.writeVaryingTypes("abi_")
		f.Line("#define ABI_TITLE %q\n#define ABI_MARK %s", f.Title, l.mark)
		f.Line("#define ABI_BITS(handle) ((uintptr_t)(handle) & %s)", l.bitsOfValue)
	} else {
		for name := range strings.SplitSeq(handleNames+"|Status", "|") {
			f.Line("typedef MPI_%s abi_%[1]s;", name)
		}
	}
	f.Line("typedef abi_Status abi_F08_status;")
	f.Line("enum { HB_KIND_%s, HB_KINDS };", strings.ReplaceAll(handleNames, "|", ", HB_KIND_"))
	f.declareSymbols()
	for _, c := range f.Constants {
		f.Line("#define ABI_%s %s", strings.TrimPrefix(c.Name, "MPI_"), own(cValue(c)))
	}
	f.writeEnumerations()
	f.Line("\n#endif")
}

// writePredefined defines the predefined objects, and lists the predefined handles.
func (f *front) writePredefined() {
	if !f.translates() {
		f.Line(`const char hb_core_folder[] = "highball";`)
		return
	}
	f.Line(`const char hb_core_folder[] = "..";`)
	// Programs copy the objects when they are loaded, so the sizes matter. Nothing reads them.
	defined := map[string]bool{}
	for _, c := range f.Constants {
		if c.Size > 0 && !defined[c.Symbol] {
			defined[c.Symbol] = true
			f.Line("_Alignas(32) char %s[%d];", c.Symbol, c.Size)
		}
	}
	f.Line("\nconst struct hb_predefined hb_constants[] = {")
	for _, c := range f.Constants {
		if m := handleType.FindStringSubmatch(c.Type); m != nil {
			bits := c.Symbol
			if bits == "" {
				bits = fmt.Sprintf("%#x", uint32(c.Value))
			}
			f.Line("    {(uintptr_t)%s, %#x, HB_KIND_%s, %d},", bits, c.Standard, m[1], c.Fortran)
		}
	}
	f.Line("    {0},\n};")
}
