package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// command prepares a process that is asked to end when ctx does, so that a launcher can end its
// ranks, and is killed if it doesn't.
func command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// output runs cmd for what it prints. An error includes its complaints.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	return stdout.String(), withComplaints(err, stderr.String())
}

func withComplaints(err error, stderr string) error {
	if err == nil || stderr == "" {
		return err
	}
	return fmt.Errorf("%w\n%s", err, strings.TrimSpace(stderr))
}

// A runner runs compilers and launchers, each within a time limit.
type runner struct {
	scratch string
	timeout time.Duration
}

func (r runner) environ() []string {
	cc := cmp.Or(os.Getenv("CC"), "cc")
	return append(os.Environ(),
		"HIGHBALL_CC="+cc, "OMPI_CC="+cc, "MPICH_CC="+cc,
		// In a user namespace everyone is root, but can't share the real root's session files.
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "TMPDIR="+r.scratch)
}

func (r runner) overdue() error { return fmt.Errorf("still running after %v", r.timeout) }

func (r runner) run(ctx context.Context, path string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, r.overdue())
	defer cancel()
	cmd := command(ctx, path, args...)
	cmd.Env = r.environ()
	printed, err := output(cmd)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, cmp.Or(context.Cause(ctx), err))
	}
	return printed, nil
}

// A job is one contender's run of a program, in one round.
type job interface {
	// turn lets it work until it has figures, and returns them. With the last it reports done.
	turn(ctx context.Context) (figures []figure, done bool, err error)
	// close ends it, if it still runs.
	close()
}

// A wholeJob runs from start to exit in a single turn.
type wholeJob struct {
	runner
	command []string
	read    func(printed string, took time.Duration) ([]figure, error)
}

func (j wholeJob) turn(ctx context.Context) ([]figure, bool, error) {
	start := time.Now()
	printed, err := j.run(ctx, j.command[0], j.command[1:]...)
	if err != nil {
		return nil, true, err
	}
	figures, err := j.read(printed, time.Since(start))
	return figures, true, err
}

func (wholeJob) close() {}
