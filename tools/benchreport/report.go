package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// report runs the chosen tests, printing each table as it is ready, and saves the whole.
// If notOffline is set, it is the reason why no peer may run.
func report(ctx context.Context, o options, notOffline error) error {
	scratch, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	own := installAt(o.prefix)
	own.family = highball
	c := contest{runner: runner{scratch, o.timeout}, sources: o.sources, goPrograms: o.goPrograms, installs: []install{own}}
	if notOffline != nil {
		c.omissions = []string{fmt.Sprintf("No peer was run, since %v.", notOffline)}
	} else {
		peers, err := findPeers(ctx, c.runner, filepath.SplitList(os.Getenv("PEERS")))
		if err != nil {
			return err
		}
		if len(peers) == 0 {
			c.omissions = []string{"No peer was found: put one on PATH, or name its prefix in PEERS."}
		}
		c.installs = append(c.installs, peers...)
	}

	var page []string
	show := func(blocks ...string) {
		for _, block := range blocks {
			page = append(page, strings.TrimSpace(block)+"\n")
			fmt.Println(page[len(page)-1])
		}
	}
	stem := func(name string) string { return filepath.Join(o.prefix, fmt.Sprintf("%s-%d", name, o.ranks)) }
	show(fmt.Sprintf("%s. Rounds: %d.", machine(), o.rounds))

	for _, p := range timedPrograms {
		tests := p.chosen(o.tests)
		if len(tests) == 0 {
			continue
		}
		r, err := c.measure(ctx, trial{program: p.name, args: tests, ranks: o.ranks, rounds: o.rounds})
		if err != nil {
			return err
		}
		r.negligible = 0.02 // microseconds
		title := fmt.Sprintf("%s on %d ranks", p.title, o.ranks)
		show("### " + title)
		if len(r.peers()) > 0 {
			show(markdown(r.summary(p.name + ".c")))
		}
		show(markdown(r.comparison("microseconds")))
		if err := savePlot(r, title, stem(p.name)+".svg", stem(p.name)+".png"); err != nil {
			return err
		}
		show(fmt.Sprintf("![%s](%s.svg)", title, filepath.Base(stem(p.name))))
	}
	if slices.Contains(o.tests, "startup") {
		r, err := c.measure(ctx, startupTrial(2, o.rounds), startupTrial(32, o.rounds))
		if err != nil {
			return err
		}
		show("### Hello world, from start to exit", markdown(r.comparison("milliseconds")))
	}
	if slices.Contains(o.tests, "idle") {
		r, err := c.measure(ctx, idleTrial(o.idleSeconds))
		if err != nil {
			return err
		}
		show(fmt.Sprintf("### A rank that waits %d s", o.idleSeconds), markdown(r.medians("% of a core")))
	}
	show(c.omissions...)

	if err := os.WriteFile(stem("speed")+".md", []byte(strings.Join(page, "\n")), 0o666); err != nil {
		return err
	}
	log.Printf("saved as %s.md, beside its plots", stem("speed"))
	return nil
}

// machine describes the hardware and the system, as far as they will say.
func machine() string {
	cpu := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo")
	if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); model != nil {
		cpu = string(model[1])
	}
	var system unix.Utsname
	_ = unix.Uname(&system)
	kernel, _, _ := strings.Cut(unix.ByteSliceToString(system.Release[:]), "-")
	return fmt.Sprintf("%s, %d CPUs, Linux %s, %s", cpu, runtime.NumCPU(), kernel, runtime.Version())
}
