package launch

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/bootstrap"
	"github.com/highball-mpi/highball/internal/param"
)

// hang is how long a test waits before it calls a job stuck.
const hang = time.Minute

// TestMain puts this binary on PATH as mpirun and as rank, where any user can run it.
func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "mpirun":
		if os.Getenv("TEST_PATIENT") != "" {
			os.Exit(mainWithGrace(os.Args[1:], hang))
		}
		os.Exit(Main(os.Args[1:]))
	case "rank":
		playRank(os.Args[1:])
		return
	}
	dir := must(os.MkdirTemp("", "launch"))
	defer func() { check(os.RemoveAll(dir)) }()
	check(errors.Join(
		os.Chmod(dir, 0o755),
		os.WriteFile(dir+"/mpirun", must(os.ReadFile("/proc/self/exe")), 0o755),
		os.Symlink("mpirun", dir+"/rank"),
		os.Setenv("PATH", dir+":"+os.Getenv("PATH")),
		os.Setenv("HOME", dir),
		os.Setenv("GORACE", "atexit_sleep_ms=0"),
	))
	m.Run()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// playRank joins the job and takes the steps that its arguments name.
func playRank(steps []string) {
	job := must(bootstrap.Join(os.Environ()))
	for _, step := range steps {
		switch verb, arg, _ := strings.Cut(step, "="); verb {
		case "who":
			fmt.Println(job.Rank, "of", job.Size, "app", job.AppNum, "with", job.LocalRanks())
		case "name":
			fmt.Println(job.Name, job.LauncherPID)
		case "ring":
			check(errors.Join(job.Put("k", fmt.Sprint("v", job.Rank)), job.Fence()))
			fmt.Println(job.Rank, must(job.Get((job.Rank+1)%job.Size, "k")))
		case "params":
			values := must(param.FromEnviron(os.Environ()))
			for _, p := range param.All() {
				if text := p.Format(values); text != p.Default {
					fmt.Println(p.Name + "=" + text)
				}
			}
		case "fence":
			check(job.Fence())
		case "run":
			child := exec.Command("sh", "-c", arg)
			child.Stdout, child.Stderr = os.Stdout, os.Stderr
			check(child.Run())
		case "abort":
			job.Abort(must(strconv.Atoi(arg)), "giving up")
		case "exit":
			os.Exit(must(strconv.Atoi(arg)))
		case "hang":
			time.Sleep(2 * hang)
		}
	}
	check(job.Close())
}

// job is a shell command that runs mpirun.
type job struct {
	*exec.Cmd
	t      *testing.T
	stdout *bufio.Reader
	stderr bytes.Buffer
}

// start runs a script in a session of its own and an empty directory.
func start(t *testing.T, script string, prepare ...func(*exec.Cmd)) *job {
	t.Helper()
	j := &job{Cmd: exec.Command("bash", "-c", script), t: t}
	r, w, err := os.Pipe()
	check(err)
	j.Dir, j.Stdout, j.Stderr, j.stdout = t.TempDir(), w, &j.stderr, bufio.NewReader(r)
	j.SysProcAttr = &unix.SysProcAttr{Setsid: true}
	for _, p := range prepare {
		p(j.Cmd)
	}
	check(errors.Join(j.Start(), w.Close(), r.SetReadDeadline(time.Now().Add(hang))))
	kill := func() { _ = unix.Kill(-j.Process.Pid, unix.SIGKILL) }
	watchdog := time.AfterFunc(hang, kill)
	t.Cleanup(func() {
		if watchdog.Stop() && j.ProcessState == nil {
			kill()
			_ = j.Wait()
		}
		check(r.Close())
	})
	return j
}

// expect reads output up to and including text, and returns it.
func (j *job) expect(text string) string {
	j.t.Helper()
	var got []byte
	for !bytes.HasSuffix(got, []byte(text)) {
		b, err := j.stdout.ReadByte()
		if err != nil {
			j.t.Fatalf("waiting for %q: %v after %q", text, err, got)
		}
		got = append(got, b)
	}
	return string(got)
}

// numbers reads lines of output, and returns all the numbers on them.
func (j *job) numbers(lines int) (numbers []int) {
	j.t.Helper()
	for range lines {
		for field := range strings.FieldsSeq(j.expect("\n")) {
			numbers = append(numbers, must(strconv.Atoi(field)))
		}
	}
	return numbers
}

// finish checks the job's status and standard error, and returns the rest of its output.
func (j *job) finish(status int, stderr string) string {
	j.t.Helper()
	out, err := io.ReadAll(j.stdout)
	if err != nil {
		j.t.Fatalf("%v after %.200q", err, out)
	}
	_ = j.Wait()
	stderr = strings.ReplaceAll(stderr, "HOST", must(os.Hostname()))
	if got := j.ProcessState.ExitCode(); got != status || j.stderr.String() != stderr {
		j.t.Errorf("got status %d and stderr %.500q, want %d and %q", got, &j.stderr, status, stderr)
	}
	return string(out)
}
