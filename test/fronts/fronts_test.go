// Package fronts tests the libraries for MPICH's and Open MPI's ABIs, against those MPIs' own
// headers and with programs that their compilers have built.
package fronts

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/abi/foreign"
	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
)

// A peer is another MPI, as Debian packages it.
type peer struct {
	*foreign.ABI
	front  string // the file that has our functions
	soname string // what Debian's programs ask for
}

func eachPeer(t *testing.T, test func(*testing.T, peer)) {
	t.Helper()
	all, err := foreign.All()
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range []peer{{all[0], "libmpi.so.12", "libmpich.so.12"}, {all[1], "libmpi.so.40", "libmpi.so.40"}} {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

func (p peer) folder(t *testing.T) string {
	return filepath.Join(prefix.Dir(t), "lib/highball", p.Name)
}

// compile runs one of the peer's wrappers, and returns the file that it made.
func (p peer) compile(t *testing.T, wrapper string, arguments ...string) string {
	t.Helper()
	output := filepath.Join(t.TempDir(), "out")
	prefix.Exec(t, nil, testenv.Tool(t, wrapper+"."+p.Name), append(arguments, "-g", "-o", output)...).MustSucceed(t)
	return output
}

// run starts a job on our front, whatever mpirun does about that.
func (p peer) run(t *testing.T, ranks string, arguments ...string) prefix.Result {
	t.Helper()
	return prefix.Exec(t, []string{"LD_LIBRARY_PATH=" + p.folder(t)}, prefix.Bin(t, "mpirun"),
		append([]string{"-n", ranks}, arguments...)...)
}

func TestThePeersProgramsGetTheirOwnValues(t *testing.T) {
	eachPeer(t, func(t *testing.T, p peer) {
		// The second has its copies of the predefined objects at low addresses.
		for _, flags := range [][]string{{"-fPIC"}, {"-fno-pie", "-no-pie"}} {
			program := p.compile(t, "mpicc", append(flags, "testdata/values.c")...)
			p.run(t, "2", program).MustSucceed(t)
			p.run(t, "2", "--mca", "fiber", "off", program).MustSucceed(t)
		}
	})
}

func TestHandlesBeyondAKindsOwnAreTranslated(t *testing.T) {
	eachPeer(t, func(t *testing.T, p peer) {
		p.run(t, "1", p.compile(t, "mpicc", "../hazards/testdata/handles.c"), "groups_and_infos").MustSucceed(t)
	})
}

func TestReportsNameTheProgramsLine(t *testing.T) {
	eachPeer(t, func(t *testing.T, p peer) {
		program := p.compile(t, "mpicc", "testdata/mistakes.c")
		for mistake, want := range map[string]string{
			"count":    `MPI_Send at mistakes.c:\d+: count is -5`,
			"deadlock": `(?s)MPI_Waitall.*mistakes.c:\d+.*tag 7.*tag 8`,
			"fault":    `MPI_Send at mistakes.c:\d+: segmentation fault`,
			"abort":    `MPI_Abort was called with error code 12`,
		} {
			if r := p.run(t, "2", program, mistake); r.Status == 0 || !regexp.MustCompile(want).MatchString(r.Stderr) {
				t.Errorf("%s: want %s, got %v", mistake, want, r)
			}
		}
	})
}

func TestAProfilerSeesEachCallOnce(t *testing.T) {
	eachPeer(t, func(t *testing.T, p peer) {
		profiler := p.compile(t, "mpicc", "-shared", "-fPIC", "-DPROFILER", "testdata/profiled.c")
		r := p.run(t, "1", "-x", "LD_PRELOAD="+profiler, p.compile(t, "mpicc", "testdata/profiled.c")).MustSucceed(t)
		if want := "Init Comm_rank Comm_size Type_get_envelope Alltoallw Finalize "; r.Stdout != want {
			t.Errorf("want %q, got %v", want, r)
		}
	})
}

func TestEverySonameLeadsToOneLibrary(t *testing.T) {
	eachPeer(t, func(t *testing.T, p peer) {
		sonames, _ := filepath.Glob(filepath.Join(p.folder(t), "lib*"))
		program := p.compile(t, "mpicxx", "-x", "c++", "testdata/sonames.c")
		if r := p.run(t, "1", append([]string{program}, sonames...)...).MustSucceed(t); !strings.Contains(r.Stdout, p.Title+"'s ABI") {
			t.Error(r)
		}
	})
}

func TestMakingACommunicatorClearsTheAddedVectorRegisters(t *testing.T) {
	eachPeer(t, func(t *testing.T, p peer) {
		switch kept := p.run(t, "1", p.compile(t, "mpicc", "testdata/registers.c")).MustSucceed(t).Stdout; kept {
		case "":
			t.Skip("the CPU has no AVX-512")
		case "0":
		default:
			t.Errorf("%s registers kept their values", kept)
		}
	})
}
