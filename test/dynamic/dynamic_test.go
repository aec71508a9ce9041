// Package dynamic tests how real jobs meet, part and die. What the calls return is tested in
// test/capi.
package dynamic

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
	"github.com/highball-mpi/highball/test/testbed"
)

// preamble gives scripts their verbs. serve starts a job, and reads the name of its port.
const preamble = `
serve() { mkfifo out; "$@" >out & job=$!; exec 3<out; read -r port <&3; }
why() { until highball why $job 2>&1 | grep -E "$1"; do sleep 0.05; done; }
trap 'kill $(jobs -p) 2>/dev/null' EXIT
`

// A scenario is a script, in which $J is testdata/jobs.c, with its status and patterns for its output.
type scenario struct {
	name, script   string
	status         int
	stdout, stderr string
}

const (
	silence  = `^$`
	peerDied = `this job ends, because one that it is connected to \(jobs on \S+\) has ended without MPI_Finalize`
)

func play(t *testing.T, scenarios []scenario, environ ...string) {
	program := prefix.Compile(t, "testdata/jobs.c")
	environ = append(environ, "PATH="+prefix.Dir(t)+"/bin:"+os.Getenv("PATH"), "J="+program)
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			r := prefix.Exec(t, append(environ, "DIR="+t.TempDir()), "timeout", "-k", "5", "40", "bash", "-c", `cd "$DIR"`+preamble+s.script)
			if r.Status != s.status || !regexp.MustCompile("(?s)"+s.stdout).MatchString(r.Stdout) || !regexp.MustCompile("(?s)"+s.stderr).MatchString(r.Stderr) {
				t.Errorf("want status %d, stdout %q and stderr %q, got %v", s.status, s.stdout, s.stderr, r)
			}
		})
	}
	processes, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, exe := range processes {
		if target, _ := os.Readlink(exe); target == program {
			t.Errorf("%s has outlived its job", filepath.Dir(exe))
		}
	}
}

func TestOnOneHost(t *testing.T) {
	play(t, []scenario{
		{"output", `mpirun -n 1 --tag-output $J spawn speaks speaks | sort -k4`, 0,
			`^\[1,0\]<stdout>:rank 0 of 1 speaks[^\n]*\n(\[\d\d+,[01]\]<stdout>:rank [01] of 2 speaks[^\n]*\n){2}$`, silence},
		{"no launcher", `$J spawn speaks speaks >log; grep -c speaks log`, 0, `^3\n$`, silence},
		{"a child aborts", `mpirun -n 2 $J spawn waits aborts`, 42, silence, `in the spawned job of \S+, rank 1 aborted`},
		{"a child dies", `mpirun -n 2 $J spawn waits dies`, 137, silence, peerDied},
		{"a child dies with no launcher", `$J spawn waits dies`, 58, silence, peerDied},
		{"a parent aborts", `mpirun -n 2 $J spawn aborts waits`, 42, silence, `rank 1 aborted`},
		{"a parent dies with no launcher", `$J spawn dies waits | cat`, 0, silence, peerDied},
		{"a parent dies while its children start", `mkfifo up; CHILD=sh $J spawn waits -c 'echo; exec sleep 600' >up & job=$!
			{ read; kill -KILL $job; cat; } <up`, 0, `^\n?$`, ``},
		{"no such program", `CHILD=./missing $J spawn waits waits`, 53, silence, `MPI_Comm_spawn at \S*jobs.c:\d+: .*"./missing": no such file`},
		{"a child fails after parting", `mpirun -n 1 $J spawn outlives crashes-later 2>log & job=$!
			until grep -qs 'status 3' log; do sleep 0.01; done; touch go; wait $job`, 3, `^outlived\n$`, silence},
		{"a child outlives its parent", `{ $J spawn disconnects outlives; touch go; } | cat`, 0, `^outlived\noutlived\n$`, silence},
		{"an interrupt", `mpirun -n 1 $J spawn waits waits & job=$!; why 'another job' >/dev/null; kill $job; wait $job`, 143, silence, `ended by SIGTERM`},
		{"no room", `mpirun -n 1 -H localhost:2 --nooversubscribe $J spawn waits waits`, 53, silence, `2 processes of \S+ were asked for, but 1 slots are free`},
		{"a child revokes", `mpirun -n 2 $J spawn is-revoked revokes`, 0, silence, silence},
		{"a cancel after the children have finalized", `mpirun -n 2 $J spawn outwaits frees`, 0, silence, silence},
		{"a cancel after the parent has finalized", `mpirun -n 2 $J spawn frees outwaits`, 0, silence, silence},
		{"many in a row", `mpirun -n 1 $J many 12`, 0, silence, silence},
		{"windows and files", `mpirun -n 2 $J spawn shares shares`, 0, silence, silence},
		{"two mpiruns", `serve mpirun -n 2 $J accept disconnects "$DIR"; why 'rank 0.*MPI_Comm_accept' &&
			mpirun -n 3 $J lookup disconnects "$DIR" && wait $job`, 0, `MPI_Comm_accept`, silence},
		{"a client dies", `serve mpirun -n 2 $J accept waits "$DIR"; $J connect dies "$port"; wait $job`, 58, silence, peerDied},
		{"nobody accepts", `serve $J accept dawdles "$DIR"; mpirun -n 1 $J connect waits "$port" & job=$!; why 'MPI_Recv' >/dev/null
			MPIR_CVAR_CH4_COMM_CONNECT_TIMEOUT=0.05 mpirun -n 2 $J connect waits "$port"; touch go; wait`, 0, silence, `did not accept in time.*MPI_ERR_PORT`},
		{"mpirun is killed", `mpirun -n 1 $J spawn waits waits > >(cat; touch closed) & job=$!; why 'another job' >/dev/null; kill -KILL $job
			until [ -e closed ]; do sleep 0.01; done`, 0, silence, ``},
	}, "OMPI_MCA_btl=self,sm") // these open no network port
}

