// Package python finds the line of a script that a thread of CPython is running.
//
// It calls nothing in the interpreter, takes no lock, and reads only through /proc/thread-self/mem. Even
// faulthandler's walk would not be safe enough: an interpreter that shuts down frees the frames
// of its daemon threads under them. Here a stale pointer, or a build with another layout, can
// only make a read fail or give nonsense.
package python

import (
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/highball-mpi/highball/internal/descriptor"
)

// A Thread is one that Python knows. It must be the current thread, so that its frames stand still.
type Thread struct {
	Version  uint32 // Py_Version
	State    uint64 // the address of its PyThreadState
	CodeType uint64 // that of PyCode_Type
}

// A layout holds the offsets of the fields that move between minor versions, in 64-bit builds.
type layout struct {
	toFrame                                      []uint64 // pointers to follow from a PyThreadState
	code, previous, instruction, owner           uint64   // in _PyInterpreterFrame
	firstLine, fileName, lineTable, instructions uint64   // in PyCodeObject
	asciiText, otherText                         uint64   // the sizes of PyASCIIObject and PyCompactUnicodeObject
}

func layoutOf(version uint32) (layout, bool) {
	switch version >> 16 {
	case 3<<8 | 11:
		return layout{[]uint64{56, 8}, 32, 48, 56, 69, 72, 112, 136, 184, 48, 72}, true
	case 3<<8 | 12:
		return layout{[]uint64{56, 0}, 0, 8, 56, 70, 68, 112, 136, 192, 40, 56}, true
	case 3<<8 | 13:
		return layout{[]uint64{72}, 0, 8, 56, 70, 68, 112, 136, 200, 40, 56}, true
	case 3<<8 | 14:
		return layout{[]uint64{72}, 0, 8, 56, 74, 68, 112, 136, 208, 40, 56}, true
	}
	return layout{}, false
}

const (
	maxFrames      = 32
	ownedByC       = 3 // and above: the frame only marks an entry to the interpreter
	referenceFlags = 7 // the low bits of a frame's pointer to its code
)

// Place returns the innermost line outside mpi4py and Python's own start-up, as "solve.py:12", or "".
func (t Thread) Place() string {
	l, known := layoutOf(t.Version)
	if !known {
		return ""
	}
	fd, err := descriptor.Open(func() (int, error) { return unix.Open("/proc/thread-self/mem", unix.O_RDONLY|unix.O_CLOEXEC, 0) })
	if err != nil {
		return ""
	}
	defer func() { _ = unix.Close(fd) }()
	m, frame := memory(fd), t.State
	for _, offset := range l.toFrame {
		frame = m.number(frame+offset, 8)
	}
	for n := 0; frame != 0 && n < maxFrames; n, frame = n+1, m.number(frame+l.previous, 8) {
		if m.number(frame+l.owner, 1) >= ownedByC {
			continue
		}
		code := m.number(frame+l.code, 8) &^ referenceFlags
		if m.number(code+objectType, 8) != t.CodeType { // as in a free-threaded build
			return ""
		}
		file := m.text(m.number(code+l.fileName, 8), l)
		if strings.Contains(file, "-packages/mpi4py/") || strings.HasPrefix(file, "<frozen ") {
			continue
		}
		offset := m.number(frame+l.instruction, 8) - (code + l.instructions)
		line, ok := lineAt(m.bytes(m.number(code+l.lineTable, 8)), int(m.number(code+l.firstLine, 4)), offset)
		if !ok || file == "" {
			return ""
		}
		return fmt.Sprintf("%s:%d", filepath.Base(file), line)
	}
	return ""
}
