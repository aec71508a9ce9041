// Package prebuilt tests how programs that were built for another MPI come to run on Highball, or
// are stopped, and that other programs don't notice.
package prebuilt

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
	"github.com/highball-mpi/highball/test/testbed"
)

// A scenario is a script. All its output must match out; it must fail, with a match for complaint
// on standard error, or else succeed with nothing there.
type scenario struct{ name, script, out, complaint string }

// A workshop is a directory in which scripts build programs and run them.
type workshop string

func newWorkshop(t *testing.T, build string) workshop {
	t.Helper()
	testenv.Tool(t, "mpicc.mpich")
	testenv.Tool(t, "mpicc.openmpi")
	w := workshop(t.TempDir())
	w.shell(t, build).MustSucceed(t)
	return w
}

func (w workshop) shell(t *testing.T, script string) prefix.Result {
	t.Helper()
	sources, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	return prefix.Exec(t, []string{"P=" + prefix.Dir(t), "S=" + sources}, "bash", "-ec", `cd "$0"; PATH=$P/bin:$PATH; `+script, string(w))
}

func (w workshop) play(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			r := w.shell(t, s.script)
			fails := s.complaint != ""
			if !regexp.MustCompile(`^`+s.out+`$`).MatchString(strings.TrimSpace(r.Stdout)) || (r.Status != 0) != fails ||
				(r.Stderr != "") != fails || !regexp.MustCompile(s.complaint).MatchString(r.Stderr) {
				t.Errorf("want %q and the complaint %q, got %v", s.out, s.complaint, r)
			}
		})
	}
}

// The programs carry DT_RPATH, which beats LD_LIBRARY_PATH.
const buildPeers = `
	system=$(dirname "$(realpath "$(cc -print-file-name=libmpich.so)")")
	for peer in mpich openmpi; do mpicc.$peer $S/which.c -o $peer -Wl,--disable-new-dtags,-rpath,$system; done
	mkdir lib; ln -s $system/libmpi.so.40 lib/libmpi.so; ln -s $system/libmpich.so.12 lib/
`

func TestProgramsGetTheirFront(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "python3")
	const both = "2 on Highball"
	newWorkshop(t, buildPeers+`
		cc $S/open.c -o open; cc -shared -fPIC $S/auditor.c -o auditor.so
		cc -shared -fPIC $S/stranger.c -Wl,-soname,libmpi_abi.so.1 -o lib/libmpi_abi.so.1
		cc -I$P/include $S/which.c lib/libmpi_abi.so.1 -Wl,--disable-new-dtags,-rpath,$PWD/lib -o standard
	`).play(t, []scenario{
		{name: "MPICH", script: `mpirun -n 2 ./mpich`, out: both},
		{name: "Open MPI", script: `mpirun -n 2 ./openmpi`, out: both},
		{name: "another MPI's standard ABI", script: `mpirun -n 2 ./standard`, out: both},
		{name: "three ABIs in a job", script: `mpirun --oversubscribe -n 1 ./mpich : -n 1 ./openmpi : -n 1 ./standard`, out: "3 on Highball"},
		{name: "wrapper", script: `mpirun -n 2 sh -c 'cd /; "$0"/openmpi && "$0"/mpich' $PWD`, out: both + "\n" + both},
		{name: "wrapper that closes descriptors", out: both + "\n1 on Highball",
			script: `mpirun -n 2 python3 -c 'import subprocess; subprocess.run(["./openmpi", "-", "./mpich"], check=True)'`},
		{name: "wrapper that has them closed on exec", out: both,
			script: `mpirun -n 2 python3 -c 'import os; os.set_inheritable(10, False); os.system("./mpich")'`},
		{name: "a rank's child", script: `mpirun -n 2 ./mpich - ./openmpi`, out: both + "\n1 on Highball"},
		{name: "opened by soname", script: `mpirun -n 1 ./open libmpi.so.12`, out: ".*/lib/highball/mpich/libmpi.so.12"},
		{name: "opened by path", script: `mpirun -n 1 ./open "$(realpath lib/libmpich.so.12)"`, out: ".*/lib/highball/mpich/libmpi.so.12"},
		{name: "opened by a link", script: `mpirun -n 1 ./open lib/libmpi.so`, out: ".*/lib/highball/openmpi/libmpi.so.40"},
		{name: "found by a link", script: `LD_LIBRARY_PATH=lib mpirun -n 1 ./open libmpi.so`, out: ".*/lib/highball/openmpi/libmpi.so.40"},
		{name: "probed for in vain", script: `: >libmpi.so; mpirun -n 1 sh -c './open lib/libmpi.so.12; ./open ./libmpi.so'`, out: "absent\nabsent"},
		{name: "the user's auditor", script: `mpirun -n 1 -x LD_AUDIT=$PWD/auditor.so ./openmpi`, out: "audited\n1 on Highball"},
		{name: "highball run", script: `highball run openmpi; highball run -- ./mpich idle --help`, out: "1 on Highball\nidle"},
		{name: "highball run of nothing", script: `highball run absent || [ $? != 127 ]`, complaint: `"absent".*not found`},
		{name: "awkward prefixes", out: strings.Repeat(both+"\n1 on Highball\n?", 2), script: `
			cp -a $P moved; at=$PWD/moved
			for place in "$PWD/a b:c" "$PWD/$(printf %0250d)"; do
				mv "$at" "$place"; at=$place
				"$at/bin/mpirun" -n 2 sh -c ./openmpi; "$at/bin/highball" run ./mpich
			done`},
		{name: "a job within a job", script: `mpirun -n 1 mpirun -n 1 printenv LD_AUDIT`, out: "[^:]*/libhighball_loader.so"},
		{name: "turned off", script: `mpirun -n 1 mpirun --mca replace_mpi off -n 1 env | grep -c -e ^LD_AUDIT -e 'could not replace' || :`, out: "0"},
	})
}

