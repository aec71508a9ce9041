package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// scriptedMPI makes a prefix whose launcher is a shell script.
func scriptedMPI(t *testing.T, launcher string) string {
	t.Helper()
	prefix := t.TempDir()
	if err := os.Mkdir(filepath.Join(prefix, "bin"), 0o777); err != nil {
		t.Fatal(err)
	}
	mpi := installAt(prefix)
	for path, script := range map[string]string{mpi.mpicc: "", mpi.mpiexec: launcher} {
		if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	return prefix
}

func TestFindPeers(t *testing.T) {
	onPath := scriptedMPI(t, `printf 'HYDRA build details:\n    Version:    5.0.2\n'`)
	t.Setenv("PATH", filepath.Join(onPath, "bin"))
	twice := scriptedMPI(t, "echo 'mpiexec (Open MPI) 5.0.11'")
	prefixes := []string{
		twice, twice,
		scriptedMPI(t, "echo 'mpiexec (Open MPI) 5.0.11'"),
		scriptedMPI(t, "echo 'mpiexec (OpenRTE) 4.1.4'"),
		scriptedMPI(t, "echo 'mpirun (Highball) v1.0.0'"),
		scriptedMPI(t, "exit 1"),
	}
	r := runner{t.TempDir(), time.Minute}
	peers, err := findPeers(t.Context(), r, prefixes)
	var got []string
	for _, peer := range peers {
		got = append(got, peer.name)
	}
	want := []string{"Open MPI 5.0.11", "Open MPI 5.0.11 (2)", "Open MPI 4.1.4", "Other MPI", "MPICH 5.0.2"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := findPeers(t.Context(), r, []string{t.TempDir()}); err == nil || !strings.Contains(err.Error(), "PEERS") {
		t.Errorf("a prefix without an MPI gave %v", err)
	}
}

func TestOnlyAPeerMayFail(t *testing.T) {
	works, fails := installAt(scriptedMPI(t, "echo idle/1 2")), installAt(scriptedMPI(t, "echo broken >&2; exit 1"))
	works.family, fails.name = highball, "Peer"
	c := contest{runner: runner{t.TempDir(), time.Minute}, installs: []install{works, fails}}
	r, err := c.measure(t.Context(), idleTrial(1))
	if err != nil || !slices.Equal(r.columns, []string{fromC, fromGo}) || len(c.omissions) != 1 {
		t.Errorf("got %v, %v, with the omissions %q", r, err, c.omissions)
	}
	c.installs[1].family = highball
	if _, err := c.measure(t.Context(), idleTrial(1)); err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("Highball's failure gave %v", err)
	}
}

func TestAJobThatHangsIsEnded(t *testing.T) {
	_, err := runner{t.TempDir(), time.Millisecond}.run(t.Context(), "sleep", "1000")
	if err == nil || !strings.Contains(err.Error(), "still running") {
		t.Errorf("got %v", err)
	}
}

func TestStartupNeedsEveryRank(t *testing.T) {
	read := startupTrial(2, 1).read
	got, err := read("hello from rank 1\nhello from rank 0\n", time.Second/4)
	if want := []figure{{"hello/2", 250}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if _, err := read("hello from rank 0\nhello from rank 0\n", time.Second); err == nil {
		t.Error("two jobs of one rank passed for one of two")
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, args := range []string{"--np 1", "--np 65", "--rounds 0", "--idle 0", "latancy", "rate --np 4"} {
		if _, err := parseOptions(strings.Fields(args)); err == nil {
			t.Errorf("%q was accepted", args)
		}
	}
}

func TestANameChoosesAProgramOrATestOfEach(t *testing.T) {
	speed, everyday := timedPrograms[0], timedPrograms[1]
	names := []string{"everyday", "window", "idle"}
	if got := speed.chosen(names); !slices.Equal(got, []string{"window"}) {
		t.Errorf("speed runs %q", got)
	}
	if got := everyday.chosen(names); !slices.Equal(got, everyday.tests) {
		t.Errorf("everyday runs %q", got)
	}
}
