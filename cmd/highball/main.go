// Highball answers questions about the library, and about the user's live jobs. It also runs a
// program on Highball under another launcher.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/highball-mpi/highball/cmd/highball/commands"
	"github.com/highball-mpi/highball/cmd/highball/doctor"
	"github.com/highball-mpi/highball/internal/version"
)

func main() {
	err := run(os.Args[1:])
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "highball:", err)
	if errors.As(err, new(commands.UsageError)) {
		fmt.Fprint(os.Stderr, commands.Usage())
		os.Exit(2)
	}
	if e, ok := errors.AsType[startError](err); ok {
		os.Exit(e.status())
	}
	os.Exit(1)
}

func run(args []string) error {
	switch {
	case len(args) == 0:
		return commands.UsageError("no command was given")
	case args[0] == "run" && (len(args) == 1 || args[1] != "-h" && args[1] != "--help"):
		return runProgram(args[1:])
	case args[0] == "help" || slices.Contains(args, "-h") || slices.Contains(args, "--help"):
		_, err := fmt.Print(commands.Usage())
		return err
	case args[0] == "--version" || args[0] == "-V":
		_, err := fmt.Println(version.Line("highball"))
		return err
	case args[0] == "doctor":
		return doctor.Run(args[1:])
	case args[0] == doctor.ExamineFlag:
		return doctor.Examine(args[1:])
	case args[0] == "why":
		return why(args[1:])
	case args[0] == "info":
		return info(args[1:])
	case args[0] == "ps":
		return ps(args[1:])
	}
	return commands.UsageError(fmt.Sprintf("there is no command %q", args[0]))
}
