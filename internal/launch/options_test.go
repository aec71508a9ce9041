package launch

import (
	"fmt"
	"strings"
	"testing"
)

// A scriptCase is a shell script, and what it must give.
type scriptCase struct {
	name, script   string
	status         int
	stdout, stderr string // stdout with its lines sorted
}

func runScripts(t *testing.T, cases []scriptCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if got := sortLines(start(t, "export HOME=$PWD; "+c.script).finish(c.status, c.stderr)); got != c.stdout {
				t.Errorf("got %.500q, want %q", got, c.stdout)
			}
		})
	}
}

func TestRunningOptions(t *testing.T) {
	const both = ` sh -c 'echo out$PMI_RANK; echo err$PMI_RANK >&2'`
	const program = `mkdir d; printf '#!/bin/sh\necho $1 ${PWD##*/}' >prog; chmod +x prog; `
	runScripts(t, []scriptCase{
		{"-x", `B=own mpirun -x A='1 $2=' -x B -x C -n 1 printenv A B`, 0, "1 $2=\nown\n", "mpirun: not passing on \"C\", which is not set\n"},
		{"-x is one program's", `mpirun -genv G 1 -x A=1 -n 1 sh -c 'echo 0$G$A' : -env A 2 -genv H=3 -n 1 sh -c 'echo 1$G$A$H' : -n 1 sh -c 'echo 2$G$A'`, 0, "011\n1123\n21\n", ""},
		{"lists and unsetting", `L=b U1=x U2=y mpirun --prepend-env 'L[,]' a --append-env L c --unset-env 'U*' -n 1 sh -c 'echo $L$U1$U2'`, 0, "a,b:c\n", ""},
		{"-x PATH finds the program", program + `mv prog d; mpirun -x PATH=$PWD/d -wdir /usr -n 1 prog a; mpirun --path d -wdir /usr -n 1 prog b`, 0, "a usr\nb usr\n", ""},
		{"-wdir", program + `mkdir e; cp prog e/inner; mpirun -wdir d -n 1 ./prog a : -wd e -n 1 ./inner b : --wdir e -n 1 inner c`, 0, "a d\nb e\nc e\n", ""},
		{"-wdir missing", `cd /; mpirun -wdir nonesuch -n 1 true`, 1, "", "mpirun: can't start rank 0: working directory \"/nonesuch\": no such file or directory\n"},
		{"who am I", `OMPI_COMM_WORLD_RANK=9 mpirun -n 2 sh -c 'echo $(printenv OMPI_COMM_WORLD_RANK OMPI_COMM_WORLD_SIZE OMPI_COMM_WORLD_LOCAL_RANK ` +
			`OMPI_COMM_WORLD_LOCAL_SIZE OMPI_COMM_WORLD_NODE_RANK MPI_LOCALRANKID)'`, 0, "0 2 0 2 0 0\n1 2 1 2 1 1\n", ""},
		{"local ranks span agents", `ulimit -n 70; mpirun -n 3 sh -c 'echo $OMPI_COMM_WORLD_LOCAL_RANK/$OMPI_COMM_WORLD_LOCAL_SIZE'`, 0, "0/3\n1/3\n2/3\n", ""},
		{"Hydra's options", `echo localhost:3 >h; mpirun -f h -ppn 2 -l -genvall echo x`, 0, "[0] x\n[1] x\n", ""},
		{"idle options", `mpirun --allow-run-as-root --prefix /opt --hetero-nodes -n 1 echo x`, 0, "x\n", ""},

		{"tags", `mpirun --tag-output -n 2` + both + ` 2>&1`, 0, "[1,0]<stderr>:err0\n[1,0]<stdout>:out0\n[1,1]<stderr>:err1\n[1,1]<stdout>:out1\n", ""},
		{"tags on much output", `mpirun --tag-output -n 3 seq 100000 | sed -E 's/^(.1,..<stdout>:)[0-9]+$/\1/' | sort | uniq -c | tr -d ' '`, 0,
			"100000[1,0]<stdout>:\n100000[1,1]<stdout>:\n100000[1,2]<stdout>:\n", ""},
		{"mpirun's words have no tag", `mpirun --tag-output -n 1 sh -c 'printf x >&2; exit 3'`, 3, "", "[1,0]<stderr>:x\nmpirun: rank 0 on HOST exited with status 3\n"},
		{"timestamps", `mpirun --output tag,timestamp -n 1 echo x | sed -E 's/^... ... .. ..:..:.. [0-9]{4}/T/'`, 0, "T[1,0]<stdout>:x\n", ""},
		{"merged in order", `mpirun --merge-stderr-to-stdout -n 1 sh -c 'for i in 1 3 5; do echo $i; echo $((i+1)) >&2; done' | tr -d '\n'`, 0, "123456", ""},
		{"output files", `for i in 1 2; do mpirun --output-filename o/p -n 2` + both + ` 2>&1 | wc -l; done; grep -r . o`, 0,
			"4\n4\no/p/1/rank.0/stderr:err0\no/p/1/rank.0/stdout:out0\no/p/1/rank.1/stderr:err1\no/p/1/rank.1/stdout:out1\n", ""},
		{"only files", `mpirun --output-filename a:b:nojobid,nocopy -n 10 seq 100000; seq 100000 | cmp - a:b/rank.09/stdout`, 0, "", ""},
		{"flat files", `mpirun --output file=log:nocopy -n 1` + both + `; grep . log*`, 0, "log.1.0.err:err0\nlog.1.0.out:out0\n", ""},
		{"files refused", `touch f; mpirun --output-filename f echo started`, 1, "", "mpirun: can't create the files for the job's output: mkdir f: not a directory\n"},

		{"50 MB of input", `head -c 50M /dev/urandom >in; cat in | mpirun -n 2 --stdin 1 sh -c '[ $PMI_RANK = 0 ] || cmp in -'`, 0, "", ""},
		{"input to all", `seq 200000 >in; mpirun --stdin all -n 2 cmp in - : -n 1 true : -n 1 head -1 <in`, 0, "1\n", ""},
		{"input left alone", `seq 2 | while read i; do mpirun --stdin none -n 1 sh -c "cat; echo got $i"; done`, 0, "got 1\ngot 2\n", ""},
		{"input to no rank", `mpirun --stdin 2 -n 2 echo started`, 1, "", "mpirun: --stdin names rank 2, but the job has ranks 0 to 1\n"},

		// The rank must have joined by then, on a loaded machine too.
		{"timeout", `mpirun --timeout 5 -n 1 rank hang 2>said; status=$?; sed 's/pid [0-9]*/pid N/' said >&2; exit $status`, 110, "",
			"highball: no rank is known to be waiting in MPI; 1 of 1 did not answer\n  rank 0  unresponsive (pid N on HOST)\n" +
				"mpirun: the job was ended at its time limit of 5 s\n"},
		{"timeout from the environment", `MPIEXEC_TIMEOUT=1 mpirun -n 2 sleep 100`, 110, "", "mpirun: the job was ended at its time limit of 1 s\n"},
		{"within the timeout", `mpirun --timeout 100 -n 1 true`, 0, "", ""},
		{"pid", `mpirun --report-pid p -n 1 true & wait; echo $! | cmp - p`, 0, "", ""},

		{"app file", `printf '\xef\xbb\xbf# two\r\n\r\n-n 1 printf "[%%s]\\n" "a b" x#y # z\r\n-np 2 -x A=2 printenv A B\r\n' >app; mpirun -x A=1 -x B=3 --app app`, 0,
			"2\n2\n3\n3\n[a b]\n[x#y]\n", ""},
		{"bad app file", `printf -- '-n 1 true\n-n 2' >app; mpirun --app app`, 1, "", "mpirun: app:2: no program to run; expected [OPTION...] PROGRAM [ARGUMENT...]\n"},
		{"hostfile from Windows", `printf '\xef\xbb\xbf# mine\r\n\r\nLocalHost SLOTS = 3 # all\r\n' >h; mpirun --hostfile h --bind-to none echo x`, 0, "x\nx\nx\n", ""},
		{"absurd hostfile", `echo localhost slots=99999999999 >h; mpirun --hostfile h true 2>&1; echo $?`, 0,
			"1\nmpirun: h:1: \"99999999999\" is not a number of slots from 0 to 131072; expected HOST [slots=N] [max_slots=N], or HOST:N\n", ""},
		{"endless hostfile", `mpirun --hostfile <(yes localhost) true 2>&1 | grep -c 'limit of 16 MiB'`, 0, "1\n", ""},
	})
}

