package soak

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/highball-mpi/highball/test/prefix"
	"github.com/highball-mpi/highball/test/testbed"
)

// A round is one job, and what is done to it. Its program takes a seed and a number of seconds,
// prints a line once it is running, and fails if it gets wrong data.
type round struct {
	seed      uint64
	program   []string
	options   string // of mpirun
	cut, kill bool
	steady    bool // it is long enough for pools to fill in its first half, so any later growth is a leak
	duration  time.Duration
	patience  time.Duration // after which a job that should have ended has hung
}

// run returns what went wrong. It needs a testbed, where no process is another test's.
func (r round) run(t *testing.T) (faults []string) {
	if err := syscall.Mount("tmpfs", "/dev/shm", "tmpfs", 0, ""); err != nil { // nor then is any file here
		t.Fatal("mounting /dev/shm: ", err)
	}
	home, playFor := t.TempDir(), r.duration
	if r.kill { // so that only the kill can end it
		playFor = time.Hour
	}
	ctx, cancel := context.WithTimeout(t.Context(), r.duration+r.patience)
	defer cancel()
	job := exec.CommandContext(ctx, prefix.Bin(t, "mpirun"),
		slices.Concat(strings.Fields(r.options), r.program, []string{fmt.Sprint(r.seed), fmt.Sprint(playFor.Seconds())})...)
	var complaints bytes.Buffer
	job.Dir, job.Env, job.Stderr = home, append(os.Environ(), "TMPDIR="+home, "XDG_RUNTIME_DIR="+home), &complaints
	why, explanation := exec.Command("timeout", "-k", "1", "10", prefix.Bin(t, "highball"), "why", "--details"), []byte(nil)
	why.Env, job.WaitDelay = job.Env, 5*time.Second
	job.Cancel = func() error {
		explanation, _ = why.CombinedOutput() // whatever it printed is a help
		return job.Process.Signal(syscall.SIGTERM)
	}
	output, err := job.StdoutPipe()
	if err == nil {
		err = job.Start()
	}
	if err != nil {
		t.Fatal("can't start mpirun: ", err)
	}
	_, _ = bufio.NewReader(output).ReadString('\n')
	ended, growth := make(chan struct{}), make(chan []string, 1)
	go func() { _, _ = io.Copy(io.Discard, output) }()
	go func() {
		_ = job.Wait() // its state has the outcome
		close(ended)
	}()
	if r.steady {
		go func() { growth <- watchGrowth(home, r.duration, ended) }()
	} else {
		growth <- nil
	}
	killed := r.disturb(t, home, ended)

	status, said := job.ProcessState.ExitCode(), complaints.String()
	t.Logf("status %d, with %d rails lost", status, strings.Count(said, "lost the rail")+strings.Count(said, "failed on the way"))
	switch {
	case ctx.Err() != nil:
		faults = append(faults, "the job hung:\n"+said+string(explanation))
	case strings.Contains(said, "wrong data") || strings.Contains(said, "deadlock") || strings.Contains(said, "no progress"):
		faults = append(faults, said)
	case r.kill && (!killed || status == 0 || !strings.Contains(said, "killed by signal 9")), !r.kill && status != 0:
		faults = append(faults, fmt.Sprintf("status %d, with a rank killed: %t\n%s", status, killed, said))
	}
	if left := processesOf(home, ""); len(left) > 0 {
		faults = append(faults, fmt.Sprintf("processes %v outlived the job", left))
	}
	if left := slices.Concat(filesIn(home), filesIn("/dev/shm")); len(left) > 0 {
		faults = append(faults, fmt.Sprintf("files are left: %v", left))
	}
	return append(faults, <-growth...)
}

// disturb cuts one rail at a time, in either way, and kills a rank early in the run. It returns when the job has ended.
func (r round) disturb(t *testing.T, home string, ended <-chan struct{}) (killed bool) {
	random := rand.New(rand.NewPCG(r.seed, 2))
	killAt := time.Now().Add(time.Duration(random.Int64N(int64(r.duration / 2))))
	mend := func() {}
	defer func() { mend() }()
	for {
		select {
		case <-ended:
			return killed
		case <-time.After(time.Duration(random.Int64N(int64(min(r.duration/3, 3*time.Second))))):
		}
		if ranks := processesOf(home, "PMI_RANK="); r.kill && !killed && time.Now().After(killAt) && len(ranks) > 0 {
			killed = syscall.Kill(ranks[random.IntN(len(ranks))], syscall.SIGKILL) == nil
		}
		mend()
		mend = func() {}
		switch host, rail := []string{"hosta", "hostb"}[random.IntN(2)], fmt.Sprint("r", 1+random.IntN(2)); {
		case !r.cut || random.IntN(3) == 0:
		case random.IntN(2) == 0:
			mend = testbed.Silence(t, host, rail)
		default:
			testbed.SetLink(t, host, rail, "down")
			mend = func() { testbed.SetLink(t, host, rail, "up") }
		}
	}
}

func filesIn(folder string) []string {
	paths, _ := filepath.Glob(folder + "/*")
	return paths
}
