package fronts

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/highball-mpi/highball/abi/api"
	"github.com/highball-mpi/highball/test/prefix"
)

// compileWithOurHeader uses the header that the build made for the peer's ABI. Unlike the peer's
// own, it declares every function.
func (p peer) compileWithOurHeader(t *testing.T, source string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "out")
	prefix.Exec(t, nil, "cc", append(flags, "-g", "-pthread", "-I", filepath.Join(prefix.Dir(t), ".obj", p.Name), source,
		"-o", program, filepath.Join(p.folder(t), p.front), "-Wl,-rpath,"+p.folder(t))...).MustSucceed(t)
	return program
}

// lacking defines the constants that only the standard ABI has, as the front passes them on.
func (p peer) lacking(t *testing.T) []string {
	constants, err := api.StandardConstants()
	if err != nil {
		t.Fatal(err)
	}
	var flags []string
	for _, c := range constants {
		switch _, found := p.Constant(c.Name); {
		case found, c.Name == "MPI_ABI_VERSION":
		case p.Substitutes[c.Name] != "":
			flags = append(flags, "-D"+c.Name+"="+p.Substitutes[c.Name])
		case c.Type == "MPI_Datatype":
			flags = append(flags, fmt.Sprintf("-D%s=MPI_Type_f2c(%d)", c.Name, c.Value))
		default:
			flags = append(flags, fmt.Sprintf("-D%s=((%s)%d)", c.Name, c.Type, c.Value))
		}
	}
	return flags
}

func TestTheProgramsOfTheCAPIPassOnEachFront(t *testing.T) {
	eachPeer(t, func(t *testing.T, p peer) {
		for name, ranks := range map[string]int{
			"attributes": 2, "collectives": 2, "communicators": 4, "datatypes": 1, "decoding": 1, "dynamic": 2, "environment": 2,
			"errors": 2, "files": 3, "grequests": 2, "intercommunicators": 5, "lifetimes": 2, "requests": 2, "threads": 2,
			"partitioned": 2, "polls": 2, "revocation": 2, "sessions": 4, "tools": 2,
			"topologies": 6, "transfers": 3, "windows": 3,
		} {
			t.Run(name, func(t *testing.T) {
				flags := append(p.lacking(t), "-DFOREIGN")
				if p.Name == "mpich" { // Open MPI has no large counts, so its programs use the other forms
					flags = append(flags, "-DLARGE")
				} else {
					flags = append(flags, "-DMPI_Type_contiguous_c=PMPI_Type_contiguous_c")
				}
				prefix.Run(t, ranks, p.compileWithOurHeader(t, "../capi/testdata/"+name+".c", flags...)).MustSucceed(t)
			})
		}
	})
}
