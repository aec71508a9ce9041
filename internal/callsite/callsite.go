// Package callsite turns a return address in a C, C++ or Fortran process into words that its
// programmer knows.
package callsite

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"path/filepath"

	"github.com/ianlancetaylor/demangle"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// Describe names the call whose return address is pc in process pid, as well as the program's
// files allow: "heat.c:42", else "main+0x1d", else "libsolver.so+0x4f21", else the address.
// It reads those files each time, so it is for reports and not for hot paths.
func Describe(pid int, pc uintptr) string {
	path, offset, ok := Locate(pid, pc)
	if !ok {
		return fmt.Sprintf("%#x", pc)
	}
	var files Files
	defer files.Close()
	return files.Describe(path, offset)
}

// Locate returns the file of code that holds the call whose return address is pc, and the offset in it.
func Locate(pid int, pc uintptr) (path string, offset uint64, ok bool) {
	// The return address may belong to the next line, or even to the next function.
	return mappedAt(pid, uint64(pc)-1)
}

// Files describes many calls, and reads each file once. The zero Files is ready.
type Files struct{ open map[string]*codeFile }

type codeFile struct {
	elf   *elf.File   // nil if it can't be read
	debug *dwarf.Data // nil if it has none
	words map[uint64]string
}

// Describe is the function Describe for a result of Locate.
func (f *Files) Describe(path string, offset uint64) string {
	file := f.open[path]
	if file == nil {
		file = &codeFile{words: map[uint64]string{}}
		if opened, err := descriptor.Make(func() (*elf.File, error) { return elf.Open(path) }); err == nil {
			file.elf = opened
			file.debug, _ = opened.DWARF() // symbols will do
		}
		if f.open == nil {
			f.open = map[string]*codeFile{}
		}
		f.open[path] = file
	}
	if file.words[offset] == "" {
		file.words[offset] = file.describe(filepath.Base(path), offset)
	}
	return file.words[offset]
}

// Close closes the files.
func (f *Files) Close() {
	for _, file := range f.open {
		if file.elf != nil {
			_ = file.elf.Close()
		}
	}
}

func (f *codeFile) describe(name string, address uint64) string {
	if f.elf != nil {
		address = linkAddress(f.elf, address)
		if line, ok := sourceLine(f.debug, address); ok {
			return fmt.Sprintf("%s:%d", filepath.Base(line.File.Name), line.Line)
		}
		if symbol, ok := function(f.elf, address); ok {
			return fmt.Sprintf("%s+%#x", demangle.Filter(symbol.Name, demangle.NoParams), address+1-symbol.Value)
		}
	}
	return fmt.Sprintf("%s+%#x", name, address+1)
}

// linkAddress converts an offset in the file to the address that its tables use.
func linkAddress(file *elf.File, offset uint64) uint64 {
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD && offset-segment.Off < segment.Filesz {
			return offset - segment.Off + segment.Vaddr
		}
	}
	return offset
}

func sourceLine(data *dwarf.Data, address uint64) (line dwarf.LineEntry, ok bool) {
	if data == nil {
		return line, false
	}
	unit, err := data.Reader().SeekPC(address)
	if err != nil {
		return line, false
	}
	lines, err := data.LineReader(unit)
	if err != nil || lines == nil {
		return line, false
	}
	// LineReader.SeekPC expects ascending sequences, but an optimizer puts main's out of order.
	var next dwarf.LineEntry
	for line.EndSequence = true; lines.Next(&next) == nil; line = next {
		if !line.EndSequence && line.Address <= address && address < next.Address {
			return line, line.File != nil && line.Line > 0
		}
	}
	return line, false
}

func function(file *elf.File, address uint64) (elf.Symbol, bool) {
	for _, table := range []func() ([]elf.Symbol, error){file.Symbols, file.DynamicSymbols} {
		symbols, _ := table() // a stripped file has no table, and so no symbols
		for _, symbol := range symbols {
			if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && address-symbol.Value < symbol.Size {
				return symbol, true
			}
		}
	}
	return elf.Symbol{}, false
}
