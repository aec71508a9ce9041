package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
	"github.com/highball-mpi/highball/test/testbed"
)

const scenes = "testdata/scenes.c"

func expect(t *testing.T, r prefix.Result, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(r.Stderr) {
			t.Errorf("no %q in %v", pattern, r)
		}
	}
}

func TestEveryLanguageIsTraced(t *testing.T) {
	for _, c := range []struct{ name, tool, build, source, send, first, last string }{
		{"C", "cc", "$2/mpicc -g -pthread", scenes, "MPI_Send", "MPI_Init_thread", "MPI_Finalize"},
		{"Fortran", "gfortran", "$2/mpifort -g", "testdata/ring.f90", "MPI_Send", "MPI_Init", "MPI_Finalize"},
		{"for MPICH", "mpicc.mpich", "mpicc.mpich -g -pthread", scenes, "MPI_Send", "MPI_Init_thread", "MPI_Finalize"},
		{"for Open MPI", "mpicc.openmpi", "mpicc.openmpi -g -pthread", scenes, "MPI_Send", "MPI_Init_thread", "MPI_Finalize"},
		{"Go", "go", "CGO_ENABLED=0 go build -buildvcs=false", "testdata/ring/main.go", "mpi.Send", "mpi.Init", "mpi.Finalize"},
	} {
		t.Run(c.name, func(t *testing.T) {
			testenv.Tool(t, c.tool)
			program := filepath.Join(t.TempDir(), "ring")
			prefix.Exec(t, nil, "sh", "-c", c.build+` -o "$0" "$1"`, program, c.source, prefix.Bin(t, "")).MustSucceed(t)
			l := record(t, 2, "--summary", program, "ring")
			l.MustSucceed(t)
			l.checkRing(t, 2, c.send, marked(t, c.source, "send"))
			if len(l.named(c.first)) != 2 || len(l.named(c.last)) != 2 || len(l.named("send")) != len(l.arrows) {
				t.Errorf("starts %v, ends %v, %d sends, %d arrows", l.named(c.first), l.named(c.last), len(l.named("send")), len(l.arrows))
			}
			expect(t, l.Result, `^Summary of ranks 0-1: \d+% of the time`, `shared memory +[\d.]+ (Mi)?B +2 `)
		})
	}
}

