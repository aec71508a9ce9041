package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/abi/api"
	"github.com/highball-mpi/highball/abi/gentest"
	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
)

const table = `
Isend: buf:data(count datatype), count, datatype, dest, tag, comm, out request
Recv: out buf:data(count datatype), count, datatype, source, comm, out status
Allreduce collective: sendbuf:data(count datatype) inplace, out recvbuf:data(count datatype), count, datatype, comm
Waitany: count:length, inout array_of_requests:request[count], out indx:index, out status
Comm_set_name: comm, comm_name:string
Attr_delete nof08: comm, keyval
T_finalize:
`

func fromTable(t *testing.T) []procedure {
	functions, err := api.ParseChapter("calls", table)
	if err != nil {
		t.Fatal(err)
	}
	return procedures(functions)
}

func wrappers(t *testing.T, name string) string {
	hot, cold := wrapperFiles(abis[slices.IndexFunc(abis, func(a abi) bool { return a.name == name })], fromTable(t))
	return hot.String() + cold.String()
}

var definition = regexp.MustCompile(`(?m)^(?:void |HB_ALIAS\()(\w+)`)

func TestEachABIDefinesItsProgramsSymbolsOnce(t *testing.T) {
	for name, c := range map[string]struct{ has, lacks string }{
		"standard": {"mpi_isend_ MPI_ISEND pmpi_isend__ mpi_isend_f08ts_ mpi_isend_c_f08ts_ mpi_attr_delete_", "mpi_isend_c_ mpi_attr_delete_f08_ mpi_t_finalize_"},
		"mpich":    {"pmpir_isend_f08ts_ mpi_isend_f08ts_large_ mpi_waitany_f08_", "pmpi_isend_f08ts_ mpix_allreduce_init_"},
		"openmpi":  {"mpi_isend_f08_ mpix_allreduce_init_", "mpi_isend_f08ts_ mpi_isend_c_f08_"},
	} {
		defined := map[string]int{}
		for _, m := range definition.FindAllStringSubmatch(wrappers(t, name), -1) {
			if defined[m[1]]++; defined[m[1]] > 1 {
				t.Errorf("%s defines %s twice", name, m[1])
			}
		}
		for symbol := range strings.FieldsSeq(c.has + " " + c.lacks) {
			if want := slices.Contains(strings.Fields(c.has), symbol); (defined[symbol] == 1) != want {
				t.Errorf("%s defines %s %d times", name, symbol, defined[symbol])
			}
		}
	}
}

func TestAWrapperConvertsAroundItsCall(t *testing.T) {
	text := wrappers(t, "standard")
	for symbol, steps := range map[string][]string{
		"mpi_waitany_":          {"hb_Request_f2c(", "code = MPI_Waitany(", "hb_Request_c2f(", "hb_index(", "*ierror = code"},
		"pmpi_comm_set_name_":   {"int *ierror, size_t comm_name_length)", "hb_text(", "code = PMPI_Comm_set_name("},
		"mpi_recv_f08ts_":       {"hb_copy_in(", "code = MPI_Recv(", "hb_copy_out("},
		"mpi_isend_f08ts_":      {"hb_describe(", "code = MPI_Isend("}, // a copy would be gone too soon
		"mpi_iallreduce_f08ts_": {"!hb_is_contiguous(sendbuf)", "HB_REFUSE(", "code = MPI_Iallreduce("},
	} {
		gentest.FunctionHas(t, text, "\nvoid "+symbol+"(", steps)
	}
}

func TestTheModulesInterfacesCatchAWrongCall(t *testing.T) {
	gfortran, path := testenv.Tool(t, "gfortran"), filepath.Join(t.TempDir(), "program.f90")
	var interfaces output
	for _, p := range fromTable(t) {
		if p.isIn(classic) {
			interfaces.body(specific{p, p.Name, classic, false})
		}
	}
	for call, right := range map[string]bool{
		"MPI_Waitany(2, array, index=n, status=array, ierror=m)": true,
		"MPI_Isend(1.5, 1, 2, 3, 4, 5, n, m)":                    true,
		"MPI_Isend(1.5, 1, 2, 3, 4, 5, n)":                       false,
		"MPI_Comm_set_name(1, 2, m)":                             false,
	} {
		source := "module mpi\ninteger, parameter :: MPI_STATUS_SIZE = 8\ninterface\n" + interfaces.String() +
			"end interface\nend module\nuse mpi\ninteger :: m, n, array(8)\ncall " + call + "\nend\n"
		if err := os.WriteFile(path, []byte(source), 0o666); err != nil {
			t.Fatal(err)
		}
		r := prefix.Exec(t, nil, gfortran, "-fsyntax-only", "-ffree-line-length-none", "-J", filepath.Dir(path), path)
		if right != (r.Stderr == "") {
			t.Errorf("%s: %v", call, r)
		}
	}
}