func TestBystandersAreUnharmed(t *testing.T) {
	t.Parallel()
	const tunables = "GLIBC_TUNABLES=glibc.malloc.check=0:glibc.rtld.optional_static_tls=0x100"
	newWorkshop(t, `
		cc -pthread $S/bystander.c -o plain
		cc -DSTORAGE -DLIBRARY -shared -fPIC $S/bystander.c -o libstorage.so
		cc -DSTORAGE $S/bystander.c $PWD/libstorage.so -o storage; ln -s storage link
		for kind in address thread; do cc -DSTORAGE -fsanitize=$kind $S/bystander.c $PWD/libstorage.so -o $kind; done
	`).play(t, []scenario{
		{name: "small stacks", script: `mpirun -n 1 ./plain`, out: "plain"},
		{name: "a library's storage", script: tunables + ` mpirun -n 1 ./link 'a b' ''`, out: `link\[a b\]\[\] ` + tunables},
		{name: "sanitizers", script: `mpirun -n 1 sh -c './address && setarch -R ./thread'`, out: "address\nthread"},
		{name: "the other MPIs' tools", script: `mpirun -n 1 sh -c 'mpicc.openmpi --showme:libs && ompi_info --version && mpichversion' >out; head -2 out`,
			out: "mpi.*\nOpen MPI.*"},
	})
}

func TestOveralignedStorage(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" {
		t.Skip("only x86-64 marks the libraries whose storage must be static")
	}
	const aligned = "-Wl,--no-as-needed $PWD/libaligned.so"
	newWorkshop(t, `
		echo '_Alignas(4096) __thread char storage[40 << 20]; char *find(void) { return storage; }' |
			cc -shared -fPIC -ftls-model=initial-exec -xc - -o libaligned.so
		mpicc $S/which.c `+aligned+` -o ours; mpicc.openmpi $S/which.c `+aligned+` -o openmpi; mpicc.mpich $S/which.c `+aligned+` -o mpich
	`).play(t, []scenario{
		{name: "ours", script: `mpirun -n 1 ./ours`, out: "1 on Highball"},
		{name: "Open MPI's", script: `mpirun -n 1 ./openmpi`, out: "1 on Highball"},
		{name: "MPICH's", script: `mpirun -n 1 ./mpich`, out: "1 on Highball"},
		{name: "the environment", out: "same", script: `LD_LIBRARY_PATH=/usr mpirun -n 1 sh -c '
			export LD_PRELOAD=$PWD/libaligned.so; env >with; unset LD_PRELOAD; env >without'; grep -vx "LD_PRELOAD=$PWD/libaligned.so" with | diff - without && echo same`},
	})
}

