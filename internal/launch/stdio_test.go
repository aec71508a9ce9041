package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/testenv"
)

func TestStreams(t *testing.T) {
	for _, c := range []struct {
		name, script   string
		status         int
		stdout, stderr string
	}{
		{"input for rank 0", `echo hello | mpirun -n 3 sh -c 'sed "s/^/$PMI_RANK /"'`, 0, "0 hello\n", ""},
		{"bytes arrive exactly", `head -c 8M /dev/urandom >in; mpirun -n 2 cat <in | cmp in -`, 0, "", ""},
		{"unread input", `yes | mpirun -n 2 true`, 0, "", ""},
		{"closed input", `mpirun -n 1 cat <&-`, 0, "", ""},
		{"streams stay apart", `mpirun -n 1 sh -c 'echo out; echo err >&2'`, 0, "out\n", "err\n"},
		{"unfinished last lines", `mpirun -n 2 printf end`, 0, "end\nend", ""},
		{"filter in a wrapper", `mpirun -n 1 bash -c 'exec > >(sort); echo b; echo a'`, 0, "a\nb\n", ""},
		{"unreadable input", `exec 3</proc/$$/mem; mpirun -n 1 cat <&3; exit $?`, 1, "", "mpirun: can't read the job's input: input/output error\n"},
		{"input open only for writing", `mpirun -n 1 cat 0>file`, 0, "", ""},
		{"closed pipe", `mpirun -n 2 yes | head -1; exit ${PIPESTATUS[0]}`, 141, "y\n", ""},
		{"full disk", `mpirun -n 1 echo lost >/dev/full`, 1, "", "mpirun: can't write the job's output: no space left on device\n"},
		{"line that waits on a held rank", `mkfifo f; mpirun -n 1 sh -c 'printf open; sleep 0.1; echo >f; cat f' : -n 1 sh -c 'read x <f; seq 100000; : >f' | grep -cx -e open -e '[0-9]*'`,
			0, "100001\n", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if got := start(t, c.script).finish(c.status, c.stderr); got != c.stdout {
				t.Errorf("got %q, want %q", got, c.stdout)
			}
		})
	}
}

func TestLinesNeverMix(t *testing.T) {
	// head writes in blocks that ignore line ends. The long lines exceed every buffer on the way.
	// mpirun would rightly break one whose rank stalls for a second, so here it waits.
	j := start(t, `TEST_PATIENT=1 mpirun -n 6 sh -c 'yes $PMI_RANK$PMI_RANK$PMI_RANK$PMI_RANK$PMI_RANK$PMI_RANK | head -n 50000 >&$((PMI_RANK % 2 + 1))
		head -c 500000 /dev/zero | tr "\0" $PMI_RANK; echo' 2>&1`)
	counts := make(map[string]int)
	for line := range strings.Lines(j.finish(0, "")) {
		counts[line]++
	}
	for _, digit := range strings.Split("012345", "") {
		if short, long := counts[strings.Repeat(digit, 6)+"\n"], counts[strings.Repeat(digit, 500000)+"\n"]; short != 50000 || long != 1 {
			t.Errorf("rank %s: %d short and %d long lines are whole", digit, short, long)
		}
	}
	if len(counts) != 12 {
		t.Errorf("%d different lines, want 12", len(counts))
	}
}

// stalled returns a job that has failed, and whose ranks are gone, while nobody has read the
// output that fills its pipe.
func stalled(t *testing.T) *job {
	j := start(t, `exec mpirun -n 1 sh -c 'seq 25000; echo $$ >pid; exec sleep 1000' : -n 1 sh -c 'cat fail; exit 3'`,
		func(c *exec.Cmd) {
			check(errors.Join(unix.Mkfifo(c.Dir+"/pid", 0o600), unix.Mkfifo(c.Dir+"/fail", 0o600)))
		})
	var sleeper int
	must(fmt.Sscan(string(must(os.ReadFile(j.Dir+"/pid"))), &sleeper))
	awaitDeath := testenv.WatchProcesses(t, sleeper)
	check(os.WriteFile(j.Dir+"/fail", nil, 0))
	awaitDeath()
	return j
}

func TestSlowReaderLosesNothing(t *testing.T) {
	got := stalled(t).finish(3, "mpirun: rank 1 on HOST exited with status 3\n")
	if lines := strings.Count(got, "\n"); lines != 25000 || !strings.HasSuffix(got, "\n25000\n") {
		t.Errorf("got %d lines", lines)
	}
}

