package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A gatedJob runs a program on bench/timing.h. Between turns each rank sleeps in a read of its gate,
// a FIFO. A byte in every gate lets the job time one batch, and print its figure.
type gatedJob struct {
	runner
	gates  []*os.File
	stdout *os.File
	lines  *bufio.Reader
	stderr strings.Builder // to be read only after wait
	cancel context.CancelCauseFunc
	wait   func() error
}

func startGated(ctx context.Context, r runner, ranks int, arguments []string) (job, error) {
	j := &gatedJob{runner: r, wait: func() error { return nil }}
	ctx, j.cancel = context.WithCancelCause(ctx)
	if err := j.start(ctx, command(ctx, arguments[0], arguments[1:]...), ranks); err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

func (j *gatedJob) start(ctx context.Context, cmd *exec.Cmd, ranks int) error {
	folder, err := os.MkdirTemp(j.scratch, "gate")
	if err != nil {
		return err
	}
	for rank := range ranks {
		path := filepath.Join(folder, strconv.Itoa(rank))
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			return &os.PathError{Op: "mkfifo", Path: path, Err: err}
		}
		gate, err := os.OpenFile(path, os.O_RDWR, 0) // for writing alone, it would wait for the rank
		if err != nil {
			return err
		}
		j.gates = append(j.gates, gate)
	}
	stdout, jobsEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = jobsEnd.Close() }()
	j.stdout, j.lines = stdout, bufio.NewReader(stdout)
	cmd.Env = append(j.environ(), "GATE="+folder)
	cmd.Stdout, cmd.Stderr = jobsEnd, &j.stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	// A rank that outlives its launcher would keep the pipe open.
	context.AfterFunc(ctx, func() { _ = stdout.Close() })
	j.wait = sync.OnceValue(func() error {
		err := cmd.Wait()
		return cmp.Or(context.Cause(ctx), err)
	})
	return nil
}

func (j *gatedJob) turn(context.Context) ([]figure, bool, error) {
	limit := time.AfterFunc(j.timeout, func() { j.cancel(j.overdue()) })
	defer limit.Stop()
	for _, gate := range j.gates {
		if _, err := gate.WriteString("."); err != nil {
			return nil, true, err
		}
	}
	for {
		line, err := j.lines.ReadString('\n')
		if err != nil {
			return nil, true, j.exit(fmt.Errorf("the job's output ended early: %w", err))
		}
		if strings.TrimSpace(line) == "end" {
			_, err := io.Copy(io.Discard, j.lines)
			return nil, true, j.exit(err)
		}
		if isSkippedRow(line) {
			return nil, false, nil
		}
		if f, found, err := parseFigure(line); found || err != nil {
			return []figure{f}, false, err
		}
	}
}

// isSkippedRow reports whether a line is "name/size -", with which a Go twin passes its turn in a row
// that package mpi has no calls for.
func isSkippedRow(line string) bool {
	fields := strings.Fields(line)
	return len(fields) == 2 && isRow(fields[0]) && fields[1] == "-"
}

// exit waits for the launcher, and returns its failure, or else the given one.
func (j *gatedJob) exit(otherwise error) error {
	err := cmp.Or(j.wait(), otherwise)
	return withComplaints(err, j.stderr.String())
}

func (j *gatedJob) close() {
	j.cancel(nil)
	_ = j.wait()
	for _, file := range append(j.gates, j.stdout) {
		_ = file.Close()
	}
}