func TestParameters(t *testing.T) {
	const file = `mkdir .openmpi; printf '# mine\r\neager_limit = 1k\r\n' >.openmpi/mca-params.conf; `
	const tune = `echo '--mca btl_vader_eager_limit 2k -x A=1' >t; `
	const show = ` -n 1 rank params`
	runScripts(t, []scriptCase{
		{"file", file + `mpirun` + show + `; rank params`, 0, "eager_limit=1k\neager_limit=1k\n", ""},
		{"tune beats the file", file + tune + `mpirun --tune t` + show + ` 'run=printenv A'`, 0, "1\neager_limit=2k\n", ""},
		{"environment beats tune", file + tune + `OMPI_MCA_eager_limit=3k mpirun -am t` + show, 0, "eager_limit=3k\n", ""},
		{"--mca beats all", file + `OMPI_MCA_eager_limit=3k mpirun -gmca btl_sm_eager_limit 4096` + show, 0, "eager_limit=4k\n", ""},
		{"-x is like --mca", `OMPI_MCA_smsc=junk mpirun -x OMPI_MCA_smsc=none` + show + ` :` + show, 0, "smsc=none\nsmsc=none\n", ""},
		{"empty undoes", file + `OMPI_MCA_eager_limit=3k mpirun --mca eager_limit ''` + show, 0, "", ""},
		{"another file", file + `echo smsc=none >f; mpirun --mca mca_base_param_files f` + show, 0, "smsc=none\n", ""},
		{"Open MPI's names", `mpirun --mca pml ob1 --mca btl vader,self --mca mpool_sm_min_size 67108864 --mca coll_ml_priority 0 ` +
			`--mca btl_vader_single_copy_mechanism none` + show, 0, "btl=self,sm\ncoll_hierarchy=off\nsm_pool_size=64m\nsmsc=none\n", ""},
		{"a script for UCX", `mpirun --mca pml ucx --mca btl ^vader,tcp,openib -n 2 rank params fence`, 0, "", ""},
		{"no transport", `mpirun --mca btl ^sm,tcp -n 2 echo started`, 1, "", "mpirun: btl leaves the ranks no transport to each other; allow sm or tcp, as in --mca btl self,sm,tcp\n"},
		{"one rank needs none", `mpirun --mca btl self` + show, 0, "btl=self\n", ""},
		{"one note", `OMPI_MCA_eager_limt=1 mpirun --mca eager_limt 2 --mca eager_limt 3 -n 2 true; mpirun -q --mca eager_limt 2 true`, 0, "",
			"mpirun: ignoring --mca eager_limt, which means nothing here; the nearest name is eager_limit\n"},
		{"bad value in a file", `mkdir .openmpi; echo coll_han_priority=high >.openmpi/mca-params.conf; mpirun echo started 2>&1 | sed "s|$PWD||"`, 0,
			"mpirun: /.openmpi/mca-params.conf:1: coll_han_priority can't be \"high\": it takes a whole number, of which 0 or less means off\n", ""},
		{"options as parameters", `OMPI_MCA_rmaps_base_oversubscribe=true mpirun --prtemca orte_tag_output 1 --mca mca_base_env_list 'A=a;B=b' -H localhost -n 2 sh -c 'echo $A$B'`, 0,
			"[1,0]<stdout>:ab\n[1,1]<stdout>:ab\n", ""},
		{"options beat parameters", `export OMPI_MCA_rmaps_base_mapping_policy=ppr:3:node OMPI_MCA_hwloc_base_binding_policy=none; ` +
			`mpirun -H localhost:4 echo a; mpirun -H localhost:4 -N 1 echo b`, 0, "a\na\na\nb\n", ""},
	})
}

