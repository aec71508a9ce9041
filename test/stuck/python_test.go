package stuck

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
)

const (
	pythonSource  = "testdata/stuck.py"
	librarySource = "testdata/library.c"
)

// pythonWithMPI returns the system's Python, unless HIGHBALL_TEST_PYTHON names another version to try.
func pythonWithMPI(t *testing.T) string {
	python := testenv.Tool(t, cmp.Or(os.Getenv("HIGHBALL_TEST_PYTHON"), "/usr/bin/python3"))
	if exec.Command(python, "-c", "import mpi4py").Run() != nil {
		testenv.Lacks(t, "python3-mpi4py")
	}
	return python
}

func TestPythonLines(t *testing.T) {
	python := pythonWithMPI(t)
	line := func(mark string) string { return "  " + at(t, pythonSource, "# "+mark) }
	t.Run("deadlock", func(t *testing.T) {
		says(t, fails(t, 2, python, "-m", "mpi4py", pythonSource, "deadlock"), "rank 0 .*"+line("direct"), "rank 1 .*"+line("through"))
	})
	t.Run("threads", func(t *testing.T) {
		says(t, stalls(t, 2, python, pythonSource, "threads"), "tag 1.*"+line("in a thread"), "tag 2.*"+line("beside"))
	})
	t.Run("polling", func(t *testing.T) {
		says(t, stalls(t, 2, python, pythonSource, "poll"), "MPI_Iprobe.*"+line("polling"))
	})
	t.Run("slow", func(t *testing.T) {
		if said := finishes(t, 2, "600", python, pythonSource, "slow"); said != "" {
			t.Error(said)
		}
	})
}

func TestPythonThroughALibrary(t *testing.T) {
	python, library := pythonWithMPI(t), prefix.Compile(t, librarySource, "-g", "-shared", "-fPIC")
	says(t, fails(t, 2, python, "-c", "import ctypes, sys\n"+
		"library = ctypes.PyDLL(sys.argv[1]) # which keeps the GIL\n"+
		"library.deadlock()", library), at(t, librarySource, "MPI_Recv")+" from <string>:3\n")
}

// Python stores a name in one of four ways, by its widest character.
func TestPythonFileNames(t *testing.T) {
	python := pythonWithMPI(t)
	source, err := os.ReadFile(pythonSource)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{`it's "a", line 1.py`, "größe.py", "解く.py", "𠮷\x1b.py"} {
		script := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(script, source, 0o600); err != nil {
			t.Fatal(err)
		}
		says(t, fails(t, 2, python, "-X", "utf8", script, "deadlock"), "  "+strings.ReplaceAll(at(t, script, "# direct"), "\x1b", `\\x1b`))
	}
}
