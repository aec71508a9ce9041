package hosts

import (
	"testing"

	"github.com/highball-mpi/highball/test/slurm"
	"github.com/highball-mpi/highball/test/testbed"
)

func TestSSH(t *testing.T) {
	t.Parallel()
	testbed.Run(t, "--decoy 5000 5000", overSSH)
}

func overSSH(t *testing.T) {
	useAgent(t, testbed.SSH(t, "hostb"))
	play(t, []scenario{
		{"PMI", `mpirun -H hosta:2,hostb:2 --bind-to none exchange | sort`, 0,
			"0 hosta (vector,(0,2,2))\n1 hostb (vector,(0,2,2))\n2 hostb (vector,(0,2,2))\n3 hosta (vector,(0,2,2))\n", "said once\n"},
		{"arguments", `mpirun -H hostb printf '[%s]' 'a  b' "it's" '"$HOME"' '' '*;\' $'x\ny\xff'`, 0,
			"[a  b][it's][\"$HOME\"][][*;\\][x\ny\xff]", ""},
		{"environment and directory", `mkdir "a 'b" && cd "a 'b" && A='$(x) y' DISPLAY=:1 mpirun -H hostb -x B='"z"' --mca eager_limit 1k ` +
			`sh -c 'echo "$A|$B|$OMPI_MCA_eager_limit|$DISPLAY|$(basename "$(pwd -P)")"'`, 0, "$(x) y|\"z\"|1k||a 'b\n", ""},
		{"user and port", `echo root@hostb port=2222 >h; mpirun -f h -n 1 sh -c 'echo ${SSH_CONNECTION##* }'`, 0, "2222\n", ""},
		{"another user", `mpirun -H stranger@hostb true`, 1, "", `mpirun: can't start on hostb: ssh ended with exit status 255\n.*stranger@hostb: Permission denied.*`},
		{"an option for a host", `mpirun -H -oProxyCommand=x true`, 1, "", `mpirun: .*is not a host name.*`},
		{"prefix", `mkdir -p "p '\$x/bin" && cp "$(command -v mpirun)" "p '\$x/bin" && ` +
			`mpirun -H hostb --prefix "$PWD/p '\$x" sh -c 'p=${PATH%%:*}; echo "${p#"$PWD"}"'`, 0, "/p '$x/bin\n", ""},
		{"no Highball", `mpirun -H hosta,hostb --prefix /nowhere true`, 1, "", `mpirun: can't start on hostb: it can't run "/nowhere/bin/mpirun"; install .*`},
		{"another version", `mkdir bin; printf '#!/bin/sh\necho; echo highball deputy, version v0; exec cat' >bin/mpirun; chmod +x bin/mpirun; ` +
			`mpirun -H hostb --prefix $PWD true`, 1, "", `mpirun: can't start on hostb: its Highball is version "v0", .*`},
		{"no program", `mpirun -H hostb absent`, 127, "", `mpirun: on hostb: can't start rank 0: "absent": no such program.*`},
		{"no sshd", `echo hostb port=23 >h; mpirun -f h -n 1 true`, 1, "", `mpirun: can't start on hostb: .*Connection refused\n`},
		{"bulk", `seq 700000 >in; mpirun -H hostb cat <in | cmp - in`, 0, "", ""},
		{"slow filter", `mpirun -H hostb bash -c 'echo late > >(sleep 1.3; cat)'`, 0, "late\n", `(mpirun: waiting for .*)?`},
		{"daemon", `mkfifo in out; mpirun -H hostb sh -c '(cat in >out) >/dev/null 2>&1 &' && { echo alive >in & cat out; }`, 0, "alive\n", `mpirun: still running on hostb: .*`},
		{"closed pipe", `mpirun -H hostb yes | head -1`, 141, "y\n", ""},
		{"status", `mpirun -H hosta sleep 99 : -H hostb sh -c 'setsid sleep 99 & echo oops >&2; exit 7'`, 7, "",
			"oops\nmpirun: rank 1 on hostb exited with status 7\n"},
		{"signals", `mpirun --report-pid pid -H hostb bash -c 'trap "echo usr1; kill $(<pid)" USR1; trap "echo term; exit" TERM; kill -USR1 $(<pid); ` +
			`while :; do sleep 99 & wait; done' 2> >(tail -1 >&2)`, 143, "usr1\nterm\n", "mpirun: the job was ended by SIGTERM\n"},
		{"mpirun killed", `exec mpirun --report-pid pid -H hosta sleep 99 : -H hostb bash -c 'setsid sleep 99 & kill -9 $(<pid); sleep 99'`, -1, "", ""},
		{"mpirun and its root killed", `exec mpirun --report-pid pid -H hostb bash -c 'setsid sleep 99 & kill -9 $(<pid) $(cat /proc/$(<pid)/task/*/children); sleep 99'`, -1, "", ""},
		{"suspended", `mpirun --report-pid pid -H hostb bash -c 'trap "echo tstp; : >told" TSTP; trap "echo cont; exit" CONT; kill -TSTP $(<pid); ` +
			`while :; do read -t 0.1; done' <&0 & until [ -e told ] && grep -q "^State:.T" /proc/$!/status; do sleep 0.02; done; kill -CONT $!; wait $!`,
			0, "tstp\ncont\n", ""},
		{"agent killed", `mpirun -H hosta sleep 99 : -H hostb sh -c 'setsid sleep 99 & sleep 0.1; kill -9 $PPID; sleep 99'`, 137, "",
			`mpirun: the agent on hostb was killed by signal 9 \(killed\)\n`},
		{"proxy killed", `mpirun -H hosta sleep 99 : -H hostb sh -c 'setsid sleep 99 & kill -9 $(cut -d" " -f4 /proc/$PPID/stat); sleep 99'`, 1, "",
			`mpirun: hosta lost hostb: its proxy has died.*`},
		{"ports", `mpirun -H hostb --mca btl_tcp_if_include r2 --mca btl_tcp_port_min_v4 5000 --mca btl_tcp_port_range_v4 10 ` +
			`ss -Hltnp | awk '/mpirun/ {print $4}'`, 0, "10.71.2.22:5009\n", ""},
		{"an unused host", `mpirun -H hosta,hostb -n 1 ss -Htn state listening state established`, 0, "", ""},
	})
}

