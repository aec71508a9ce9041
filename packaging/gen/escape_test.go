package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/highball-mpi/highball/internal/testenv"
	"github.com/highball-mpi/highball/test/prefix"
)

const awkward = `.it's --a\b [x:y] ~`

func TestRoffPrintsAwkwardTextAsItIs(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.1")
	if err := os.WriteFile(page, []byte(roff(awkward)+"\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	r := prefix.Exec(t, nil, testenv.Tool(t, "groff"), "-ww", "-Tascii", page).MustSucceed(t)
	if strings.TrimSpace(r.Stdout) != awkward || r.Stderr != "" {
		t.Errorf("want %q, got %v", awkward, r)
	}
}

func TestZshTextSurvivesItsQuotes(t *testing.T) {
	r := prefix.Exec(t, nil, testenv.Tool(t, "zsh"), "-f", "-o", "extendedglob", "-c", "text='"+zshText(awkward)+`'; print -rn -- ${text//(#b)\\(?)/$match[1]}`)
	if r.Stdout != awkward {
		t.Errorf("want %q, got %v", awkward, r)
	}
}

func TestASuffixRenamesAllButHighball(t *testing.T) {
	share := t.TempDir()
	if err := generate(share, ".hb"); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"man/man1/mpiexec.hb.1": "mpiexec.hb", "man/man1/highball.1": "highball",
		"bash-completion/completions/mpirun.hb": "mpirun.hb", "zsh/site-functions/_mpirun.hb": "#compdef mpirun.hb",
	} {
		if text, err := os.ReadFile(filepath.Join(share, name)); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q (%v)", name, want, err)
		}
	}
	if _, err := os.Stat(filepath.Join(share, "man/man1/mpirun.1")); err == nil {
		t.Error("mpirun.1 would replace another MPI's page")
	}
}
