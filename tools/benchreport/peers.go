package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

type family int

const (
	otherMPI family = iota
	highball
	openMPI
	mpich
)

// An install is one MPI on this machine.
type install struct {
	family         family
	name           string
	mpicc, mpiexec string
}

func installAt(prefix string) install {
	return install{mpicc: filepath.Join(prefix, "bin/mpicc"), mpiexec: filepath.Join(prefix, "bin/mpiexec")}
}

// findPeers returns the other MPIs in the given prefixes and on PATH, each once.
func findPeers(ctx context.Context, r runner, prefixes []string) ([]install, error) {
	var candidates []install
	for _, prefix := range prefixes {
		prefix, err := filepath.Abs(prefix)
		if err != nil {
			return nil, err
		}
		peer := installAt(prefix)
		if _, err := exec.LookPath(peer.mpicc); err != nil {
			return nil, fmt.Errorf("PEERS must list MPI prefixes, separated by colons: %w", err)
		}
		candidates = append(candidates, peer)
	}
	for _, suffix := range []string{".openmpi", ".mpich", ""} {
		mpicc, err := exec.LookPath("mpicc" + suffix)
		if err != nil {
			continue
		}
		if mpiexec, err := exec.LookPath(filepath.Join(filepath.Dir(mpicc), "mpiexec"+suffix)); err == nil {
			candidates = append(candidates, install{mpicc: mpicc, mpiexec: mpiexec})
		}
	}

	var peers []install
	launchers, names := map[string]bool{}, map[string]int{}
	for _, peer := range candidates {
		launcher, err := filepath.EvalSymlinks(peer.mpiexec)
		if err != nil {
			return nil, err
		}
		if launchers[launcher] {
			continue
		}
		launchers[launcher] = true
		// A launcher that won't give its version may still run jobs; the first one will tell.
		version, _ := r.run(ctx, peer.mpiexec, "--version")
		if peer.family, peer.name = identify(version); peer.family == highball {
			continue
		}
		if names[peer.name]++; names[peer.name] > 1 {
			peer.name += fmt.Sprintf(" (%d)", names[peer.name])
		}
		peers = append(peers, peer)
	}
	return peers, nil
}

// identify names an MPI from what its mpiexec --version prints.
func identify(version string) (family, string) {
	number := regexp.MustCompile(`\d+(\.\w+)+`).FindString(version)
	switch {
	case strings.Contains(version, "Highball"):
		return highball, "Highball"
	case strings.Contains(version, "Open MPI"), strings.Contains(version, "OpenRTE"):
		return openMPI, "Open MPI " + number
	case strings.Contains(version, "HYDRA"):
		return mpich, "MPICH " + number
	}
	return otherMPI, strings.TrimSpace("Other MPI " + number)
}

// A setting is what a launcher's options depend on.
type setting struct {
	oversubscribed bool // there are more ranks than cores
}

// A contender is one column of a table: an MPI with the options for its launcher.
type contender struct {
	install
	label   string
	options string
	inGo    bool // it runs the Go twin of each program
	spins   bool // it never yields its core, so an oversubscribed job that communicates takes minutes
}

const (
	fromC  = "Highball C"
	fromGo = "Highball Go"
)

// contenders returns the configurations of an MPI that are worth timing. Highball gets no options.
func (i install) contenders(s setting) []contender {
	switch {
	case i.family == highball:
		return []contender{{install: i, label: fromC}, {install: i, label: fromGo, inGo: true}}
	case i.family == openMPI && s.oversubscribed:
		return []contender{{install: i, label: i.name + " ob1", options: "--oversubscribe --mca pml ob1 --mca osc ^ucx"}}
	case i.family == openMPI:
		return []contender{
			{install: i, label: i.name + " ob1", options: "--mca pml ob1 --mca osc ^ucx"},
			{install: i, label: i.name + " UCX", options: "--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any"},
		}
	case i.family == mpich && s.oversubscribed:
		return []contender{{install: i, label: i.name, options: "-genv UCX_TLS sm,self", spins: true}}
	case i.family == mpich:
		return []contender{{install: i, label: i.name, options: "-bind-to core -genv UCX_TLS sm,self"}}
	}
	return []contender{{install: i, label: i.name, spins: s.oversubscribed}}
}