func TestTree(t *testing.T) {
	t.Parallel()
	testbed.Run(t, "--hosts 6 5000", asTree)
}

func asTree(t *testing.T) {
	// The agent notes who starts whom, after a line of the scenario's own.
	agent := func(line string) string {
		return `printf '#!/bin/sh\n%s\necho $(hostname) $1 >>log; exec ` + testbed.Agent + ` "$@"' '` + line + `' >agent; chmod +x agent
			export OMPI_MCA_plm_rsh_agent=./agent; `
	}
	const all = " -H hostb,hostc,hostd,hoste,hostf "
	const flat = "hosta hostb\nhosta hostc\nhosta hostd\nhosta hoste\nhosta hostf\n"
	play(t, []scenario{
		{"fan-out", agent("") + "mpirun --fan-out 2" + all + "exchange | sort | cut -d' ' -f2 | xargs; sort log", 0,
			"hostc hostd hoste hostf hostb\nhosta hostb\nhosta hostc\nhostb hostd\nhostb hoste\nhostc hostf\n", "said once\n"},
		{"no tree", agent("") + "mpirun --fan-out 2 --mca plm_rsh_no_tree_spawn 1" + all + "true; sort log", 0, flat, ""},
		{"inner hosts without keys", agent(`[ $(hostname) = hosta ] || exit 255`) + "mpirun --fan-out 1" + all + "true && sort log", 0, flat, ""},
		{"an unreachable leaf", agent(`[ $1 = hostf ] && echo no route >&2 && exit 255`) + "mpirun --fan-out 2" + all + "sleep 99", 1, "",
			"mpirun: can't start on hostf: agent ended with exit status 255\n  no route\n"},
		{"a login that hangs", agent(`[ $1 = hostf ] && sleep 99`) + "mpirun --timeout 1" + all + "true", 110, "", "mpirun: .*before all its hosts had answered\n"},
		{"an inner proxy killed", agent("") + "mpirun --fan-out 1" + all +
			`sh -c 'exchange >/dev/null; [ $PMI_RANK = 1 ] && kill -9 $(cut -d" " -f4 /proc/$PPID/stat); sleep 99'`, 1, "", "said once\nmpirun: hostb lost hostc: .*"},
		{"mpirun killed", agent("") + "exec mpirun --report-pid pid --fan-out 1" + all + `bash -c '[ $PMI_RANK = 4 ] && kill -9 $(<pid); sleep 99'`, -1, "", ""},
		{"each host's own machine", agent(`export HWLOC_SYNTHETIC="package:1 core:$([ $1 = hostb ] && echo 3 || echo 5) pu:1"`) +
			"printf 'hostb\nhostc' >h; mpirun -f h hostname | sort | uniq -c | xargs; mpirun -f h -n 8 true", 0, "3 hostb 5 hostc\n", ""},
		{"a directory that only mpirun has", agent(`cd ..; rmdir only`) + `mkdir only; cd only; mpirun --mca plm_rsh_agent ../agent -H hostb sh -c '[ $PWD = $HOME ]'`, 0, "", `mpirun: hostb can't enter ".*only" .*, so ranks start in .*`},
	})
}

func TestSlurm(t *testing.T) {
	t.Parallel()
	slurm.Run(t, func(t *testing.T) {
		const allocate = "salloc -Q -N2 --ntasks-per-node=2 "
		play(t, []scenario{
			{"PMI", allocate + "mpirun --bind-to none exchange | sort | cut -d' ' -f2 | xargs", 0, "n1 n2 n2 n1\n", "said once\n"},
			{"variables", "SLURM_LABELIO=1 " + allocate + `mpirun --fan-out 1 -N 1 sh -c 'echo $PMI_RANK $SLURMD_NODENAME $SLURM_NTASKS ${SLURM_PROCID-none}' | sort`, 0,
				"0 n1 4 none\n1 n2 4 none\n", ""},
			{"bulk", "head -c 3000000 /dev/urandom >in; " + allocate + "sh -c 'mpirun -n 1 cat <in' | cmp - in", 0, "", ""},
			{"status", allocate + `mpirun -N 1 sh -c '[ $PMI_RANK = 1 ] && exit 7; sleep 99'`, 7, "", "mpirun: rank 1 on n2 exited with status 7\n"},
		})
	})
}