// This loader is built to distrust every dynamic linker, as the real one does glibc before 2.35 on arm64.
func TestCallsAreBoundAtOnceWhereAuditingWouldCorruptThem(t *testing.T) {
	t.Parallel()
	testenv.Root(t)
	const distrusting = `LD_AUDIT=$PWD/highball/libhighball_loader.so `
	newWorkshop(t, `
		mkdir highball; cc -DFIRST_SAFE_VERSION=99 -D_GNU_SOURCE -U_FORTIFY_SOURCE -Os -fPIC -ffreestanding -fno-stack-protector -shared -nostdlib \
			$S/../../../abi/loader/*.c -o highball/libhighball_loader.so
		ln -s $P/lib/highball/* highball/ 2>/dev/null || :
		cc -pthread $S/bystander.c -o plain; ln -s plain link; cc $S/open.c -o open
		cc -DSTORAGE -DLIBRARY -shared -fPIC $S/bystander.c -o libstorage.so; cc -DSTORAGE $S/bystander.c $PWD/libstorage.so -o storage
	`).play(t, []scenario{
		{name: "restarted", script: distrusting + `./link 'a b'`, out: `link\[a b\] LD_BIND_NOW=1`},
		{name: "once for all children", script: distrusting + `sh -c 'env | grep -c ^LD_BIND_NOW=1'`, out: "1"},
		{name: "the user's setting", script: distrusting + `LD_BIND_NOW=yes ./plain`, out: "plain LD_BIND_NOW=yes"},
		{name: "an empty setting", script: distrusting + `LD_BIND_NOW= ./plain`, out: "plain LD_BIND_NOW= LD_BIND_NOW=1"},
		{name: "and again for storage", script: distrusting + `./storage`, out: "storage LD_BIND_NOW=1"},
		{name: "no way to restart", script: `unshare --mount sh -c 'mount -t tmpfs none /proc; ` + distrusting + `./plain'`, complaint: "set LD_BIND_NOW=1"},
		{name: "still replacing", script: distrusting + `./open libmpi.so.12`, out: ".*/highball/mpich/libmpi.so.12"},
	})
}

// Other MPIs start here, so the test has a network of its own. That has two hosts, too.
func TestNothingRunsOnAnotherMPIUnnoticed(t *testing.T) {
	t.Parallel()
	const unreplaced, cleared = "Highball could not replace this program's MPI", "a wrapper cleared its environment"
	testbed.Run(t, "5000", func(t *testing.T) {
		newWorkshop(t, buildPeers+`
			mpicc $S/which.c -o ours
			cc -shared -fPIC $S/stranger.c -Wl,-soname,libmpi.so.20 -o lib/libmpi.so.20
			cc -I$P/include $S/which.c lib/libmpi.so.20 -Wl,-rpath,$PWD/lib -o old
			cc -I$P/include -c $S/which.c; cc -rdynamic which.o $S/stranger.c -o static
		`).play(t, []scenario{
			{name: "other hosts", script: `mpirun --mca plm_rsh_agent ` + testbed.Agent + ` -H hosta,hostb ./openmpi`, out: "2 on Highball"},
			{name: "an unknown soname", script: `mpirun -n 2 ./old`, complaint: "libmpi.so.20 is an MPI library that Highball has no replacement for"},
			{name: "an unknown soname in a rank's child", script: `mpirun -n 1 ./ours - './old idle'`, out: "1 on Highball\nidle"},
			{name: "linked statically", script: `mpirun -n 2 ./static`, complaint: "/static has an MPI linked in statically"},
			{name: "Open MPI with no loader", script: `mpirun -n 2 env -u LD_AUDIT ./openmpi`, complaint: unreplaced},
			{name: "MPICH with no loader", script: `mpirun -n 2 env -u LD_AUDIT ./mpich`, complaint: unreplaced},
			{name: "threaded MPICH with no loader", script: `mpirun -n 2 env -u LD_AUDIT ./mpich thread`, complaint: `rank \d on \S+ runs on another MPI`},
			{name: "the same under highball run", script: `highball run env -u LD_AUDIT ./mpich thread`, complaint: unreplaced},
			{name: "theirs with no environment", script: `mpirun -n 2 sh -c 'env -i ./mpich linger; :' >/dev/null`, complaint: `has loaded ".*libmpich.*` + cleared},
			{name: "ours with no environment", script: `mpirun -n 2 env -i ./ours`, complaint: "one of 2 ranks, but " + cleared},
			{name: "ours with no socket either", script: `mpirun -n 2 bash -c 'env -i ./ours 10>&-; exit $?'`, complaint: cleared},
			{name: "ours alone on purpose", script: `mpirun -n 2 env -i PMI_SIZE=1 ./ours; mpirun -n 1 env -i ./ours`, out: "(1 on Highball\n?){3}"},
			{name: "a rank's child with no environment", script: `mpirun -n 2 ./ours - 'env -i ./ours'`, out: "2 on Highball\n1 on Highball"},
			{name: "turned off", script: `mpirun --mca replace_mpi off -n 2 ./mpich`, out: "2 on another MPI"},
		})
	})
}

func TestProgramsKeepTheirOwnCxxBindings(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, `for peer in mpich openmpi; do mpicxx.$peer $S/bindings.cc -o $peer; done`)
	for _, peer := range []string{"mpich", "openmpi"} {
		w.play(t, []scenario{
			{peer, "mpirun -n 2 ./" + peer, "Highball 3 20 2 7", ""},
			{peer + " with a callback", "mpirun -n 1 ./" + peer + " callback", "", "does not support the reduction functions of the C"},
		})
	}
}
