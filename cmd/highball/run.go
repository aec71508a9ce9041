package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/highball-mpi/highball/cmd/highball/commands"
	"github.com/highball-mpi/highball/internal/launch/prebuilt"
	"github.com/highball-mpi/highball/internal/param"
)

// A startError is a program that can't be run.
type startError struct{ error }

// status is what a shell would give.
func (e startError) status() int {
	if errors.Is(e.error, exec.ErrNotFound) || errors.Is(e.error, fs.ErrNotExist) {
		return 127
	}
	return 126
}

// runProgram becomes a program, so that its launcher's signals, descriptors and binding are its own.
func runProgram(args []string) error {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	} else if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		return commands.UsageError(fmt.Sprintf("run has no option %q", args[0]))
	}
	if len(args) == 0 {
		return commands.UsageError("run needs a program")
	}
	values, err := param.FromEnviron(os.Environ())
	if err != nil {
		return err
	}
	var loader prebuilt.Loader
	if values.ReplaceMPI {
		if loader, err = prebuilt.ForExec(); err != nil {
			return err
		}
	}
	path, err := exec.LookPath(args[0])
	if errors.Is(err, exec.ErrNotFound) { // launchers look in the working directory too
		if here, errHere := exec.LookPath("./" + args[0]); errHere == nil {
			path, err = here, nil
		}
	}
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return startError{err}
	}
	return startError{fmt.Errorf("%q: %w", path, syscall.Exec(path, args, loader.Environ(os.Environ())))}
}
