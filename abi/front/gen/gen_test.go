package main

import (
	"strings"
	"testing"

	"github.com/highball-mpi/highball/abi/api"
	"github.com/highball-mpi/highball/abi/foreign"
	"github.com/highball-mpi/highball/abi/gentest"
)

const table = `
Recv hot: out buf:data(count datatype), count, datatype, source, tag:anytag, comm, out status
Comm_dup: comm, out newcomm:comm
Alltoallw: sendbuf:wblocks(counts places types) inplace, counts:count[comm], places:displ[comm], types:datatype[comm], comm
`

// fronts returns each ABI's front for the table.
func fronts(t *testing.T) map[string]*front {
	functions, err := api.ParseChapter("calls", table)
	standard, standardErr := standardABI()
	others, othersErr := foreign.All()
	if err != nil || standardErr != nil || othersErr != nil {
		t.Fatal(err, standardErr, othersErr)
	}
	all := map[string]*front{}
	for _, abi := range append(others, standard) {
		all[abi.Name] = &front{ABI: abi, standard: standard, functions: functions}
	}
	return all
}

func (f *front) calls(hot bool) string {
	f.Reset()
	f.writeCalls(hot)
	return f.String()
}

func TestEveryFunctionIsDefinedOnceWithAWeakPublicName(t *testing.T) {
	for name, f := range fronts(t) {
		hot := f.calls(true)
		text := hot + f.calls(false)
		for _, function := range f.functions {
			symbol := function.Symbol()
			if strings.Count(text, "int P"+symbol+"(") != 1 || strings.Count(text, " "+symbol+` __attribute__((weak, alias("P`+symbol+`")))`) != 1 {
				t.Errorf("%s does not define %s once, for a profiler to replace", name, symbol)
			}
		}
		if !strings.Contains(hot, "PMPI_Recv(") || strings.Contains(hot, "PMPI_Comm_dup(") {
			t.Errorf("%s optimizes the wrong functions", name)
		}
	}
}

func TestOnlyOtherABIsTranslateAroundTheCore(t *testing.T) {
	for name, f := range fronts(t) {
		text := f.calls(true) + f.calls(false)
		if name == "standard" {
			if strings.Contains(text, "_in(") || strings.Contains(text, "_out(") {
				t.Errorf("the standard ABI is translated:\n%s", text)
			}
			continue
		}
		for symbol, steps := range map[string][]string{
			"Recv":      {"hb_rank_in(source)", "hb_comm_in(comm)", "hb_status_room(", "hb_core_Recv(", "hb_status_out("},
			"Comm_dup":  {"hb_core_Comm_dup(", "hb_comm_out(s_newcomm)"},
			"Alltoallw": {"s_sendbuf == MPI_IN_PLACE ? 0 : ", "hb_core_Alltoallw(", "hb_handles_out(&s_types, 0)"},
		} {
			gentest.FunctionHas(t, text, "int PMPI_"+symbol+"(", steps)
		}
	}
}

func TestNoTwoIntegersOfAProgramBecomeOneInTheCore(t *testing.T) {
	for name, f := range fronts(t) {
		for _, e := range enumerations() {
			in, _ := f.mappings(e)
			extras := map[int]bool{} // these stand for another on purpose
			for _, c := range f.Constants {
				extras[c.Value] = extras[c.Value] || c.Extra && e.Names("MPI_"+strings.SplitN(c.Name, "_", 2)[1])
			}
			sources := map[int]int{}
			for from, to := range in {
				if other, taken := sources[to]; taken && !extras[from] {
					t.Errorf("%s: as a %s, both %d and %d become %d", name, e.Name, other, from, to)
				}
				if _, moved := in[to]; !moved && !e.Bits {
					t.Errorf("%s: as a %s, %d becomes %d, which also stays as it is", name, e.Name, from, to)
				}
				if !extras[from] {
					sources[to] = from
				}
			}
		}
	}
}