func TestSignalEndsTheWaitForAReader(t *testing.T) {
	t.Parallel()
	j := stalled(t)
	check(j.Process.Signal(unix.SIGTERM))
	if _ = j.Wait(); j.ProcessState.ExitCode() != 3 {
		t.Errorf("got %v, want the first failure's status", j.ProcessState)
	}
}

func TestPromptAndPrintf(t *testing.T) {
	program := compile(t, `#include <stdio.h>
		int main(void) { printf("hello\n"); printf("name? "); fflush(stdout); int c = getchar(); printf("%c\n", c); return getchar() != EOF; }`)
	r, w, err := os.Pipe()
	check(err)
	j := start(t, "mpirun -n 1 "+program, func(c *exec.Cmd) { c.Stdin = r })
	j.expect("hello\nname? ")
	must(w.WriteString("x"))
	j.expect("x\n") // not flushed, and the rank is still running
	check(errors.Join(w.Close(), r.Close()))
	j.finish(0, "")
}

// onTerminal gives a script a controlling terminal as its input, and returns the keyboard.
func onTerminal(t *testing.T, script string) (*job, *os.File) {
	master := must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
	check(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	slave := must(os.OpenFile(fmt.Sprint("/dev/pts/", must(unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN))), os.O_RDWR|unix.O_NOCTTY, 0))
	t.Cleanup(func() { check(errors.Join(master.Close(), slave.Close())) })
	return start(t, script, func(c *exec.Cmd) { c.Stdin, c.Stderr, c.SysProcAttr.Setctty = slave, slave, true }), master
}

func TestTerminal(t *testing.T) {
	j, keyboard := onTerminal(t, `exec mpirun -n 2 sh -c 'read x && echo "$PMI_RANK got $x"; exec sleep 1000'`)
	must(keyboard.WriteString("typed\n"))
	j.expect("0 got typed\n")
	must(keyboard.WriteString("\x03"))
	j.finish(130, "")
}

func TestBackgroundJob(t *testing.T) {
	// In the background it must neither stop nor take the shell's input.
	j, keyboard := onTerminal(t, `set -m; mpirun -n 1 sh -c 'echo running; read x; echo rank got $x' &
		read x; echo shell got $x; fg >/dev/null`)
	j.expect("running\n")
	must(keyboard.WriteString("one\n"))
	j.expect("shell got one\n")
	must(keyboard.WriteString("two\n"))
	j.expect("rank got two\n")
	j.finish(0, "")
}

func TestStalledOutputDoesNotHoldUpErrors(t *testing.T) {
	t.Parallel()
	// Nobody reads the pipe out, which holds less than rank 0 writes before rank 1 speaks.
	j := start(t, `mkfifo out full; exec mpirun -n 1 sh -c 'seq 25000; echo >full; exec yes' : -n 1 sh -c 'read x <full; echo trouble >&2; exit 3' 2>&1 1<>out`)
	j.expect("trouble\n")
	j.expect("exited with status 3\n")
	check(j.Process.Signal(unix.SIGTERM))
	j.finish(3, "")
}

func TestUnfinishedLineStaysWholeInAPipe(t *testing.T) {
	t.Parallel()
	// Rank 0 finishes its line only once rank 1's has been read.
	j := start(t, `mpirun -n 1 sh -c 'printf "result = "; echo >begun; read x <seen; echo 42' : -n 1 sh -c 'read x <begun; echo other'`,
		func(c *exec.Cmd) {
			check(errors.Join(unix.Mkfifo(c.Dir+"/begun", 0o600), unix.Mkfifo(c.Dir+"/seen", 0o600)))
		})
	got := j.expect("other\n")
	check(os.WriteFile(j.Dir+"/seen", []byte("\n"), 0))
	if got += j.finish(0, ""); got != "other\nresult = 42\n" {
		t.Errorf("got %q", got)
	}
}

func TestPromptShowsThroughAPipe(t *testing.T) {
	t.Parallel()
	j, keyboard := onTerminal(t, `mpirun -n 1 sh -c 'printf "name? "; read x; echo $x' : -n 1 true`)
	j.expect("name? ")
	must(keyboard.WriteString("jo\n"))
	j.expect("jo\n")
	j.finish(0, "")
}
