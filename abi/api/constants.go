package api

import (
	_ "embed" // for the table
	"fmt"
	"slices"
	"strconv"
	"strings"
)

//go:embed standard.txt
var standardTable string

// A Constant is one named value of an ABI.
type Constant struct {
	Name    string // with its MPI_ prefix
	Section string
	Type    string // in C
	Value   int
}

// IsHandle reports whether c is a predefined handle.
func (c Constant) IsHandle() bool {
	return slices.ContainsFunc(kinds, func(k *Kind) bool { return k.Shape == Handle && !k.IsToolHandle() && k.C == c.Type })
}

// StandardConstants returns the constants of the standard ABI.
func StandardConstants() ([]Constant, error) {
	var all []Constant
	for _, e := range entries(standardTable) {
		ctype, pairs, _ := strings.Cut(e.text, ":")
		for pair := range strings.FieldsSeq(pairs) {
			name, number, _ := strings.Cut(pair, "=")
			value, err := strconv.ParseInt(number, 0, 32)
			if err != nil {
				return nil, fmt.Errorf("standard.txt:%d: %s: %w", e.line, name, err)
			}
			all = append(all, Constant{"MPI_" + name, e.section, ctype, int(value)})
		}
	}
	return all, nil
}

// RemovedConstants returns the markers of bounds, which the programs that call MPI_Type_struct
// need. They fill gaps in the standard ABI.
func RemovedConstants() []Constant {
	const section = "Datatypes removed in MPI 3.0"
	return []Constant{{"MPI_LB", section, "MPI_Datatype", 0x204}, {"MPI_UB", section, "MPI_Datatype", 0x205}}
}

// StandardTypes is the C text that defines the types of the standard ABI.
//
//go:embed standard_types.h.txt
var StandardTypes string
