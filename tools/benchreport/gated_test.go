package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// gatedContest makes Highball of the first script, and peers P, Q and so on of the others. In a
// script, `turn` waits at the gate. Highball's runs for C and for Go.
func gatedContest(t *testing.T, scripts ...string) *contest {
	t.Helper()
	c := contest{runner: runner{t.TempDir(), time.Minute}}
	for i, script := range scripts {
		mpi := installAt(scriptedMPI(t, `turn() { head -c 1 "$GATE/0" >/dev/null; }; `+script))
		if mpi.name = string(rune('O' + i)); i == 0 {
			mpi.family = highball
		}
		c.installs = append(c.installs, mpi)
	}
	return &c
}

var twoRounds = trial{program: "x", ranks: 1, rounds: 2}

func TestJobsTakeTurnsBatchByBatch(t *testing.T) {
	log := filepath.Join(t.TempDir(), "turns")
	script := func(name string) string {
		return "for n in 1 2; do turn; printf " + name + "$n >>" + log + "; echo a warning; echo a/1 $n; done; turn; echo end"
	}
	r, err := gatedContest(t, script("h"), script("p")).measure(t.Context(), twoRounds)
	if err != nil {
		t.Fatal(err)
	}
	if order, err := os.ReadFile(log); err != nil || string(order) != strings.Repeat("h1h1p1h2h2p2", 2) {
		t.Errorf("the turns were %q (%v)", order, err)
	}
	if got := r.turns[cell{"a/1", "P"}]; !slices.Equal(got, []float64{1, 2, 1, 2}) || !slices.Equal(r.columns, []string{fromC, fromGo, "P"}) {
		t.Errorf("got %v, in the columns %q", got, r.columns)
	}
}

func TestASkippedRowKeepsTheTwinInStep(t *testing.T) {
	log := filepath.Join(t.TempDir(), "turns")
	c := gatedContest(t, `case "$*" in *twins/x) who=go a=- ;; *) who=c a=1 ;; esac
		turn; printf "$who:a " >>`+log+`; echo a/1 $a
		turn; printf "$who:b " >>`+log+`; echo b/1 2
		turn; echo end`)
	c.goPrograms = "twins"
	r, err := c.measure(t.Context(), trial{program: "x", ranks: 1, rounds: 1})
	if err != nil {
		t.Fatal(err)
	}
	if order, err := os.ReadFile(log); err != nil || string(order) != "c:a go:a c:b go:b " {
		t.Errorf("the turns were %q (%v)", order, err)
	}
	if got := r.comparison("us"); !slices.Equal(got[1], []string{"a/1", "1.00", "-", "-"}) || !slices.Equal(got[2], []string{"b/1", "2.00", "2.00", "1.00"}) {
		t.Errorf("got %q", got)
	}
}

func TestAPeerThatFailsMidwayTakesNoMoreTurns(t *testing.T) {
	const works, first = "for n in 1 2; do turn; echo a/1 $n; done; turn; echo end", "turn; echo a/1 1; turn; "
	for failure, want := range map[string]string{
		"echo broken >&2; exit 1": "broken",
		"exit 0":                  "ended early",
		"echo a/1 nan; turn":      "no measurement",
		"echo end; exit 3":        "status 3",
	} {
		c := gatedContest(t, works, first+failure, works)
		r, err := c.measure(t.Context(), twoRounds)
		if err != nil || len(r.turns[cell{"a/1", "P"}]) != 1 || len(r.turns[cell{"a/1", "Q"}]) != 4 || len(c.omissions) != 1 {
			t.Errorf("%s: got %v, %v, with the omissions %q", failure, r, err, c.omissions)
		}
		if _, err := gatedContest(t, first+failure).measure(t.Context(), twoRounds); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s under Highball gave %v", failure, err)
		}
	}
}

func TestATurnThatHangsIsEnded(t *testing.T) {
	j, err := startGated(t.Context(), runner{t.TempDir(), time.Millisecond}, 2, []string{"sleep", "1000"})
	if err != nil {
		t.Fatal(err)
	}
	defer j.close()
	if _, _, err := j.turn(t.Context()); err == nil || !strings.Contains(err.Error(), "still running") {
		t.Errorf("got %v", err)
	}
}
