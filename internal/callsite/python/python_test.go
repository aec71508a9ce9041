package python

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/testenv"
)

// Python prints each line table of a large module, with the line of every instruction.
const listTables = `
import argparse, sys
if sys.version_info < (3, 11): sys.exit()
def show(code):
    print(code.co_linetable.hex(), code.co_firstlineno, *(-1 if p[0] is None else p[0] for p in code.co_positions()))
    for inner in code.co_consts:
        if isinstance(inner, type(code)): show(inner)
show(compile(open(argparse.__file__).read(), "", "exec"))`

func TestLinesAgreeWithPython(t *testing.T) {
	listing, err := exec.Command(testenv.Tool(t, "python3"), "-c", listTables).Output()
	if err != nil {
		t.Fatal(err)
	}
	if len(listing) == 0 {
		testenv.Lacks(t, "Python 3.11 or later")
	}
	for code := range strings.Lines(string(listing)) {
		fields := strings.Fields(code)
		table, _ := hex.DecodeString(fields[0])
		first, _ := strconv.Atoi(fields[1])
		for i, want := range append(fields[2:], "-1") { // nothing lies past the end
			line, ok := lineAt(table, first, uint64(2*i))
			if !ok {
				line = -1
			}
			if strconv.Itoa(line) != want {
				t.Fatalf("instruction %d of the code at line %d is on line %d, want %s", i, first, line, want)
			}
		}
	}
}

// Freed frames may hold anything: cycles, huge lengths, and pointers to pages that are gone.
func TestRubbishIsHarmless(t *testing.T) {
	size := os.Getpagesize()
	page, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	base := uint64(uintptr(unsafe.Pointer(&page[0])))
	random := rand.New(rand.NewPCG(1, 2))
	thread := Thread{State: base, CodeType: base}
	for round := range uint32(2000) {
		for i := 0; i < size; i += 8 {
			words := []uint64{base, base, base + 8*random.Uint64N(uint64(size/8)), random.Uint64N(256), random.Uint64()}
			binary.LittleEndian.PutUint64(page[i:], words[random.IntN(len(words))])
		}
		thread.Version = 3<<24 | (10+round%6)<<16
		if _, known := layoutOf(thread.Version); thread.Place() != "" && !known {
			t.Fatalf("version %#x has a place", thread.Version)
		}
	}
	if err := unix.Munmap(page); err != nil {
		t.Fatal(err)
	}
	if place := (Thread{Version: 3<<24 | 11<<16, State: base, CodeType: base}).Place(); place != "" {
		t.Errorf("a thread that is gone is at %q", place)
	}
}
