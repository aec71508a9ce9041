package foreign

import (
	"slices"
	"strings"
	"testing"
)

var standard = map[string]int{"MPI_ANY_TAG": -2, "MPI_COMM_WORLD": 0x101, "MPI_ERR_OTHER": 16}

func TestEachFormOfAnEntry(t *testing.T) {
	a := ABI{Name: "other"}
	const table = "# a comment\nint: ANY_TAG=0xffffffff MPIX_ERR_NEW=101>ERR_OTHER\n    ERR_ABI<ERR_OTHER\nMPI_Comm[512]: COMM_WORLD=&world/7"
	if err := a.parse(table, standard); err != nil {
		t.Fatal(err)
	}
	want := []Constant{
		{Name: "MPI_ANY_TAG", Type: "int", Value: -1, Fortran: -1, Standard: -2},
		{Name: "MPIX_ERR_NEW", Type: "int", Value: 101, Fortran: 101, Standard: 16, Extra: true},
		{Name: "MPI_COMM_WORLD", Type: "MPI_Comm", Symbol: "world", Size: 512, Fortran: 7, Standard: 0x101},
	}
	if !slices.Equal(a.Constants, want) || a.Substitutes["MPI_ERR_ABI"] != "MPI_ERR_OTHER" {
		t.Errorf("got %+v", a)
	}
}

func TestMistakesInATableAreNamed(t *testing.T) {
	for entry, want := range map[string]string{
		"ANY_TAG=minus":     `cannot read "ANY_TAG=minus"`,
		"ANY_TAGS=1":        "the standard ABI has no MPI_ANY_TAGS",
		"ERR_NEW=1>ERR_OLD": "the standard ABI has no MPI_ERR_OLD",
	} {
		a := ABI{Name: "other"}
		if err := a.parse("int:\n    "+entry, standard); err == nil || !strings.Contains(err.Error(), "other.txt:2: "+want) {
			t.Errorf("%s: got %v, want %s", entry, err, want)
		}
	}
}
