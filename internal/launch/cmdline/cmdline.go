// Package cmdline works out what mpirun has been asked to do, from its arguments, the files
// that they name, and the parameters that stand for options.
package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/highball-mpi/highball/internal/launch/hostlist"
	"github.com/highball-mpi/highball/internal/launch/stdio"
	"github.com/highball-mpi/highball/internal/param"
)

// Command is a parsed command line.
type Command struct {
	Programs        []Program
	Placement       Placement
	DefaultHostfile string // stands in for an allocation where there is none
	Prefix          string // where Highball is on the other hosts, if not where it is here
	FanOut          int    // how many hosts each one starts; 0 for the default

	Params    param.Values
	Env       []string // NAME=VALUE for every rank, or NAME to unset it; a later entry wins
	InputRank int      // gets standard input; or NoRank or AllRanks
	Output    stdio.Style
	Timeout   time.Duration // 0 for none
	PIDFile   string        // gets mpirun's process id; - is standard output, and + standard error

	TraceFile  string // gets a timeline
	TraceLimit int    // of each rank's events; 0 for the default
	Summary    bool

	Notes         []string // for the user, about what was passed over
	Quiet         bool     // and the user does not want them
	Help, Version bool     // if either is set, there is no job

	environ      []string
	current      int // the program whose options are being applied, or -1 for all
	common       Program
	tuned, given []param.Setting
}

// Program is one of the parts of a command line that : separates, or a line of an app file.
type Program struct {
	Argv  []string
	Count int // of ranks; 0 if not given
	Hosts hostlist.Spec
	Dir   string   // to run in, if not mpirun's own
	Path  []string // directories to look for it in, before PATH
	Env   []string // on top of Command.Env
}

// Parse reads the arguments that follow mpirun's own name.
func Parse(args, environ []string) (*Command, error) {
	c := &Command{environ: environ}
	uses, err := c.scan(args)
	if err != nil || c.Help || c.Version {
		return c, err
	}
	// Parameters come first, since some stand for options, which those that were typed then override.
	if err := c.applyAll(uses, true); err != nil {
		return nil, err
	}
	implied, err := c.settleParameters(uses)
	if err != nil {
		return nil, err
	}
	uses = append(implied, uses...)
	// What is common to all programs is where each starts from.
	common := slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return u.program >= 0 })
	if err := c.applyAll(common, false); err != nil {
		return nil, err
	}
	if err := c.applyAll(slices.DeleteFunc(uses, func(u use) bool { return u.program < 0 }), false); err != nil {
		return nil, err
	}
	return c, c.inherit()
}

func (c *Command) applyAll(uses []use, parameters bool) error {
	for _, u := range uses {
		if u.setsParameters() != parameters {
			continue
		}
		c.current = u.program
		if err := u.apply(c, u.values); err != nil {
			return fmt.Errorf("%s%s: %w", u.where, u.word, err)
		}
	}
	return nil
}

// program returns the program that the option being applied belongs to.
func (c *Command) program() *Program {
	if c.current < 0 {
		return &c.common
	}
	return &c.Programs[c.current]
}

// inherit fills in what each program's own options left open.
func (c *Command) inherit() error {
	if c.common.Hosts.Hostfile == "" {
		c.common.Hosts.Hostfile = c.Programs[0].Hosts.Hostfile
	}
	for i := range c.Programs {
		p := &c.Programs[i]
		p.Count, p.Dir = cmp.Or(p.Count, c.common.Count), cmp.Or(p.Dir, c.common.Dir)
		p.Path, p.Env = slices.Concat(p.Path, c.common.Path), slices.Concat(c.common.Env, p.Env)
		if len(p.Hosts.Hosts) == 0 {
			p.Hosts = hostlist.Spec{Hostfile: cmp.Or(p.Hosts.Hostfile, c.common.Hosts.Hostfile), Hosts: c.common.Hosts.Hosts}
		}
		if len(c.Programs) > 1 && p.Count == 0 && len(p.Hosts.Hosts) == 0 {
			return errors.New("with several programs, each needs its own -n")
		}
	}
	return nil
}

func (c *Command) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.Notes, text) {
		c.Notes = append(c.Notes, text)
	}
}

// Getenv returns a variable of the environment that the command was parsed in.
func (c *Command) Getenv(name string) string { return lookup(c.environ, name) }

func lookup(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if other, value, _ := strings.Cut(entry, "="); other == name {
			return value
		}
	}
	return ""
}
