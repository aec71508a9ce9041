// Package prefix lets tests use Highball as its users do: compile a C program with mpicc,
// and run it under mpirun.
package prefix

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Timeout is how long a command may run before its test fails as a hang.
const Timeout = 2 * time.Minute

// Dir returns the prefix under test: $HIGHBALL_PREFIX as it is, or else the
// repository's build directory, brought up to date.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := locate()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Bin returns the path of one of the prefix's programs.
func Bin(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(Dir(t), "bin", name)
}

var locate = sync.OnceValues(func() (string, error) {
	if dir := os.Getenv("HIGHBALL_PREFIX"); dir != "" {
		return dir, statAll(dir)
	}
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMOD: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(module)))
	if err := build(root); err != nil {
		return "", err
	}
	return filepath.Join(root, "build"), statAll(root)
})

// statAll looks at every file below dir. The cache of go test records that, and so runs the
// test again when one of them changes. It ignores files outside the module: use -count=1 there.
func statAll(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		_, _ = os.Lstat(path)
		return nil
	})
}

// build runs make, one test binary at a time.
func build(root string) error {
	lock, err := os.Open(filepath.Join(root, "Makefile"))
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	if output, err := exec.Command("make", "-C", root, "BUILD=build").CombinedOutput(); err != nil {
		return fmt.Errorf("make: %w\n%s", err, output)
	}
	return nil
}

// Compile builds a C source file with mpicc, with debug information and with warnings as
// errors, and returns the program's path. Flags follow the source, so they may name libraries.
func Compile(t testing.TB, source string, flags ...string) string {
	t.Helper()
	mpicc := Bin(t, "mpicc")
	if err := statAll(filepath.Dir(source)); err != nil { // its headers too
		t.Fatal(err)
	}
	program := filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)))
	arguments := append([]string{"-g", "-Wall", "-Werror", "-pthread", "-o", program, source}, flags...)
	Exec(t, nil, mpicc, arguments...).MustSucceed(t)
	return program
}

// CopyForAnybody returns a copy of the prefix that every user can run, with a C program built at its top.
func CopyForAnybody(t testing.TB, source string) string {
	t.Helper()
	open, err := os.MkdirTemp("", "highball")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(open) })
	script := `cp -a "$1/bin" "$1/lib" "$1/include" "$2" && "$2/bin/mpicc" -O2 -pthread "$3" -o "$2/$(basename "$3" .c)" && chmod -R a+rX "$2"`
	Exec(t, nil, "sh", "-c", script, "sh", Dir(t), open, source).MustSucceed(t)
	return open
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Status         int // 128 plus the signal's number, if one killed it
}

func (r Result) String() string {
	return fmt.Sprintf("status %d\nstdout:\n%s\nstderr:\n%s", r.Status, r.Stdout, r.Stderr)
}

// MustSucceed ends the test unless the status is 0.
func (r Result) MustSucceed(t testing.TB) Result {
	t.Helper()
	if r.Status != 0 {
		t.Fatal(r)
	}
	return r
}

// Run runs a job under mpirun. The arguments are any more options of mpirun, then the program
// and its own.
func Run(t testing.TB, ranks int, arguments ...string) Result {
	t.Helper()
	return Exec(t, nil, Bin(t, "mpirun"), append([]string{"-n", strconv.Itoa(ranks)}, arguments...)...)
}

// Exec runs any command, with environ added to the test's environment.
func Exec(t testing.TB, environ []string, name string, arguments ...string) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Timeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, name, arguments...)
	command.Env = append(os.Environ(), environ...)
	command.Stdout, command.Stderr = &stdout, &stderr
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = 5 * time.Second

	var exited *exec.ExitError
	if err := command.Run(); err != nil && !errors.As(err, &exited) && ctx.Err() == nil {
		t.Fatalf("%s: %v", command, err)
	}
	result := Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: command.ProcessState.ExitCode()}
	if ctx.Err() != nil {
		t.Fatalf("%s: still running after %v\n%v", command, Timeout, result)
	}
	if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		result.Status = 128 + int(status.Signal())
	}
	return result
}
