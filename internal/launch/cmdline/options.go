package cmdline

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/highball-mpi/highball/internal/launch/placement"
)

// An option is one row of the table that both parsing and --help read.
type option struct {
	names []string // each takes one dash or two
	args  []string
	help  string // empty if it is not worth a line of --help
	apply func(c *Command, args []string) error
}

// row makes an option from names and arguments that spaces separate.
func row(names, args, help string, apply func(*Command, []string) error) option {
	return option{strings.Fields(names), strings.Fields(args), help, apply}
}

func options() []option {
	return slices.Concat(programOptions(), placementOptions(), parameterOptions(), environmentOptions(), runningOptions(), idleOptions(), []option{
		row("h help", "", "print this help", misplaced),
		row("V version", "", "print the version", misplaced),
	})
}

func programOptions() []option {
	return []option{
		row("n np c", "N", "start N ranks of the program (default: one for each slot)", setCount),
		row("H host hosts", "HOST[:N],...", "run it on these hosts, with N slots each", func(c *Command, args []string) error {
			c.program().Hosts.Hosts = append(c.program().Hosts.Hosts, args[0])
			return nil
		}),
		row("hostfile machinefile f", "FILE", "run it on the hosts in FILE", setText(func(c *Command) *string { return &c.program().Hosts.Hostfile })),
		row("default-hostfile", "FILE", "hosts to choose from outside an allocation", setText(func(c *Command) *string { return &c.DefaultHostfile })),
		row("wdir wd", "DIR", "run it in DIR", setText(func(c *Command) *string { return &c.program().Dir })),
		row("path", "DIR:...", "look for it here before PATH", func(c *Command, args []string) error {
			c.program().Path = append(c.program().Path, filepath.SplitList(args[0])...)
			return nil
		}),
		row("app configfile", "FILE", "read the programs from FILE, one a line with its options", misplaced),
	}
}

// misplaced stands for the options that scan acts on, when they turn up anywhere else.
func misplaced(*Command, []string) error {
	return errors.New("this can come only once, on the command line, before any program")
}

func setText(field func(*Command) *string) func(*Command, []string) error {
	return func(c *Command, args []string) error {
		if args[0] == "" {
			return errors.New("its value is empty")
		}
		*field(c) = args[0]
		return nil
	}
}

func turnOn(field func(*Command) *bool) func(*Command, []string) error {
	return func(c *Command, _ []string) error { *field(c) = true; return nil }
}

func setCount(c *Command, args []string) error {
	n, err := strconv.Atoi(args[0])
	if err != nil || n < 1 || n > placement.MaxRanks {
		return fmt.Errorf("%q is not a number of ranks from 1 to %d", args[0], placement.MaxRanks)
	}
	c.program().Count = n
	return nil
}

func dashed(name string) string {
	if len(name) <= 2 {
		return "-" + name
	}
	return "--" + name
}

// Usage returns the text of --help.
func Usage() string {
	const column = 34
	text := []byte("usage: mpirun [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM [ARGUMENT...]]...\n\n")
	for _, o := range Describe() {
		if o.Help == "" {
			continue
		}
		form := strings.TrimSpace(strings.Join(o.Forms, ", ") + " " + strings.Join(o.Args, " "))
		if len(form) > column {
			text, form = fmt.Appendf(text, "  %s\n", form), ""
		}
		text = fmt.Appendf(text, "  %-*s %s\n", column, form, o.Help)
	}
	return string(text) + "\nEvery option takes one dash or two. Those of Open MPI's that would change nothing are accepted.\n"
}
