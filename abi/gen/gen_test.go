package main

import (
	"fmt"
	"go/format"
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

const table = `== Some calls
Send: buf:data(count datatype), count, datatype, dest, tag, comm
Put hot: buf:data(count datatype), count, datatype, win
Gather collective: sendbuf:data(sendcount sendtype) inplace@root, sendcount:count, sendtype:datatype,
    out recvbuf:blocks(recvcount recvtype) @root, recvcount:count, recvtype:datatype, root, comm
Waitall: inout requests:request[n], n:length
Comm_free: inout comm
Get_name anytime: out name:string[MPI_MAX_OBJECT_NAME], out size:strlen(name)
Teleport unsupported: comm, out request
T_cvar_alloc: out cvar
Comm_drop like=Comm_free: inout comm
File_iwrite_at_all: fh:file, offset, buf:bytes(size), size:int, out request
File_read_ordered_end: fh:file, out buffer, out status
Comm_split: comm, color, out newcomm:comm => comm.Split(color)
Type_size infallible: datatype, out size:int => datatype.Size()
Wtick: -> double = 1e-9
`

func parse(t *testing.T, text string) tables {
	t.Helper()
	functions, err := api.ParseChapter("calls", text)
	constants, constantsErr := api.StandardConstants()
	if err != nil || constantsErr != nil {
		t.Fatal(err, constantsErr)
	}
	return tables{functions, constants}
}

func written(write func(*output, tables), from tables) string {
	var o output
	write(&o, from)
	return o.String()
}

func TestAnEntryDoesItsStepsInOrder(t *testing.T) {
	from := parse(t, table)
	source, err := format.Source([]byte(written(entryFiles(from)["core/entry/calls_gen.go"], from)))
	if err != nil {
		t.Fatal(err)
	}
	for name, steps := range map[string][]string{
		// The communicator is first, and a peek comes before its converter.
		"Send":  {"NeedRunning()", "PeekComm(f.Args[5])", `AsComm("comm"`, "PeekData(f.Args[0], int(int32(f.Args[1])), f.Args[2])", "MPI_Send(buf, dest, tag, comm)"},
		"SendC": {"int(int64(f.Args[1]))", "MPI_Send("},
		// A hot function's first form leaves whatever needs a converter to the second.
		"Put": {"PeekData(", "return convertPut(f)", "PeekWin(", "return convertPut(f)", "MPI_Put(buf, win)"},
		// Only the root looks at the buffer to receive in.
		"GatherInit": {"HasOwnBlock(", `AsData("sendbuf`, "IsRoot(", `AsData("recvbuf`, "Kind = coll.Gather", "Root = root", "MPI_Gather(&described, sendbuf, recvbuf)", ".Persistent(info)", "PutRequest("},
		"Waitall":    {`arg.Length("n"`, `("requests", f.Args[0], n)`, "MPI_Waitall(requests)"},
		// The handler is found before the handle ends, and a bad pointer before anything is done.
		"CommFree":           {".Target(f)", "FailedOn(target, bind.MPI_Comm_free("},
		"GetName":            {`("name", f.Args[0])`, `("size", f.Args[1])`, "MPI_Get_name()", "PutInt(to_size, arg.PutString(to_name, standard.MPI_MAX_OBJECT_NAME"},
		"CommSplit":          {"newcomm, err := comm.Split(color)", "PutComm(", "FailedOnComm(comm, err)"},
		"TypeSize":           {"size := theDatatype.Size()", "PutInt(", "return nil"},
		"CommDrop":           {"bind.MPI_Comm_free("},
		"FileIwriteAtAll":    {"FileAccessStart(file.Write|file.Explicit|file.All, fh, offset, buf)"},
		"FileReadOrderedEnd": {"FileAccessEnd(file.Read|file.Ordered, fh, 0, buffer, status)"},
		"Teleport":           {"(f.Args[1]) = standard.MPI_REQUEST_NULL", "Unsupported()"},
		"TCvarAlloc":         {"NeedTools()", "arg.Optional[", "mpit.MPI_T_cvar_alloc()", "if f.Args[0] != 0", "mpit.PutCvar("},
	} {
		body := gentest.FunctionHas(t, string(source), "func call"+name+"(", steps)
		if name == "GetName" && strings.Contains(body, "NeedRunning") {
			t.Error("a call that may come at any time needs MPI_Init")
		}
	}
	gentest.FunctionHas(t, string(source), "func convertPut(", []string{"NeedRunning()", `AsData("buf`, `AsWin("win"`, "MPI_Put(buf, win)"})
}

func TestCAndGoNumberTheEntriesAlike(t *testing.T) {
	from := parse(t, table)
	_, list, _ := strings.Cut(written(writeEntryTable, from), "crossing.Entry{\n")
	list, _, _ = strings.Cut(list, ",\n}")
	inGo := strings.Split(list, ",\n")
	inC := regexp.MustCompile(`hb_core_([A-Z]\w+)\(.*HB_CROSS\((\d+)`).FindAllStringSubmatch(written(writeCoreHeader, from), -1)
	if len(inGo) != len(api.Services)+len(inC) || slices.Contains(inGo, "callWtick") {
		t.Fatalf("Go has %q, and C %d functions", inGo, len(inC))
	}
	for _, m := range inC {
		if number := slices.Index(inGo, "call"+camel(m[1])); fmt.Sprint(number) != m[2] {
			t.Errorf("%s is %d in Go and %s in C", m[1], number, m[2])
		}
	}
	if checksum(from) == checksum(parse(t, strings.Replace(table, "dest, tag", "tag, dest", 1))) {
		t.Error("the checksum misses a change in the order of arguments")
	}
}

func TestTheHeaderIsC89AndCatchesAWrongCall(t *testing.T) {
	cc, dir := testenv.Tool(t, "cc"), t.TempDir()
	if err := generate(dir, fileSet{"mpi.h": writeHeader}, parse(t, table)); err != nil {
		t.Fatal(err)
	}
	for call, right := range map[string]bool{
		`PMPI_Send_c("text", (MPI_Count)1 << 40, MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD)`: true,
		`MPI_Send("text", 1, MPI_COMM_WORLD, 0, 0, MPI_CHAR)`:                                 false,
	} {
		path := filepath.Join(dir, "program.c")
		if err := os.WriteFile(path, []byte("#include \"mpi.h\"\nint main(void) { return "+call+"; }\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		if r := prefix.Exec(t, nil, cc, "-std=c89", "-pedantic", "-Wall", "-fsyntax-only", path); right != (r.Stderr == "") {
			t.Errorf("%s: %v", call, r)
		}
	}
}

func TestCoverageCountsEveryFormButListsEachLineOnce(t *testing.T) {
	text := written(writeCoverage, parse(t, table))
	for _, want := range []string{"21 C functions, 20 work", "| Some calls | `Send` `Put` `Gather`† `Waitall`", "Not supported\n\n| Topic | Functions |\n|---|---|\n| Some calls | `Teleport` |"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in\n%s", want, text)
		}
	}
}

func TestAFunctionThatNoEntryCanCarryIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		"Wide: " + strings.Join(strings.Split("abcdefghijklmnopqrst", ""), ":int, ") + ":int": "MPI_Wide has 20 parameters",
		"Scan: buffer inplace, comm": "MPI_Scan: some ranks ignore buffer",
	} {
		if err := checkEntries(parse(t, line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
