// Package commands describes highball's commands, for its help, its man page and shell completion.
package commands

import (
	"fmt"
	"strings"
)

// A UsageError is a mistake in the command line.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// A Command is one form of highball's command line.
type Command struct {
	Name, Arguments string
	Help            string // its lines fit a terminal
	Flags           []Flag
}

// A Flag is an option of one command, and takes no value.
type Flag struct{ Name, Help string }

// All returns the commands, in the order in which they are listed for users.
func All() []Command {
	return []Command{
		{Name: "doctor", Arguments: "[--hostfile FILE | -H HOSTS] [MPIRUN OPTION...]",
			Help: "check that jobs can run here or on those hosts, and say what to fix"},
		{Name: "info", Help: "list every parameter, with the value that a job started here would get"},
		{Name: "info", Arguments: "collectives HOSTS", Help: "show the algorithms that collectives would choose among so many hosts"},
		{Name: "ps", Help: "list your jobs on this host"},
		{Name: "run", Arguments: "PROGRAM [ARGUMENT...]",
			Help: "run a program that was built for Open MPI or MPICH on Highball,\nas in \"srun --mpi=pmi2 highball run ./solver\""},
		{Name: "why", Arguments: "[JOB]",
			Help: "show what each rank of a job is doing, and who holds the others up;\nJOB may be left out if you have only one",
			Flags: []Flag{
				{"--details", "with queues, credits and rails"},
				{"--json", "as JSON"},
				{"--dot", "as a picture for Graphviz"},
			}},
		{Name: "--help", Help: "print this help"},
		{Name: "--version", Help: "print the version"},
	}
}

// Form returns the command as it is typed.
func (c Command) Form() string { return strings.TrimSpace(c.Name + " " + c.Arguments) }

// Usage returns the text of --help.
func Usage() string {
	const column = 11
	text := []byte("usage: highball COMMAND\n\n")
	for _, c := range All() {
		form := c.Form()
		if len(form) > column {
			text, form = fmt.Appendf(text, "  %s\n", form), ""
		}
		for line := range strings.SplitSeq(c.Help, "\n") {
			text, form = fmt.Appendf(text, "  %-*s %s\n", column, form, line), ""
		}
		for _, f := range c.Flags {
			text = fmt.Appendf(text, "    %-*s %s\n", column, f.Name, f.Help)
		}
	}
	return string(text)
}
