// Package foreign describes the ABIs of other MPI libraries, one table of constants for each.
//
// The tables are laid out like the standard ABI's in package api. A name has lost its MPI_ prefix,
// if it had that one, and its entry takes one of these forms:
//
//	NAME=3                a number
//	NAME=&symbol          the address of a function that the library exports
//	NAME=&symbol/7        the address of an object, and its Fortran handle; [size] follows the C type
//	NAME=...>OTHER        the standard ABI lacks NAME, and the core takes it as OTHER, or as a number
//	NAME<OTHER            this ABI lacks NAME, and a program gets OTHER in its place
package foreign

import (
	_ "embed" // for the tables
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/highball-mpi/highball/abi/api"
	"github.com/highball-mpi/highball/internal/mpierr"
)

var (
	//go:embed mpich.txt
	mpichTable string
	//go:embed openmpi.txt
	openMPITable string
)

// An ABI is what a program built for another library has compiled into it.
type ABI struct {
	Name      string // of its folder in the prefix
	Title     string
	Constants []Constant

	// Substitutes maps the standard ABI's names that this one lacks to those that stand in for them.
	Substitutes map[string]string
}

// A Constant is one named value of an ABI.
type Constant struct {
	Name     string
	Type     string // in C
	Value    int    // unless it has a Symbol
	Symbol   string // the value is its address
	Size     int    // of the symbol, if that is an object
	Fortran  int    // a handle's integer
	Standard int    // what the core takes it as
	Extra    bool   // the standard ABI has no constant of this name
}

// All returns the ABIs that Highball has fronts for, other than the standard one.
func All() ([]*ABI, error) {
	constants, err := api.StandardConstants()
	if err != nil {
		return nil, err
	}
	standard := map[string]int{mpierr.Revoked.Name(): int(mpierr.Revoked)} // the core's one extension
	for _, c := range constants {
		standard[c.Name] = c.Value
	}
	mpich, openMPI := &ABI{Name: "mpich", Title: "MPICH"}, &ABI{Name: "openmpi", Title: "Open MPI"}
	if err := mpich.parse(mpichTable, standard); err != nil {
		return nil, err
	}
	return []*ABI{mpich, openMPI}, openMPI.parse(openMPITable, standard)
}

// Constant returns the constant of that name.
func (a *ABI) Constant(name string) (Constant, bool) {
	for _, c := range a.Constants {
		if c.Name == name {
			return c, true
		}
	}
	return Constant{}, false
}

var (
	typeSyntax     = regexp.MustCompile(`^([\w *]+)(?:\[(\d+)\])?:`)
	constantSyntax = regexp.MustCompile(`^(\w+)=(?:(-?\d+|0x[0-9a-f]+)|&(\w+)(?:/(\d+))?)(?:>(\w+))?$`)
)

func (a *ABI) parse(table string, standard map[string]int) error {
	a.Substitutes = map[string]string{}
	var group Constant
	for i, line := range strings.Split(table, "\n") {
		if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "== ") {
			continue
		}
		if m := typeSyntax.FindStringSubmatch(line); m != nil {
			group, line = Constant{Type: m[1], Size: number(m[2])}, line[len(m[0]):]
		}
		for entry := range strings.FieldsSeq(line) {
			if err := a.add(group, entry, standard); err != nil {
				return fmt.Errorf("%s.txt:%d: %w", a.Name, i+1, err)
			}
		}
	}
	return nil
}

func (a *ABI) add(c Constant, entry string, standard map[string]int) error {
	if name, other, found := strings.Cut(entry, "<"); found {
		a.Substitutes[fullName(name)] = fullName(other)
		return nil
	}
	m := constantSyntax.FindStringSubmatch(entry)
	if m == nil {
		return fmt.Errorf("cannot read %q", entry)
	}
	c.Name, c.Value, c.Symbol, c.Fortran, c.Extra = fullName(m[1]), number(m[2]), m[3], number(m[4]), m[5] != ""
	if c.Symbol == "" {
		c.Fortran = c.Value
	}
	twin := c.Name
	if c.Extra {
		twin = fullName(m[5])
	}
	var found bool
	if c.Standard, found = standard[twin]; !found {
		if c.Standard = number(m[5]); c.Standard == 0 {
			return fmt.Errorf("the standard ABI has no %s", twin)
		}
	}
	a.Constants = append(a.Constants, c)
	return nil
}

func fullName(name string) string {
	if strings.HasPrefix(name, "MPIX_") || strings.HasPrefix(name, "MPIR_") || strings.HasPrefix(name, "OMPI_") {
		return name
	}
	return "MPI_" + name
}

// number returns the C int that text spells, or 0.
func number(text string) int {
	value, _ := strconv.ParseInt(text, 0, 64)
	return int(int32(value))
}
