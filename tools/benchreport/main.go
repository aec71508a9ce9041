// Benchreport runs the programs in bench/ under Highball and whichever other MPIs are installed,
// and reports how they compare, as Markdown and as a plot. `make bench` builds and starts it;
// docs/performance.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A timedProgram is one of the programs on bench/timing.h.
type timedProgram struct {
	name, title string
	tests       []string // the arguments that it takes
}

var timedPrograms = []timedProgram{
	{"speed", "Speed", []string{"latency", "rate", "bandwidth", "match", "strided", "compute", "collectives", "window", "file"}},
	{"everyday", "Everyday calls", []string{"messages", "types", "collectives", "nonblocking", "objects", "window"}},
}

// chosen returns those of its tests that the names ask for, one by one or by the program's own name.
func (p timedProgram) chosen(names []string) []string {
	return slices.DeleteFunc(slices.Clone(p.tests), func(test string) bool {
		return !slices.Contains(names, test) && !slices.Contains(names, p.name)
	})
}

func testNames() []string {
	var names []string
	for _, p := range timedPrograms {
		names = append(names, p.name)
		for _, test := range p.tests {
			if !slices.Contains(names, test) {
				names = append(names, test)
			}
		}
	}
	return append(names, "startup", "idle")
}

type options struct {
	prefix      string // Highball's, which also gets the report
	sources     string
	goPrograms  string
	ranks       int
	rounds      int
	idleSeconds int
	timeout     time.Duration
	tests       []string
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("benchreport: ")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := start(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func start(ctx context.Context) error {
	if os.Args[0] == probeName {
		return raiseLoopback()
	}
	o, err := parseOptions(os.Args[1:])
	if err != nil {
		return err
	}
	if os.Args[0] == offlineName {
		if err := raiseLoopback(); err != nil {
			return err
		}
		return report(ctx, o, nil)
	}
	again, err := offlineSelf(ctx)
	if err != nil {
		return report(ctx, o, err)
	}
	err = again.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		os.Exit(exit.ExitCode()) // it has said why
	}
	return err
}

func parseOptions(args []string) (options, error) {
	var o options
	allTests := testNames()
	flags := flag.NewFlagSet("benchreport", flag.ExitOnError)
	flags.StringVar(&o.prefix, "prefix", "build", "where Highball is built")
	flags.StringVar(&o.sources, "sources", "bench", "the directory of the C programs")
	flags.StringVar(&o.goPrograms, "go-programs", "build/.obj/bench", "the directory of their Go twins, built")
	flags.IntVar(&o.ranks, "np", 2, "ranks in the tests of speed and everyday")
	flags.IntVar(&o.rounds, "rounds", 3, "how often each program is run")
	flags.IntVar(&o.idleSeconds, "idle", 10, "seconds that the idle test waits")
	flags.DurationVar(&o.timeout, "timeout", 5*time.Minute, "the limit on one turn of a job")
	flags.Usage = func() {
		log.Printf("usage: [OPTION...] [TEST...]\ntests: %s (default: all)", strings.Join(allTests, " "))
		flags.PrintDefaults()
	}
	err := flags.Parse(args)
	switch {
	case err != nil:
		return o, err
	case o.ranks < 2 || o.ranks > 64:
		return o, fmt.Errorf("--np is %d, but must be from 2 to 64", o.ranks)
	case o.rounds < 1 || o.idleSeconds < 1 || o.timeout <= 0:
		return o, errors.New("--rounds, --idle and --timeout must be positive")
	}
	if o.tests = flags.Args(); len(o.tests) == 0 {
		o.tests = allTests
	}
	for _, test := range o.tests {
		if !slices.Contains(allTests, test) {
			return o, fmt.Errorf("no test is named %q: options come first, then any of %s", test, strings.Join(allTests, " "))
		}
	}
	o.prefix, err = filepath.Abs(o.prefix)
	return o, err
}
