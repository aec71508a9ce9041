package api

import (
	"cmp"
	"slices"
	"strings"
	"testing"
)

func TestOneLineStandsForAllItsForms(t *testing.T) {
	functions, err := ParseChapter("calls", "Bcast collective: inout buffer:data(count datatype), count,\n    datatype, root, comm")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range functions {
		got = append(got, f.Name+" "+f.Type(f.Param("count"))+" "+f.Params[len(f.Params)-1].Name)
	}
	want := []string{
		"Bcast int comm", "Bcast_c MPI_Count comm",
		"Ibcast int request", "Ibcast_c MPI_Count request",
		"Bcast_init int request", "Bcast_init_c MPI_Count request",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMistakesInTheTableAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		"Barrier":                                          "want a name and a colon",
		"Barrier quick: comm":                              `unknown flag "quick"`,
		"Barrier: communicator":                            `unknown kind "communicator"`,
		"Wtime: -> float":                                  `unknown kind "float"`,
		"Barrier: comm, comm":                              "two parameters are named comm",
		"Send: buf:data(count datatype)":                   "buf needs a parameter named count",
		"Group_incl: ranks:rank[n]":                        "ranks needs a parameter named n",
		"Gather: buffer @root, comm":                       "buffer needs a parameter named root",
		"Barrier collective: comm, tag":                    "a collective's last parameter must be comm",
		"Send: buf:data(count), count":                     "buf needs 2 parameters in parentheses",
		"Get_name: out name:string":                        "name needs its room in brackets",
		"Isync_c: comm":                                    "an earlier line already stands for MPI_Isync_c",
		"Map: n:int, index:int[n], edges:rank[last:index]": "edges needs translating",
		"Barrier: in comm":                                 `cannot read the parameter "in comm"`,
	} {
		_, err := ParseChapter("calls", "# a comment\nSync collective: count, comm\n"+line)
		if err == nil || !strings.Contains(err.Error(), "calls.txt:3: "+want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestErrorsGoToTheObjectThatACallNames(t *testing.T) {
	for line, want := range map[string]string{
		"Send: buffer, comm":                    "comm",
		"Win_create: info, comm, out win":       "comm",
		"File_close: inout fh:file":             "fh",
		"Win_set_errhandler: win, errhandler":   "win",
		"Session_init: errhandler, out session": "errhandler",
		"Errhandler_free: inout errhandler":     "",
		"Comm_get_parent: out parent:comm":      "",
	} {
		functions, err := ParseChapter("calls", line)
		if err != nil {
			t.Fatal(err)
		}
		if got := cmp.Or(functions[0].Subject(), &Param{}).Name; got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestEveryNamedValueOfAKindIsAConstant(t *testing.T) {
	constants, err := StandardConstants()
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range kinds {
		for pattern := range strings.FieldsSeq(k.Named + " " + k.Instead) {
			one := Kind{Named: pattern}
			if !slices.ContainsFunc(constants, func(c Constant) bool { return one.Names(c.Name) }) {
				t.Errorf("%s: no constant is %s", k.Name, pattern)
			}
		}
	}
}
