package launch

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/testenv"
)

func TestSignalsReachRanks(t *testing.T) {
	for _, sig := range []unix.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGQUIT} {
		name := unix.SignalName(sig)
		j := start(t, `exec mpirun -n 2 bash -c 'trap "echo USR1" USR1; trap "echo USR2" USR2; trap "echo `+name+`; exit" `+name+`
			echo ready; while :; do read -t 0.05 -u $PMI_FD; done'`)
		j.expect("ready\nready\n")
		check(j.Process.Signal(unix.SIGUSR1))
		j.expect("USR1\nUSR1\n")
		check(j.Process.Signal(unix.SIGUSR2))
		j.expect("USR2\nUSR2\n")
		check(j.Process.Signal(sig))
		if got := j.finish(128+int(sig), "mpirun: the job was ended by "+name+"\n"); got != strings.Repeat(name+"\n", 2) {
			t.Errorf("%s: ranks said %q", name, got)
		}
	}
}

func TestSuspendAndResume(t *testing.T) {
	j := start(t, `exec mpirun -n 1 bash -c 'trap "echo >stopped" TSTP; trap "echo resumed; exit" CONT
		echo ready; while :; do read -t 0.05 -u $PMI_FD; done'`)
	check(unix.Mkfifo(j.Dir+"/stopped", 0o600))
	j.expect("ready\n")
	check(j.Process.Signal(unix.SIGTSTP))
	must(os.ReadFile(j.Dir + "/stopped"))
	check(unix.Waitid(unix.P_PID, j.Process.Pid, new(unix.Siginfo), unix.WSTOPPED, nil))
	check(j.Process.Signal(unix.SIGCONT))
	j.expect("resumed\n")
	j.finish(0, "")
}

func TestNothingSurvives(t *testing.T) {
	// Each rank is a wrapper whose child, deaf to SIGTERM, prints the rank and the three pids.
	const child = `sh -c "trap \"\" TERM; echo $PMI_RANK $PPID $$ \$\$; exec sleep 1000"`
	const wrapped = `exec mpirun -n 2 sh -c '` + child + ` & wait'`
	const daemon = `exec mpirun -n 2 sh -c 'setsid ` + child + ` & wait'`
	kill := func(sig unix.Signal, pids ...int) {
		for _, pid := range pids {
			check(unix.Kill(pid, sig))
		}
	}
	for _, c := range []struct {
		name, script string
		act          func(mpirun, agent, rank int)
		status       int
		stderr       string
	}{
		{"mpirun killed", daemon, func(m, _, _ int) { kill(unix.SIGKILL, m) }, -1, ""},
		{"its group killed", daemon, func(m, _, _ int) { kill(unix.SIGKILL, -m) }, -1, ""},
		{"mpirun terminated", daemon, func(m, _, _ int) { kill(unix.SIGTERM, m) }, 143, "mpirun: the job was ended by SIGTERM\n"},
		{"agent killed", daemon, func(_, a, _ int) { kill(unix.SIGKILL, a) }, 137, "mpirun: the agent on HOST was killed by signal 9 (killed)\n"},
		{"rank killed", daemon, func(_, _, r int) { kill(unix.SIGKILL, r) }, 137, "mpirun: rank 0 on HOST was killed by signal 9 (killed)\n"},
		{"both killed", wrapped, func(m, a, _ int) { kill(unix.SIGSTOP, m); kill(unix.SIGKILL, a, m) }, -1, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			tmp := t.TempDir()
			j := start(t, c.script, func(c *exec.Cmd) {
				c.Dir, c.Env = tmp, append(os.Environ(), "TMPDIR="+tmp)
			})
			var processes [2][]int
			for range processes {
				line := j.numbers(1)
				processes[line[0]] = line[1:]
			}
			awaitDeath := testenv.WatchProcesses(t, append(processes[0], processes[1]...)...)
			c.act(j.Process.Pid, processes[0][0], processes[0][1])
			j.finish(c.status, c.stderr)
			awaitDeath()
			if left := must(os.ReadDir(tmp)); len(left) > 0 {
				t.Errorf("files left: %v", left)
			}
		})
	}
}

func TestAbortAndAlarmAreForwarded(t *testing.T) {
	j := start(t, `ulimit -c 0; exec mpirun -n 1 bash -c 'trap "echo ALRM" ALRM; trap "echo ABRT" ABRT
		sh -c "trap \"\" ALRM ABRT; echo ready; exec sleep 1000" & while :; do wait; done'`)
	j.expect("ready\n")
	check(j.Process.Signal(unix.SIGALRM))
	j.expect("ALRM\n")
	check(j.Process.Signal(unix.SIGABRT))
	j.expect("ABRT\n")
	check(j.Process.Signal(unix.SIGTERM))
	j.finish(143, "mpirun: the job was ended by SIGTERM\n")
}
