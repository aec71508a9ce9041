package proxy

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/launch/control"
)

// exitTimeout is how long a remote shell gets to end by itself. On a dead rail it never would.
const exitTimeout = time.Second

// command returns the words that start a proxy on a host. Nothing of the job is among them.
func command(settings control.Settings, host control.StartProxy) ([]string, error) {
	if strings.HasPrefix(host.Name, "-") {
		return nil, errors.New("that is not a host name")
	}
	if len(settings.Shell) == 0 {
		// The step takes all that the job has on the node, and leaves binding and PMI to us. Options
		// on the command line override those that the job's SLURM_ variables would imply.
		return []string{
			"srun", "--nodelist=" + host.Name, "--nodes=1", "--ntasks=1", "--ntasks-per-node=1", "--overlap", "--whole",
			"--cpu-bind=none", "--mpi=none", "--export=ALL", "--unbuffered", "--quiet", "--job-name=highball",
			"--input=all", "--output=-", "--error=-", settings.Executable, RemoteFlag,
		}, nil
	}
	words := slices.Clone(settings.Shell)
	if filepath.Base(words[0]) == "ssh" {
		words = append(words, "-T") // a terminal would mangle the stream
	}
	if host.User != "" {
		words = append(words, "-l", host.User)
	}
	if host.Port != 0 {
		words = append(words, "-p", strconv.Itoa(host.Port))
	}
	return append(words, host.Name, "exec", quote(settings.Executable), RemoteFlag), nil
}

// quote leaves a plain path as it is, for remote shells that hand their words to no shell.
func quote(word string) string {
	if strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// A shell is a running ssh, srun or the like.
type shell struct {
	name    string
	pid     int
	in, out *os.File
	cmd     *exec.Cmd
	stderr  tail
	exited  chan struct{}
}

func startShell(words []string) (*shell, error) {
	s := &shell{name: filepath.Base(words[0]), cmd: exec.Command(words[0], words[1:]...), exited: make(chan struct{})}
	stdin, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	out, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), in.Close())
	}
	defer func() { _, _ = stdin.Close(), stdout.Close() }()
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr, s.cmd.WaitDelay = stdin, stdout, &s.stderr, exitTimeout/10
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: unix.SIGTERM}
	if words[0] == "srun" {
		s.cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return among(shapesSteps, name)
		})
	}
	if err := s.cmd.Start(); err != nil {
		return nil, errors.Join(err, in.Close(), out.Close())
	}
	s.pid, s.in, s.out = s.cmd.Process.Pid, in, out
	go func() {
		_ = s.cmd.Wait() // ProcessState has it
		close(s.exited)
	}()
	return s, nil
}

// shapesSteps are srun's variables that are meant for the user's own steps. Ranks get them back.
const shapesSteps = "SLURM_LABELIO SLURM_CPU_BIND* SLURM_MEM_BIND* SLURM_HINT SLURM_DISTRIBUTION SLURM_EXACT SLURM_EXCLUSIVE " +
	"SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK SLURM_TRES_PER_TASK SLURM_NTASKS_PER_* SLURM_GPUS_PER_TASK SLURM_HOSTFILE"

// stop returns when the shell is gone.
func (s *shell) stop(timeout time.Duration) {
	_ = s.in.Close()
	defer func() { _ = s.out.Close() }()
	for _, sig := range []syscall.Signal{unix.SIGTERM, unix.SIGKILL} {
		select {
		case <-s.exited:
			return
		case <-time.After(timeout):
			_ = unix.Kill(-s.pid, sig) // the group has a wrapper script's ssh, or ssh's proxy
		}
		timeout = exitTimeout
	}
	<-s.exited
}

// stderrTail may be called once the shell is gone.
func (s *shell) stderrTail() string {
	lines := strings.FieldsFunc(string(s.stderr), func(r rune) bool { return r == '\n' || r == '\r' })
	var text strings.Builder
	for _, line := range lines[max(0, len(lines)-4):] { // before them may be a banner
		quoted := strconv.Quote(line)
		fmt.Fprintf(&text, "\n  %s", quoted[1:len(quoted)-1])
	}
	return text.String()
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-2048):]
	return len(p), nil
}
