package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A trial is one program that every contender runs.
type trial struct {
	program string
	args    []string
	ranks   int
	rounds  int

	// read takes the figures from a job that ran from start to exit. It is nil for a program on
	// bench/timing.h, which is given a turn for each batch.
	read func(printed string, took time.Duration) ([]figure, error)
}

func (t trial) gated() bool { return t.read == nil }

func startupTrial(ranks, rounds int) trial {
	read := func(printed string, took time.Duration) ([]figure, error) {
		// Under the wrong launcher, each process would be rank 0 of its own job.
		for rank := range ranks {
			if !strings.Contains(printed, fmt.Sprintf("hello from rank %d\n", rank)) {
				return nil, fmt.Errorf("rank %d did not say hello", rank)
			}
		}
		return []figure{{fmt.Sprintf("hello/%d", ranks), took.Seconds() * 1000}}, nil
	}
	return trial{program: "hello", ranks: ranks, rounds: rounds, read: read}
}

func idleTrial(seconds int) trial {
	read := func(printed string, _ time.Duration) ([]figure, error) { return parseFigures(printed) }
	return trial{program: "idle", args: []string{strconv.Itoa(seconds)}, ranks: 2, rounds: 1, read: read}
}

// A contest runs trials among some MPIs.
type contest struct {
	runner
	sources, goPrograms string
	installs            []install
	omissions           []string // who is missing from the results, and why
}

// measure plays the rounds of each trial. A peer that fails takes no more turns; a failure of
// Highball is an error.
func (c *contest) measure(ctx context.Context, trials ...trial) (*results, error) {
	var r results
	for _, t := range trials {
		field := c.field(t)
		for round := range t.rounds {
			log.Printf("%s on %d ranks, round %d of %d", t.program, t.ranks, round+1, t.rounds)
			var err error
			if field, err = c.play(ctx, t, round, field, &r); err != nil {
				return nil, err
			}
		}
	}
	return &r, nil
}

// play opens a job for each contender, and has them take turns until all are done, so that they meet
// the same states of the machine. It returns the contenders that did not fail.
func (c *contest) play(ctx context.Context, t trial, round int, field []contender, r *results) ([]contender, error) {
	open := map[contender]job{}
	defer func() {
		for _, j := range open {
			j.close()
		}
	}()
	survivors := slices.Clone(field)
	drop := func(who contender, err error) error {
		if who.family == highball || ctx.Err() != nil {
			return fmt.Errorf("%s under %s: %w", t.program, who.label, err)
		}
		log.Printf("%s: %v", who.label, err)
		c.omit(who, t, fmt.Sprintf(" after it failed in round %d", round+1))
		survivors = slices.DeleteFunc(survivors, func(other contender) bool { return other == who })
		return nil
	}

	for _, who := range field {
		if j, err := c.open(ctx, t, who); err == nil {
			open[who] = j
		} else if err := drop(who, err); err != nil {
			return nil, err
		}
	}
	for len(open) > 0 {
		for _, who := range field {
			j := open[who]
			if j == nil {
				continue
			}
			figures, done, err := j.turn(ctx)
			if done || err != nil {
				j.close()
				delete(open, who)
			}
			if err == nil {
				r.add(who.label, figures)
			} else if err := drop(who, err); err != nil {
				return nil, err
			}
		}
	}
	return survivors, nil
}

func (c *contest) field(t trial) []contender {
	var field []contender
	for _, mpi := range c.installs {
		for _, who := range mpi.contenders(setting{oversubscribed: t.ranks > runtime.NumCPU()}) {
			if who.spins && t.gated() {
				c.omit(who, t, ": with more ranks than cores it would spin for minutes")
			} else {
				field = append(field, who)
			}
		}
	}
	return field
}

func (c *contest) omit(who contender, t trial, reason string) {
	c.omissions = append(c.omissions, fmt.Sprintf("%s has no figures for %s on %d ranks%s.", who.label, t.program, t.ranks, reason))
}

func (c *contest) open(ctx context.Context, t trial, who contender) (job, error) {
	program := filepath.Join(c.scratch, fmt.Sprint(t.program, slices.Index(c.installs, who.install)))
	if who.inGo {
		program = filepath.Join(c.goPrograms, t.program)
	} else if _, err := os.Stat(program); err != nil { // once only: another job of this MPI may be starting it
		source, lib := filepath.Join(c.sources, t.program+".c"), filepath.Join(who.mpicc, "../../lib")
		if _, err := c.run(ctx, who.mpicc, "-O2", source, "-o", program, "-Wl,-rpath,"+lib); err != nil {
			return nil, err
		}
	}
	command := slices.Concat([]string{who.mpiexec, "-n", strconv.Itoa(t.ranks)}, strings.Fields(who.options), []string{program}, t.args)
	if t.gated() {
		return startGated(ctx, c.runner, t.ranks, command)
	}
	return wholeJob{c.runner, command, t.read}, nil
}