func TestScenes(t *testing.T) {
	program := prefix.Compile(t, scenes)
	t.Run("a deadlock", func(t *testing.T) {
		l := record(t, 2, program, "deadlock")
		l.checkRing(t, 2, "MPI_Send", marked(t, scenes, "send"))
		stuck := l.named("MPI_Recv")
		if l.Status != 1 || len(stuck) != 2 {
			t.Fatal(stuck, l.Result)
		}
		for _, e := range stuck {
			if e.Args["unfinished"] != true || e.Args["at"] != marked(t, scenes, "stuck") || e.Dur < 100_000 {
				t.Error(e)
			}
		}
	})
	t.Run("behind a wrapper that closes descriptors", func(t *testing.T) {
		for _, closing := range []string{"10>&- 11>&- 12>&-", "12</dev/zero"} {
			l := record(t, 2, "--summary", "bash", "-c", `"$0" parent "$0 polls" `+closing+"; exit", program)
			expect(t, l.MustSucceed(t), `^Summary of ranks 0-1`)
			l.checkRing(t, 2, "MPI_Send", marked(t, scenes, "send"))
			if len(l.named("MPI_Iprobe")) > 0 {
				t.Error("a rank's child wrote in its trace buffer")
			}
		}
	})
	t.Run("a killed rank", func(t *testing.T) {
		l := record(t, 2, "--summary", program, "killed")
		l.checkRing(t, 2, "MPI_Send", marked(t, scenes, "send"))
		expect(t, l.Result, `(?s)^Summary of ranks 0-1.*killed by signal 9`)
	})
	t.Run("threads", func(t *testing.T) {
		l := record(t, 2, program, "threads")
		calls := map[int]int{}
		for _, e := range l.named("MPI_Sendrecv") {
			calls[e.Tid]++
		}
		for _, n := range calls {
			if n != rounds || len(calls) != 4 {
				t.Fatal("calls by track:", calls)
			}
		}
		if len(l.tagged(2)) != 2*rounds {
			t.Error(len(l.tagged(2)), "arrows", l.Result)
		}
	})
	t.Run("polls share a slice", func(t *testing.T) {
		polls, calls := record(t, 1, program, "polls").named("MPI_Iprobe"), 0.0
		for _, e := range polls {
			n, _ := e.Args["calls"].(float64)
			calls += max(n, 1)
		}
		if calls != 20000 || len(polls) > 10000 {
			t.Error(calls, "calls in", len(polls), "slices")
		}
	})
	t.Run("the limit", func(t *testing.T) {
		l := record(t, 2, "--trace-limit", "30", "--summary", program, "ring")
		expect(t, l.MustSucceed(t), `timeline of ranks 0-1 stops at the limit of 30 events`, `shared memory +8.0 MiB`)
		if len(l.named("limit reached")) != 2 || len(l.OtherData.Notes) != 1 || len(l.named("MPI_Finalize")) > 0 {
			t.Error(l.TraceEvents, l.OtherData)
		}
	})
	t.Run("a straggler", func(t *testing.T) {
		r := prefix.Run(t, 5, "--oversubscribe", "--summary", program, "straggler").MustSucceed(t)
		expect(t, r, `kept the others waiting, of .*\n +rank 3 on `, `MPI_Allreduce .* 100 +400 B`)
	})
	t.Run("a straggler whom the others poll for", func(t *testing.T) {
		r := prefix.Run(t, 4, "--oversubscribe", "--summary", program, "polled-straggler").MustSucceed(t)
		expect(t, r, `kept the others waiting, of (\d{3}\.\d+ ms|[\d.]+ s) .*\n +rank 2 on `)
	})
	t.Run("brief waits on shared memory add up", func(t *testing.T) {
		r := prefix.Run(t, 4, "--oversubscribe", "--summary", program, "brief-straggler").MustSucceed(t)
		const aTenthOrMore = `(\d{3}\.\d+ ms|[\d.]+ s)`
		expect(t, r, `\n +[023] .*% +`+aTenthOrMore+` +rank`, `MPI_Alltoall .* 16000 +62.5 KiB`)
	})
	t.Run("a forgotten file name spares the program", func(t *testing.T) {
		expect(t, prefix.Run(t, 1, "--trace", program, "true"), `would overwrite the program`)
		prefix.Run(t, 1, program, "polls").MustSucceed(t)
	})
	t.Run("a rank that ends outside MPI runs until then", func(t *testing.T) {
		expect(t, prefix.Run(t, 2, "--summary", program, "late-abort"), `\n +1 +\S+ +[\d.]+ s `)
	})
	t.Run("collectives on shared memory", func(t *testing.T) {
		expect(t, prefix.Run(t, 2, "--summary", program, "broadcasts").MustSucceed(t), `shared memory +100\.\d KiB`)
	})
	t.Run("TCP", func(t *testing.T) {
		l := record(t, 2, "--summary", "--mca", "btl", "tcp,self", program, "ring")
		l.checkRing(t, 2, "MPI_Send", marked(t, scenes, "send"))
		expect(t, l.Result, `tcp lo +8.0 MiB +2 `)
	})
	t.Run("a fabric", func(t *testing.T) {
		testenv.Tool(t, "fi_info")
		r := prefix.Run(t, 2, "--summary", "--mca", "btl", "ofi,self", "--mca", "ofi_provider", "tcp", program, "ring")
		expect(t, r.MustSucceed(t), `ofi \S+ +8.0 MiB +2 `)
	})
	t.Run("no MPI", func(t *testing.T) {
		expect(t, record(t, 2, "--summary", "true").MustSucceed(t), `^mpirun: nothing was recorded of ranks 0-1`)
	})
	t.Run("a file that can't be written", func(t *testing.T) {
		r := prefix.Run(t, 1, "--trace", filepath.Join(t.TempDir(), "no", "file"), "echo", "started")
		if expect(t, r, `^mpirun: --trace: .*no such file`); r.Status == 0 || r.Stdout != "" {
			t.Error(r)
		}
		r = prefix.Run(t, 2, "--trace", "/dev/full", program, "ring")
		if expect(t, r, `^mpirun: --trace: .*no space left`); r.Status == 0 {
			t.Error(r)
		}
	})
}

func TestHostsShareOneClock(t *testing.T) {
	testbed.Run(t, "1000 1000", func(t *testing.T) {
		// The other host's clock is a day ahead.
		agent := filepath.Join(t.TempDir(), "agent")
		script := fmt.Sprintf("#!/bin/sh\nexec unshare --time --monotonic 86400 --fork %s \"$@\"\n", testbed.Agent)
		if err := os.WriteFile(agent, []byte(script), 0o777); err != nil {
			t.Fatal(err)
		}
		if r := prefix.Exec(t, nil, agent, "hostb", "true"); r.Status != 0 {
			t.Skip("needs time namespaces:", r)
		}
		options := strings.Fields("--summary --oversubscribe --host hosta:2,hostb:1 --mca plm_rsh_agent " + agent)
		l := record(t, 3, append(options, prefix.Compile(t, scenes), "ring")...)
		l.MustSucceed(t)
		l.checkRing(t, 3, "MPI_Send", marked(t, scenes, "send"))
		for _, a := range l.arrows {
			if a.receive.Ts-a.send.Ts > 10e6 {
				t.Fatalf("a message took from %v to %v", a.send, a.receive)
			}
		}
		expect(t, l.Result, `2 +hostb `, `\n +shared memory +4.0 MiB`, `\n +tcp r1 `, `\n +tcp r2 `)
	})
}