func TestJobsThatWaitForEachOther(t *testing.T) {
	const (
		awaitReport = ` 2>log & job=$!; until grep -qs 'They go on' log; do sleep 0.05; done; cat log; kill $job`
		row         = `MPI_Recv for another job, tag 0 +\S*jobs.c:\d+[^\n]*\n`
		bothJobs    = `rank 0 +` + row + `job \d+ \(\S+ waits\): 2 of 2 ranks are waiting in MPI\n +ranks 0-1 +` + row
		noProgress  = `^highball: no progress for \S+: 2 jobs wait for each other\n.*` + bothJobs + `That they are stuck can't be proved[^\n]*\n$`
	)
	play(t, []scenario{
		{"a busy child is no alarm", `mpirun -n 1 $J spawn waits dawdles & job=$!
			why 'MPI_Recv for another job.* [1-9][.0-9]* ?s'; touch go; wait $job`, 0, `jobs.c:\d+`, silence},
		{"a cycle", `mpirun -n 1 $J spawn waits waits` + awaitReport, 0, noProgress, silence},
		{"a cycle with no launcher", `$J spawn waits waits` + awaitReport, 0, noProgress, ``},
		{"the time limit", `mpirun -n 1 --timeout 2 --mca stall_report_after 60 $J spawn waits waits`, 110, silence, bothJobs},
		{"the children have finalized", `mpirun -n 1 $J spawn waits speaks`, 1, `speaks`,
			`deadlock: rank 0 waits for another job, which has finalized\n +rank 0 +MPI_Recv from a job that has ended`},
		{"they lean on buffering", `mpirun -n 2 --mca unexpected_limit 256k --mca stall_report_after 60 $J spawn floods floods`, 0, silence,
			`^(highball: note: another job relies on buffering[^\n]*\n){1,2}$`},
	}, "OMPI_MCA_btl=self,sm", "OMPI_MCA_stall_report_after=0.2")
}

func TestUnderAnotherLauncher(t *testing.T) {
	hydra := testenv.Tool(t, "mpiexec.hydra")
	play(t, []scenario{{"hydra", hydra + ` -n 2 $J spawn speaks speaks | grep -c speaks`, 0, `^4\n$`, silence}}, "OMPI_MCA_btl=self,sm")
}

func TestBetweenHosts(t *testing.T) {
	testbed.Run(t, "--decoy 1000 1000", func(t *testing.T) {
		all := "ALL=" + prefix.Compile(t, "../capi/testdata/dynamic.c")
		play(t, []scenario{
			{"every call", `mpirun -H hosta:2,hostb:3 -n 2 $ALL`, 0, silence, silence},
			{"free slots", `mpirun -H hosta:1,hostb:2 -n 1 $J spawn speaks speaks | grep -c 'of 2 speaks on hostb'`, 0, `^2\n$`, silence},
			{"windows and files", `CHILD_HOST=hostb mpirun -n 2 $J spawn shares shares`, 0, silence, silence},
			{"a parent revokes", `CHILD_HOST=hostb mpirun -n 2 $J spawn revokes is-revoked`, 0, silence, silence},
			{"a child dies", `CHILD_HOST=hostb mpirun -n 2 $J spawn waits dies`, 137, silence, peerDied},
			{"no network on one host", `mpirun -n 1 $J spawn waits dawdles & job=$!; why 'another job' >/dev/null; ss -Hltn; touch go; wait $job`, 0, silence, silence},
			{"strangers", `serve mpirun -n 2 $J accept disconnects "$DIR"; at=${port##*[;,]}
				exec 4<>/dev/tcp/${at%:*}/${at#*:} 5<>/dev/tcp/${at%:*}/${at#*:}; head -c 100 /dev/urandom >&5
				mpirun -H hostb -n 1 $J connect disconnects "${port/;/;x}" 2>&1 | grep MPI_ERR_PORT
				mpirun -H hostb:2 -n 2 $J connect disconnects "$port" && wait $job`, 0, `is not this port`, silence},
		}, all, "OMPI_MCA_plm_rsh_agent="+testbed.Agent)
	})
}