func TestStatusIsTheSameInEveryRun(t *testing.T) {
	runs := 200
	if testing.Short() {
		runs = 10
	}
	var cases []scriptCase
	for failure, status := range map[string]int{"rank fence exit=3": 3, "rank fence abort=7": 7, `sh -c 'kill -SEGV $$'`: 139} {
		script := fmt.Sprintf(`ulimit -c 0; for i in {1..%d}; do mpirun -n 1 rank fence hang : -n 1 %s 2>/dev/null; echo $?; done`, runs, failure)
		cases = append(cases, scriptCase{fmt.Sprint(status), script, 0, strings.Repeat(fmt.Sprintln(status), runs), ""})
	}
	runScripts(t, cases)
}

func TestDisplayAllocation(t *testing.T) {
	const want = "======================   ALLOCATED NODES   ======================\n\tused: slots=2\n\tspare: slots=3\n" +
		"=================================================================\n"
	for _, option := range []string{"--display-allocation", "--display alloc"} {
		if got := start(t, "mpirun --do-not-launch -H used:2,spare:3 -n 1 "+option+" true").finish(0, ""); got != want {
			t.Errorf("%s: got %q, want %q", option, got, want)
		}
	}
}

func TestHintsAreCloseOrAbsent(t *testing.T) {
	runScripts(t, []scriptCase{
		{"far parameter", `mpirun --mca mpi_make_it_fast 1 -n 1 true`, 0, "", "mpirun: ignoring --mca mpi_make_it_fast, which means nothing here\n"},
		{"far option", `mpirun --make-it-fast true`, 1, "", "mpirun: unknown option \"--make-it-fast\" (see mpirun --help)\n"},
		{"needless names", `OMPI_MCA_btl_openib_allow_ib=1 mpirun --mca mpi_yield_when_idle 1 --mca osc ^ucx -n 1 true`, 0, "", ""},
	})
}
